"""Separation of talkers for programs: `separate` and `Separator`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from bssgui.audio.files import AudioWriter
from bssgui.audio.files import write_audio as write_tracks
from bssgui.audio.limits import check_limits
from bssgui.audio.output_file import refuse_overwriting
from bssgui.core.errors import InputError
from bssgui.core.separate import options
from bssgui.core.separate.batch import auxiva, refined
from bssgui.core.separate.framing import framing_of
from bssgui.core.separate.online import online_chain
from bssgui.core.separate.options import DEFAULT_METHOD, DEFAULT_SOURCES, Request, check_sources
from bssgui.core.separate.scoring import sdr_gains
from bssgui.core.settings import MAX_MICROPHONES
from bssgui.runtime.inputs.microphones import ClippingWatch, Wiring
from bssgui.runtime.inputs.recording import MemoryRecording, Recording, as_samples

__all__ = [
    "Separated",
    "Separator",
    "batch_limit_seconds",
    "sdr_gains",
    "separate",
    "separate_to_file",
    "warm_up",
    "write_tracks",
]

# An hour of two channels at 16 kHz, for which AuxIVA needs about 3.5 GB.
_MOST_SAMPLES = 3600 * 2 * 16000
_READING_SHARE = 0.02


@dataclass(frozen=True)
class Separated:
    """`audio` is float32 `(n_samples, n_sources)`, aligned with the input."""

    audio: np.ndarray
    messages: tuple[str, ...]


def batch_limit_seconds(rate: int, n_channels: int) -> float:
    """The longest input that is separated as a whole. Online separation has no limit."""
    return _MOST_SAMPLES // (rate * min(n_channels, MAX_MICROPHONES))


def separate(
    audio: ArrayLike,
    rate: int,
    sources: int | None = None,
    method: str = DEFAULT_METHOD,
    n_fft: int | None = None,
    iterations: int | None = None,
    *,
    online: bool = False,
    channels: Sequence[int] | None = None,
    progress: Callable[[float], None] | None = None,
) -> Separated:
    """Give each of `sources` talkers (default 2) in `(n_samples, n_channels)` audio a track.

    A track is its talker as the first usable microphone heard them. `online` never looks ahead,
    like `Separator`. `channels` count from 1. `progress` takes the share that is done, and may
    raise to cancel.
    """
    request = Request(
        DEFAULT_SOURCES if sources is None else sources, method, n_fft, iterations, online
    )
    recording = MemoryRecording("The audio", rate, [as_samples(audio)])
    job = _Job(recording, request, channels, progress or (lambda done: None))
    pieces = list(job.tracks())
    return Separated(pieces[0] if len(pieces) == 1 else np.concatenate(pieces), job.messages())


def separate_to_file(
    recording: Recording,
    output: Path,
    request: Request,
    channels: Sequence[int] | None = None,
    progress: Callable[[float], None] = lambda done: None,
) -> list[str]:
    """Write one channel a talker. The file appears whole or not at all. Returns messages."""
    refuse_overwriting(output, *recording.paths)
    with AudioWriter(output, recording.rate, request.sources) as writer:
        job = _Job(recording, request, channels, progress)
        for piece in job.tracks():
            writer.write(piece)
    return [*job.messages(), *writer.messages]


class _Job:
    """One recording's way through separation. Whatever can be refused is refused at the start."""

    def __init__(
        self,
        recording: Recording,
        request: Request,
        channels: Sequence[int] | None,
        progress: Callable[[float], None],
    ) -> None:
        self._recording, self._request, self._progress = recording, request, progress
        wiring = Wiring(channels=None if channels is None else tuple(channels))
        self._microphones = recording.microphones(wiring)
        self._clipping = ClippingWatch(self._microphones)
        self._n_channels = len(self._microphones.channels)
        self._n_found = min(request.sources, self._n_channels)
        check_sources(request.sources, len(self._microphones.candidates))
        self._check_length(recording.n_samples or 0)

    def tracks(self) -> Iterator[np.ndarray]:
        """The output, piece by piece."""
        if self._n_found == 1:
            pieces = self._chunks(1)
        else:
            pieces = self._streamed() if self._request.online else self._whole()
        n_empty = self._request.sources - self._n_found
        for piece in pieces:
            yield np.pad(piece, ((0, 0), (0, n_empty))) if n_empty else piece
        self._progress(1.0)

    def messages(self) -> tuple[str, ...]:
        """For the user, once `tracks` has ended."""
        # The sound check's advice on a lone microphone is about noise reduction.
        messages = [m for m in self._microphones.messages if "one usable microphone" not in m]
        if self._n_found < self._request.sources:
            where = "track 1" if self._n_found == 1 else f"the first {self._n_found} tracks"
            messages.append(
                f"{self._request.sources} talkers need as many working microphones, "
                f"so everything is on {where}."
            )
        return (*self._recording.messages, *messages, *self._clipping.messages())

    def _whole(self) -> Iterator[np.ndarray]:
        request = self._request
        yield (auxiva if request.method == "auxiva" else refined)(
            np.concatenate(list(self._chunks(_READING_SHARE))),
            framing_of(self._recording.rate, request.n_fft),
            self._n_found,
            request.iterations or options.DEFAULT_ITERATIONS,
            lambda done: self._progress(min(_READING_SHARE + (1 - _READING_SHARE) * done, 1)),
        )

    def _streamed(self) -> Iterator[np.ndarray]:
        framing = framing_of(self._recording.rate, self._request.n_fft)
        chain = online_chain(framing, self._n_channels, self._n_found, self._request.method)
        yield from map(chain.push, self._chunks(1))
        yield chain.flush()

    def _chunks(self, share: float) -> Iterator[np.ndarray]:
        """The chosen channels, a second at a time. Reading them is `share` of the work."""
        rate, total, n_read = self._recording.rate, self._recording.n_samples, 0
        with closing(self._recording.chunks()) as chunks:
            for chunk in self._clipping.over(chunks):
                picked = self._microphones.pick(chunk[:, :1])
                for start in range(0, len(picked), rate):
                    yield (second := picked[start : start + rate])
                    n_read += len(second)
                    self._check_length(n_read)  # Not every file says how long it is.
                    self._progress(share * min(n_read / total, 1) if total else 0)

    def _check_length(self, n_samples: int) -> None:
        rate = self._recording.rate
        limit = batch_limit_seconds(rate, self._n_channels)
        if not self._request.online and n_samples > limit * rate:
            raise InputError(
                f"{self._recording.name} is too long to separate as a whole: the limit for "
                f"{self._n_channels} channels at {rate} Hz is {limit / 60:.3g} minutes, "
                "so use --online (online=True), which has none."
            )


class Separator:
    """Separation of audio that arrives in chunks of any size.

    Joined, the results of every `push` and of `flush` are aligned with the input and as long.
    `delay` is the most samples by which they trail it.
    """

    def __init__(
        self,
        rate: int,
        n_channels: int,
        sources: int = DEFAULT_SOURCES,
        *,
        method: str = DEFAULT_METHOD,
        n_fft: int | None = None,
    ) -> None:
        check_limits("The audio", rate, n_channels)
        Request(sources, method, n_fft, online=True)
        check_sources(sources, n_channels)
        if n_channels > MAX_MICROPHONES:
            raise InputError(f"Give at most {MAX_MICROPHONES} microphones, not {n_channels}.")
        self.rate, self.n_channels, self.sources = rate, n_channels, sources
        framing = framing_of(rate, n_fft)
        self._chain = online_chain(framing, n_channels, sources, method)
        self.delay = self._chain.delay
        self._flushed = False

    def push(self, chunk: ArrayLike) -> np.ndarray:
        """Take `(n, n_channels)` samples and return the `(m, sources)` that they complete."""
        if self._flushed:
            raise InputError("This separator has been flushed: make a new one.")
        samples = as_samples(chunk, "A chunk")
        if samples.shape[1] != self.n_channels:
            raise InputError(f"A chunk has {samples.shape[1]} channels, not {self.n_channels}.")
        return self._chain.push(samples)

    def flush(self) -> np.ndarray:
        """End the input and return the rest of the output."""
        self._flushed = True
        return self._chain.flush()


@cache
def warm_up() -> None:
    """Compile or load every kernel, so that live audio never waits for one."""
    noise = np.random.default_rng(0).standard_normal((4096, 3), np.float32)
    for method in options.METHODS:
        separate(noise, 8000, 2, method, n_fft=128, iterations=3)
    separate(noise, 8000, 2, n_fft=128, online=True)
