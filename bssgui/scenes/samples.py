"""The synthetic voices and noise that come with the package, and the user's own."""

from importlib.resources import as_file, files
from pathlib import Path
from typing import TYPE_CHECKING

from bssgui.core.errors import InputError

if TYPE_CHECKING:
    import numpy as np

SAMPLE_RATE = 16000
SHORTEST_SECONDS = 0.1

VOICES = {
    "ljspeech": "Female, American English (synthetic)",
    "john": "Male, American English (synthetic)",
    "cori": "Female, British English (synthetic)",
    "norman": "Male, American English (synthetic)",
}

NOISES = {"station": "Station (synthetic)", "music": "Music (synthetic)"}


def load_voice(name: str, rate: int = SAMPLE_RATE) -> "np.ndarray":
    """About 40 s of dry speech, float32 `(n_samples,)`."""
    if name not in VOICES:
        raise InputError(f"There is no voice {name!r}; choose {', '.join(VOICES)}.")
    return _load(name, rate)


def load_noise(rate: int = SAMPLE_RATE, name: str = "station") -> "np.ndarray":
    """One of `NOISES`, which loop without a seam, float32 `(n_samples,)`."""
    return _load(name, rate)


def load_file(path: Path, rate: int, seconds: float) -> "np.ndarray":
    """The loudest channel of the first `seconds` after a user's file stops being all zeros."""
    import numpy as np

    from bssgui.audio.files import AudioReader
    from bssgui.audio.resampling import resample

    pieces: list[np.ndarray] = []
    with AudioReader(path) as reader:
        wanted = round(seconds * reader.rate)
        for chunk in reader.chunks():
            if pieces:
                pieces.append(chunk)
            elif chunk.any():
                pieces.append(chunk[chunk.any(axis=1).argmax() :])
            if sum(map(len, pieces)) >= wanted:
                break
    if not pieces or not np.ptp(audio := np.concatenate(pieces)[:wanted], axis=0).any():
        raise InputError(f"{path} is silent.")
    if len(audio) < SHORTEST_SECONDS * reader.rate:
        raise InputError(f"{path} holds less than {SHORTEST_SECONDS:g} s of sound.")
    # Averaging the channels would comb-filter a spaced pair, and cancel an inverted one.
    return resample(audio[:, audio.std(axis=0).argmax()], reader.rate, rate)


def _load(name: str, rate: int) -> "np.ndarray":
    # Late, so that listing the voices or simulating with one's own signals loads no codec.
    from bssgui.audio.files import read_audio
    from bssgui.audio.resampling import resample

    with as_file(files("bssgui.sample_data") / f"{name}.flac") as path:
        audio, file_rate = read_audio([path])
    return resample(audio, file_rate, rate)[:, 0]
