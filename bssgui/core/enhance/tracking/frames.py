"""The loop over frames: separate, weigh the components, then learn."""

from typing import NamedTuple

import numpy as np

from bssgui.core.enhance.tracking.background import Background, follow_background, new_background
from bssgui.core.enhance.tracking.bursts import Bursts, follow_surge, learn_burstiness, new_bursts
from bssgui.core.enhance.tracking.components import Components, new_components
from bssgui.core.enhance.tracking.curves import HALF, ONE, TINY, ZERO, ramp
from bssgui.core.enhance.tracking.gains import bound_snr, estimate_snr, set_gains
from bssgui.core.enhance.tracking.learning import (
    Weights,
    set_loading,
    share_out,
    weigh_noise,
    weigh_talker,
)
from bssgui.core.enhance.tracking.pencil import Pencil, new_pencil, refine
from bssgui.core.enhance.tracking.pitch import Pitch, new_pitch
from bssgui.core.enhance.tracking.planes import accumulate, add_multiple, multiply
from bssgui.core.enhance.tracking.presence import Presence, kurtosis_score, new_presence
from bssgui.core.kernel import kernel
from bssgui.core.stft import Framing

# Solving more often is worse: the solution then fits the noise of the frames that it will filter.
_SOLVE_SECONDS = 0.096
# Subtraction fades in once the level has been calm, or nobody has talked for a while.
_TRUST_SECONDS, _LONG_ABSENCE_SECONDS = 0.25, 1.5
# Until pauses this long have been heard, it holds back where the voice is this far above the noise.
_CONFIRMING_SECONDS, _RISKY_SNR = (0.5, 1.0), 150.0
_SILENT_POWER, _LARGEST_POWER = 1e-20, 1e12
_LARGEST_GAIN_RATIO = np.float32(1.5)

_STATUS = np.dtype(
    [
        ("n_heard", "i8"),
        ("unbroken", "i8"),  # Frames since digital silence.
        ("away", "i8"),  # Frames since the talker was present.
        ("pause_seconds", "f8"),  # In all.
        ("score", "f8"),
        ("voice_snr", "f8"),
        ("trust", "f8"),  # From 0 to 1, that what was learnt as noise is noise.
        ("depth", "f8"),  # How much of the subtraction is applied.
    ]
)


class Tracker(NamedTuple):
    """All that the method remembers."""

    pencil: Pencil
    weights: Weights
    components: Components
    bursts: Bursts
    pitch: Pitch
    background: Background
    presence: Presence
    moments: np.ndarray
    """`(2, n_channels, n_bins)`: sums of the components' powers and of their squares."""
    status: np.ndarray
    """One record of counters and scores."""
    vectors: np.ndarray
    """Room for a frame as heard, for its components and for a factor, laid out as `planes`."""
    frame_seconds: float
    frames_per_window: int


def new_tracker(framing: Framing, n_channels: int) -> Tracker:
    n_bins = framing.n_bins
    return Tracker(
        new_pencil(n_channels, n_bins),
        Weights(*np.zeros((len(Weights._fields), n_bins))),
        new_components(n_channels, n_bins),
        new_bursts(n_bins),
        new_pitch(framing),
        new_background(framing),
        new_presence(framing),
        np.zeros((2, n_channels, n_bins)),
        np.zeros(1, _STATUS),
        np.zeros((3, n_channels, 2, n_bins)),
        framing.frame_seconds,
        framing.n_fft // framing.hop,
    )


@kernel
def track(
    tracker: Tracker,
    threshold: float,
    spectra: np.ndarray,
    primary: np.ndarray,
    reference: np.ndarray,
    noise_ratio: np.ndarray,
) -> None:
    """Take in `spectra` and fill in the three arrays of their `Filters`."""
    pencil, weights, components, bursts, pitch, background, presence = tracker[:7]
    status, seconds = tracker.status[0], tracker.frame_seconds
    heard, separated, spare = tracker.vectors[0], tracker.vectors[1], tracker.vectors[2, 0]
    surge, floor, level = bursts.surge, background.floor, components.scratch[0]
    period = int(_SOLVE_SECONDS / seconds + 0.5)
    for t in range(len(spectra)):
        status.unbroken = status.unbroken + 1 if _unpack(spectra[t], heard, level) else 0
        # A window that holds digital silence says nothing about the room.
        if status.unbroken >= tracker.frames_per_window:
            index = status.n_heard
            status.n_heard += 1
            calm = follow_background(background, level, index, seconds)
            if index == 0:
                # The first frame is all that there is to whiten itself with.
                for f in range(len(surge)):
                    weights.add[f] = weights.noise_mass[f] = 1
                accumulate(pencil.noise, weights.keep, weights.add, heard)
            if index < period or index % period == 0:
                set_loading(weights, pencil.noise, spare[0])
                refine(pencil, spare[0])
                share_out(components, pencil, weights.talker_mass, seconds)
            multiply(pencil.demixing, heard, separated)
            _measure(separated, components.power, tracker.moments)

            follow_surge(bursts, components, status.voice_snr, seconds)
            fit = estimate_snr(components, bursts, pitch, status.score >= threshold, seconds)
            status.voice_snr = bound_snr(components, bursts, seconds)
            set_gains(components, surge, seconds)

            status.score = kurtosis_score(presence, index, components.lead, surge, fit)
            present = status.score >= threshold
            status.away = 0 if present else status.away + 1
            status.pause_seconds += 0.0 if present else seconds
            confirmed = ramp(status.pause_seconds, *_CONFIRMING_SECONDS)
            assurance = ONE if status.away * seconds > _LONG_ABSENCE_SECONDS else calm
            status.trust = min(status.trust + assurance * seconds / _TRUST_SECONDS, 1.0)
            status.depth = status.trust / (
                1 + (1 - confirmed) * (status.voice_snr / _RISKY_SNR) ** 2
            )

            weigh_noise(
                weights, pencil.noise, components, bursts, floor, calm, confirmed, present, seconds
            )
            accumulate(pencil.noise, weights.keep, weights.add, heard)
            weigh_talker(weights, components, surge, present, seconds)
            accumulate(pencil.talker, weights.keep, weights.add, heard)
            learn_burstiness(bursts, components, status.away, np.float32(status.trust), seconds)

        depth = np.float32(status.depth)
        _write_primary(pencil, components.gains, depth, separated, spare, primary[t])
        _write_reference(pencil, reference[t])
        for f in range(len(surge)):
            # At the default α of 2, `Tracking.gain` makes this component 0's Wiener gain.
            noise_ratio[t, f] = HALF * depth / (components.snr[f] + (ONE - depth) + TINY)


@kernel
def _unpack(frame: np.ndarray, heard: np.ndarray, level: np.ndarray) -> bool:
    """Lay a frame out as planes and sum its power over the channels. False if it is silent."""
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
    return bool(total > _SILENT_POWER)


@kernel
def _measure(separated: np.ndarray, power: np.ndarray, moments: np.ndarray) -> None:
    n_channels, n_bins = power.shape
    for i in range(n_channels):
        for f in range(n_bins):
            real, imag = separated[i, 0, f], separated[i, 1, f]
            power[i, f] = value = min(real * real + imag * imag, _LARGEST_POWER)
            moments[0, i, f] += value
            moments[1, i, f] += value * value


@kernel
def _write_primary(
    pencil: Pencil,
    gains: np.ndarray,
    depth: np.float32,
    total: np.ndarray,
    factor: np.ndarray,
    primary: np.ndarray,
) -> None:
    """Microphone 1, with each minor component turned down against component 0."""
    mixing, demixing = pencil.mixing, pencil.demixing
    n_channels, n_bins = gains.shape
    for j in range(n_channels):
        for f in range(n_bins):
            total[j, 0, f], total[j, 1, f] = 1.0 if j == 0 else 0.0, 0.0
    for i in range(1, n_channels):
        for f in range(n_bins):
            change = depth * (min(gains[i, f] / (gains[0, f] + TINY), _LARGEST_GAIN_RATIO) - ONE)
            factor[0, f], factor[1, f] = change * mixing[i, 0, 0, f], change * mixing[i, 0, 1, f]
        add_multiple(total, factor, demixing[i])
    for j in range(n_channels):
        for f in range(n_bins):
            primary[j, f] = complex(total[j, 0, f], total[j, 1, f])


@kernel
def _write_reference(pencil: Pencil, reference: np.ndarray) -> None:
    """Microphone 1 without component 0."""
    image, row = pencil.mixing[0, 0], pencil.demixing[0]
    n_channels, n_bins = reference.shape
    for j in range(n_channels):
        whole = 1.0 if j == 0 else 0.0
        for f in range(n_bins):
            a, b, c, d = image[0, f], image[1, f], row[j, 0, f], row[j, 1, f]
            reference[j, f] = complex(whole - (a * c - b * d), -(a * d + b * c))
