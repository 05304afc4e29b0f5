"""A scene that costs almost nothing: a sample voice and a ring of noises, as plane waves."""

from functools import cache

import numpy as np

from bssgui.audio.resampling import resample
from bssgui.scenes.samples import load_voice

SPACING = 0.05
ARRAY = f"linear:{SPACING}"
TALKER_DEGREES = 35


@cache
def scene(n_channels=2, seconds=15, turn=(3, 15), rate=8000, snr_db=6):
    """The mixture, the speech and the noise, each read-only `(n_samples, n_channels)`."""
    n = seconds * rate
    frequencies = np.fft.rfftfreq(n, 1 / rate)[:, None]

    def arriving(spectrum, degrees):
        earlier = np.arange(n_channels) * SPACING * np.sin(np.radians(degrees)) / 343
        return spectrum[:, None] * np.exp(2j * np.pi * frequencies * earlier)

    voice = np.zeros(n)
    start, end = (moment * rate for moment in turn)
    voice[start:end] = resample(load_voice("john"), 16000, rate)[: end - start]
    speech = np.fft.irfft(arriving(np.fft.rfft(voice), TALKER_DEGREES), n, axis=0)
    rng = np.random.default_rng(0)
    ring = sum(arriving(np.fft.rfft(rng.normal(size=n)), at) for at in range(-90, 91, 30))
    noise = np.fft.irfft(ring / np.sqrt(frequencies.clip(200)), n, axis=0)
    noise += 0.03 * noise.std() * rng.normal(size=noise.shape)
    speech *= 0.05 / speech[start:end].std()
    noise *= 0.05 * 10 ** (-snr_db / 20) / noise.std()
    parts = np.array([speech + noise, speech, noise], np.float32)
    parts.flags.writeable = False
    return tuple(parts)


def difference_db(audio, reference):
    """The level of their difference against the reference."""
    return 10 * np.log10(np.square(audio - reference).sum() / np.square(reference).sum() + 1e-30)
