"""Reading and writing audio files in constant memory."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
import soundfile

from bssgui.audio.decoders import open_decoder, sndfile_name
from bssgui.audio.limits import MAX_CHANNELS, check_limits
from bssgui.audio.output_file import PathLike, atomic_output, cannot_write
from bssgui.core.errors import InputError

# Float files may be scaled like 32-bit integers. Anything larger is not sound.
MAX_SAMPLE = 2.0**32

# Extension: libsndfile's format and sample type.
OUTPUT_FORMATS = {
    ".wav": ("RF64", "FLOAT"),
    ".rf64": ("RF64", "FLOAT"),
    ".w64": ("W64", "FLOAT"),
    ".caf": ("CAF", "FLOAT"),
    ".flac": ("FLAC", "PCM_24"),
    ".aif": ("AIFF", "PCM_24"),
    ".aiff": ("AIFF", "PCM_24"),
}
SFC_RF64_AUTO_DOWNGRADE = 0x1210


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
            self._decoders = [stack.enter_context(closing(open_decoder(p))) for p in self.paths]
            self.rate: int = self._decoders[0].rate
            self.n_channels: int = sum(decoder.n_channels for decoder in self._decoders)
            lengths = [decoder.n_samples for decoder in self._decoders]
            self.n_samples = None if None in lengths else min(n or 0 for n in lengths)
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
            if decoder.n_samples == 0:
                raise InputError(f"{path} holds no audio.")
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
        self.messages += [
            f"{path} is cut off or damaged: {n_read / self.rate:.1f} s could be read."
            for path, decoder in zip(self.paths, self._decoders, strict=True)
            if decoder.damaged
        ]

    def _side_by_side(self) -> Iterator[np.ndarray]:
        streams = [decoder.chunks() for decoder in self._decoders]
        if len(streams) == 1:
            yield from streams[0]
            return
        held = [np.empty((0, 1), np.float32)] * len(streams)
        while True:
            held = [h if len(h) else next(s, h) for h, s in zip(held, streams, strict=True)]
            if not (n := min(map(len, held))):
                break
            yield np.hstack([piece[:n] for piece in held])
            held = [piece[n:] for piece in held]
        if any(map(len, held)):
            shortest = self.paths[[len(piece) for piece in held].index(0)]
            self.messages.append(f"The files differ in length, so all end where {shortest} does.")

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


def sndfile_command(file: soundfile.SoundFile, command: int, value: int = 0) -> None:
    """Call libsndfile's `sf_command`, which soundfile does not wrap."""
    soundfile._snd.sf_command(file._file, command, soundfile._ffi.NULL, value)


def open_for_writing(
    path: Path, rate: int, n_channels: int, kind: tuple[str, str] = OUTPUT_FORMATS[".wav"]
) -> soundfile.SoundFile:
    """Open `path` with libsndfile. A WAV file turns into RF64 only if it passes 4 GiB."""
    file = soundfile.SoundFile(sndfile_name(path), "w", rate, n_channels, kind[1], format=kind[0])
    if path.suffix.lower() == ".wav":
        sndfile_command(file, SFC_RF64_AUTO_DOWNGRADE, 1)
    return file


class AudioWriter:
    """Write a file that appears, whole, only when the `with` block ends without error.

    Nothing clips. Float formats keep any level; in an integer format a file that would clip is
    turned down as a whole, and `messages` says so after the block.
    """

    def __init__(self, path: PathLike, rate: int, n_channels: int) -> None:
        self.path, self.rate, self.n_channels = Path(path), rate, n_channels
        self.messages: list[str] = []
        if self.path.suffix.lower() not in OUTPUT_FORMATS:
            raise cannot_write(path, f"its name must end in one of {', '.join(OUTPUT_FORMATS)}")
        self._kind = OUTPUT_FORMATS[self.path.suffix.lower()]
        if self._kind[0] == "FLAC" and n_channels > 8:
            raise cannot_write(path, "FLAC holds at most 8 channels, so use .wav")
        self._peak = 0.0

    def __enter__(self) -> Self:
        self._session = self._writing()
        self._session.__enter__()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._session.__exit__(*exception)

    def write(self, chunk: np.ndarray) -> None:
        """Append `(n, n_channels)` samples, or `(n,)` if mono."""
        chunk = np.ascontiguousarray(chunk, np.float32).reshape(len(chunk), self.n_channels)
        peak = float(np.abs(chunk).max(initial=0))
        if not np.isfinite(peak):
            raise cannot_write(self.path, "the audio holds NaN or infinite samples")
        self._peak = max(self._peak, peak)
        with self._reporting():
            self._append(chunk)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (soundfile.LibsndfileError, AssertionError):  # soundfile asserts on a short write.
            raise cannot_write(self.path, "the disk is full or has failed") from None
        except OSError as error:
            raise cannot_write(self.path, error) from None

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with atomic_output(self.path) as temporary, ExitStack() as stack:
            with self._reporting():
                file = open_for_writing(temporary, self.rate, self.n_channels, self._kind)
                stack.enter_context(file)
            if self._kind[1] == "FLOAT":
                self._append = file.write
                yield
            else:
                # The gain is known only at the end, so the samples wait on disk until then.
                waiting = stack.enter_context(tempfile.TemporaryFile(dir=temporary.parent))
                self._append = waiting.write
                yield
                if self._kind[0] == "AIFF" and waiting.tell() * 3 // 4 > 2**32 - 2**10:
                    raise cannot_write(self.path, "AIFF holds at most 4 GiB, so use .wav")
                gain = 0.999 / self._peak if self._peak > 1 else 1.0
                if gain < 1:
                    self.messages.append(
                        f"{self.path} was turned down by {-20 * np.log10(gain):.1f} dB so that it "
                        "does not clip; a .wav file keeps the level."
                    )
                with self._reporting():
                    waiting.seek(0)
                    while data := waiting.read(self.n_channels << 18):
                        file.write(np.frombuffer(data, "f4").reshape(-1, self.n_channels) * gain)
            with self._reporting():
                file.close()


def write_audio(path: PathLike, audio: np.ndarray, rate: int) -> list[str]:
    """Write `(n_samples, n_channels)` or `(n_samples,)` audio. Returns messages for the user."""
    with AudioWriter(path, rate, 1 if audio.ndim == 1 else audio.shape[1]) as writer:
        writer.write(audio)
    return writer.messages
