"""The loop over frames: separate, weigh the components, then learn."""

from typing import NamedTuple

import numpy as np

from bssgui.core.kernel import kernel
from bssgui.core.stft import Framing
from bssgui.core.tracking.background import Background, follow_background, new_background
from bssgui.core.tracking.curves import HALF, ONE, TINY, ZERO, step_size
from bssgui.core.tracking.pencil import Pencil, new_pencil, refine
from bssgui.core.tracking.pitch import Pitch, new_pitch
from bssgui.core.tracking.planes import accumulate, add_multiple, multiply
from bssgui.core.tracking.presence import Presence, kurtosis_score, new_presence, remember
from bssgui.core.tracking.tuning import Tuning
from bssgui.core.tracking.voice import Voice, estimate_snr, follow_surge, new_voice, share_out

_REFINE_SECONDS = 0.064
_LARGEST_POWER = 1e12
_STATUS = np.dtype([("n_heard", "i8"), ("unbroken", "i8"), ("score", "f8")])


class Tracker(NamedTuple):
    pencil: Pencil
    voice: Voice
    pitch: Pitch
    background: Background
    presence: Presence
    masses: np.ndarray
    moments: np.ndarray
    status: np.ndarray
    frame_seconds: float
    overlap: int


def new_tracker(framing: Framing, n_channels: int) -> Tracker:
    n_bins = framing.n_bins
    return Tracker(
        new_pencil(n_channels, n_bins),
        new_voice(n_channels, n_bins),
        new_pitch(framing),
        new_background(framing),
        new_presence(framing),
        np.zeros((2, n_bins)),
        np.zeros((2, n_channels, n_bins)),
        np.zeros(1, _STATUS),
        framing.frame_seconds,
        framing.n_fft // framing.hop,
    )


@kernel
def track(
    tracker: Tracker,
    tuning: Tuning,
    threshold: float,
    spectra: np.ndarray,
    primary: np.ndarray,
    reference: np.ndarray,
    noise_ratio: np.ndarray,
) -> None:
    pencil, voice, pitch, background, presence, masses, moments, statuses, seconds, overlap = (
        tracker
    )
    status = statuses[0]
    n_frames, n_channels, n_bins = spectra.shape
    heard, work = np.empty((n_channels, 2, n_bins)), np.empty((n_channels, 2, n_bins))
    pair, level = np.empty((2, n_bins)), np.empty(n_bins, np.float32)
    period = round(_REFINE_SECONDS / seconds)
    for t in range(n_frames):
        status.unbroken = status.unbroken + 1 if _unpack(spectra[t], heard, level) else 0
        trust = ZERO
        if status.unbroken >= overlap:
            follow_background(background, level, seconds)
            settled = status.n_heard >= period
            if not settled:
                _learn_noise(
                    pencil.noise, masses[0], voice, background, tuning, False, heard, pair, seconds
                )
            if not settled or status.n_heard % period == 0:
                _separate(pencil, masses, voice, tuning, pair[0], seconds)
            multiply(pencil.demixing, heard, work)
            _measure(work, voice.power, moments)
            follow_surge(voice, tuning, seconds)
            activity = estimate_snr(voice, pitch, tuning, seconds)
            share_out(voice, tuning, seconds)
            remember(presence, status.n_heard, voice.power[0], voice.surge)
            status.score = kurtosis_score(presence)
            present = status.score >= threshold
            if settled:
                _learn_noise(
                    pencil.noise,
                    masses[0],
                    voice,
                    background,
                    tuning,
                    present,
                    heard,
                    pair,
                    seconds,
                )
            _learn_talker(
                pencil.talker,
                masses[1],
                voice,
                tuning,
                activity if present else ZERO,
                heard,
                pair,
                seconds,
            )
            status.n_heard += 1
            trust = background.status[0].trust
        elif status.n_heard:
            trust = background.status[0].trust
        _write_filters(pencil, voice, trust, work, pair, primary[t], reference[t], noise_ratio[t])


@kernel
def _unpack(frame: np.ndarray, heard: np.ndarray, level: np.ndarray) -> bool:
    n_channels, n_bins = frame.shape
    total = ZERO
    for f in range(n_bins):
        level[f] = TINY
    for i in range(n_channels):
        for f in range(n_bins):
            real, imag = frame[i, f].real, frame[i, f].imag
            heard[i, 0, f], heard[i, 1, f] = real, imag
            level[f] += real * real + imag * imag
            total += real * real + imag * imag
    return total > 1e-20


@kernel
def _measure(components: np.ndarray, power: np.ndarray, moments: np.ndarray) -> None:
    n_channels, n_bins = power.shape
    for i in range(n_channels):
        for f in range(n_bins):
            real, imag = components[i, 0, f], components[i, 1, f]
            power[i, f] = value = min(real * real + imag * imag, _LARGEST_POWER)
            moments[0, i, f] += value
            moments[1, i, f] += value * value


@kernel
def _separate(
    pencil: Pencil,
    masses: np.ndarray,
    voice: Voice,
    tuning: Tuning,
    loading: np.ndarray,
    seconds: float,
) -> None:
    noise, eigenvalues, usual, share = pencil.noise, pencil.eigenvalues, voice.usual, voice.share
    n_channels, n_bins = eigenvalues.shape
    for f in range(n_bins):
        loading[f] = 1e-30
    for i in range(n_channels):
        for f in range(n_bins):
            loading[f] += noise[i, i, 0, f] * (1e-6 + 0.1 / (1 + masses[0, f] ** 4))
    refine(pencil, loading)
    frames = 0.016 / seconds
    for f in range(n_bins):
        loading[f] = max(eigenvalues[0, f] - masses[1, f], 0.0) / frames
        share[0, f] = min(loading[f] / (masses[1, f] / frames + 3), tuning.most)
    for i in range(1, n_channels):
        for f in range(n_bins):
            excess = max(eigenvalues[i, f] - tuning.share_bias * masses[1, f], 0.0) / frames
            share[i, f] = min(
                (excess + tuning.share_offset + tuning.share_leak * loading[f])
                / (loading[f] + tuning.share_prior),
                1.0,
            )
            share[i, f] += (tuning.share_blind - share[i, f]) / (
                1 + masses[1, f] / frames / tuning.share_mass
            )


@kernel
def _learn_noise(
    noise: np.ndarray,
    mass: np.ndarray,
    voice: Voice,
    background: Background,
    tuning: Tuning,
    present: bool,
    heard: np.ndarray,
    pair: np.ndarray,
    seconds: float,
) -> None:
    n_channels, _, n_bins = heard.shape
    keep, step, floor, near, snr, echo, surge = (
        pair[0],
        pair[1],
        background.floor,
        voice.near,
        voice.snr,
        voice.echo,
        voice.surge,
    )
    calm = background.status[0].calm
    weight = tuning.turn_weight * max(calm, 0.1)
    for f in range(n_bins):
        if present:
            odds = (snr[f] + echo[f]) / tuning.turn_limit
            step[f] = weight / (ONE + odds * odds)
        else:
            step[f] = tuning.pause_limit / max(near[f] * surge[f], tuning.pause_limit)
    for f in range(n_bins):
        keep[f] = 1e-30
    for i in range(n_channels):
        for f in range(n_bins):
            keep[f] += noise[i, i, 0, f]
    longest, pull = tuning.noise_memory / seconds, 4 * seconds / 0.2
    for f in range(n_bins):
        room = floor[f] / keep[f]
        down, up = (
            min(tuning.floor_above * room, 1.0),
            min(max(tuning.floor_below * room, 1.0), 2.0),
        )
        scale = 1 + pull * (down - 1 + calm * (up - 1))
        mass[f] = min(mass[f] * min(scale, 1 / scale) + step[f], longest)
        step[f] /= mass[f] + 1e-9
        keep[f] = (1 - step[f]) * scale
    accumulate(noise, keep, step, heard)


@kernel
def _learn_talker(
    talker: np.ndarray,
    mass: np.ndarray,
    voice: Voice,
    tuning: Tuning,
    activity: np.float32,
    heard: np.ndarray,
    pair: np.ndarray,
    seconds: float,
) -> None:
    keep, weight, snr, surge = pair[0], pair[1], voice.snr, voice.surge
    odds = (activity / tuning.talker_activity) ** 2
    active, kept = (
        odds / (ONE + odds),
        1.0 - step_size(seconds, tuning.talker_memory if activity > 0 else tuning.away_memory),
    )
    power, usual, speech, step = (
        voice.power[0],
        voice.usual,
        voice.kept[0],
        step_size(seconds, tuning.usual_memory),
    )
    for f in range(len(mass)):
        usual[f] += step * (active * speech[f] - usual[f]) + TINY
    for f in range(len(mass)):
        weight[f] = (
            active
            * (snr[f] + tuning.talker_base * tuning.talker_bin)
            / (snr[f] + tuning.talker_bin)
            / (ONE + tuning.talker_surge * surge[f] + power[f] / tuning.talker_cap)
            + 1e-9
        )
    for f in range(len(mass)):
        keep[f] = kept
        mass[f] = kept * mass[f] + weight[f] * surge[f]
    accumulate(talker, keep, weight, heard)


@kernel
def _write_filters(
    pencil: Pencil,
    voice: Voice,
    trust: np.float32,
    total: np.ndarray,
    factor: np.ndarray,
    primary: np.ndarray,
    reference: np.ndarray,
    noise_ratio: np.ndarray,
) -> None:
    mixing, demixing, gains, snr = pencil.mixing, pencil.demixing, voice.gains, voice.snr
    n_channels, n_bins = gains.shape
    for j in range(n_channels):
        own = 1.0 if j == 0 else 0.0
        for f in range(n_bins):
            a, b, c, d = (
                mixing[0, 0, 0, f],
                mixing[0, 0, 1, f],
                demixing[0, j, 0, f],
                demixing[0, j, 1, f],
            )
            reference[j, f] = complex(own - (a * c - b * d), -(a * d + b * c))
        for f in range(n_bins):
            total[j, 0, f], total[j, 1, f] = own, 0.0
    for i in range(1, n_channels):
        for f in range(n_bins):
            change = trust * (min(gains[i, f] / (gains[0, f] + TINY), np.float32(1.5)) - ONE)
            factor[0, f], factor[1, f] = change * mixing[i, 0, 0, f], change * mixing[i, 0, 1, f]
        add_multiple(total, factor, demixing[i])
    for j in range(n_channels):
        for f in range(n_bins):
            primary[j, f] = complex(total[j, 0, f], total[j, 1, f])
    for f in range(n_bins):
        noise_ratio[f] = HALF * trust / (snr[f] + ONE - trust + np.float32(1e-9))
