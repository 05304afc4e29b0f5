"""Learning the covariances of the noise and of the talker's turns from weighted frames."""

from typing import NamedTuple

import numpy as np

from bssgui.core.enhance.tracking.bursts import Bursts
from bssgui.core.enhance.tracking.components import Components
from bssgui.core.enhance.tracking.curves import ONE, TINY, ZERO, ramp, rough_log2, step_size
from bssgui.core.enhance.tracking.pencil import Pencil
from bssgui.core.kernel import kernel

_NOISE_SECONDS = 7.0
# Between turns, a louder frame counts as if it had this power.
_PAUSE_LIMIT = 1.4
# Within a turn, bins count where the talker is weaker than this, and only while the level is calm.
_TURN_LIMIT, _TURN_WEIGHT, _LEAST_CALM = 0.25, 0.48, 0.1
# A covariance with less than this behind it cannot tell which bins those are.
_YOUNG_SECONDS = 0.15
# The noise is pulled to between these multiples of the floor, whatever the talker is thought to do.
_ABOVE_FLOOR, _BELOW_FLOOR, _PULL_SECONDS = 5.0, 0.5, 0.05
# Until a pause has been heard, much of what was learnt may be the talker.
_FIRST_ABOVE_FLOOR = 1.8
# The floor is usually half the noise. When it is higher across the band, the noise has risen.
_RISEN_FLOOR, _RISEN_TARGET, _RISE_BINS = (-0.27, 0.23), 1.5, 128

_TALKER_SECONDS, _AWAY_SECONDS, _USUAL_SECONDS = 2.2, 0.53, 4.1
_ACTIVITY_BINS, _HALF_ACTIVE = 64, np.float32(0.38)
_HALF_WEIGHT_SNR, _LEAST_SNR = np.float32(0.46), np.float32(0.033)
# Louder frames count no more than this, so that a new talker soon outweighs the last.
_LOUDEST = np.float32(610.0)
# With little heard of the talker, the minor components are taken to hold as much as the first.
_MINOR_PRIOR, _FIRST_PRIOR = 0.085, 0.043
# Sorting by eigenvalue inflates a minor component's, so more than its noise is taken off.
_MINOR_NOISE = 2.2

_LEAST_LOADING, _FIRST_LOADING = 1e-6, 0.1


class Weights(NamedTuple):
    """Float64 `(n_bins,)`."""

    noise_mass: np.ndarray
    """How many frames the noise's covariance, a mean, stands for."""
    talker_mass: np.ndarray
    """How many frames of noise are in the talker's covariance, a sum."""
    keep: np.ndarray
    add: np.ndarray
    """With `keep`, the next update of either covariance."""


@kernel
def weigh_noise(
    weights: Weights,
    noise: np.ndarray,
    components: Components,
    bursts: Bursts,
    floor: np.ndarray,
    calm: np.float32,
    confirmed: np.float32,
    present: bool,
    seconds: float,
) -> None:
    """Set this frame's update of the noise's covariance. `confirmed` says if it heard a pause."""
    mass, _, keep, add = weights
    nearby, snr, echo, usual = components.nearby, components.snr, components.echo, components.usual
    surge, burstiness, _, _ = bursts
    n_bins = len(mass)
    for f in range(n_bins):
        add[f] = _PAUSE_LIMIT / max(nearby[f] * surge[f], _PAUSE_LIMIT)
    if present:
        weight = _TURN_WEIGHT * max(np.float64(calm), _LEAST_CALM)
        for f in range(n_bins):
            quiet = weight / (1 + ((snr[f] + echo[f]) / _TURN_LIMIT) ** 2)
            add[f] = max(quiet, calm * add[f] / (1 + (mass[f] * seconds / _YOUNG_SECONDS) ** 4))

    _trace(noise, keep)
    total, n_rise_bins = ZERO, min(_RISE_BINS, n_bins)
    for f in range(n_rise_bins):
        total += rough_log2(np.float32(floor[f] / keep[f]))
    rise = ramp(total / n_rise_bins, *_RISEN_FLOOR)
    lowest, pull = _BELOW_FLOOR + rise * _RISEN_TARGET, seconds / _PULL_SECONDS
    highest = _FIRST_ABOVE_FLOOR + confirmed * (_ABOVE_FLOOR - _FIRST_ABOVE_FLOOR)
    for f in range(n_bins):
        room = floor[f] / keep[f]
        down, up = min(highest * room, 1.0), min(max(lowest * room, 1.0), 2.0)
        scale = 1 + pull * (down - 1 + calm * (up - 1))
        # A level that needs pulling casts doubt on the rest of what was learnt.
        mass[f] = min(mass[f] * min(scale, 1 / scale) + add[f], _NOISE_SECONDS / seconds)
        add[f] /= mass[f] + 1e-9
        keep[f] = (1 - add[f]) * scale
    if rise > 0:
        # What looked like bursts, or like the talker, was the new level.
        remaining = np.float32(1 - pull * rise * calm)
        for f in range(n_bins):
            burstiness[f] = remaining * burstiness[f] + TINY
            usual[f] *= remaining


@kernel
def weigh_talker(
    weights: Weights, components: Components, surge: np.ndarray, present: bool, seconds: float
) -> None:
    """Set this frame's update of the talker's covariance, and follow the talker's usual power."""
    _, mass, keep, add = weights
    power, kept, snr = components.power[0], components.kept[0], components.snr
    nearby, usual = components.nearby, components.usual
    n_bins, odds = len(mass), ZERO
    if present:
        for f in range(min(_ACTIVITY_BINS, n_bins)):
            odds += rough_log2(max(nearby[f], ONE)) / (_HALF_ACTIVE * np.float32(_ACTIVITY_BINS))
    active, step = odds * odds / (ONE + odds * odds), step_size(seconds, _USUAL_SECONDS)
    for f in range(n_bins):
        usual[f] += step * (active * kept[f] - usual[f]) + TINY
    for f in range(n_bins):
        likely = (snr[f] + _LEAST_SNR) / (snr[f] + _HALF_WEIGHT_SNR)
        add[f] = active * likely / (ONE + power[f] / _LOUDEST) + 1e-9
    remaining = 1.0 - step_size(seconds, _TALKER_SECONDS if present else _AWAY_SECONDS)
    for f in range(n_bins):
        keep[f] = remaining
        mass[f] = remaining * mass[f] + add[f] * surge[f]


@kernel
def set_loading(weights: Weights, noise: np.ndarray, loading: np.ndarray) -> None:
    """What keeps the noise's covariance invertible: much at first, and then a trace."""
    mass = weights.noise_mass
    _trace(noise, loading)
    for f in range(len(loading)):
        loading[f] = loading[f] * (_LEAST_LOADING + _FIRST_LOADING / (1 + mass[f] ** 4)) + 1e-30


@kernel
def share_out(components: Components, pencil: Pencil, mass: np.ndarray, seconds: float) -> None:
    """Read from a new solution how the talker is spread over the components."""
    eigenvalues, noise, share, unit = (
        pencil.eigenvalues,
        pencil.noise,
        components.share,
        components.unit,
    )
    n_channels, n_bins = eigenvalues.shape
    for f in range(n_bins):
        unit[f] = noise[0, 0, 0, f] + 1e-25
    for i in range(1, n_channels):
        for f in range(n_bins):
            first = max(eigenvalues[0, f] - mass[f], 0.0) * seconds
            minor = max(eigenvalues[i, f] - _MINOR_NOISE * mass[f], 0.0) * seconds
            share[i, f] = min((minor + _MINOR_PRIOR) / (first + _FIRST_PRIOR), 1.0)


@kernel
def _trace(covariance: np.ndarray, out: np.ndarray) -> None:
    for f in range(len(out)):
        out[f] = 1e-30
    for i in range(len(covariance)):
        for f in range(len(out)):
            out[f] += covariance[i, i, 0, f]
