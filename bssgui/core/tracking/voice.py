"""How much of each component is the talker, in one frame. The usual noise has unit power."""

from typing import NamedTuple

import numpy as np

from bssgui.core.kernel import kernel
from bssgui.core.tracking.curves import (
    HALF,
    ONE,
    TINY,
    ZERO,
    blur,
    rough_exp2,
    rough_log2,
    step_size,
)
from bssgui.core.tracking.pitch import Pitch, best_comb
from bssgui.core.tracking.tuning import Tuning


class Voice(NamedTuple):
    """Float32 curves over frequency."""

    power: np.ndarray
    share: np.ndarray
    gains: np.ndarray
    kept: np.ndarray
    usual: np.ndarray
    echo: np.ndarray
    surge: np.ndarray
    snr: np.ndarray
    near: np.ndarray
    scratch: np.ndarray


def new_voice(n_channels: int, n_bins: int) -> Voice:
    power, share, gains, kept = np.zeros((4, n_channels, n_bins), np.float32)
    usual, echo, surge, snr, near = np.zeros((5, n_bins), np.float32)
    return Voice(
        power,
        share,
        gains,
        kept,
        usual,
        echo,
        surge + 1,
        snr,
        near,
        np.zeros((4, n_bins), np.float32),
    )


@kernel
def follow_surge(voice: Voice, tuning: Tuning, frame_seconds: float) -> None:
    """Measure the noise of this moment wherever the talker is not expected."""
    power, share, kept, echo, surge = voice.power, voice.share, voice.kept, voice.echo, voice.surge
    heard, weights, speech = voice.scratch[0], voice.scratch[1], voice.scratch[2]
    n_channels, n_bins = power.shape
    step = step_size(frame_seconds, tuning.first_memory)
    for f in range(n_bins):
        speech[f] = kept[0, f] + step * (power[0, f] - kept[0, f])
    for f in range(n_bins):
        clear = ONE / (ONE + speech[f])
        weights[f] = tuning.surge_top * clear * clear + tuning.surge_prior
        heard[f] = tuning.surge_top * clear * clear * power[0, f] + tuning.surge_prior
    for i in range(1, n_channels):
        for f in range(n_bins):
            leak = share[i, f] * (tuning.surge_leak * power[0, f] + tuning.surge_echo * echo[f])
            clear = ONE / (ONE + leak / surge[f])
            weights[f] += clear
            heard[f] += clear * clear * power[i, f]
    blur(heard, weights, tuning.surge_width, tuning.surge_growth)
    step = step_size(frame_seconds, tuning.surge_memory)
    for f in range(n_bins):
        surge[f] += step * (
            min(heard[f] / weights[f], tuning.surge_cap + tuning.surge_cap_growth * np.float32(f))
            - surge[f]
        )


@kernel
def estimate_snr(voice: Voice, pitch: Pitch, tuning: Tuning, frame_seconds: float) -> np.float32:
    """Set the first component's SNR. Returns how active the voice band is."""
    power, kept, usual, echo = voice.power[0], voice.kept[0], voice.usual, voice.echo
    surge, snr, near = voice.surge, voice.snr, voice.near
    own, envelope, ripple, rest = (
        voice.scratch[0],
        voice.scratch[1],
        voice.scratch[2],
        voice.scratch[3],
    )
    n_bins = len(power)
    for f in range(n_bins):
        near[f] = power[f] / surge[f]
        envelope[f] = own[f] = rough_log2(near[f] + tuning.e_own)
        rest[f] = ZERO
    for i in range(1, len(voice.power)):
        for f in range(n_bins):
            rest[f] += voice.power[i, f] / (surge[f] + voice.share[i, f] * power[f])
    blur(near, envelope, tuning.near_width, tuning.near_growth)
    n_low = pitch.combs.shape[1]
    activity = ZERO
    for f in range(n_low):
        ripple[f] = own[f] - envelope[f]
    for f in range(n_low // 2):
        activity += rough_log2(max(near[f], ONE))
    activity /= np.float32(n_low // 2)
    best = best_comb(pitch, ripple, step_size(frame_seconds, tuning.pitch_memory))
    fit = min(pitch.fits[best], HALF)
    common = (
        tuning.bias
        + tuning.w_activity * rough_log2(activity * activity + tuning.e_activity)
        + tuning.w_pitch * fit
    )
    others = np.float32(len(voice.power))
    for f in range(n_bins):
        snr[f] = (
            common
            + tuning.w_own * own[f]
            + tuning.w_last * rough_log2(kept[f] + tuning.e_last)
            + tuning.w_near * rough_log2(max(near[f] - ONE, ZERO) + tuning.e_near)
            + tuning.w_usual * rough_log2(min(usual[f], tuning.most) + tuning.e_usual)
            + tuning.w_echo * rough_log2(echo[f] + tuning.e_echo)
            + (ONE + tuning.w_surge - tuning.w_last) * rough_log2(surge[f])
            + tuning.w_low / (ONE + (np.float32(f) / tuning.low_edge) ** 4)
            + tuning.w_tilt * rough_log2(np.float32(f + 8) / np.float32(40))
            + tuning.w_talker * rough_log2(voice.share[0, f] + ONE)
            + tuning.w_rest * rough_log2((rest[f] + ONE) / others)
        )
    for f in range(n_bins - 2):
        snr[f + 1] += tuning.w_side * (own[f] + own[f + 2])
    for f in range(n_low):
        snr[f] += (
            tuning.w_comb * fit * pitch.combs[best, f] / (ONE + np.float32(f) / tuning.comb_reach)
        )
    for f in range(n_bins):
        snr[f] = (
            rough_exp2(snr[f])
            + tuning.least * usual[f]
            + min(power[f] / (surge[f] * tuning.loud), np.float32(1e4)) ** 2
        )
    return activity


@kernel
def share_out(voice: Voice, tuning: Tuning, frame_seconds: float) -> None:
    """Give every component its Wiener gain, and remember what that keeps."""
    power, share, gains, kept, _, echo, surge, snr, _, scratch = voice
    n_channels, n_bins = power.shape
    speech = scratch[0]
    for f in range(n_bins):
        gains[0, f] = snr[f] / (snr[f] + ONE)
    for f in range(n_bins):
        speech[f] = (
            tuning.minor_direct * gains[0, f] * power[0, f]
            + tuning.minor_echo * echo[f]
            + tuning.minor_flat * snr[f]
        )
    for i in range(1, n_channels):
        for f in range(n_bins):
            here = share[i, f] * speech[f] + tuning.minor_own * (
                kept[i, f] + tuning.minor_surge * gains[0, f] * power[i, f]
            )
            gains[i, f] = here / (here + surge[f])
    step = step_size(frame_seconds, tuning.last_memory)
    for i in range(n_channels):
        for f in range(n_bins):
            kept[i, f] += step * (gains[i, f] * gains[i, f] * power[i, f] - kept[i, f]) + TINY
    step = step_size(frame_seconds, tuning.echo_memory)
    for f in range(n_bins):
        echo[f] += step * (kept[0, f] - echo[f])
