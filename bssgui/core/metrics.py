"""Measures of how close an estimate is to a known signal."""

import numpy as np


def si_sdr(estimate: np.ndarray, reference: np.ndarray) -> float:
    """Scale-invariant signal-to-distortion ratio of two mono waveforms, in dB.

    It is infinite for a perfect estimate, and NaN if either waveform is silent.
    """
    estimate, reference = np.ravel(estimate).astype(float), np.ravel(reference).astype(float)
    with np.errstate(divide="ignore", invalid="ignore"):
        target = reference * (estimate @ reference / (reference @ reference))
        error = estimate - target
        return float(10 * np.log10((target @ target) / (error @ error)))
