"""Predicting each frame's late echo from earlier frames: weighted prediction error.

Nakatani et al. (2010), with the least-squares problem solved afresh from running sums.
"""

import numpy as np

from bssgui.core.enhance.tracking.bands import bins
from bssgui.core.enhance.tracking.vectors import accumulate, mean_power, multiply
from bssgui.core.kernel import kernel

N_ECHO_BINS = bins(0, 4000).stop
"""Higher up, echo is short and weak, and is left to the gains."""
# In units of 16 ms. The first reflections belong to the voice; every second frame holds nearly all.
_FIRST_LAG, _LAG_STEP = 4, 2
_N_LAGS = {1: 8, 2: 6, 3: 5, 4: 4, 5: 3, 6: 3, 7: 3, 8: 3}
_MEMORY_PERIODS, _SOLVE_PERIODS = 40, 2
# The filter starts as if this many frames had shown no echo.
_PRIOR_FRAMES, _LOADING = 4.0, 1e-4
# A filter that has yet to hear a sound can predict far more of it than is there.
_MOST_ECHO = np.float32(3)
# What is not the talker's, and what came before, stand in for the voice's power in its gaps.
_NOISE_SHARE, _PAST_SHARE = np.float32(0.2), np.float32(0.01)


class EchoPredictor:
    """Works in periods of `n_frames`, on float32 `vectors`, and learns from every `stride`-th."""

    def __init__(self, n_channels: int, n_frames: int, stride: int) -> None:
        self._lags = stride * (_FIRST_LAG + _LAG_STEP * np.arange(_N_LAGS[n_channels]))
        self._stride, self._n_periods = stride, 0
        n_past = len(self._lags) * n_channels
        vector = (n_channels, 2, N_ECHO_BINS)
        self._history = np.zeros((1, self._lags[-1] + n_frames, *vector), np.float32)
        self._filter = np.zeros((n_channels, n_past, *vector[1:]), np.float32)
        # Of the earlier frames and then the present one, stacked.
        self._covariance = np.zeros((n_past + n_channels,) * 2 + vector[1:], np.float32)

    def predict(self, heard: np.ndarray, start: int) -> np.ndarray:
        """The echo in `(n_frames, n_streams, n_channels, 2, n_bins)`, from the period's `start`."""
        if len(self._history) != heard.shape[1]:  # The first frames tell how many streams.
            self._history = self._history.repeat(heard.shape[1], axis=0)
        first = self._lags[-1] + start
        self._history[:, first : first + len(heard)] = heard[..., :N_ECHO_BINS].swapaxes(0, 1)
        echo = np.empty((*heard.shape[:-1], N_ECHO_BINS), np.float32)
        _predict(
            self._history, self._lags, first, self._filter, np.empty_like(self._filter[0]), echo
        )
        _limit(echo, self._history[0, first:])
        return echo

    def learn(self, voice: np.ndarray, total: np.ndarray) -> None:
        """End a period, given the powers of the voice and of all that is left without echo."""
        reach = self._lags[-1]
        stacked = np.empty((len(voice), *self._covariance.shape[1:]), np.float32)
        _stack_period(self._history[0], self._lags, self._stride, stacked)
        weights = mean_power(stacked)
        _weigh(voice, total, weights)
        accumulate(self._covariance, 1 - 1 / _MEMORY_PERIODS, weights, stacked)
        self._history[:, :reach] = self._history[:, -reach:]
        self._n_periods += 1
        if self._n_periods % _SOLVE_PERIODS == 0:
            n_frames = len(voice) * min(self._n_periods, _MEMORY_PERIODS)
            _solve(self._covariance.copy(), _LOADING + (_PRIOR_FRAMES / n_frames), self._filter)


@kernel
def _stack(history: np.ndarray, lags: np.ndarray, t: int, out: np.ndarray) -> None:
    """The frames that lie `lags` before frame `t`, and then that frame, as one vector."""
    _, n_channels, _, n_bins = history.shape
    for i in range(len(out)):
        source = t - lags[i // n_channels] if i < len(lags) * n_channels else t
        for part in range(2):
            for f in range(n_bins):
                out[i, part, f] = history[source, i % n_channels, part, f]


@kernel
def _stack_period(history: np.ndarray, lags: np.ndarray, stride: int, out: np.ndarray) -> None:
    for t in range(len(out)):
        _stack(history, lags, lags[-1] + stride * (t + 1) - 1, out[t])


@kernel
def _weigh(voice: np.ndarray, total: np.ndarray, powers: np.ndarray) -> None:
    """Turn the stacked frames' powers into their weights."""
    for t in range(len(voice)):
        for f in range(N_ECHO_BINS):
            variance = voice[t, f] + _NOISE_SHARE * total[t, f] + _PAST_SHARE * powers[t, f]
            powers[t, f] = np.float32(1) / (variance + np.float32(1e-30))


@kernel
def _predict(
    history: np.ndarray,
    lags: np.ndarray,
    first: int,
    filter_: np.ndarray,
    past: np.ndarray,
    echo: np.ndarray,
) -> None:
    for t in range(len(echo)):
        for stream in range(len(history)):
            _stack(history[stream], lags, first + t, past)
            multiply(filter_, past, echo[t, stream])


@kernel
def _limit(echo: np.ndarray, heard: np.ndarray) -> None:
    """Scale every stream's echo down where the mixture's has more power than is heard."""
    n_frames, n_streams, n_channels, _, n_bins = echo.shape
    room, power = np.empty(n_bins, np.float32), np.empty(n_bins, np.float32)
    for t in range(n_frames):
        for f in range(n_bins):
            room[f], power[f] = 0.0, 1e-30
        for j in range(n_channels):
            for f in range(n_bins):
                room[f] += _MOST_ECHO * (heard[t, j, 0, f] ** 2 + heard[t, j, 1, f] ** 2)
                power[f] += echo[t, 0, j, 0, f] ** 2 + echo[t, 0, j, 1, f] ** 2
        for f in range(n_bins):
            room[f] = np.sqrt(room[f] / (room[f] + power[f]))
        for stream in range(n_streams):
            for j in range(n_channels):
                for f in range(n_bins):
                    echo[t, stream, j, 0, f] *= room[f]
                    echo[t, stream, j, 1, f] *= room[f]


@kernel
def _solve(matrix: np.ndarray, loading: float, filter_: np.ndarray) -> None:
    """Cholesky's method on the earlier frames' columns, and back substitution for the present."""
    n_channels, n_past, _, n_bins = filter_.shape
    least = np.empty(n_bins, np.float32)
    for j in range(n_past):
        for f in range(n_bins):
            least[f] = np.float32(loading) * matrix[j, j, 0, f] + np.float32(1e-3)
        for i in range(j, n_past + n_channels):
            for k in range(j):
                for f in range(n_bins):
                    a, b = matrix[i, k, 0, f], matrix[i, k, 1, f]
                    c, d = matrix[j, k, 0, f], matrix[j, k, 1, f]
                    matrix[i, j, 0, f] -= a * c + b * d
                    matrix[i, j, 1, f] -= b * c - a * d
        for f in range(n_bins):
            least[f] = np.float32(1) / np.sqrt(max(matrix[j, j, 0, f] + least[f], least[f]))
            matrix[j, j, 0, f] = least[f]
        for i in range(j + 1, n_past + n_channels):
            for part in range(2):
                for f in range(n_bins):
                    matrix[i, j, part, f] *= least[f]
    for i in range(n_channels):
        row = matrix[n_past + i]
        for j in range(n_past - 1, -1, -1):
            for k in range(j + 1, n_past):
                for f in range(n_bins):
                    a, b = filter_[i, k, 0, f], filter_[i, k, 1, f]
                    c, d = matrix[k, j, 0, f], matrix[k, j, 1, f]
                    row[j, 0, f] -= a * c - b * d
                    row[j, 1, f] -= a * d + b * c
            for part in range(2):
                for f in range(n_bins):
                    filter_[i, j, part, f] = row[j, part, f] * matrix[j, j, 0, f]
