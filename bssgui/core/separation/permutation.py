"""Puts each talker on the same output in every bin.

A talker's share of the power rises and falls together across frequency. Neighbouring bands are
matched and merged in pairs, up to the whole spectrum, and then each bin is checked again.
"""

import numpy as np

from bssgui.core.kernel import kernel
from bssgui.core.separation.activity import smooth_bins
from bssgui.core.separation.steering import Outputs

# Frames below this share of a bin's mean power say little about who is talking.
_QUIET = 0.003
# How much the direction counts beside the shares.
_DIRECTION = 0.3
_HARMONICS = (1 / 2, 2 / 3, 3 / 2, 2, 3)


def repair_permutation(outputs: Outputs, n_sources: int, bin_hertz: float, checks: int) -> None:
    """Reorder the first `n_sources` outputs in each bin, with `checks` rounds of checking."""
    traits = _traits(outputs, n_sources)
    bins = np.arange(len(traits))
    order = np.tile(np.arange(n_sources), (len(bins), 1))
    _merge_bands(traits.copy(), order)
    for _ in range(checks):
        ordered = traits[bins[:, None], order]
        near, middle, wide = ordered.copy(), ordered.copy(), ordered.copy()
        for values, hertz in (near, 12), (middle, 125), (wide, 1000):
            smooth_bins(values, hertz / bin_hertz)
        # A bin is no witness for itself.
        targets = near - np.float32(np.tanh(bin_hertz / 24)) * ordered + middle + 0.6 * wide
        for ratio in _HARMONICS:
            partners = np.rint(bins * ratio).astype(int)
            partners = partners[partners < len(bins)]
            targets[: len(partners)] += 0.4 * near[partners]
        _match_bins(traits, targets, order)
    outputs.reorder(_least_changed(order, bin_hertz))


def _least_changed(order: np.ndarray, bin_hertz: float) -> np.ndarray:
    """Number the talkers so that most of the speech band stays on the output that it is on."""
    n_bins, n_sources = order.shape
    hertz = np.arange(n_bins) * bin_hertz
    stays = (order[:, :, None] == np.arange(n_sources)).astype(float)
    votes = np.tensordot(hertz / (300 + hertz) ** 2, stays, 1)
    numbers = np.arange(n_sources)
    _match(
        votes.astype(np.float32),
        np.eye(n_sources, dtype=np.float32),
        np.empty_like(votes, np.float32),
        numbers,
    )
    return order[:, numbers]


def _traits(outputs: Outputs, n_sources: int) -> np.ndarray:
    """What one talker has in common across bins, `(n_bins, n_sources, n_columns)`.

    The last columns, where the probes are, hold the phase from each microphone to the next.
    """
    mixing = outputs.mixing()[:, :, :n_sources].swapaxes(1, 2)
    loudness = (abs(mixing) ** 2).sum(axis=2)
    loudness /= loudness.max(axis=1, keepdims=True)
    traits = _shares(outputs.planes, loudness.astype(np.float32), np.float32(_QUIET))
    steps = np.ascontiguousarray(mixing[..., 1:] * mixing[..., :-1].conj())
    direction = (steps / (abs(steps) + 1e-300)).view(float)
    direction -= direction.mean(axis=1, keepdims=True)
    length = np.sqrt((direction**2).sum(axis=(1, 2), keepdims=True))
    traits[..., -direction.shape[2] :] = _DIRECTION * direction / (length + 1e-9)
    return traits


@kernel
def _shares(y: np.ndarray, loudness: np.ndarray, quiet: np.float32) -> np.ndarray:
    """Each output's share of each frame's power, centred, and of unit length in each bin."""
    n_bins, n_sources = loudness.shape
    n_columns = y.shape[3]
    shares = np.empty((n_bins, n_sources, n_columns), np.float32)
    total = np.empty(n_columns, np.float32)
    for f in range(n_bins):
        total[:] = 0
        energy = length = np.float32(1e-30)
        for n in range(n_sources):
            for t in range(n_columns):
                power = loudness[f, n] * (y[f, n, 0, t] ** 2 + y[f, n, 1, t] ** 2)
                shares[f, n, t] = power
                total[t] += power
                energy += power
        floor, even = quiet * energy / np.float32(n_columns), np.float32(1 / n_sources)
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
    return shares


@kernel
def _match(shares: np.ndarray, target: np.ndarray, likeness: np.ndarray, order: np.ndarray) -> None:
    """Swap pairs in `order` for as long as that brings `shares[order]` closer to `target`."""
    n_sources, n_columns = shares.shape
    for a in range(n_sources):
        for b in range(n_sources):
            product = np.float32(0)
            for t in range(n_columns):
                product += shares[a, t] * target[b, t]
            likeness[a, b] = product
    for _ in range(n_sources - 1):
        for a in range(n_sources):
            for b in range(a):
                kept = likeness[order[a], a] + likeness[order[b], b]
                if likeness[order[a], b] + likeness[order[b], a] > kept:
                    order[a], order[b] = order[b], order[a]


@kernel
def _match_bins(shares: np.ndarray, targets: np.ndarray, order: np.ndarray) -> None:
    likeness = np.empty((order.shape[1], order.shape[1]), np.float32)
    for f in range(len(order)):
        _match(shares[f], targets[f], likeness, order[f])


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
