"""One audio file to samples.

libsndfile reads the uncompressed formats and Ogg, and FFmpeg the rest. Neither can do it all:
FFmpeg reads big-endian WAV as noise and reorders Ogg's channels, and libsndfile has no M4A and
fails on some valid FLAC.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from bssgui.core.errors import InputError

# Containers that hold their own audio. Playlists, which name other files, are left out.
CONTAINERS = "aac,ac3,aiff,amr,ape,asf,avi,caf,eac3,flac,matroska,mov,mp3,ogg,w64,wav,wv"


def sndfile_name(path: Path) -> str | bytes:
    """`path` as libsndfile needs it: never "-", and in the file system's own encoding."""
    return str(path.absolute()) if os.name == "nt" else os.fsencode(path.absolute())


class SndfileDecoder:
    def __init__(self, file: soundfile.SoundFile) -> None:
        self._file = file
        self.rate: int = file.samplerate
        self.n_channels: int = file.channels
        self.n_samples: int | None = file.frames if file.frames < 2**62 else None
        # libsndfile shortens a cut-off file to what is there, and says so only in its log.
        sizes = re.findall(
            r"^ *(?:data|SSND|riff|Riff size) *: (\d+) \(should be (\d+)\)", file.extra_info, re.M
        )
        self.damaged = any(int(found) + 8 < int(stated) < 2**31 - 2**16 for stated, found in sizes)

    def chunks(self) -> Iterator[np.ndarray]:
        try:
            while len(chunk := self._file.read(self.rate, dtype="float32", always_2d=True)):
                yield chunk
        except soundfile.LibsndfileError:
            self.damaged = True

    def close(self) -> None:
        self._file.close()


class FFmpegDecoder:
    def __init__(self, path: Path) -> None:
        import av

        unreadable = InputError(f"{path} is not an audio file, or is too damaged to read.")
        try:
            self._container = av.open(
                f"file:{path.absolute()}",
                container_options={"protocol_whitelist": "file", "format_whitelist": CONTAINERS},
                metadata_errors="ignore",
            )
        except av.FFmpegError:
            raise unreadable from None
        streams = self._container.streams.audio
        if not (streams and streams[0].codec_context and streams[0].rate and streams[0].channels):
            self.close()
            raise unreadable
        self._stream = stream = streams[0]
        self.rate: int = stream.rate
        self.n_channels: int = stream.channels
        self.n_samples: int | None = None
        if stream.duration and stream.time_base:
            self.n_samples = round(stream.duration * stream.time_base * self.rate)
        self.damaged = False

    def chunks(self) -> Iterator[np.ndarray]:
        import av

        to_float = av.AudioResampler("flt", threads=1)
        pieces: list[np.ndarray] = []
        n_held = n_read = 0
        try:
            for frame in self._container.decode(self._stream):
                for converted in to_float.resample(frame):
                    pieces.append(converted.to_ndarray().reshape(-1, self.n_channels))
                    n_held += converted.samples
                    n_read += converted.samples
                if n_held >= self.rate:
                    yield np.concatenate(pieces)
                    pieces, n_held = [], 0
        except (av.FFmpegError, ValueError):  # ValueError: the format changes half-way.
            self.damaged = True
        # Only FLAC states its length exactly.
        if self._container.format.name == "flac" and n_read < (self.n_samples or 0):
            self.damaged = True
        if pieces:
            yield np.concatenate(pieces)

    def close(self) -> None:
        self._container.close()


def open_decoder(path: Path) -> SndfileDecoder | FFmpegDecoder:
    """Open a local file, whatever its name says it is."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is a folder or a device, not an audio file.")
        with path.open("rb") as raw:
            if not raw.read(1):
                raise InputError(f"{path} is empty.")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {str(error.strerror).lower()}.") from None
    try:
        file = soundfile.SoundFile(sndfile_name(path))
    except (soundfile.LibsndfileError, TypeError):  # TypeError: a headerless .raw file.
        return FFmpegDecoder(path)
    if file.format in ("FLAC", "MP3"):
        file.close()
        return FFmpegDecoder(path)
    return SndfileDecoder(file)
