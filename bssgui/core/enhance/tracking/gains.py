"""How much of each component is the talker, in one frame.

One bin's power says little, so each SNR is a product of several cues. Their weights were fitted
together on the tuning scenes of `benchmarks.wide_scenes`; changing one shifts the best of the rest.
"""

import numpy as np

from bssgui.core.enhance.tracking.bursts import Bursts
from bssgui.core.enhance.tracking.components import Components
from bssgui.core.enhance.tracking.curves import (
    HALF,
    ONE,
    TINY,
    ZERO,
    blur,
    cue,
    rough_exp2,
    rough_log2,
    step_size,
    weigh,
)
from bssgui.core.enhance.tracking.pitch import Pitch, best_comb
from bssgui.core.kernel import kernel

# Component 0. Terms that are not cues are base-2 logarithms of their factors.
_BIAS, _ABSENT = np.float32(-7.3), np.float32(-0.94)
# Noise alone seldom puts a minor component this far above component 0.
_MINOR_HANDICAP = np.float32(4)
_OWN = cue(0.72, 0.75)
_ENVELOPE_WEIGHT = np.float32(0.97)
_NEARBY = cue(0.44, 0.019)
_NEARBY_BLUR = (1.7, 0.17)
_KEPT = cue(0.097, 0.12)
_ECHO = cue(0.25, 0.15)
_USUAL, _USUAL_CAP = cue(0.18, 0.064), np.float32(50)
_SURGE = cue(-0.6)
_WARINESS = cue(-0.48, 0.13)
_BIN = cue(0.35, 8)
_RUMBLE, _RUMBLE_BINS = np.float32(-3.5), np.float32(4.0)
_COMB_WEIGHT, _COMB_BINS = np.float32(8.4), np.float32(180.0)

# In bursty noise, the SNR is held near that of a voice whose spectrum falls beyond a knee.
_VOICE_BINS = (6, 64)
_KNEE_BINS, _DOUBT, _LEAST_PLAUSIBLE = np.float32(17.0), np.float32(1.0), np.float32(0.01)
_LOUDNESS_SECONDS, _ONSET_WEIGHT, _NOISE_WEIGHT = 0.21, 2.1, 0.12
# In a room as quiet as this, subtraction costs more of the faintest speech than it gains.
_QUIET_ROOM_SNR = 2000.0
# In a noisy one, cutting the fitted SNR by this share adds 0.7 dB of NRR for 0.1 dB of SI-SDR.
_NOISY_ROOM_SNR, _NOISY_ROOM_CUT = 1000.0, 0.47

# The minor components, which hold the room's echo of the talker.
_MINOR_BIAS, _MINOR_ECHO = np.float32(-0.62), np.float32(2.5)
_MINOR_EXPECTED = cue(0.48, 0.058)
_MINOR_OWN = cue(0.58, 0.18)
_MINOR_KEPT = cue(0.29, 0.064)
_MINOR_FIRST_GAIN = cue(0.62)
_MINOR_SURGE = cue(-1.1)

_KEPT_SECONDS, _ECHO_SECONDS = 0.014, 0.039


@kernel
def estimate_snr(
    components: Components, bursts: Bursts, pitch: Pitch, present: bool, seconds: float
) -> np.float32:
    """Set component 0's SNR. Returns how well the frame fits a pitch."""
    power, lead, kept = components.power, components.lead, components.kept[0]
    snr, nearby, echo, usual = components.snr, components.nearby, components.echo, components.usual
    own, envelope, ripple = components.scratch[0], components.scratch[1], components.scratch[2]
    surge, _, wariness, _ = bursts
    n_bins, n_low_bins = len(lead), pitch.combs.shape[1]
    for f in range(n_bins):
        lead[f] = power[0, f]
    for i in range(1, 1 if present else len(power)):
        for f in range(n_bins):
            lead[f] = max(lead[f], power[i, f] - _MINOR_HANDICAP)
    for f in range(n_bins):
        nearby[f] = lead[f] / surge[f]
        envelope[f] = own[f] = rough_log2(nearby[f] + _OWN.offset)
    blur(nearby, envelope, *_NEARBY_BLUR)
    for f in range(n_low_bins):
        ripple[f] = own[f] - envelope[f]
    best = best_comb(pitch, ripple, seconds)

    bias = _BIAS if present else _BIAS + _ABSENT
    for f in range(n_bins):
        position = np.float32(f)
        snr[f] = (
            bias
            + _OWN.weight * own[f]
            + _ENVELOPE_WEIGHT * envelope[f]
            + weigh(_NEARBY, max(nearby[f] - ONE, ZERO))
            + weigh(_KEPT, kept[f])
            + weigh(_ECHO, echo[f])
            + weigh(_USUAL, min(usual[f], _USUAL_CAP))
            + weigh(_SURGE, surge[f])
            + weigh(_WARINESS, wariness[f])
            + weigh(_BIN, position)
            + _RUMBLE / (ONE + (position / _RUMBLE_BINS) ** 4)
        )
    depth = _COMB_WEIGHT * min(pitch.fits[best], HALF)
    for f in range(n_low_bins):
        snr[f] += depth * pitch.combs[best, f] / (ONE + np.float32(f) / _COMB_BINS)
    for f in range(n_bins):
        snr[f] = rough_exp2(snr[f])
    return pitch.fits[best]


@kernel
def bound_snr(components: Components, bursts: Bursts, seconds: float) -> float:
    """Keep the SNR within what the voice's loudness makes plausible.

    Returns the SNR of the whole voice band, rising at once and falling over seconds.
    """
    kept, snr, unit = components.kept[0], components.snr, components.unit
    loudness, wariness = components.loudness, bursts.wariness
    low, high = _VOICE_BINS
    speech = usual = 0.0
    noise = 1e-30
    for f in range(low, min(high, len(snr))):
        speech += np.float64(kept[f]) * unit[f] / (high - low)
        usual += np.float64(components.usual[f]) * unit[f] / (high - low)
        noise += unit[f] / (high - low)
    loudness[0] += step_size(seconds, _LOUDNESS_SECONDS) * (speech - loudness[0])
    level = np.float32(loudness[0] + _ONSET_WEIGHT * speech + _NOISE_WEIGHT * noise)
    least = np.float32(min(usual / noise / _QUIET_ROOM_SNR, _QUIET_ROOM_SNR))
    voice_snr = (usual + loudness[0] + speech) / noise
    scale = np.float32(1 - _NOISY_ROOM_CUT / (1 + voice_snr / _NOISY_ROOM_SNR))
    for f in range(len(snr)):
        snr[f] *= scale
        plausible = level / (unit[f] * (ONE + (np.float32(f) / _KNEE_BINS) ** 2)) + _LEAST_PLAUSIBLE
        snr[f] /= ONE + _DOUBT * wariness[f] / (ONE + wariness[f]) * snr[f] / plausible
        snr[f] += least
    return voice_snr


@kernel
def set_gains(components: Components, surge: np.ndarray, seconds: float) -> None:
    """Give every component its Wiener gain, and remember what that keeps."""
    power, share, gains, kept = (
        components.power,
        components.share,
        components.gains,
        components.kept,
    )
    snr, echo = components.snr, components.echo
    speech, bias = components.scratch[0], components.scratch[1]
    n_channels, n_bins = power.shape
    for f in range(n_bins):
        gains[0, f] = snr[f] / (snr[f] + ONE)
    for f in range(n_bins):
        speech[f] = gains[0, f] * power[0, f] + _MINOR_ECHO * echo[f]
        bias[f] = (
            _MINOR_BIAS + weigh(_MINOR_FIRST_GAIN, gains[0, f]) + weigh(_MINOR_SURGE, surge[f])
        )
    for i in range(1, n_channels):
        for f in range(n_bins):
            minor_snr = rough_exp2(
                bias[f]
                + weigh(_MINOR_EXPECTED, share[i, f] * speech[f])
                + weigh(_MINOR_OWN, power[i, f])
                + weigh(_MINOR_KEPT, kept[i, f])
            )
            gains[i, f] = minor_snr / (minor_snr + ONE)
    step = step_size(seconds, _KEPT_SECONDS)
    for i in range(n_channels):
        for f in range(n_bins):
            kept[i, f] += step * (gains[i, f] * gains[i, f] * power[i, f] - kept[i, f]) + TINY
    step = step_size(seconds, _ECHO_SECONDS)
    for f in range(n_bins):
        echo[f] += step * (kept[0, f] - echo[f])
