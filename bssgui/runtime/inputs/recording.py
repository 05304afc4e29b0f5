"""Input that has an end: files, or audio in memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from bssgui.audio.file_state import FileState
from bssgui.audio.files import AudioReader
from bssgui.audio.limits import MAX_CHANNELS, check_limits
from bssgui.core.errors import InputError
from bssgui.core.settings import whole_number
from bssgui.core.stage import Stage
from bssgui.runtime.inputs.clean import (
    MOST_SAMPLES,
    Aligned,
    check_length,
    gathered,
    read_aligned,
    speech_part,
)
from bssgui.runtime.inputs.microphones import Microphones, Wiring, choose_microphones
from bssgui.runtime.inputs.shared_pass import Chunks, SharedPass
from bssgui.runtime.tuning.measures import Known

OPENING_SECONDS = 10
SHORTEST_SECONDS = 0.1
_CHUNK_SECONDS = 3
_MOST_UNEXPLAINED = 0.1


class Recording(ABC):
    """The streams are the mixture and then, if they are known apart, its speech and its noise."""

    name: str
    rate: int
    n_channels: int
    n_streams: int
    n_samples: int | None
    """As far as it is known before reading."""
    paths: tuple[Path, ...] = ()
    state = FileState(())
    """Its files, as they were when it was opened."""
    positions: np.ndarray | None = None
    talkers: Sequence[np.ndarray | Path] = ()
    """Each talker alone, as the microphones heard it, if they are known apart."""
    clean: Aligned | None = None
    """Speech that came without its noise, once `microphones` has found it in the recording."""
    messages: Sequence[str] = ()
    """What was wrong with the audio, once `chunks` has run to its end."""

    @property
    def duration(self) -> float | None:
        return None if self.n_samples is None else self.n_samples / self.rate

    @property
    def known(self) -> Known:
        return Known.PARTS if self.n_streams > 1 else Known.CLEAN if self.clean else Known.NOTHING

    @abstractmethod
    def chunks(self) -> Chunks:
        """Float32 `(n, n_streams, n_channels)` from the start, as often as it is called."""

    @contextmanager
    def decoding_once(self) -> Iterator[None]:
        """Meanwhile, those who read it share the work, at some cost in memory."""
        yield

    def through(self, stage: Stage) -> Chunks:
        """What `stage` makes of it, piece by piece."""
        with closing(self.chunks()) as chunks:
            yield from stage.over(chunks)

    def microphones(self, wiring: Wiring) -> Microphones:
        """Judge the channels, and the references, by the first seconds that are not silent."""
        if wiring.array is None:
            wiring = replace(wiring, array=self.positions)
        choose_microphones(wiring, self.n_channels)  # Refuses bad wiring before any reading.
        wanted = OPENING_SECONDS * self.rate
        pieces: list[np.ndarray] = []
        with closing(self.chunks()) as chunks:
            for chunk in chunks:
                if len(pieces) == 1 and not pieces[0].any():
                    pieces = []
                pieces.append(chunk)
                if sum(map(len, pieces)) >= wanted:
                    break
            opening, more = np.split(np.concatenate(pieces), [wanted])
            if self.n_streams > 1:
                _check_parts(opening)
            rest = (chunk[:, 0] for chunk in chain([more], chunks))
            return choose_microphones(wiring, self.n_channels, opening[:, 0], rest=rest)


def _check_parts(streams: np.ndarray) -> None:
    mixture, parts = streams[:, 0].ravel().astype(float), streams[:, 1:].sum(axis=1).ravel()
    explained = (mixture @ parts) ** 2
    if (
        explained
        < (1 - _MOST_UNEXPLAINED) * (mixture @ mixture) * np.square(parts, dtype=float).sum()
    ):
        raise InputError(
            "The speech and the noise do not add up to the input, so NRR would be false."
        )


def as_samples(audio: object, what: str = "The audio") -> np.ndarray:
    """A caller's array as finite float32 `(n_samples, n_channels)`."""
    samples = np.asarray(audio)
    if samples.ndim not in (1, 2) or samples.dtype.kind not in "fi":
        raise InputError(f"{what} must be an (n_samples, n_channels) array of signed real numbers.")
    if samples.ndim == 1:
        samples = samples[:, None]
    if not 1 <= samples.shape[1] <= MAX_CHANNELS:
        raise InputError(
            f"{what} must be (n_samples, n_channels) with 1 to {MAX_CHANNELS} channels, "
            f"not {samples.shape}."
        )
    if samples.size and not -(2.0**32) <= samples.min() <= samples.max() <= 2.0**32:
        raise InputError(f"{what} holds samples that are NaN, infinite or impossibly large.")
    return samples.astype(np.float32, copy=False)


def as_streams(audio: object, speech: object | None, noise: object | None) -> list[np.ndarray]:
    """A caller's mixture, with its speech and noise if given."""
    streams = [as_samples(audio)]
    if (speech is None) != (noise is None):
        raise InputError("True NRR needs both the speech and the noise.")
    if speech is not None:
        streams += [as_samples(speech, "The speech"), as_samples(noise, "The noise")]
        if not streams[0].shape == streams[1].shape == streams[2].shape:
            raise InputError("The speech and the noise must have the same shape as the audio.")
    return streams


def stack_streams(streams: Sequence[np.ndarray]) -> np.ndarray:
    """Float32 `(n, n_channels)` streams as one `(n, n_streams, n_channels)`."""
    if len(streams) == 1:
        return np.array(streams[0][:, None], np.float32, order="C")
    # Moving whole rows is ten times as quick as moving their few samples one by one.
    row = np.dtype((np.void, 4 * streams[0].shape[1]))
    rows = [np.ascontiguousarray(stream, np.float32).view(row) for stream in streams]
    return np.stack(rows, axis=1).view(np.float32)


class MemoryRecording(Recording):
    def __init__(self, name: str, rate: int, streams: Sequence[np.ndarray]) -> None:
        self.name, self.n_streams = name, len(streams)
        self.rate = whole_number(rate, "The sample rate")
        self.n_samples, self.n_channels = streams[0].shape
        self._streams = streams
        check_limits(name, self.rate, self.n_channels)
        if self.n_samples == 0:
            raise InputError(f"{name} is empty.")

    def chunks(self) -> Chunks:
        size = int(_CHUNK_SECONDS * self.rate)
        for start in range(0, len(self._streams[0]), size):
            yield stack_streams([stream[start : start + size] for stream in self._streams])


class FileRecording(Recording):
    """One file, or one mono file per microphone, with optional references.

    Speech that comes with its noise must match the recording. Alone, it may have any rate, level,
    channels and small delay.
    """

    _shared: SharedPass | None = None
    _speech_part: np.ndarray | None = None

    def __init__(
        self,
        paths: Sequence[Path],
        speech: Path | None = None,
        noise: Path | None = None,
        talkers: Sequence[Path] = (),
    ) -> None:
        if noise and not speech:
            raise InputError("True NRR needs both the speech and the noise.")
        references = [speech, noise] if speech and noise else []
        self._speech_alone = None if noise else speech
        self._files = [list(paths), *([path] for path in references)]
        self.paths, self.talkers = (*paths, *filter(None, [speech, noise]), *talkers), talkers
        self.name = paths[0].name + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")
        self.n_streams = len(self._files)
        self.state = FileState(self.paths)
        with AudioReader(paths) as reader:
            self.rate, self.n_channels = reader.rate, reader.n_channels
            self.n_samples = reader.n_samples
        if self.n_samples is not None and self.n_samples < SHORTEST_SECONDS * self.rate:
            raise InputError(
                f"{paths[0]} is only {self.n_samples} samples long; "
                f"at least {SHORTEST_SECONDS:g} s is needed."
            )
        if self._speech_alone:
            check_length(paths[0], self.n_samples, self.rate)
            with AudioReader(self._speech_alone) as reader:
                self._has_every_channel = reader.n_channels == self.n_channels
        for path in (*references, *talkers):
            with AudioReader(path) as reader:
                if (reader.rate, reader.n_channels) != (self.rate, self.n_channels):
                    raise InputError(
                        f"{path} has {reader.n_channels} channels at {reader.rate} Hz, "
                        f"but the input has {self.n_channels} at {self.rate} Hz."
                    )
                if reader.n_samples and self.n_samples and reader.n_samples < self.n_samples:
                    raise InputError(f"{path} is shorter than the input.")

    @contextmanager
    def decoding_once(self) -> Iterator[None]:
        with closing(SharedPass(self._decode)) as self._shared:
            try:
                yield
            finally:
                self._shared = None

    def chunks(self) -> Chunks:
        self.state.check()
        chunks = shared.chunks() if (shared := self._shared) else self._decode()
        with closing(chunks):
            speech = self._speech_part
            yield from chunks if speech is None else _with_parts(chunks, speech)

    def microphones(self, wiring: Wiring) -> Microphones:
        microphones = super().microphones(wiring)
        if self._speech_alone and not self.clean:
            self._find_speech(self._speech_alone, microphones)
        return microphones

    def _find_speech(self, path: Path, microphones: Microphones) -> None:
        """If the recording is this speech plus noise, the two become its streams."""
        first = microphones.channels[0]
        fits = (self.n_samples or MOST_SAMPLES) * self.n_channels <= MOST_SAMPLES // 2
        every = fits and self._has_every_channel
        kept = slice(None) if every else slice(first, first + 1)
        mixture = gathered(self.name, (chunk[:, 0, kept] for chunk in self.chunks()), self.rate)
        heard = np.ascontiguousarray(mixture[:, first if every else 0])
        clean = read_aligned(path, heard, self.rate, self.n_channels, first, every_channel=every)
        if clean.channels is not None:
            self._speech_part = speech_part(clean.channels, mixture, microphones.working)
            self.n_streams = 1 if self._speech_part is None else 3
        self.clean = replace(clean, channels=None)

    def _decode(self) -> Chunks:
        with ExitStack() as stack:
            readers = [stack.enter_context(AudioReader(files)) for files in self._files]
            followers = [_Follower(reader) for reader in readers[1:]]
            for chunk in readers[0].chunks():
                self.state.check()
                yield stack_streams([chunk, *(each.take(len(chunk)) for each in followers)])
            self.state.check()
            self.messages = [message for reader in readers for message in reader.messages]


def _with_parts(chunks: Chunks, speech: np.ndarray) -> Chunks:
    for chunk in chunks:
        mixture, (spoken, speech) = chunk[:, 0], np.split(speech, [len(chunk)])
        spoken = np.pad(spoken, ((0, len(chunk) - len(spoken)), (0, 0)))  # A take may have grown.
        yield stack_streams([mixture, spoken, mixture - spoken])


class _Follower:
    """Reads a reference in step with the mixture."""

    def __init__(self, reader: AudioReader) -> None:
        self._path = reader.paths[0]
        self._chunks: Iterator[np.ndarray] = reader.chunks()
        self._held = np.zeros((0, reader.n_channels), np.float32)

    def take(self, count: int) -> np.ndarray:
        while len(self._held) < count:
            if (chunk := next(self._chunks, None)) is None:
                raise InputError(f"{self._path} is shorter than the input.")
            self._held = np.concatenate([self._held, chunk])
        taken, self._held = self._held[:count], self._held[count:]
        return taken
