"""Separation of a whole recording at once."""

from collections.abc import Callable, Iterator

import numpy as np

from bssgui.core.separate.activity import (
    broadband_weights,
    frame_power,
    local_weights,
    sparse_weights,
)
from bssgui.core.separate.excerpt import choose_excerpt
from bssgui.core.separate.framing import framing_of, speech_bins
from bssgui.core.separate.leakage import LeakFilter
from bssgui.core.separate.permutation import repair_permutation
from bssgui.core.separate.steering import Outputs, steer, to_spectra
from bssgui.core.separate.streaming import Chain, Demixer
from bssgui.core.stft import Analyser, Framing
from bssgui.core.synthesis import Synthesiser

Progress = Callable[[float], None]

_PIECE = 16384  # Samples that are transformed at a time, so that they stay in the cache.
_BAND_BYTES = 1 << 19  # Likewise for the bins that AuxIVA updates.
_LEARNING_COST = 8  # Against filtering the same audio, for the progress bar.
_LONG_FRAME = 3  # The second pass's frames, in the first's.
_FIRST_REACH_HERTZ, _SECOND_REACH_HERTZ = 10, 5
_GUIDE_REACH_HERTZ = 1
_SWEEPS = 2  # Over all outputs, for each set of weights.
_REPAIRS = 1, 5, 9  # When this many updates of the first pass are left.


def auxiva(
    audio: np.ndarray, framing: Framing, n_sources: int, iterations: int, progress: Progress
) -> np.ndarray:
    """`(n_samples, n_channels)` to each talker at microphone 1, `(n_samples, n_sources)`."""
    outputs = _start(audio, framing, framing.n_bins, n_sources, _part(progress, 0, 0.15))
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
            progress(0.15 + 0.7 * (step + number / len(bands)) / iterations)
    gains = np.ascontiguousarray(outputs.mixing()[:, 0, :n_sources], np.complex64)
    synthesiser, hop = Synthesiser(framing, n_sources), framing.hop
    talkers = np.empty((outputs.n_frames * hop, n_sources), np.float32)
    for first, end in _pieces(outputs.n_frames, hop, _part(progress, 0.85, 1)):
        spectra = to_spectra(outputs.planes, gains, first, end)
        talkers[first * hop : end * hop] = synthesiser.push(spectra)
    return talkers[framing.lag_frames * hop :][: len(audio)]


def refined(
    audio: np.ndarray, framing: Framing, n_sources: int, iterations: int, progress: Progress
) -> np.ndarray:
    """Like `auxiva`, in two passes.

    Short frames are many, which shows who is who in every bin. Long frames hold more of the echo,
    and the first pass's tracks guide them.
    """
    excerpt = choose_excerpt(audio, framing.rate, _part(progress, 0, 0.02))
    learning = _LEARNING_COST * len(excerpt) / (_LEARNING_COST * len(excerpt) + len(audio))
    share = _part(progress, 0.02, learning)
    first = _first_pass(excerpt, framing, n_sources, -(-iterations // 2), _part(share, 0, 0.5))
    guide = _apply(excerpt, first, _part(share, 0.5, 0.6))
    longer = framing_of(framing.rate, _LONG_FRAME * framing.n_fft)
    second = _second_pass(excerpt, longer, guide, iterations // 2, _part(share, 0.6, 1))
    return _apply(audio, second, _part(progress, learning, 1))


def _first_pass(
    audio: np.ndarray, framing: Framing, n_sources: int, iterations: int, progress: Progress
) -> Demixer:
    outputs = _start(audio, framing, speech_bins(framing), n_sources, _part(progress, 0, 0.1))
    weights, bin_hertz = outputs.new_weights(n_sources), framing.frequencies[1]
    for step in range(iterations):
        outputs.steer(
            sparse_weights(outputs.planes, _FIRST_REACH_HERTZ / bin_hertz, weights), _SWEEPS
        )
        if iterations - step in _REPAIRS:
            for _ in repair_permutation(outputs, n_sources, bin_hertz):
                progress(0.1 + 0.9 * step / iterations)
        progress(0.1 + 0.9 * (step + 1) / iterations)
    return Demixer(framing, outputs.filters(n_sources))


def _second_pass(
    audio: np.ndarray, framing: Framing, guide: np.ndarray, iterations: int, progress: Progress
) -> Demixer:
    n_sources, n_bins = guide.shape[1], speech_bins(framing)
    outputs = _start(audio, framing, n_bins, n_sources, _part(progress, 0, 0.1))
    like = _start(guide, framing, n_bins, n_sources, _part(progress, 0.1, 0.2))
    weights, bin_hertz = outputs.new_weights(n_sources), framing.frequencies[1]
    outputs.steer(local_weights(like.planes, _GUIDE_REACH_HERTZ / bin_hertz, weights), 2 * _SWEEPS)
    for step in range(iterations):
        outputs.steer(
            local_weights(outputs.planes, _SECOND_REACH_HERTZ / bin_hertz, weights), _SWEEPS
        )
        progress(0.2 + 0.8 * (step + 1) / iterations)
    return Demixer(framing, outputs.filters(n_sources))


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
    offset = np.array([channel.mean(dtype=float) for channel in audio.T], np.float32)[:, None]
    for first, end in _pieces(n_frames, hop, progress):
        piece = np.zeros((n_channels, (end - first) * hop), np.float32)
        samples = audio[first * hop : end * hop].T
        np.subtract(samples, offset, out=piece[:, : samples.shape[1]])
        energy += outputs.put(first, analyser.push(piece.T))
    outputs.set_probes(energy, n_sources)
    if n_sources < n_channels:
        outputs.start_from_strongest()
    return outputs


def _apply(audio: np.ndarray, demixer: Demixer, progress: Progress) -> np.ndarray:
    n_sources = len(demixer.filters)
    chain = Chain(audio.shape[1], n_sources, demixer, LeakFilter(demixer.framing.rate, n_sources))
    talkers, n_done = np.empty((len(audio), n_sources), np.float32), 0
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


def _part(progress: Progress, start: float, end: float) -> Progress:
    return lambda done: progress(start + (end - start) * done)
