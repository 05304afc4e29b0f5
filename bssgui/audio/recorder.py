"""Recording to disk for hours."""

import os
import queue
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import Self

import numpy as np

from bssgui.audio.files import AudioReader
from bssgui.audio.output_file import PathLike, cannot_write, check_replaceable, lock, reporting
from bssgui.audio.wave import WaveFile
from bssgui.audio.writer import WAVE_SUFFIXES, AudioWriter
from bssgui.core.errors import InputError

INTERVAL = 0.2  # Seconds between writes, each of which leaves a complete file.
MAX_BACKLOG = 30.0  # Seconds that may wait for a slow disk.


class Recorder:
    """Writes float WAV, which turns into RF64 past 4 GiB, on a thread of its own.

    If the disk fills or fails, recording stops, `error` holds the message, and the file keeps what
    was written. An existing file is refused unless `overwrite` is true, and so is any file while
    it is being recorded. A `raw` recording is the user's own, and no output may replace it.
    """

    def __init__(
        self, path: PathLike, rate: int, n_channels: int, overwrite: bool = False, raw: bool = True
    ) -> None:
        self.path, self.rate, self.n_channels = Path(path), rate, n_channels
        self.error: str | None = None
        if (suffix := self.path.suffix.lower()) not in WAVE_SUFFIXES:
            raise cannot_write(path, "a recording's name must end in .wav")
        check_replaceable(path)
        if self.path.exists() and not overwrite:
            raise InputError(f"{path} already exists: choose another name.")
        with reporting(path), ExitStack() as stack:
            target = Path(os.path.realpath(path))
            target.unlink(missing_ok=True)
            self._file = stack.enter_context(target.open("xb", buffering=0))
            lock(self._file, path)
            self._wave = WaveFile(self._file, suffix, rate, n_channels, marked=not raw)
            stack.pop_all()
        self._chunks: queue.SimpleQueue[np.ndarray] = queue.SimpleQueue()
        self._n_given = self._n_written = 0
        self._ending = threading.Event()
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    @property
    def seconds(self) -> float:
        """How much is on disk."""
        return self._n_written / self.rate

    def write(self, chunk: np.ndarray) -> None:
        """Queue `(n, n_channels)` samples, or `(n,)` if mono. Never waits for the disk."""
        if self._n_given - self._n_written > MAX_BACKLOG * self.rate:
            self._stop("the disk is too slow")
        if not self._ending.is_set():
            self._chunks.put(np.array(chunk, np.float32).reshape(len(chunk), self.n_channels))
            self._n_given += len(chunk)

    def finish(self) -> bool:
        """Begin to close, without waiting. True once the file is finished."""
        self._ending.set()
        return not self._thread.is_alive()

    def close(self) -> None:
        """Finish the file. Look at `error` afterwards."""
        self._ending.set()
        self._thread.join(MAX_BACKLOG)
        if self._thread.is_alive():
            self._stop("the disk is not responding")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _stop(self, reason: str) -> None:
        self._ending.set()
        self.error = self.error or (
            f"Recording stopped because {reason}; {self.path} keeps what was written."
        )

    def _run(self) -> None:
        try:
            with self._file:
                ending = False
                while not ending:
                    ending = self._ending.wait(INTERVAL)
                    if chunks := [self._chunks.get() for _ in range(self._chunks.qsize())]:
                        self._wave.write(np.concatenate(chunks))
                        self._n_written += sum(map(len, chunks))
                os.fsync(self._file)
        except OSError:
            self._stop("the disk is full or has failed")


@contextmanager
def recording_output(path: Path, rate: int, messages: list[str]) -> Iterator[Recorder]:
    """Record a mono output in any format that can be written, and lose none of it.

    A format that cannot grow safely is recorded beside `path` as WAV, and converted at the end.
    """
    writer, take = AudioWriter(path, rate, 1), path
    if path.suffix.lower() not in WAVE_SUFFIXES:
        names = (f"{path.stem}-take{f'-{n}' * (n > 1)}.wav" for n in count(1))
        take = next(each for each in map(path.with_name, names) if not each.exists())
    with Recorder(take, rate, 1, overwrite=take == path, raw=take != path) as recorder:
        yield recorder
    if recorder.error:
        raise InputError(recorder.error)
    if take != path:
        try:
            with writer, AudioReader(take) as reader:
                for chunk in reader.chunks():
                    writer.write(chunk)
        except InputError as error:
            raise InputError(f"{error} The recording is in {take}.") from None
        take.unlink()
        messages += writer.messages
