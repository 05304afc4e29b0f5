"""The second half of an enhancer: α and β turn the paths into sound."""

from dataclasses import dataclass

import numpy as np

from bssgui.core.enhance.settings import Settings
from bssgui.core.enhance.spatial import Paths
from bssgui.core.stft import Framing
from bssgui.core.synthesis import Synthesiser


@dataclass(frozen=True)
class Subtracted:
    """The result for the frames of one `Paths`."""

    gain: np.ndarray
    """`(n_frames, n_bins)`."""
    spectra: np.ndarray
    """`(n_frames, n_bins)`, of the mixture."""
    audio: np.ndarray
    """`(n_samples, n_streams)`: every stream through the gain that the mixture decided."""


class Subtractor:
    """Remembers only the overlap, so it can start anywhere after `lag_frames` of run-up."""

    def __init__(self, framing: Framing, n_streams: int) -> None:
        self._synthesiser = Synthesiser(framing, n_streams)

    def push(self, paths: Paths, settings: Settings) -> Subtracted:
        gain = settings.row.code.gain(paths.noise_ratio, settings.oversubtraction, settings.floor)
        spectra = paths.primary * gain[:, None]
        return Subtracted(gain, spectra[:, 0], self._synthesiser.push(spectra))
