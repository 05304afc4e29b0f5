"""What the network sees: ratios of powers in each band, so that neither the level nor the number
of microphones matters. Changing anything here means training again."""

import numpy as np

from bssgui.core.enhance.tracking.bands import EDGES, N_BANDS, N_BINS
from bssgui.core.enhance.tracking.components import ECHO, MINOR, REST, TALKER
from bssgui.core.kernel import kernel

N_FEATURES = 16
N_CURVES = 11
# Curves over frequency. The first four are the powers of the parts.
_MICROPHONE, _FIRST, _OTHERS, _CONTRAST, _STEADINESS, _CENTRING, _AGREEMENT = range(4, N_CURVES)
# Running values for each band: of every frame, and then as the mask weighs the frames.
_MEAN, _RECENT, _SMOOTH, _FLOOR, _FIRST_NOISE, _OTHER_NOISE, _MASS, _VOICE, _REMOVED = range(9)

_MEAN_SECONDS, _RECENT_SECONDS, _NOISE_PERIODS, _VOICE_PERIODS = 1.5, 0.04, 11, 12
_FLOOR_RISE = 2.0  # Octaves of power a second.
_ONE, _TINY = np.float32(1), np.float32(1e-30)
_RANGE = np.float32(1e-7)  # Below a frame's mean power, where everything counts as nothing.
_UNIT = np.float32(0.25)  # Of a feature, for an octave of power.
_SILENT_POWER = 1e-20


class Features:
    """Describes the frames of a period, and at its end learns from the mask what was noise."""

    def __init__(self, n_frames: int, frame_seconds: float, overlap: int) -> None:
        self._frame_seconds = frame_seconds
        self._running = np.zeros((_REMOVED + 1, N_BANDS), np.float32)
        self._curves = np.zeros((n_frames, N_CURVES, N_BANDS), np.float32)
        self._level = np.zeros(2, np.float32)  # Frames heard, and their mean logarithmic power.
        # The talker's last phase and phase step, and the step of a tone in the middle of each bin.
        self._phases = np.zeros((3, 2, N_BINS), np.float32)
        steps = 2 * np.pi * np.arange(N_BINS) / overlap
        self._phases[2] = np.cos(steps), np.sin(steps)

    def describe(
        self, parts: np.ndarray, powers: np.ndarray, contrast: np.ndarray, start: int
    ) -> np.ndarray:
        """`(n_frames, N_BANDS, N_FEATURES)`, for frames from the period's `start` on."""
        curves = self._curves[start : start + len(parts)]
        _measure(parts, powers, contrast, self._phases, curves)
        features = np.zeros((len(parts), N_BANDS, N_FEATURES), np.float32)
        _describe(curves, self._running, self._level, self._frame_seconds, features)
        return features

    def learn(self, mask: np.ndarray) -> None:
        """End a period. `mask` is `(n_frames, N_BINS)`."""
        _learn(self._curves, mask, self._running)


@kernel
def _log2(value: np.float32) -> np.float32:
    """Exact at powers of two and straight between them, which is close enough and vectorises."""
    return np.float32(np.float32(value).view(np.int32)) * np.float32(2.0**-23) - np.float32(127)


@kernel
def _measure(
    parts: np.ndarray, powers: np.ndarray, contrast: np.ndarray, phases: np.ndarray, out: np.ndarray
) -> None:
    """Each curve's mean in each band. A silent frame is all zeros."""
    curves = np.empty((N_CURVES, N_BINS), np.float32)
    for t in range(len(parts)):
        frame = parts[t]
        for i in range(len(frame)):
            for f in range(N_BINS):
                curves[i, f] = frame[i, 0, f] ** 2 + frame[i, 1, f] ** 2
        for f in range(N_BINS):
            a, b = frame[TALKER, 0, f], frame[TALKER, 1, f]
            c = frame[MINOR, 0, f] + frame[REST, 0, f] + frame[ECHO, 0, f]
            d = frame[MINOR, 1, f] + frame[REST, 1, f] + frame[ECHO, 1, f]
            curves[_MICROPHONE, f] = (a + c) ** 2 + (b + d) ** 2
            curves[_AGREEMENT, f] = a * c + b * d
        for f in range(N_BINS):
            curves[_FIRST, f], curves[_OTHERS, f] = powers[t, 0, f], powers[t, 1, f]
            curves[_CONTRAST, f] = contrast[f]
        for f in range(N_BINS):
            power = curves[TALKER, f]
            scale = _ONE / np.sqrt(power + _TINY)
            a, b = scale * frame[TALKER, 0, f], scale * frame[TALKER, 1, f]
            c = a * phases[0, 0, f] + b * phases[0, 1, f]
            d = b * phases[0, 0, f] - a * phases[0, 1, f]
            curves[_STEADINESS, f] = power * (c * phases[1, 0, f] + d * phases[1, 1, f])
            curves[_CENTRING, f] = power * (c * phases[2, 0, f] + d * phases[2, 1, f])
            phases[0, 0, f], phases[0, 1, f], phases[1, 0, f], phases[1, 1, f] = a, b, c, d
        total = np.float32(0)
        for f in range(N_BINS):
            total += curves[_MICROPHONE, f]
        for band in range(N_BANDS):
            low, high = EDGES[band], EDGES[band + 1]
            share = np.float32(total > _SILENT_POWER) / np.float32(high - low)
            for i in range(N_CURVES):
                out[t, i, band] = share * curves[i, low]
            for f in range(low + np.uint64(1), high):
                for i in range(N_CURVES):
                    out[t, i, band] += share * curves[i, f]


@kernel
def _least_power(curves: np.ndarray) -> np.float32:
    total = np.float32(0)
    for band in range(N_BANDS):
        total += curves[_MICROPHONE, band]
    return _RANGE * total / np.float32(N_BANDS)


@kernel
def _describe(
    frames: np.ndarray,
    running: np.ndarray,
    level: np.ndarray,
    frame_seconds: float,
    features: np.ndarray,
) -> None:
    logs = np.empty((_CONTRAST, N_BANDS), np.float32)
    rise = np.float32(_FLOOR_RISE * frame_seconds)
    for t in range(len(frames)):
        curves, out = frames[t], features[t]
        least = _least_power(curves)
        if least == 0:
            continue
        for i in range(_CONTRAST):
            for band in range(N_BANDS):
                logs[i, band] = _log2(curves[i, band] + least)
        level[0] = min(level[0] + _ONE, np.float32(1e6))
        slow = np.float32(max(1 / level[0], frame_seconds / _MEAN_SECONDS))
        fast = np.float32(max(1 / level[0], frame_seconds / _RECENT_SECONDS))
        level[1] += slow * (_log2(least / _RANGE) - level[1])
        starting = level[0] * frame_seconds < 0.1
        for band in range(N_BANDS):
            talker, first, others = logs[TALKER, band], logs[_FIRST, band], logs[_OTHERS, band]
            power = curves[TALKER, band] + least
            known = np.float32(running[_MASS, band] > 0)
            above_noise = known * (first - running[_FIRST_NOISE, band])
            running[_MEAN, band] += slow * (talker - running[_MEAN, band])
            smooth = running[_SMOOTH, band] + fast * (talker - running[_SMOOTH, band])
            floor = smooth if starting else min(smooth, running[_FLOOR, band] + rise)
            voice, removed = running[_VOICE, band] + least, running[_REMOVED, band] + least
            several = np.float32(curves[_OTHERS, band] > least)
            out[band, 0] = np.float32(0.5) * (talker - level[1]) + _ONE
            out[band, 1] = talker - running[_MEAN, band]
            out[band, 2] = np.float32(2) * (logs[_MICROPHONE, band] - talker)
            out[band, 3] = max(logs[MINOR, band] - talker, np.float32(-10)) + np.float32(3)
            out[band, 4] = max(logs[REST, band] - talker, np.float32(-10)) + np.float32(6)
            out[band, 5] = max(logs[ECHO, band] - talker, np.float32(-10)) + np.float32(4)
            out[band, 6] = several * (first - others)
            out[band, 7] = above_noise
            out[band, 8] = known * several * (others - running[_OTHER_NOISE, band])
            out[band, 9] = _log2(curves[_CONTRAST, band])
            out[band, 10] = np.float32(0.5) * (_log2(voice) - _log2(removed))
            out[band, 11] = np.float32(4) * curves[_STEADINESS, band] / power - np.float32(2)
            out[band, 12] = running[_RECENT, band]
            out[band, 13] = talker - floor - np.float32(3)
            out[band, 14] = np.float32(4) * curves[_CENTRING, band] / power - np.float32(2)
            agreement = curves[_AGREEMENT, band]
            total = curves[_MICROPHONE, band] + least - np.float32(2) * agreement
            out[band, 15] = np.float32(8) * agreement / max(total, power)
            running[_RECENT, band] += fast * (above_noise - running[_RECENT, band])
            running[_SMOOTH, band], running[_FLOOR, band] = smooth, floor
    flat = features.reshape(-1)
    for i in range(len(flat)):
        flat[i] = min(max(_UNIT * flat[i], np.float32(-4)), np.float32(4))


@kernel
def _learn(frames: np.ndarray, masks: np.ndarray, running: np.ndarray) -> None:
    keep = np.float32(1 - 1 / (_NOISE_PERIODS * len(frames)))
    step = np.float32(1 / (_VOICE_PERIODS * len(frames)))
    mask = np.empty(N_BANDS, np.float32)
    for t in range(len(frames)):
        curves = frames[t]
        least = _least_power(curves)
        if least == 0:
            continue
        for band in range(N_BANDS):
            mask[band] = masks[t, EDGES[band]]
        for band in range(N_BANDS):
            weight = ((_ONE - mask[band]) ** 2) ** 2 + np.float32(1e-4)
            # Never less than a few frames' worth, or the first gap in a vowel would be all.
            mass = running[_MASS, band]
            running[_MASS, band] = mass = weight + (keep * mass if mass > 4 else mass)
            first, others = curves[_FIRST, band] + least, curves[_OTHERS, band] + least
            share = weight / mass
            running[_FIRST_NOISE, band] += share * (_log2(first) - running[_FIRST_NOISE, band])
            running[_OTHER_NOISE, band] += share * (_log2(others) - running[_OTHER_NOISE, band])
        for band in range(N_BANDS):
            power = curves[TALKER, band] + least
            voice = mask[band] * power
            running[_VOICE, band] += step * (voice - running[_VOICE, band])
            running[_REMOVED, band] += step * (power - voice - running[_REMOVED, band])
