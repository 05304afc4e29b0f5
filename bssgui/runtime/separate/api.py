"""Separation of talkers for programs: `separate` and `Separator`."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from math import isinf
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from bssgui.audio.labels import write_labels
from bssgui.audio.limits import check_limits
from bssgui.audio.writer import AudioWriter
from bssgui.core.errors import InputError
from bssgui.core.separate.framing import framing_of
from bssgui.core.separate.methods import METHODS
from bssgui.core.separate.options import AUTO, SeparationOptions, Sought, Sources, check_sources
from bssgui.core.settings import MAX_MICROPHONES, whole_number
from bssgui.runtime.inputs.decode_cache import DecodeCache
from bssgui.runtime.inputs.microphones import ArraySpec, Microphones, Wiring, choose_microphones
from bssgui.runtime.inputs.recording import MemoryRecording, Recording, as_samples
from bssgui.runtime.inputs.shared_pass import Chunks
from bssgui.runtime.separate.cast import SeparateState
from bssgui.runtime.separate.diary import Diary
from bssgui.runtime.separate.stage import SeparateStage

# An hour of two channels at 16 kHz. A few copies of it are in memory at once.
_MOST_SAMPLES = 3600 * 2 * 16000
_READING_SHARE = 0.02


@dataclass(frozen=True)
class Separated:
    """`audio` is float32 `(n_samples, n_sources)`, aligned with the input."""

    audio: np.ndarray
    messages: tuple[str, ...]
    directions: tuple[float, ...] | None
    """With geometry, each track's in degrees. A spare track's is NaN."""
    spare: tuple[bool, ...]
    """Which tracks are silent, because fewer people talk than were asked for."""


def batch_limit_seconds(rate: int, n_channels: int) -> float:
    """The longest input that is separated as a whole. Online separation has no limit."""
    return _MOST_SAMPLES // (rate * min(n_channels, MAX_MICROPHONES))


def separate(
    audio: ArrayLike,
    rate: int,
    sources: Sources | None = None,
    method: str = SeparationOptions.method,
    n_fft: int | None = None,
    iterations: int | None = None,
    *,
    online: bool = False,
    dereverb: bool = False,
    enhance: bool = False,
    array: ArraySpec | None = None,
    channels: Sequence[int] | None = None,
    progress: Callable[[float], None] | None = None,
) -> Separated:
    """Give each of `sources` talkers (default 2, or "auto") in `(n_samples, n_channels)` a track.

    A track is its talker as the first usable microphone heard them. `online` never looks ahead,
    like `Separator`. `dereverb` takes out late echo first, and `enhance` cleans each track after.
    With an `array`, as for `bssgui.enhance`, the tracks have directions and are in their order.
    `channels` count from 1. `progress` takes the share that is done, and may raise to cancel.
    """
    count = SeparationOptions.sources if sources is None else sources
    options = SeparationOptions(count, method, n_fft, iterations, online, dereverb, enhance)
    recording = MemoryRecording("The audio", rate, [as_samples(audio)])
    microphones = recording.microphones(Wiring.of(array, channels))
    job = SeparationJob(recording, options, microphones, progress or (lambda done: None))
    pieces = [piece for piece in job.tracks() if len(piece)]
    tracks, order = pieces[0] if len(pieces) == 1 else np.concatenate(pieces), job.stage.order
    directions = tuple(job.stage.directions[order].tolist())
    return Separated(
        tracks if order == [*range(tracks.shape[1])] else tracks.take(order, axis=1),
        tuple(job.messages()),
        None if microphones.positions is None else directions,
        tuple(not job.stage.occupied[k] for k in order),
    )


def separate_to_file(
    recording: Recording,
    output: Path,
    options: SeparationOptions,
    wiring: Wiring,
    progress: Callable[[float], None] = lambda done: None,
    labels: Path | None = None,
) -> tuple[list[str], list[float]]:
    """Write one channel a talker, and their turns to `labels`. Each appears whole or not at all.

    Returns messages, and the direction of each talker's track.
    """
    AudioWriter(output, recording.rate, 1)  # A wrong name is refused before the work.
    microphones = recording.microphones(wiring)
    job = SeparationJob(recording, options, microphones, progress, with_input=bool(labels))
    stage, rate = job.stage, recording.rate
    diary = Diary(rate, stage.n_tracks, seconds=0)
    diary.begin(0, microphones.positions)
    pieces = (each for _, each in diary.through(job.tracks())) if labels else job.tracks()
    if options.sources == AUTO or microphones.positions is not None:
        # Which tracks there are, and their order, is known only at the end.
        with closing(DecodeCache(pieces, rate, stage.n_tracks)) as kept:
            while not kept.complete:
                kept.decode_towards(kept.n_samples + 1)
            seconds = (kept.read(start, start + rate) for start in range(0, kept.n_samples, rate))
            messages = write_tracks(output, rate, seconds, stage.order)
    else:
        messages = write_tracks(output, rate, pieces, range(stage.n_tracks))
    if labels:
        titles = dict(zip(stage.order, SeparateState().titles(), strict=False))
        names = [titles.get(track, "") for track in range(stage.n_tracks)]
        write_labels(labels, diary.labels(names), recording.paths[0].stem)
    talkers = [track for track in stage.order if stage.occupied[track]]
    return [*job.messages(), *messages], stage.directions[talkers].tolist()


def write_tracks(
    path: Path, rate: int, pieces: Iterable[np.ndarray], order: Sequence[int]
) -> list[str]:
    with AudioWriter(path, rate, len(order)) as writer:
        for piece in pieces:
            for start in range(0, len(piece), rate):  # A whole recording comes as one piece.
                writer.write(piece[start : start + rate].take(order, axis=1))
    return writer.messages


class SeparationJob:
    """One recording's way through separation. Whatever can be refused is refused at the start."""

    def __init__(
        self,
        recording: Recording,
        options: SeparationOptions,
        microphones: Microphones,
        progress: Callable[[float], None],
        with_input: bool = False,
    ) -> None:
        self._recording, self._options, self._progress = recording, options, progress
        self._n_channels = len(microphones.channels)
        check_sources(options.sources, len(microphones.candidates))

        def after_reading(done: float) -> None:
            progress(min(_READING_SHARE + (1 - _READING_SHARE) * done, 1))

        self.stage = SeparateStage(options, recording.rate, microphones, after_reading, with_input)
        self._check_length(recording.n_samples or 0)

    def tracks(self) -> Chunks:
        """The output, a second at a time while it is online."""
        rate, total, n_read = self._recording.rate, self._recording.n_samples, 0
        share = _READING_SHARE if isinf(self.stage.delay) else 1
        with closing(self._recording.chunks()) as chunks:
            for chunk in chunks:
                for start in range(0, len(chunk), rate):
                    yield self.stage.push(second := chunk[start : start + rate])
                    n_read += len(second)
                    self._check_length(n_read)  # Not every file says how long it is.
                    self._progress(share * min(n_read / total, 1) if total else 0)
        yield self.stage.flush()
        self._progress(1.0)

    def messages(self) -> list[str]:
        """For the user, once `tracks` has ended."""
        return [*self._recording.messages, *self.stage.messages()]

    def _check_length(self, n_samples: int) -> None:
        rate = self._recording.rate
        limit = batch_limit_seconds(rate, self._n_channels)
        if not self._options.online and n_samples > limit * rate:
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
        sources: Sources = SeparationOptions.sources,
        *,
        method: str = SeparationOptions.method,
        n_fft: int | None = None,
        dereverb: bool = False,
        enhance: bool = False,
    ) -> None:
        self.rate = whole_number(rate, "The sample rate")
        self.n_channels = whole_number(n_channels, "The number of channels")
        check_limits("The audio", self.rate, self.n_channels)
        options = SeparationOptions(sources, method, n_fft, None, True, dereverb, enhance)
        check_sources(options.sources, self.n_channels)
        if n_channels > MAX_MICROPHONES:
            raise InputError(f"Give at most {MAX_MICROPHONES} microphones, not {n_channels}.")
        self.sources = options.n_tracks(self.n_channels)
        microphones = choose_microphones(Wiring(), self.n_channels)
        self._stage = SeparateStage(options, self.rate, microphones)
        self.delay = round(self._stage.delay * self.rate)
        self._flushed = False

    @property
    def messages(self) -> tuple[str, ...]:
        """What the user should be told so far, such as a channel left out."""
        return tuple(self._stage.messages())

    @property
    def spare(self) -> tuple[bool, ...]:
        """Which tracks are silent, because nobody has taken them yet."""
        return tuple(not each for each in self._stage.occupied)

    def push(self, chunk: ArrayLike) -> np.ndarray:
        """Take `(n, n_channels)` samples and return the `(m, sources)` that they complete."""
        if self._flushed:
            raise InputError("This separator has been flushed: make a new one.")
        samples = as_samples(chunk, "A chunk")
        if samples.shape[1] != self.n_channels:
            raise InputError(f"A chunk has {samples.shape[1]} channels, not {self.n_channels}.")
        return self._stage.push(samples[:, None])

    def flush(self) -> np.ndarray:
        """End the input and return the rest of the output."""
        self._flushed = True
        return self._stage.flush()


@cache
def warm_up() -> None:
    """Compile or load every kernel, so that live audio never waits for one."""
    rng = np.random.default_rng(0)
    # Two bursts from two places, so that there is somebody to find.
    bursts = rng.standard_normal((8, 1024, 1)) * (np.arange(8) % 4 == 2)[:, None, None]
    sound = (bursts * np.repeat([[[1, 1, 0.2]], [[0.2, -1, 1]]], 4, axis=0)).reshape(-1, 3)
    audio = sound + 0.01 * rng.standard_normal(sound.shape)
    framing = framing_of(8000, 128)
    for method in METHODS.values():
        method.load(online=False)(np.float32(audio), framing, Sought(2, True), 3, lambda _: None)
    separate(audio, 8000, 2, n_fft=128, online=True, dereverb=True)
