"""Whole signals through the streaming transforms."""

import numpy as np

from bssgui.core.stft import Analyser, Framing
from bssgui.core.synthesis import Synthesiser


def analyse(audio: np.ndarray, framing: Framing) -> np.ndarray:
    """Every frame that is needed to rebuild `audio`, `(n_samples, n_channels)`."""
    padding = -len(audio) % framing.hop + framing.lag_frames * framing.hop
    return Analyser(framing, audio.shape[1]).push(np.pad(audio, ((0, padding), (0, 0))))


def synthesise(spectra: np.ndarray, framing: Framing, n_samples: int) -> np.ndarray:
    """The inverse of `analyse`."""
    audio = Synthesiser(framing, spectra.shape[1]).push(spectra)
    return audio[framing.lag_frames * framing.hop :][:n_samples]
