"""Writing audio files in constant memory."""

import io
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np

from bssgui.audio.output_file import (
    PathLike,
    atomic_output,
    cannot_write,
    mark,
    reporting,
)
from bssgui.audio.wave import WaveFile

WAVE_SUFFIXES = (".wav", ".rf64", ".w64")
# Extension: libsndfile's format and sample type.
_ENCODED = {
    ".caf": ("CAF", "FLOAT"),
    ".flac": ("FLAC", "PCM_24"),
    ".aif": ("AIFF", "PCM_24"),
    ".aiff": ("AIFF", "PCM_24"),
}
OUTPUT_SUFFIXES = (*WAVE_SUFFIXES, *_ENCODED)


class AudioWriter:
    """Write a file that appears, whole, only when the `with` block ends without error.

    Nothing clips. Float formats keep any level; in an integer format a file that would clip is
    turned down as a whole, and `messages` says so after the block. A `raw` file is the user's
    own sound, so it is not marked as an output that may be replaced.
    """

    def __init__(self, path: PathLike, rate: int, n_channels: int, raw: bool = False) -> None:
        self.path, self.rate, self.n_channels = Path(path), rate, n_channels
        self.messages: list[str] = []
        self._suffix, self._marked = self.path.suffix.lower(), not raw
        if self._suffix not in OUTPUT_SUFFIXES:
            raise cannot_write(path, f"its name must end in one of {', '.join(OUTPUT_SUFFIXES)}")
        if self._suffix == ".flac" and n_channels > 8:
            raise cannot_write(path, "FLAC holds at most 8 channels, so use .wav")
        self._peak = 0.0

    def __enter__(self) -> Self:
        self._session = self._wave() if self._suffix in WAVE_SUFFIXES else self._encoded()
        self._append = self._session.__enter__()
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
        with reporting(self.path):
            for start in range(0, len(chunk), 1 << 18):
                self._append(chunk[start : start + (1 << 18)])

    @contextmanager
    def _wave(self) -> Iterator[Callable[[Any], object]]:
        with atomic_output(self.path) as temporary, temporary.open("wb", buffering=0) as file:
            yield WaveFile(file, self._suffix, self.rate, self.n_channels, self._marked).write

    @contextmanager
    def _encoded(self) -> Iterator[Callable[[Any], object]]:
        import soundfile

        kind, subtype = _ENCODED[self._suffix]
        # The gain is known only at the end, so the samples wait on disk until then.
        with (
            atomic_output(self.path) as temporary,
            tempfile.TemporaryFile(dir=temporary.parent) as waiting,
        ):
            yield waiting.write
            if kind == "AIFF" and waiting.tell() * 3 // 4 > 2**32 - 2**10:
                raise cannot_write(self.path, "AIFF holds at most 4 GiB, so use .wav")
            gain = 0.999 / self._peak if self._peak > 1 and subtype != "FLOAT" else 1.0
            if gain < 1:
                self.messages.append(
                    f"{self.path} was turned down by {-20 * np.log10(gain):.1f} dB so that it "
                    "does not clip; a .wav file keeps the level."
                )
            waiting.seek(0)
            shape = self.rate, self.n_channels, subtype
            try:
                with (
                    temporary.open("w+b") as raw,
                    soundfile.SoundFile(
                        raw.fileno(), "w", *shape, format=kind, closefd=False
                    ) as file,
                ):
                    file.comment = mark() if self._marked else "bssgui recording"
                    while data := waiting.read(self.n_channels << 18):
                        file.write(np.frombuffer(data, "f4").reshape(-1, self.n_channels) * gain)
            except (soundfile.LibsndfileError, AssertionError):  # It asserts on a short write.
                raise cannot_write(self.path, "the disk is full or has failed") from None


def write_audio(path: PathLike, audio: np.ndarray, rate: int, raw: bool = False) -> list[str]:
    """Write `(n_samples, n_channels)` or `(n_samples,)` audio. Returns messages for the user."""
    with AudioWriter(path, rate, 1 if audio.ndim == 1 else audio.shape[1], raw) as writer:
        writer.write(audio)
    return writer.messages


def flac_bytes(audio: np.ndarray, rate: int) -> bytes:
    """A 16-bit file, to be embedded in another. The audio must be within full scale."""
    import soundfile

    soundfile.write(file := io.BytesIO(), audio, rate, "PCM_16", format="FLAC")
    return file.getvalue()
