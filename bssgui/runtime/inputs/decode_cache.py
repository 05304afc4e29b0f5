"""Random access to a recording that can only be read from its start."""

import threading
from tempfile import SpooledTemporaryFile

import numpy as np

from bssgui.runtime.inputs.shared_pass import Chunks

_MOST_IN_MEMORY = 16 << 20


class DecodeCache:
    """Keeps `(n, width)` chunks, made as far as they are asked for. Long ones spill to disk."""

    def __init__(self, chunks: Chunks, rate: int, width: int) -> None:
        self.rate = rate
        self.n_samples = 0
        self.complete = False
        self._chunks, self._width = chunks, width
        self._file = SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115
        self._decoding, self._seeking = threading.Lock(), threading.Lock()

    def decode_towards(self, stop: int) -> bool:
        """Decode one more chunk unless `stop` samples, or all, are there. True if they are."""
        with self._decoding:
            if not self.complete and self.n_samples < stop:
                if (chunk := next(self._chunks, None)) is not None:
                    with self._seeking:
                        self._file.seek(0, 2)
                        self._file.write(chunk.tobytes())
                    self.n_samples += len(chunk)
                self.complete = chunk is None
            return self.complete or self.n_samples >= stop

    def read(self, start: int, stop: int) -> np.ndarray:
        """What has been decoded of these samples."""
        frame_bytes = 4 * self._width
        with self._seeking:
            data = b""
            if not self._file.closed:
                self._file.seek(start * frame_bytes)
                data = self._file.read(max(stop - start, 0) * frame_bytes)
        return np.frombuffer(data, np.float32).reshape(-1, self._width)

    def close(self) -> None:
        with self._decoding, self._seeking:
            self.complete = True
            self._chunks.close()
            self._file.close()
