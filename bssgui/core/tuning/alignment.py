"""Laying one recording of some speech on another."""

import numpy as np
from scipy import fft

MOST_DELAY_SECONDS = 1.0
_STRETCH_SECONDS = 20
_WHITENING = 0.8
# Peak over RMS of the correlation: above unrelated voices, below speech in a room or at −15 dB SNR.
_LEAST_PROMINENCE = 11.0
_LEAST_LIKENESS = 0.7
_LEAST_FRACTION = 0.1
_SINC_HALF = 32


def find_delay(heard: np.ndarray, source: np.ndarray, rate: int) -> float | None:
    """By how many samples `heard` lags `source`, or None if it does not hold it. Both are mono."""
    size = _STRETCH_SECONDS * rate
    length = min(len(heard), len(source) + round(MOST_DELAY_SECONDS * rate))
    stretches = [slice(start, start + size) for start in range(0, length, size)]
    stretches.sort(key=lambda each: -np.square(source[each]).sum())
    for stretch in stretches[:3]:
        if (delay := _delay(heard[stretch], source[stretch], rate)) is not None:
            return delay
    return None


def _delay(heard: np.ndarray, source: np.ndarray, rate: int) -> float | None:
    if not (heard.any() and source.any()):
        return None
    longest = max(len(heard), len(source))
    reach = min(round(MOST_DELAY_SECONDS * rate), longest // 2)
    size = fft.next_fast_len(longest + reach + _SINC_HALF, real=True)
    heard, source = (each / np.abs(each).max() for each in (heard, source))
    cross = fft.rfft(heard, size) * fft.rfft(source, size).conj()
    # Whitened, or the pitch and the room would each add peaks as high as the true one.
    levels = np.abs(cross)
    cross *= (levels + 1e-4 * levels.mean()) ** np.float32(-_WHITENING)
    correlation = fft.irfft(cross, size)
    near = np.abs(np.concatenate([correlation[size - reach :], correlation[: reach + 1]]))
    lag = int(near.argmax()) - reach
    in_place = _likeness(heard, source, 0)
    if near.max() < _LEAST_PROMINENCE * np.sqrt(np.square(near).mean()):
        return 0.0 if in_place >= _LEAST_LIKENESS else None
    if _likeness(heard, source, lag) <= in_place:
        return 0.0
    fractions = np.linspace(-0.5, 0.5, 51)
    around = correlation.take(np.arange(-_SINC_HALF, _SINC_HALF + 1) + lag, mode="wrap")
    fraction = float(fractions[np.abs(_sinc(fractions[:, None]) @ around).argmax()])
    return lag + (fraction if abs(fraction) > _LEAST_FRACTION else 0.0)


def _likeness(heard: np.ndarray, source: np.ndarray, lag: int) -> float:
    product = heard @ delayed(source, lag, len(heard))
    return float(abs(product) / np.sqrt((heard @ heard) * (source @ source)))


def _sinc(fraction: float | np.ndarray) -> np.ndarray:
    offsets = np.arange(-_SINC_HALF, _SINC_HALF + 1) - fraction
    return np.sinc(offsets) * np.cos(np.pi / 2 * offsets / (_SINC_HALF + 1)) ** 2


def delayed(audio: np.ndarray, delay: float, length: int) -> np.ndarray:
    """`length` samples of `(n,)` or `(n, n_channels)` audio, with silence where it has none."""
    whole = round(delay)
    if delay != whole:
        taps = _sinc(delay - whole).astype(np.float32)
        audio, whole = np.apply_along_axis(np.convolve, 0, audio, taps), whole - _SINC_HALF
    result = np.zeros((length, *audio.shape[1:]), np.float32)
    kept = audio[max(-whole, 0) : max(length - whole, 0)]
    result[max(whole, 0) :][: len(kept)] = kept
    return result
