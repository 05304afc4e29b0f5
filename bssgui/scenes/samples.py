"""The synthetic voices and noise that come with the package."""

from importlib.resources import as_file, files

import numpy as np

from bssgui.core.errors import InputError

SAMPLE_RATE = 16000

VOICES = {
    "ljspeech": "Female, American English (synthetic)",
    "john": "Male, American English (synthetic)",
    "cori": "Female, British English (synthetic)",
    "norman": "Male, American English (synthetic)",
}


def load_voice(name: str, rate: int = SAMPLE_RATE) -> np.ndarray:
    """About 40 s of dry speech, float32 `(n_samples,)`."""
    if name not in VOICES:
        raise InputError(f"There is no voice {name!r}; choose {', '.join(VOICES)}.")
    return _load(name, rate)


def load_noise(rate: int = SAMPLE_RATE) -> np.ndarray:
    """A station hall that loops without a seam, float32 `(n_samples,)`."""
    return _load("station", rate)


def _load(name: str, rate: int) -> np.ndarray:
    # Late, so that listing the voices or simulating with one's own signals loads no codec.
    from bssgui.audio.files import read_audio
    from bssgui.audio.resampling import resample

    with as_file(files("bssgui.sample_data") / f"{name}.flac") as path:
        audio, file_rate = read_audio([path])
    return resample(audio, file_rate, rate)[:, 0]
