"""Headers of uncompressed audio, whose stated length a crash or a cut leaves untrue."""

import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

# Less than this after the audio is padding, or a tag that was cut short.
_MOST_PADDING = 4096
_CHUNK_NAME = re.compile(rb"\w[\w .]{3}")


@dataclass(frozen=True)
class _Layout:
    """A container of chunks, each of which starts with its name and its size."""

    first_chunk: int
    audio_name: bytes
    order: Literal["little", "big"]
    name_bytes: int = 4
    size_bytes: int = 4
    alignment: int = 2
    counts_own_head: bool = False

    @property
    def head_bytes(self) -> int:
        return self.name_bytes + self.size_bytes


_LAYOUTS = {
    b"RIFF": _Layout(12, b"data", "little"),
    b"RIFX": _Layout(12, b"data", "big"),
    b"RF64": _Layout(12, b"data", "little"),
    b"BW64": _Layout(12, b"data", "little"),
    b"FORM": _Layout(12, b"SSND", "big"),
    b"caff": _Layout(8, b"data", "big", size_bytes=8, alignment=1),
    b"riff": _Layout(40, b"data", "little", 16, 8, 8, counts_own_head=True),
}
_RF64_SIZE_AT = 28


class MendedFile(io.FileIO):
    """Reads as the file would if its header gave the length of the audio that is there.

    `stated` and `found` are that length in bytes, and equal unless the header is wrong.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.stated = self.found = 0
        self._patches: dict[int, bytes] = {}
        self.size = self.seek(0, io.SEEK_END)
        self.magic = self.bytes_at(0, 4)
        if self.magic in _LAYOUTS:
            self._mend(_LAYOUTS[self.magic])
        self.seek(0)

    def read(self, size: Any = -1, /) -> bytes:
        start = self.tell()
        data = super().read(size)
        for at, patch in self._patches.items():
            first, last = max(at, start), min(at + len(patch), start + len(data))
            if first < last:
                data = data[: first - start] + patch[first - at : last - at] + data[last - start :]
        return data

    def bytes_at(self, at: int, count: int) -> bytes:
        """Leaves the position as it is."""
        position = self.tell()
        self.seek(min(at, self.size))
        data = self.read(count)
        self.seek(position)
        return data

    def _chunk(self, layout: _Layout, at: int) -> tuple[bytes, int]:
        head = self.bytes_at(at, layout.head_bytes)
        size = int.from_bytes(head[layout.name_bytes :], layout.order)
        return head[:4], max(size - layout.head_bytes * layout.counts_own_head, 0)

    def _mend(self, layout: _Layout) -> None:
        at, places = layout.first_chunk, {}
        while True:
            name, size = self._chunk(layout, at)
            if not _CHUNK_NAME.match(name):
                return
            places[name] = at
            if name == layout.audio_name:
                break
            at += layout.head_bytes + size + -size % layout.alignment
        if self.magic == b"RIFX" and b"fmt " in places:
            self._shorten_format(places[b"fmt "])
        start, size_at, width = at + layout.head_bytes, at + layout.name_bytes, layout.size_bytes
        if b"ds64" in places:
            size_at, width = _RF64_SIZE_AT, 8
            size = int.from_bytes(self.bytes_at(size_at, width), layout.order)
        found = max(self.size - start, 0)
        if size <= found and self._ends_audio(layout, start + size, -size % layout.alignment):
            return
        # A program that writes to a pipe cannot know the length, and states the most there is.
        is_open_ended = size > found and (size + 2**16) % 2**31 <= 2**16
        self.stated, self.found = found if is_open_ended else size, found
        mended = min(found + layout.head_bytes * layout.counts_own_head, 256**width - 1)
        self._patches[size_at] = mended.to_bytes(width, layout.order)
        if b"COMM" in places:  # AIFF counts the samples too.
            self._patches[4] = min(self.size - 8, 2**32 - 1).to_bytes(4)
            common = places[b"COMM"] + layout.head_bytes
            n_channels, bits = (int.from_bytes(self.bytes_at(common + k, 2)) for k in (0, 6))
            n_samples = max(found - 8, 0) // max(n_channels * -(-bits // 8), 1)
            self._patches[common + 2] = min(n_samples, 2**32 - 1).to_bytes(4)

    def _shorten_format(self, at: int) -> None:
        """FFmpeg refuses a big-endian format chunk of 18 bytes or more."""
        size = int.from_bytes(self.bytes_at(at + 4, 4))
        if self.bytes_at(at + 8, 2) == b"\xff\xfe":  # The extension names the sample type.
            self._patches[at + 8] = self.bytes_at(at + 34, 2)
        if size >= 24:
            self._patches[at + 24] = b"JUNK" + (size - 24).to_bytes(4)
        if size >= 18:
            self._patches[at + 4] = (16 if size >= 24 else 17).to_bytes(4)

    def _ends_audio(self, layout: _Layout, end: int, padding: int) -> bool:
        """Whether what follows is metadata, and not sound that the header never came to count."""
        for at in (end + padding, end):  # Some programs forget the padding.
            name, size = self._chunk(layout, at)
            if name[:3] in (b"ID3", b"TAG") or (_CHUNK_NAME.match(name) and at + size < self.size):
                return True
        return self.size - end < _MOST_PADDING
