"""The user's files as LatticeICA's input."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bssgui.audio.files import AudioReader
from bssgui.audio.output_file import PathLike
from bssgui.audio.resampling import resample
from bssgui.audio.table import TABLE_SUFFIXES, read_table
from bssgui.core.errors import InputError

MAX_FILE_SAMPLES = 100_000_000


@dataclass(frozen=True, eq=False)
class Recording:
    """`samples` is `(n_samples, n_channels)`. A table has no `rate`."""

    name: str
    samples: np.ndarray
    rate: int | None
    messages: tuple[str, ...] = ()

    def pair(self, channels: tuple[int, ...]) -> np.ndarray:
        """Two channels, counted from 1."""
        return self.samples[:, _indices(self.name, channels, self.samples.shape[1])]


def is_table(path: PathLike) -> bool:
    return Path(path).suffix.lower() in TABLE_SUFFIXES


def read_pair(path: PathLike, channels: tuple[int, ...] | None) -> Recording:
    """The whole of two channels. Without `channels`, an audio file gives its first two."""
    name = Path(path).name
    if is_table(path):
        table = read_table(path)
        if channels is None and (width := len(table.signals)) > 2:
            raise InputError(f"{path} has {width} columns of numbers: choose two with --channels.")
        if channels is not None:
            _indices(name, channels, len(table.names))
        return Recording(name, table.take(channels), None)
    with AudioReader(path) as reader:
        wanted = _indices(name, channels or (1, 2), reader.n_channels)
        too_long = InputError(f"{path} is longer than the limit of {MAX_FILE_SAMPLES:,} samples.")
        if (reader.n_samples or 0) > MAX_FILE_SAMPLES:
            raise too_long
        samples = _read(reader, MAX_FILE_SAMPLES + 1, wanted)
        if len(samples) > MAX_FILE_SAMPLES:
            raise too_long
        if channels is None and reader.n_channels > 2:
            reader.messages.append(
                f"Using channels 1 and 2 of {reader.n_channels}; --channels chooses others."
            )
        return Recording(name, samples, reader.rate, tuple(reader.messages))


def read_beginning(path: PathLike, n_samples: int) -> Recording:
    """Up to `n_samples` of every channel of a mixture."""
    name = Path(path).name
    if is_table(path):
        samples, rate, messages = read_table(path).take(), None, []
    else:
        with AudioReader(path) as reader:
            _indices(name, (1, 2), reader.n_channels)
            samples = _read(reader, n_samples + 1, list(range(reader.n_channels)))
            rate, messages = reader.rate, reader.messages
    if len(samples) > n_samples:
        messages.append(f"The tab shows the first {n_samples:,} samples of {name}.")
    return Recording(name, samples[:n_samples], rate, tuple(messages))


def read_source(path: PathLike, n_samples: int, rate: int) -> np.ndarray:
    """Up to `n_samples` of a file's loudest channel, at `rate`."""
    with AudioReader(path) as reader:
        audio = _read(reader, n_samples * reader.rate // rate, list(range(reader.n_channels)))
    levels = audio.std(axis=0)
    if not levels.any():
        raise InputError(f"{path} is silent, so it cannot be a source.")
    audio = resample(audio[:, [levels.argmax()]], reader.rate, rate)[:, 0]
    if len(audio) < 16:
        raise InputError(f"{path} is only a few samples long, so it cannot be a source.")
    return audio


def _read(reader: AudioReader, n_samples: int, channels: list[int]) -> np.ndarray:
    chunks, n_read = [], 0
    for chunk in reader.chunks():
        chunks.append(chunk[:, channels])
        if (n_read := n_read + len(chunk)) >= n_samples:
            break
    return np.concatenate(chunks)[:n_samples]


def _indices(name: str, channels: tuple[int, ...], n_channels: int) -> list[int]:
    if n_channels < 2:
        raise InputError(f"{name} has one channel, but LatticeICA needs two mixtures.")
    if len(channels) != 2 or not all(1 <= each <= n_channels for each in channels):
        raise InputError(f"Choose two of the channels 1 to {n_channels} of {name}.")
    return [each - 1 for each in channels]
