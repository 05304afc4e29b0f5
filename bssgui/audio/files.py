"""Reading audio files in constant memory."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

import numpy as np

from bssgui.audio.decoder import Decoder
from bssgui.audio.limits import MAX_CHANNELS, check_limits
from bssgui.audio.output_file import PathLike
from bssgui.core.errors import InputError

# Float files may be scaled like 32-bit integers. Anything larger is not sound.
MAX_SAMPLE = 2.0**32


class AudioReader:
    """One audio file, or several mono files of one recording as its channels.

    `n_samples` is the header's estimate, or None. `messages` says what was wrong with the file
    and is complete once `chunks()` has ended.
    """

    def __init__(self, paths: PathLike | Sequence[PathLike]) -> None:
        names = [paths] if isinstance(paths, str | os.PathLike) else paths
        self.paths = [Path(name) for name in names]
        self.messages: list[str] = []
        if not 1 <= len(self.paths) <= MAX_CHANNELS:
            raise InputError(f"Give 1 to {MAX_CHANNELS} audio files, not {len(self.paths)}.")
        with ExitStack() as stack:
            self._decoders = [stack.enter_context(closing(Decoder(p))) for p in self.paths]
            self.rate: int = self._decoders[0].rate
            self.n_channels: int = sum(decoder.n_channels for decoder in self._decoders)
            lengths = [decoder.n_samples for decoder in self._decoders]
            self.n_samples = None if None in lengths else max(n or 0 for n in lengths)
            self._check()
            self._stack = stack.pop_all()

    def _check(self) -> None:
        first = self.paths[0]
        for path, decoder in zip(self.paths, self._decoders, strict=True):
            if len(self.paths) > 1 and decoder.n_channels > 1:
                raise InputError(
                    f"{path} has {decoder.n_channels} channels, but files that are opened "
                    "together must each hold one microphone."
                )
            if decoder.rate != self.rate:
                raise InputError(
                    f"{first} is at {self.rate} Hz and {path} at {decoder.rate} Hz, "
                    "so they are not one recording."
                )
        check_limits(str(first), self.rate, self.n_channels)

    def chunks(self) -> Iterator[np.ndarray]:
        """Yield finite float32 `(n, n_channels)` chunks of about a second. One pass only."""
        n_read = n_invalid = 0
        for chunk in self._side_by_side():
            if not -MAX_SAMPLE <= chunk.min() <= chunk.max() <= MAX_SAMPLE:
                invalid = ~(np.abs(chunk) <= MAX_SAMPLE)
                chunk[invalid] = 0
                n_invalid += int(invalid.sum())
            n_read += len(chunk)
            yield chunk
        if not n_read:
            raise InputError(f"{self.paths[0]} holds no audio that can be read.")
        if n_invalid:
            self.messages.append(
                f"Samples that were NaN, infinite or impossibly large ({n_invalid} of them) "
                "were replaced by silence."
            )
        self.messages += [message for decoder in self._decoders for message in decoder.messages]

    def _side_by_side(self) -> Iterator[np.ndarray]:
        streams = [decoder.chunks() for decoder in self._decoders]
        if len(streams) == 1:
            yield from streams[0]
            return
        held = [np.empty((0, 1), np.float32)] * len(streams)
        ended: set[Path] = set()
        while True:
            held = [h if len(h) else next(s, h) for h, s in zip(held, streams, strict=True)]
            if not (n := min(filter(None, map(len, held)), default=0)):
                break
            ended |= {path for path, piece in zip(self.paths, held, strict=True) if not len(piece)}
            silence = np.zeros((n, 1), np.float32)
            yield np.hstack([piece[:n] if len(piece) else silence for piece in held])
            held = [piece[n:] for piece in held]
        self.messages += [
            f"{path} ends before the other files, so its channel is silent from there."
            for path in self.paths
            if path in ended
        ]

    def close(self) -> None:
        self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def read_audio(paths: PathLike | Sequence[PathLike]) -> tuple[np.ndarray, int]:
    """A whole recording as float32 `(n_samples, n_channels)`, and its rate."""
    with AudioReader(paths) as reader:
        return np.concatenate(list(reader.chunks())), reader.rate
