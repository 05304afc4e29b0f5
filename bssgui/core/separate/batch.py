"""Separation of a whole recording at once."""

from collections.abc import Callable, Iterator

import numpy as np

from bssgui.core.separate.activity import (
    broadband_weights,
    frame_power,
    local_weights,
    relative_power,
    sparse_weights,
)
from bssgui.core.separate.census import find_talkers
from bssgui.core.separate.excerpt import choose_excerpt
from bssgui.core.separate.framing import framing_of, short_framing, speech_bins
from bssgui.core.separate.options import Sought
from bssgui.core.separate.permutation import guide_traits, repair_permutation
from bssgui.core.separate.polish import Polisher
from bssgui.core.separate.seats import Seats
from bssgui.core.separate.steering import Outputs, steer, to_spectra
from bssgui.core.separate.streaming import Chain, Demixer
from bssgui.core.stft import Analyser, Framing
from bssgui.core.synthesis import Synthesiser

Progress = Callable[[float], None]

_PIECE = 16384  # Samples that are transformed at a time, so that they stay in the cache.
_BAND_BYTES = 1 << 19  # Likewise for the bins that AuxIVA updates.
_LEARNING_COST = 4  # Against filtering the same audio, for the progress bar.
_LONG_FRAME = 3  # The second pass's frames, in the first's.
_FIRST_REACH_HERTZ, _SECOND_REACH_HERTZ = 10, 5
_GUIDE_REACH_HERTZ = 1
_SWEEPS = 2  # Over all outputs, for each set of weights.
_REPAIRS = 1, 5, 9  # When this many updates of the first pass are left.
_SEAT_PASSES, _SEAT_FRAMES = 4, 32


def auxiva(
    audio: np.ndarray, framing: Framing, sought: Sought, iterations: int, progress: Progress
) -> np.ndarray:
    """`(n_samples, n_channels)` to each talker at microphone 1, `(n_samples, n_talkers)`."""
    excerpt, n_sources = choose_excerpt(audio, framing.rate, lambda _: progress(0)), sought.most
    if not sought.is_expected:
        n_sources = len(find_talkers(excerpt, framing.rate, sought))
    learnt = part_of(progress, 0, 0.85 * _learning_share(excerpt, audio))
    outputs = _start(excerpt, framing, framing.n_bins, n_sources, part_of(learnt, 0, 0.2))
    power = frame_power(outputs.planes, n_sources)
    bands = np.array_split(
        outputs.planes, min(outputs.planes.nbytes // _BAND_BYTES + 1, framing.n_bins)
    )
    for step in range(iterations):
        weights = broadband_weights(power)
        power[:] = 0
        for number, band in enumerate(bands, 1):
            steer(band, weights, 1)
            power += frame_power(band, n_sources)
            learnt(0.2 + 0.8 * (step + number / len(bands)) / iterations)
    progress = part_of(progress, 0.85 * _learning_share(excerpt, audio), 1)
    if len(excerpt) < len(audio):
        demixer = Demixer(framing, outputs.filters(n_sources))
        return _apply(audio, Chain(demixer, framing.rate, audio.shape[1], learns=False), progress)
    gains = np.ascontiguousarray(outputs.mixing()[:, 0, :n_sources], np.complex64)
    synthesiser, hop = Synthesiser(framing, n_sources), framing.hop
    talkers = np.empty((outputs.n_frames * hop, n_sources), np.float32)
    for first, end in _pieces(outputs.n_frames, hop, progress):
        spectra = to_spectra(outputs.planes, gains, first, end)
        talkers[first * hop : end * hop] = synthesiser.push(spectra)
    return talkers[framing.lag_frames * hop :][: len(audio)]


def refined(
    audio: np.ndarray, framing: Framing, sought: Sought, iterations: int, progress: Progress
) -> np.ndarray:
    """Like `auxiva`, but each step guides a sharper one: places, masks, short frames, long frames.

    Short frames are many, which shows who is who in every bin. Long frames hold more of the echo.
    """
    rate, excerpt = framing.rate, choose_excerpt(audio, framing.rate, part_of(progress, 0, 0.02))
    learning = _learning_share(excerpt, audio)
    share = part_of(progress, 0.02, max(learning, 0.02))
    excerpt = excerpt - _offsets(excerpt)
    seats, guide = _seat(excerpt, rate, find_talkers(excerpt, rate, sought), part_of(share, 0, 0.3))
    n_first = -(-2 * iterations // 5)
    first = _first_pass(excerpt, framing, guide, n_first, part_of(share, 0.3, 0.6))
    guide = _apply(
        excerpt, Chain(first, rate, audio.shape[1], learns=False), part_of(share, 0.6, 0.65)
    )
    longer = framing_of(rate, _LONG_FRAME * framing.n_fft)
    second = _second_pass(excerpt, longer, guide, iterations - n_first, part_of(share, 0.65, 1))
    chain = Chain(Polisher(second, seats, live=False), rate, audio.shape[1], learns=False)
    return _apply(audio, chain, part_of(progress, max(learning, 0.02), 1))


def _learning_share(excerpt: np.ndarray, audio: np.ndarray) -> float:
    return _LEARNING_COST * len(excerpt) / (_LEARNING_COST * len(excerpt) + len(audio))


def _seat(
    audio: np.ndarray, rate: int, places: np.ndarray, progress: Progress
) -> tuple[Seats, np.ndarray]:
    """The talkers' seats, and the tracks that their masks make of microphone 1."""
    framing, n_channels = short_framing(rate), audio.shape[1]
    seats, analyser = Seats(framing, n_channels, len(places)), Analyser(framing, n_channels)
    size = _SEAT_FRAMES * framing.hop
    padded = np.pad(audio, ((0, framing.n_fft + -(len(audio) + framing.n_fft) % size), (0, 0)))
    seats.hear(Analyser(framing, n_channels).push(padded[: min(4 * size, len(audio))]))
    pieces = [seats.hear(analyser.push(each)) for each in np.split(padded, len(padded) // size)]
    thinned = [heard[::2] for heard in pieces]
    for heard in thinned:
        seats.learn_field(heard)
    for number in range(_SEAT_PASSES):
        seats.update(places)
        seats.forget()
        for heard in thinned:
            seats.learn(heard, *seats.masks(heard))
        progress((number + 1) / _SEAT_PASSES)
    seats.update(places)
    synthesiser = Synthesiser(framing, len(places))
    tracks = [
        synthesiser.push(seats.masks(heard)[0] * (heard.speech * heard.first)[:, None])
        for heard in pieces
    ]
    return seats, np.concatenate(tracks)[framing.lag_frames * framing.hop :][: len(audio)]


def _first_pass(
    audio: np.ndarray, framing: Framing, guide: np.ndarray, iterations: int, progress: Progress
) -> Demixer:
    outputs, like = _start_guided(audio, framing, guide, part_of(progress, 0, 0.2))
    n_sources, bin_hertz = guide.shape[1], framing.frequencies[1]
    traits, reach = guide_traits(like, bin_hertz), _FIRST_REACH_HERTZ / bin_hertz
    outputs.steer(sparse_weights(like, reach), 2 * _SWEEPS)
    for step in range(iterations):
        outputs.steer(sparse_weights(relative_power(outputs.planes, n_sources), reach), _SWEEPS)
        if iterations - step in _REPAIRS and n_sources > 1:
            list(repair_permutation(outputs, traits, bin_hertz, afresh=False))
        progress(0.2 + 0.8 * (step + 1) / iterations)
    return Demixer(framing, outputs.filters(n_sources))


def _second_pass(
    audio: np.ndarray, framing: Framing, guide: np.ndarray, iterations: int, progress: Progress
) -> Demixer:
    outputs, like = _start_guided(audio, framing, guide, part_of(progress, 0, 0.2))
    n_sources, bin_hertz = guide.shape[1], framing.frequencies[1]
    outputs.steer(local_weights(like, _GUIDE_REACH_HERTZ / bin_hertz), 2 * _SWEEPS)
    for step in range(iterations):
        power = relative_power(outputs.planes, n_sources)
        outputs.steer(local_weights(power, _SECOND_REACH_HERTZ / bin_hertz), _SWEEPS)
        progress(0.2 + 0.8 * (step + 1) / iterations)
    return Demixer(framing, outputs.filters(n_sources))


def _start_guided(
    audio: np.ndarray, framing: Framing, guide: np.ndarray, progress: Progress
) -> tuple[Outputs, np.ndarray]:
    """Also the `relative_power` of the guide's tracks."""
    n_sources, n_bins = guide.shape[1], speech_bins(framing)
    outputs = _start(audio, framing, n_bins, n_sources, part_of(progress, 0, 0.5))
    like = _start(guide, framing, n_bins, n_sources, part_of(progress, 0.5, 1))
    return outputs, relative_power(like.planes, n_sources)


def _start(
    audio: np.ndarray,
    framing: Framing,
    n_bins: int,
    n_sources: int,
    progress: Progress,
) -> Outputs:
    """The spectra of `audio`, without its DC offset, ready to be demixed."""
    (n_samples, n_channels), hop = audio.shape, framing.hop
    n_frames = -(-n_samples // hop) + framing.lag_frames
    outputs = Outputs(n_bins, n_channels, n_frames)
    analyser, energy = Analyser(framing, n_channels), np.zeros(n_bins)
    offset = _offsets(audio)[:, None]
    for first, end in _pieces(n_frames, hop, progress):
        piece = np.zeros((n_channels, (end - first) * hop), np.float32)
        samples = audio[first * hop : end * hop].T
        np.subtract(samples, offset, out=piece[:, : samples.shape[1]])
        energy += outputs.put(first, analyser.push(piece.T))
    outputs.set_probes(energy, n_sources)
    if n_sources < n_channels:
        outputs.start_from_strongest()
    return outputs


def _offsets(audio: np.ndarray) -> np.ndarray:
    return np.array([channel.mean(dtype=float) for channel in audio.T], np.float32)


def _apply(audio: np.ndarray, chain: Chain, progress: Progress) -> np.ndarray:
    talkers, n_done = np.empty((len(audio), chain.n_outputs), np.float32), 0
    for first, end in _pieces(len(audio), 1, progress):
        piece = chain.push(audio[first:end])
        talkers[n_done : n_done + len(piece)] = piece
        n_done += len(piece)
    talkers[n_done:] = chain.flush()
    return talkers


def _pieces(count: int, samples_each: int, progress: Progress) -> Iterator[tuple[int, int]]:
    size = max(_PIECE // samples_each, 16)
    for first in range(0, count, size):
        end = min(first + size, count)
        yield first, end
        progress(end / count)


def part_of(progress: Progress, start: float, end: float) -> Progress:
    return lambda done: progress(start + (end - start) * done)
