"""Puts each talker on the same output in every bin.

A talker's share of the power rises and falls together across frequency, and as a rough guide says.
Each bin is matched to the guide, and then checked against its neighbours and harmonics.
"""

from collections.abc import Iterator

import numpy as np

from bssgui.core.kernel import kernel
from bssgui.core.separate.activity import relative_power, smooth_bins
from bssgui.core.separate.steering import Outputs

# How much these count beside the shares of a bin's neighbours.
_DIRECTION, _GUIDE, _HARMONICS = 0.15, np.float32(0.3), np.float32(0.4)
_NEAR_HERTZ, _WIDE_HERTZ = 12, 1000


def guide_traits(power: np.ndarray, bin_hertz: float) -> np.ndarray:
    """For `repair_permutation`, from a guess at each talker's `relative_power`."""
    near = _shares(power)
    smooth_bins(near, _NEAR_HERTZ / bin_hertz)
    wide = near.copy()
    smooth_bins(wide, _WIDE_HERTZ / bin_hertz)
    return np.add(near, wide, out=near)


def repair_permutation(
    outputs: Outputs, guide: np.ndarray, bin_hertz: float, afresh: bool = True
) -> Iterator[None]:
    """Reorder the first outputs in each bin, to be the guide's talkers. Yields between steps.

    Unless it is `afresh`, the present order is trusted more than the guide.
    """
    n_bins, n_sources, _ = guide.shape
    traits = _shares(relative_power(outputs.planes, n_sources))
    # The last columns, where the probes are, get the phase from each microphone to the next.
    _directions(outputs.mixing(), traits)
    order = np.tile(np.arange(n_sources), (n_bins, 1))
    if afresh:
        _match(traits, guide, order)
    yield
    near = traits[np.arange(n_bins)[:, None], order]
    target = near.copy()
    smooth_bins(target, _WIDE_HERTZ / bin_hertz)
    target += _GUIDE * guide
    target -= np.float32(np.tanh(bin_hertz / _NEAR_HERTZ / 2)) * near  # No witness for itself.
    smooth_bins(near, _NEAR_HERTZ / bin_hertz)
    target += near
    for above in near[::2], near[::3]:
        target[: len(above)] += _HARMONICS * above
    _match(traits, target, order)
    outputs.reorder(order)
    yield


@kernel
def _shares(power: np.ndarray) -> np.ndarray:
    """Each output's share of each frame's power, centred, and of unit length in each bin."""
    n_bins, n_sources, n_columns = power.shape
    shares, total = np.empty_like(power), np.empty(n_columns, np.float32)
    for f in range(n_bins):
        for t in range(n_columns):
            total[t] = power[f, 0, t]
        for n in range(1, n_sources):
            for t in range(n_columns):
                total[t] += power[f, n, t]
        length = np.float32(1e-20)
        for n in range(n_sources):
            mean = np.float32(0)
            for t in range(n_columns):
                shares[f, n, t] = power[f, n, t] / total[t]
                mean += shares[f, n, t]
            mean /= np.float32(n_columns)
            for t in range(n_columns):
                shares[f, n, t] -= mean
                length += shares[f, n, t] * shares[f, n, t]
        scale = np.float32(1) / np.sqrt(length)
        for n in range(n_sources):
            for t in range(n_columns):
                shares[f, n, t] *= scale
    return shares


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
def _match(traits: np.ndarray, target: np.ndarray, order: np.ndarray) -> None:
    """Swap pairs in each bin's `order` while that makes `traits[order]` more like `target`."""
    n_bins, n_sources, n_columns = traits.shape
    likeness = np.empty((n_sources, n_sources), np.float32)
    for f in range(n_bins):
        for a in range(n_sources):
            for b in range(n_sources):
                product = np.float32(0)
                for t in range(n_columns):
                    product += traits[f, a, t] * target[f, b, t]
                likeness[a, b] = product
        for _ in range(n_sources - 1):
            for a in range(n_sources):
                for b in range(a):
                    first, second = order[f, a], order[f, b]
                    kept = likeness[first, a] + likeness[second, b]
                    if likeness[first, b] + likeness[second, a] > kept:
                        order[f, a], order[f, b] = second, first
