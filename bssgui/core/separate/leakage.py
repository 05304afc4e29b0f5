"""The post-filter: hands what leaked into a track back to the talker whom it belongs to.

Demixing leaves the part of each echo that outlasts its frames. In short frames that leak is a
steady share of the other tracks' recent power, and the share shows whenever a talker draws breath.
"""

import numpy as np

from bssgui.core.kernel import kernel
from bssgui.core.separate.framing import framing_of, speech_bins

_FRAME_SECONDS = 0.064
# The leak is taken as this many times this quantile of a track's power over the others' echo.
_MARGIN, _QUANTILE = np.float32(20), np.float32(0.03)
_FIRST_LEAK, _LEAST_LEAK, _MOST_LEAK = np.float32(0.03), np.float32(1e-5), np.float32(0.5)
# How far the running figures move in a frame.
_ECHO_FADE, _LEVEL_FADE, _STEP = np.float32(0.15), np.float32(0.005), np.float32(0.1)
_TINY = np.float32(1e-24)


class LeakFilter:
    """Takes a `Demixer`'s outputs and gives the talkers. It never looks ahead."""

    def __init__(self, rate: int, n_sources: int) -> None:
        self.framing, self.n_outputs = framing_of(rate, seconds=_FRAME_SECONDS), n_sources
        n_bins = speech_bins(self.framing)
        if n_bins < self.framing.n_bins:
            n_bins -= 2  # The demixed band's edge is blurred in these shorter frames.
        self._echo = np.full((n_sources, n_bins), _TINY, np.float32)
        self._level = np.zeros_like(self._echo)
        self._leak = np.full_like(self._echo, _FIRST_LEAK)

    def push(self, spectra: np.ndarray) -> np.ndarray:
        talkers = np.zeros((len(spectra), self.n_outputs, spectra.shape[2]), np.complex64)
        _clean(np.ascontiguousarray(spectra), talkers, self._echo, self._level, self._leak)
        return talkers


@kernel
def _clean(
    spectra: np.ndarray,
    talkers: np.ndarray,
    echo: np.ndarray,
    level: np.ndarray,
    leak: np.ndarray,
) -> None:
    n_sources, n_bins = echo.shape
    raw, power = np.empty_like(echo), np.empty_like(echo)
    others, moved = np.empty_like(echo), np.empty_like(echo)
    for t in range(len(spectra)):
        frame, cleaned = spectra[t], talkers[t]
        for n in range(n_sources):
            for f in range(n_bins):
                raw[n, f] = frame[n, f].real ** 2 + frame[n, f].imag ** 2 + _TINY
                echo[n, f] += _ECHO_FADE * (raw[n, f] - echo[n, f])
        _blur(raw, power)
        others[:] = 0
        for n in range(n_sources):
            for other in range(n_sources):
                if other != n:
                    for f in range(n_bins):
                        others[n, f] += echo[other, f]
        _follow_leak(power, others, level, leak, moved)
        _hand_back(frame, cleaned, power, others, echo, leak)
        _share_rest(frame, cleaned, power, echo)


@kernel
def _blur(values: np.ndarray, blurred: np.ndarray) -> None:
    """Average each bin with its two neighbours."""
    for n in range(len(values)):
        row, inner = values[n], blurred[n, 1:]
        blurred[n, 0], blurred[n, -1] = row[0], row[-1]
        for f in range(len(row) - 2):
            inner[f] = np.float32(0.25) * (row[f] + row[f + 2]) + np.float32(0.5) * row[f + 1]


@kernel
def _follow_leak(
    power: np.ndarray,
    others: np.ndarray,
    level: np.ndarray,
    leak: np.ndarray,
    moved: np.ndarray,
) -> None:
    """A running quantile, in which a frame counts for more the louder the other tracks are."""
    n_sources, n_bins = leak.shape
    one = np.float32(1)
    for n in range(n_sources):
        for f in range(n_bins):
            loudness = np.sqrt(others[n, f])
            level[n, f] += _LEVEL_FADE * (loudness - level[n, f])
            weight = min(loudness / level[n, f], np.float32(4))
            below = np.float32(_MARGIN * power[n, f] < leak[n, f] * others[n, f])
            value = leak[n, f] * (one + _STEP * weight * (_QUANTILE - below))
            moved[n, f] = min(max(value, _LEAST_LEAK), _MOST_LEAK)
    _blur(moved, leak)


@kernel
def _hand_back(
    frame: np.ndarray,
    cleaned: np.ndarray,
    power: np.ndarray,
    others: np.ndarray,
    echo: np.ndarray,
    leak: np.ndarray,
) -> None:
    """Each track keeps its Wiener share. The rest goes to the others, so the sum is unchanged."""
    n_sources, n_bins = echo.shape
    for n in range(n_sources):
        for to in range(n_sources):
            for f in range(n_bins):
                kept = power[n, f] if to == n else leak[n, f] * echo[to, f]
                share = kept / (power[n, f] + leak[n, f] * others[n, f])
                cleaned[to, f] += complex(share * frame[n, f].real, share * frame[n, f].imag)


@kernel
def _share_rest(
    frame: np.ndarray, cleaned: np.ndarray, power: np.ndarray, echo: np.ndarray
) -> None:
    """Share out what demixing gave to no one: echo if it is weak, and all of the treble."""
    n_sources, n_bins = echo.shape
    rest, total = frame[n_sources], np.empty(n_bins, np.float32)
    for f in range(n_bins):
        total[f] = rest[f].real ** 2 + rest[f].imag ** 2
    hiss = np.zeros(n_sources, np.float32)
    for n in range(n_sources):
        for f in range(n_bins):
            total[f] += echo[n, f]
        # The top quarter of the demixed band says whose the treble is: 9 to 12 kHz where any is.
        hiss[n] = power[n, 3 * n_bins // 4 :].sum()
    for n in range(n_sources):
        for f in range(n_bins):
            share = echo[n, f] / total[f]
            cleaned[n, f] += complex(share * rest[f].real, share * rest[f].imag)
        share = hiss[n] / hiss.sum()
        for f in range(n_bins, len(rest)):
            cleaned[n, f] = share * rest[f] + frame[n, f]
