"""Float WAV, RF64 and W64 files that are whole after every write."""

import struct
from typing import IO

import numpy as np

from bssgui.audio.output_file import mark

_W64_SUFFIX = bytes.fromhex("f3acd3118cd100c04f8edb8a")
_W64_RIFF = b"riff" + bytes.fromhex("2e91cf11a5d628db04c10000")
_UNKNOWN = 2**32 - 1
_IEEE_FLOAT = 3


class WaveFile:
    """Appends to an unbuffered file. `suffix` chooses the form; .wav becomes RF64 past 4 GiB.

    A file that is not `marked` counts as the user's own.
    """

    def __init__(
        self, file: IO[bytes], suffix: str, rate: int, n_channels: int, marked: bool
    ) -> None:
        self._file, self._suffix, self._marked = file, suffix, marked
        self._row_bytes = row = 4 * n_channels
        self._format = struct.pack(
            "<HHIIHHH", _IEEE_FLOAT, n_channels, rate, rate * row, row, 32, 0
        )
        self._start = len(self._header(0, 0))
        self._put(self._header(self._start, 0))

    def write(self, chunk: np.ndarray) -> None:
        """If the disk fills, the header still counts every whole sample that reached it."""
        try:
            self._put(chunk.astype("<f4", copy=False).tobytes())
        finally:
            n_samples = (self._file.tell() - self._start) // self._row_bytes
            size = self._file.truncate(self._start + n_samples * self._row_bytes)
            self._file.seek(0)
            self._put(self._header(size, n_samples))
            self._file.seek(size)

    def _put(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self._file.write(rest) :]

    def _header(self, size: int, n_samples: int) -> bytes:
        n_bytes = n_samples * self._row_bytes
        software = (mark(size) if self._marked else "bssgui recording").encode().ljust(40, b"\0")
        if self._suffix == ".w64":
            fields = (b"fmt ", self._format.ljust(24, b"\0")), (b"junk", software)
            return b"".join([
                _W64_RIFF, struct.pack("<Q", size), b"wave", _W64_SUFFIX,
                *(_w64_head(name, len(body)) + body for name, body in fields),
                _w64_head(b"data", n_bytes),
            ])  # fmt: skip
        after_head = max(size - 8, 0)
        is_large = self._suffix == ".rf64" or after_head >= _UNKNOWN
        sizes = struct.pack("<QQQI", after_head, n_bytes, n_samples, 0)
        return b"".join([
            _head(b"RF64", _UNKNOWN) if is_large else _head(b"RIFF", after_head), b"WAVE",
            _chunk(b"ds64" if is_large else b"JUNK", sizes),
            _chunk(b"fmt ", self._format),
            _chunk(b"fact", struct.pack("<I", min(n_samples, _UNKNOWN))),
            _chunk(b"LIST", b"INFO" + _chunk(b"ISFT", software)),
            _head(b"data", _UNKNOWN if is_large else n_bytes),
        ])  # fmt: skip


def _head(name: bytes, size: int) -> bytes:
    return name + struct.pack("<I", size)


def _chunk(name: bytes, body: bytes) -> bytes:
    return _head(name, len(body)) + body


def _w64_head(name: bytes, size: int) -> bytes:
    return name + _W64_SUFFIX + struct.pack("<Q", 24 + size)
