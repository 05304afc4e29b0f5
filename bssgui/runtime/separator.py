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
from bssgui.core.separation import options
from bssgui.core.separation.batch import auxiva, refined
from bssgui.core.separation.framing import DEMIXING_SECONDS, framing_of
from bssgui.core.separation.online import online_chain
from bssgui.core.separation.options import DEFAULT_METHOD, DEFAULT_SOURCES, Request, check_sources
from bssgui.core.separation.scoring import sdr_gains
from bssgui.core.settings import MAX_MICROPHONES
from bssgui.runtime.microphones import Wiring
from bssgui.runtime.recording import MemoryRecording, Recording, as_samples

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

# An hour of two channels at 16 kHz, for which AuxIVA needs about 3 GB.
_MOST_SAMPLES = 3600 * 2 * 16000


@dataclass(frozen=True)
class Separated:
    """`audio` is float32 `(n_samples, n_sources)`, aligned with the input. `messages` are for the user."""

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
    return Separated(pieces[0] if len(pieces) == 1 else np.concatenate(pieces), job.messages)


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
    return [*recording.messages, *job.messages, *writer.messages]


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
        microphones = recording.microphones(
            Wiring(None, None if channels is None else tuple(channels))
        )
        check_sources(request.sources, len(microphones.candidates))
        self._channels = microphones.channels
        self._n_found = min(request.sources, len(self._channels))
        self._check_length(recording.n_samples or 0)
        # The sound check's advice on a lone microphone is about noise reduction.
        self.messages = tuple(m for m in microphones.messages if "one usable microphone" not in m)
        if self._n_found < request.sources:
            self.messages += (
                f"{request.sources} talkers need as many working microphones, so everything is on "
                + ("track 1." if self._n_found == 1 else f"the first {self._n_found} tracks."),
            )

    def tracks(self) -> Iterator[np.ndarray]:
        """The output, piece by piece."""
        n_empty = self._request.sources - self._n_found
        for piece in (
            self._streamed() if self._request.online or self._n_found == 1 else self._whole()
        ):
            yield np.pad(piece, ((0, 0), (0, n_empty))) if n_empty else piece
        self._progress(1.0)

    def _whole(self) -> Iterator[np.ndarray]:
        request = self._request
        yield (auxiva if request.method == "auxiva" else refined)(
            np.concatenate(list(self._chunks(0.02))),
            framing_of(self._recording.rate, DEMIXING_SECONDS, request.n_fft),
            self._n_found,
            request.iterations or options.DEFAULT_ITERATIONS,
            lambda done: self._progress(0.02 + 0.98 * done),
        )

    def _streamed(self) -> Iterator[np.ndarray]:
        if self._n_found == 1:
            yield from self._chunks(1)
            return
        separator = Separator(
            self._recording.rate,
            len(self._channels),
            self._n_found,
            method=self._request.method,
            n_fft=self._request.n_fft,
        )
        yield from map(separator.push, self._chunks(1))
        yield separator.flush()

    def _chunks(self, share: float) -> Iterator[np.ndarray]:
        """The chosen channels, a second at a time. Reading them is `share` of the work."""
        recording, n_read = self._recording, 0
        with closing(recording.chunks()) as chunks:
            for chunk in chunks:
                picked = np.take(chunk[:, 0], self._channels, axis=1)
                for start in range(0, len(chunk), recording.rate):
                    yield picked[start : start + recording.rate]
                    n_read += min(recording.rate, len(chunk) - start)
                    self._check_length(n_read)
                    total = recording.n_samples
                    self._progress(share * min(n_read / total, 1) if total else 0)

    def _check_length(self, n_samples: int) -> None:
        rate, n_channels = self._recording.rate, len(self._channels)
        limit = batch_limit_seconds(rate, n_channels)
        if not self._request.online and n_samples > limit * rate:
            raise InputError(
                f"{self._recording.name} is longer than the {limit:g} s of {n_channels} channels at "
                f"{rate} Hz that can be separated as a whole: use --online, which has no limit."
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
        framing = framing_of(rate, DEMIXING_SECONDS, n_fft)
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
