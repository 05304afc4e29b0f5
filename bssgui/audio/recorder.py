"""Recording to disk for hours."""

import queue
import threading
from pathlib import Path
from typing import Self

import numpy as np
import soundfile

from bssgui.audio.files import open_for_writing, sndfile_command
from bssgui.audio.output_file import PathLike, cannot_write
from bssgui.core.errors import InputError

INTERVAL = 0.2  # Seconds between writes, each of which leaves a complete file.
MAX_BACKLOG = 30.0  # Seconds that may wait for a slow disk.
SFC_UPDATE_HEADER_NOW = 0x1060


class Recorder:
    """Writes float WAV, which turns into RF64 past 4 GiB, on a thread of its own.

    If the disk fills or fails, recording stops, `error` holds the message, and the file keeps what
    was written. An existing file is refused unless `overwrite` is true.
    """

    def __init__(self, path: PathLike, rate: int, n_channels: int, overwrite: bool = False) -> None:
        self.path, self.rate, self.n_channels = Path(path), rate, n_channels
        self.error: str | None = None
        if self.path.suffix.lower() != ".wav":
            raise cannot_write(path, "a recording's name must end in .wav")
        try:
            self.path.touch(exist_ok=overwrite)
            self._file = open_for_writing(self.path, rate, n_channels)
        except FileExistsError:
            raise InputError(f"{path} already exists: choose another name.") from None
        except OSError as error:
            raise cannot_write(path, error) from None
        except soundfile.LibsndfileError:
            raise cannot_write(path, "it is read-only, or the disk is full") from None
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
                        self._file.write(np.concatenate(chunks))
                        sndfile_command(self._file, SFC_UPDATE_HEADER_NOW)
                        self._n_written += sum(map(len, chunks))
        except (soundfile.LibsndfileError, AssertionError):  # soundfile asserts on a short write.
            self._stop("the disk is full or has failed")
