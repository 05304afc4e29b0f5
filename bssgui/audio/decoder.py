"""One audio file to samples, with FFmpeg. Channels come in the order that a WAV file has."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bssgui.audio.headers import MendedFile
from bssgui.audio.limits import MIN_RATE
from bssgui.audio.resampling import Resampler
from bssgui.core.errors import InputError

if TYPE_CHECKING:
    import av

# Containers that hold their own audio. Playlists, which name other files, are left out.
CONTAINERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,matroska,mov,mp3,nistsphere,ogg,w64,wav,wv"
)
_OPTIONS = {"format_whitelist": CONTAINERS, "protocol_whitelist": "none"}
# Left alone, FFmpeg searches WAV at length for a hidden codec, and then reads it in crumbs.
_OPTIONS |= {"max_probe_packets": "1", "max_size": "16384"}
# These are bare frames with no clock, so only its bytes tell how long a damaged stretch was.
_UNCLOCKED = ("aac", "ac3", "eac3", "mp3")
_TAGS = (b"ID3", b"TAG", b"APE", b"LYR")
_JITTER_SECONDS = 0.1  # Phones and browsers stamp sound this loosely.
_LONGEST_GAP_SECONDS = 600  # A longer jump is a damaged clock.


class Decoder:
    """Reads a local file, whatever its name says it is.

    `n_samples` is the header's estimate, or None. `messages` is complete once `chunks` has ended.
    """

    def __init__(self, path: Path) -> None:
        import av

        from bssgui.audio.conversion import Conversion

        self._path = path
        self._gaps: list[tuple[int, int]] = []
        self._n_read = 0
        unreadable = InputError(f"{path} is not an audio file, or is too damaged to read.")
        with ExitStack() as stack:
            try:
                if path.exists() and not path.is_file():
                    raise InputError(f"{path} is a folder or a device, not an audio file.")
                self._file = stack.enter_context(MendedFile(path))
                if not self._file.size:
                    raise InputError(f"{path} is empty.")
                self._file.name = "audio"  # The extension must not sway FFmpeg.
                self._container = stack.enter_context(self._open())
                if self._container.format.name == "aac":  # Its parser hides the bytes it skips.
                    self._container = stack.enter_context(self._open(fflags="noparse"))
            except av.FFmpegError:
                raise unreadable from None
            except OSError as error:
                raise InputError(f"Cannot read {path}: {str(error.strerror).lower()}.") from None
            stream = next(iter(self._container.streams.audio), None)
            if not (stream and stream.codec_context and stream.rate and stream.channels):
                raise unreadable
            self._stream, self._codec = stream, stream.codec_context
            self._codec.options = {"err_detect": "crccheck+explode"}
            if self._file.magic == b"RIFX" and (name := self._codec.name).endswith("le"):
                # FFmpeg reads a big-endian header, but takes the samples for little-endian.
                self._codec = av.AudioCodecContext.create(f"{name[:-2]}be", "r")  # type: ignore[assignment]
                self._codec.sample_rate, self._codec.layout = stream.rate, stream.layout
            self._coded_rate = stream.rate
            self.rate: int = stream.rate
            # Opus always decodes at 48 kHz, and its header tells the rate that it was made from.
            if (self._container.format.name, self._codec.codec.canonical_name) == ("ogg", "opus"):
                stated = int.from_bytes((self._codec.extradata or b"")[12:16], "little")
                self.rate = stated if MIN_RATE <= stated <= 24000 else self._coded_rate
            self.n_channels: int = stream.channels
            bits = re.fullmatch(r"pcm_[fsu](\d+)[bl]e", self._codec.name)
            self._frame_bytes = int(bits[1]) // 8 * self.n_channels if bits else 1
            self._tick = float((stream.time_base or 0) * self._coded_rate)
            self.n_samples = (
                int((stream.duration or 0) * (stream.time_base or 0) * self.rate) or None
            )
            self._has_clock = self._container.format.name not in _UNCLOCKED
            self._to_float = Conversion()
            self._is_cut_off = self._file.found < self._file.stated
            self.close = stack.pop_all().close

    def _open(self, **options: str) -> "av.container.InputContainer":
        import av

        self._file.seek(0)
        options |= _OPTIONS
        return av.open(self._file, "r", container_options=options, metadata_errors="ignore")

    @property
    def messages(self) -> list[str]:
        path, seconds, messages = self._path, self._n_read / self._coded_rate, []
        if self._file.found > self._file.stated:
            messages.append(
                f"The header of {path} was left unfinished, as by a recorder that crashed: "
                f"all {seconds:.1f} s were read."
            )
        if self._gaps:
            starts, lengths = np.array(self._gaps).T / self._coded_rate
            where = f"at {starts[0]:.1f} s"
            if starts[-1] > starts[0] + 1:
                where = f"in several places from {starts[0]:.1f} s to {starts[-1]:.1f} s"
            messages.append(f"{path} is damaged {where}: {lengths.sum():.2f} s became silence.")
        if self._is_cut_off:
            messages.append(f"{path} is cut off or damaged: {seconds:.1f} s could be read.")
        return messages

    def chunks(self) -> Iterator[np.ndarray]:
        """Float32 `(n, n_channels)` of about a second."""
        held: list[np.ndarray] = []
        n_given, resampler = 0, Resampler(self._coded_rate, self.rate, self.n_channels)
        for piece in self._pieces():
            held.append(piece)
            self._n_read += len(piece)
            if self._n_read - n_given >= self._coded_rate:
                yield resampler.push(np.concatenate(held))
                held, n_given = [], self._n_read
        rest = [resampler.push(piece) for piece in held]
        if len(last := np.concatenate([*rest, resampler.flush()])):
            yield last
        # Only FLAC states its length exactly.
        if self._container.format.name == "flac" and self._n_read < (self.n_samples or 0):
            self._is_cut_off = True

    def _pieces(self) -> Iterator[np.ndarray]:
        """Every packet's sound, with as much silence as was lost in the place of damaged ones."""
        import av

        jitter = 0 if self._container.format.name == "flac" else _JITTER_SECONDS * self._coded_rate
        sizes: deque[int] = deque(maxlen=32)
        lost_bytes, due = 0, None
        try:
            for packet, frames in self._decoded():
                if not frames:
                    lost_bytes += packet.size if frames is None else 0
                    continue
                n_samples, gap = sum(map(len, frames)), 0
                if self._has_clock and packet.pts is not None:
                    now = round(packet.pts * self._tick)
                    if due is not None and (lost_bytes or now - due > jitter):
                        gap = now - due
                    due = now + max(round((packet.duration or 0) * self._tick), n_samples)
                elif due is not None:
                    due += n_samples
                elif lost_bytes:
                    gap = n_samples * max(round(lost_bytes / np.mean(sizes or packet.size)), 1)
                if 0 < gap < _LONGEST_GAP_SECONDS * self._coded_rate:
                    yield from self._silence(gap)
                lost_bytes = 0
                sizes.append(packet.size)
                yield from frames
        except av.FFmpegError:
            self._is_cut_off = True
        except OSError as error:
            raise InputError(f"Cannot read {self._path}: {str(error.strerror).lower()}.") from None
        self._is_cut_off |= lost_bytes > 0 and not self._codec.name.startswith("pcm")

    def _decoded(self) -> Iterator[tuple["av.Packet", list[np.ndarray] | None]]:
        """Each packet with its sound, or None if it is damaged."""
        import av

        sync = rubble = b""
        end = None
        for packet in self._container.demux(self._stream):
            if self._has_clock:
                yield packet, self._decode(packet)
                continue
            # After a scratch FFmpeg cuts bare frames in the wrong places, so they are cut again.
            data = bytes(packet)
            if end is not None and packet.pos is not None and packet.pos > end:
                rubble += self._file.bytes_at(end, packet.pos - end)
            end = None if packet.pos is None else packet.pos + packet.size
            starts_frame = data.startswith(sync[:1]) or not data
            if rubble and starts_frame:
                for piece in re.split(b"(?=%b)" % re.escape(sync), rubble) if sync else [rubble]:
                    if piece and not piece.startswith(_TAGS):
                        part = av.Packet(piece)
                        yield part, self._decode(part) if piece.startswith(sync) else None
                rubble = b""
            if starts_frame and (frames := self._decode(packet)) is not None:
                sync = data[:2]
                yield packet, frames
            else:
                rubble += data

    def _decode(self, packet: "av.Packet") -> list[np.ndarray] | None:
        import av

        if extra := packet.size % self._frame_bytes:  # FFmpeg 7 would drop the whole packet.
            if extra == packet.size:
                return None
            packet = av.Packet(bytes(packet)[:-extra])
        try:
            frames = self._codec.decode(packet)
            if any(
                (f.rate, f.layout.nb_channels) != (self._coded_rate, self.n_channels)
                for f in frames
            ):
                return None
            converted = (each for frame in frames for each in self._to_float.push(frame))
            return [each.reshape(-1, self.n_channels) for each in converted]
        except (av.FFmpegError, ValueError):  # ValueError: the sample format has changed.
            return None

    def _silence(self, n_samples: int) -> Iterator[np.ndarray]:
        self._gaps.append((self._n_read, n_samples))
        for start in range(0, n_samples, self._coded_rate):
            yield np.zeros((min(self._coded_rate, n_samples - start), self.n_channels), np.float32)
