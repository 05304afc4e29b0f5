"""Separation of a whole recording at once."""

from collections.abc import Callable

import numpy as np

from bssgui.core.separation.activity import broadband_weights, local_weights
from bssgui.core.separation.permutation import repair_permutation
from bssgui.core.separation.steering import Outputs, to_spectra
from bssgui.core.stft import Analyser, Framing, Synthesiser

Progress = Callable[[float], None]

_PIECE = 16  # Frames that are transformed at a time, so that they stay in the cache.


def separate_batch(
    audio: np.ndarray,
    framing: Framing,
    n_sources: int,
    method: str,
    iterations: int,
    progress: Progress,
) -> np.ndarray:
    """`(n_samples, n_channels)` to each talker at the first microphone, `(n_samples, n_sources)`."""
    peak = np.float32(max(audio.max(), -audio.min()) or 1)
    outputs = _analyse(audio, peak, framing, lambda done: progress(0.05 * done))
    if n_sources < audio.shape[1]:
        start_from_strongest(outputs)
    bin_hertz = framing.rate / framing.n_fft
    for step in range(iterations):
        if method == "auxiva" or step < iterations // 3:
            outputs.steer(broadband_weights(outputs.planes, n_sources))
        else:
            outputs.steer(local_weights(outputs.planes, n_sources, 10 / bin_hertz, 0.003), 2)
            if (iterations - step) % 5 == 1:
                repair_permutation(outputs, n_sources, bin_hertz, 2)
        progress(0.05 + 0.9 * (step + 1) / iterations)
    gains = peak * outputs.mixing()[:, 0, :n_sources]
    return _synthesise(outputs, gains, framing, len(audio), lambda d: progress(0.95 + 0.05 * d))


def start_from_strongest(outputs: Outputs) -> None:
    """Turn to the principal components, so that the talkers' outputs start with the most sound."""
    vectors = np.linalg.eigh(outputs.covariance())[1]
    outputs.demix(vectors[:, :, ::-1].conj().swapaxes(1, 2))


def _analyse(audio: np.ndarray, peak: np.float32, framing: Framing, progress: Progress) -> Outputs:
    n_samples, n_channels = audio.shape
    n_frames = -(-n_samples // framing.hop) + framing.lag_frames
    outputs, analyser = Outputs(framing.n_bins, n_channels, n_frames), Analyser(framing, n_channels)
    offset = np.array([channel.mean(dtype=float) for channel in audio.T], np.float32)[:, None]
    energy = np.zeros(framing.n_bins)
    for first in range(0, n_frames, _PIECE):
        piece = np.zeros((n_channels, min(_PIECE, n_frames - first) * framing.hop), np.float32)
        samples = audio[first * framing.hop :][: piece.shape[1]].T
        np.subtract(samples, offset, out=piece[:, : samples.shape[1]])
        piece /= peak
        energy += outputs.put(first, analyser.push(piece.T))
        progress(first / n_frames)
    outputs.set_probes(energy)
    return outputs


def _synthesise(
    outputs: Outputs, gains: np.ndarray, framing: Framing, n_samples: int, progress: Progress
) -> np.ndarray:
    n_frames, hop, n_sources = outputs.n_frames, framing.hop, gains.shape[1]
    gains = np.ascontiguousarray(gains, np.complex64)
    synthesiser = Synthesiser(framing, n_sources)
    audio = np.empty((n_frames * hop, n_sources), np.float32)
    for first in range(0, n_frames, _PIECE):
        end = min(first + _PIECE, n_frames)
        audio[first * hop : end * hop] = synthesiser.push(
            to_spectra(outputs.planes, gains, first, end)
        )
        progress(end / n_frames)
    return audio[framing.lag_frames * hop :][:n_samples]
