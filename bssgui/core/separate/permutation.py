"""Puts each talker on the same output in every bin.

A talker's share of the power rises and falls together across frequency. Neighbouring bands are
matched and merged in pairs, up to the whole spectrum, and then each bin is checked again.
"""

from collections.abc import Iterator

import numpy as np

from bssgui.core.kernel import kernel
from bssgui.core.separate.activity import smooth_bins
from bssgui.core.separate.steering import Outputs

# Frames below this share of a bin's mean power say little about who is talking.
_QUIET = 0.01
# How much the direction counts beside the shares.
_DIRECTION = 0.15
# Below this a bin often holds one talker alone, so at first only its harmonics speak for it.
_BASS_HERTZ = 350
_NEAR_HERTZ, _WIDE_HERTZ = 12, 1000
_VOTE_PEAK_HERTZ = 300


def repair_permutation(outputs: Outputs, n_sources: int, bin_hertz: float) -> Iterator[None]:
    """Reorder the first `n_sources` outputs in each bin. Yields between steps."""
    traits = _traits(outputs, n_sources)
    order = np.tile(np.arange(n_sources), (len(traits), 1))
    near, wide = traits.copy(), np.empty_like(traits)
    _merge_bands(near, order)
    yield
    for n_ignored in round(_BASS_HERTZ / bin_hertz), 0:
        _gather(traits, order, near)
        near[: min(n_ignored, len(near) // 2)] = 0
        wide[:] = near
        smooth_bins(near, _NEAR_HERTZ / bin_hertz)
        smooth_bins(wide, _WIDE_HERTZ / bin_hertz)
        own_part = np.float32(np.tanh(bin_hertz / _NEAR_HERTZ / 2) if not n_ignored else 0)
        _check_bins(traits, near, wide, own_part, order)
        yield
    outputs.reorder(_least_changed(order, bin_hertz))


def _least_changed(order: np.ndarray, bin_hertz: float) -> np.ndarray:
    """Number the talkers so that most of the speech band stays on the output that it is on."""
    n_bins, n_sources = order.shape
    hertz, numbers = np.arange(n_bins) * bin_hertz, np.arange(n_sources)
    votes = np.tensordot(hertz / (_VOTE_PEAK_HERTZ + hertz) ** 2, order[:, :, None] == numbers, 1)
    _best_order(votes.astype(np.float32), numbers)
    return order[:, numbers]


def _traits(outputs: Outputs, n_sources: int) -> np.ndarray:
    """What one talker has in common across bins, `(n_bins, n_sources, n_columns)`.

    The last columns, where the probes are, hold the phase from each microphone to the next.
    """
    traits = np.empty((len(outputs.planes), n_sources, outputs.planes.shape[3]), np.float32)
    _shares(outputs.planes, traits)
    _directions(outputs.mixing(), traits)
    return traits


@kernel
def _shares(y: np.ndarray, shares: np.ndarray) -> None:
    """Each output's share of each frame's power, centred, and of unit length in each bin."""
    n_bins, n_sources, n_columns = shares.shape
    total = np.empty(n_columns, np.float32)
    even, floor = np.float32(1 / n_sources), np.float32(_QUIET * n_sources / n_columns)
    for f in range(n_bins):
        total[:] = 0
        length = np.float32(1e-30)
        for n in range(n_sources):
            energy = np.float32(1e-30)
            for t in range(n_columns):
                energy += y[f, n, 0, t] ** 2 + y[f, n, 1, t] ** 2
            for t in range(n_columns):
                shares[f, n, t] = (y[f, n, 0, t] ** 2 + y[f, n, 1, t] ** 2) / energy
                total[t] += shares[f, n, t]
        for n in range(n_sources):
            mean = np.float32(0)
            for t in range(n_columns):
                shares[f, n, t] = (shares[f, n, t] - even * total[t]) / (total[t] + floor)
                mean += shares[f, n, t]
            mean /= np.float32(n_columns)
            for t in range(n_columns):
                shares[f, n, t] -= mean
                length += shares[f, n, t] ** 2
        for n in range(n_sources):
            for t in range(n_columns):
                shares[f, n, t] /= np.sqrt(length)


@kernel
def _directions(mixing: np.ndarray, traits: np.ndarray) -> None:
    n_bins, n_sources, n_columns = traits.shape
    n_steps = mixing.shape[1] - 1
    steps = np.empty((n_steps, n_sources), np.complex128)
    for f in range(n_bins):
        length = 1e-18
        for m in range(n_steps):
            mean = 0j
            for n in range(n_sources):
                step = mixing[f, m + 1, n] * mixing[f, m, n].conjugate()
                steps[m, n] = step * (1 / np.sqrt(step.real**2 + step.imag**2 + 1e-300))
                mean += steps[m, n] * (1 / n_sources)
            for n in range(n_sources):
                steps[m, n] -= mean
                length += steps[m, n].real ** 2 + steps[m, n].imag ** 2
        for m in range(n_steps):
            for n in range(n_sources):
                step = steps[m, n] * (_DIRECTION / np.sqrt(length))
                traits[f, n, n_columns - 2 * m - 1] = step.real
                traits[f, n, n_columns - 2 * m - 2] = step.imag


@kernel
def _gather(traits: np.ndarray, order: np.ndarray, ordered: np.ndarray) -> None:
    n_bins, n_sources, n_columns = traits.shape
    for f in range(n_bins):
        for n in range(n_sources):
            row = traits[f, order[f, n]]
            for t in range(n_columns):
                ordered[f, n, t] = row[t]


@kernel
def _check_bins(
    traits: np.ndarray, near: np.ndarray, wide: np.ndarray, own_part: np.float32, order: np.ndarray
) -> None:
    """Match each bin to its neighbours, its band, and its second and third harmonics."""
    n_bins, n_sources, n_columns = traits.shape
    likeness = np.empty((n_sources, n_sources), np.float32)
    target = np.empty((n_sources, n_columns), np.float32)
    for f in range(n_bins):
        for n in range(n_sources):
            own = traits[f, order[f, n]]  # A bin is no witness for itself.
            for t in range(n_columns):
                target[n, t] = near[f, n, t] - own_part * own[t] + wide[f, n, t]
            for harmonic in range(2, 4):
                if harmonic * f < n_bins:
                    for t in range(n_columns):
                        target[n, t] += np.float32(0.4) * near[harmonic * f, n, t]
        _match(traits[f], target, likeness, order[f])


@kernel
def _match(shares: np.ndarray, target: np.ndarray, likeness: np.ndarray, order: np.ndarray) -> None:
    """Change `order` so that `shares[order]` is as like `target` as can be."""
    n_sources, n_columns = shares.shape
    for a in range(n_sources):
        for b in range(n_sources):
            product = np.float32(0)
            for t in range(n_columns):
                product += shares[a, t] * target[b, t]
            likeness[a, b] = product
    _best_order(likeness, order)


@kernel
def _best_order(likeness: np.ndarray, order: np.ndarray) -> None:
    """Swap pairs in `order` for as long as that raises the sum of `likeness[order[n], n]`."""
    n_sources = len(order)
    for _ in range(n_sources - 1):
        for a in range(n_sources):
            for b in range(a):
                kept = likeness[order[a], a] + likeness[order[b], b]
                if likeness[order[a], b] + likeness[order[b], a] > kept:
                    order[a], order[b] = order[b], order[a]


@kernel
def _merge_bands(bands: np.ndarray, order: np.ndarray) -> None:
    """A band's summed shares are kept in its lowest bin."""
    n_bins, n_sources, n_columns = bands.shape
    likeness = np.empty((n_sources, n_sources), np.float32)
    turn, before = np.empty(n_sources, np.int64), np.empty(n_sources, np.int64)
    width = 1
    while width < n_bins:
        for high in range(width, n_bins, 2 * width):
            for n in range(n_sources):
                turn[n] = n
            _match(bands[high], bands[high - width], likeness, turn)
            for n in range(n_sources):
                merged, added = bands[high - width, n], bands[high, turn[n]]
                for t in range(n_columns):
                    merged[t] += added[t]
            for f in range(high, min(high + width, n_bins)):
                for n in range(n_sources):
                    before[n] = order[f, n]
                for n in range(n_sources):
                    order[f, n] = before[turn[n]]
        width *= 2
