"""Noise that comes in bursts, such as clatter, which no mean covariance describes."""

from typing import NamedTuple

import numpy as np

from bssgui.core.enhance.tracking.components import Components
from bssgui.core.enhance.tracking.curves import ONE, TINY, ZERO, blur, step_size
from bssgui.core.kernel import kernel

# The surge is a weighted mean of the minor components, drawn towards the usual noise.
_USUAL_WEIGHT = np.float32(1.2)
_LEAK, _ECHO_LEAK = np.float32(1.1), np.float32(0.55)
_SURGE_BLUR = (4.9, 0.016)
_SURGE_SECONDS = 0.24
# In steady noise, a surge is more likely a new talker: there it stays slow and small.
_STEADY_CAP, _CAP_PER_BIN = np.float32(1.2), np.float32(0.005)
_BURSTY_CAP, _BURSTY_SPEED = np.float32(230.0), np.float32(7.5)
_CAREFREE_SNR = 2000.0

# Steady noise hardly ever reaches the crest. One loud knock counts no more than the cap.
_CREST, _EXCESS_CAP = np.float32(9.5), np.float32(52.0)
_BURSTINESS_BLUR = (6.0, 0.011)
_BURSTINESS_SECONDS, _WAITING_SECONDS = 7.4, 0.256


class Bursts(NamedTuple):
    surge: np.ndarray
    """The noise of this moment against the usual noise."""
    burstiness: np.ndarray
    """By how much the noise has passed the crest, on average, while nobody talked."""
    wariness: np.ndarray
    """The same, but fading beside a talker who is far louder than any burst."""
    waiting: np.ndarray
    """`(2, n_bins)`: the excess of the last two stretches, which may yet prove to start a word."""


def new_bursts(n_bins: int) -> Bursts:
    burstiness, wariness = np.zeros((2, n_bins), np.float32)
    return Bursts(np.ones_like(wariness), burstiness, wariness, np.zeros((2, n_bins), np.float32))


@kernel
def follow_surge(bursts: Bursts, components: Components, voice_snr: float, seconds: float) -> None:
    """Measure the noise of this moment in the components that the talker does not reach."""
    power, share, echo = components.power, components.share, components.echo
    heard, weights = components.scratch[0], components.scratch[1]
    surge, burstiness, wariness, _ = bursts
    n_channels, n_bins = power.shape
    for f in range(n_bins):
        weights[f] = heard[f] = _USUAL_WEIGHT
    for i in range(1, n_channels):
        for f in range(n_bins):
            leak = share[i, f] * (_LEAK * power[0, f] + _ECHO_LEAK * echo[f])
            clear = ONE / (ONE + leak / surge[f])
            weights[f] += clear
            heard[f] += clear * clear * power[i, f]
    blur(heard, weights, *_SURGE_BLUR)
    step = step_size(seconds, _SURGE_SECONDS)
    concern = np.float32(max(1 / (1 + (voice_snr / _CAREFREE_SNR) ** 2), 1e-6))
    for f in range(n_bins):
        wariness[f] = concern * burstiness[f] + TINY
    for f in range(n_bins):
        speed = _BURSTY_SPEED * wariness[f]
        cap = _STEADY_CAP + _CAP_PER_BIN * np.float32(f) + _BURSTY_CAP * wariness[f]
        surge[f] += (step + speed) / (ONE + speed) * (min(heard[f] / weights[f], cap) - surge[f])


@kernel
def learn_burstiness(
    bursts: Bursts, components: Components, frames_away: int, trust: np.float32, seconds: float
) -> None:
    """Take in a frame. `frames_away` counts those since the talker was last present."""
    _, burstiness, _, waiting = bursts
    power, loudest = components.power, components.scratch[0]
    n_channels, n_bins = power.shape
    if frames_away == 0:
        for f in range(n_bins):
            waiting[0, f] = waiting[1, f] = ZERO
        return
    for f in range(n_bins):
        loudest[f] = _CREST
    for i in range(n_channels):
        for f in range(n_bins):
            loudest[f] = max(loudest[f], power[i, f])
    for f in range(n_bins):
        waiting[0, f] += trust * min(loudest[f] - _CREST, _EXCESS_CAP)
    n_frames = int(_WAITING_SECONDS / seconds + 0.5)
    if frames_away % n_frames == 0:
        blur(waiting[1], loudest, *_BURSTINESS_BLUR)
        step = step_size(_WAITING_SECONDS, _BURSTINESS_SECONDS)
        for f in range(n_bins):
            burstiness[f] += step * (waiting[1, f] / np.float32(n_frames) - burstiness[f]) + TINY
            waiting[1, f], waiting[0, f] = waiting[0, f], ZERO
