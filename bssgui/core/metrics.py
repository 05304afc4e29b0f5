"""Measures of how close an estimate is to a known signal."""

import numpy as np

_PIECE = 1 << 15  # So that an hour takes no more memory than a second.


def si_sdr(estimate: np.ndarray, reference: np.ndarray) -> float:
    """Scale-invariant signal-to-distortion ratio of two mono waveforms, in dB.

    It is infinite for a perfect estimate, and NaN if either waveform is silent.
    """
    estimate, reference = np.ravel(estimate), np.ravel(reference)
    energy, cross = (np.einsum("i,i", reference, x, dtype=float) for x in (reference, estimate))
    with np.errstate(divide="ignore", invalid="ignore"):
        gain = cross / energy
        pieces = (slice(start, start + _PIECE) for start in range(0, len(reference), _PIECE))
        error = sum(np.square(estimate[each] - gain * reference[each]).sum() for each in pieces)
        return float(10 * np.log10(gain * cross / error))
