"""Signal-to-distortion ratio, as in the BSS-Eval toolbox."""

import numpy as np
from scipy import fft
from scipy.linalg import solve_toeplitz
from scipy.optimize import linear_sum_assignment

from bssgui.core.errors import InputError

_TAPS = 512
_SEGMENT = 8192 - _TAPS
_SMALLEST_SHARE = 1e-10  # Holds the result within ±100 dB.


def sdr_gains(
    estimates: np.ndarray, references: np.ndarray, mixture: np.ndarray
) -> list[tuple[int, float, float] | None]:
    """For each estimate: the reference that it holds, its SDR, and its gain over `mixture`, in dB.

    Estimates are `(n, k)`, references `(n, m)` and the mixture `(n,)`. An estimate that is silent,
    or for which no sounding reference is left, gets None.
    """
    table = sdr_table(references, np.column_stack([estimates, mixture]))
    rows, columns = (np.flatnonzero(each.any(axis=0)) for each in (references, estimates))
    paired = linear_sum_assignment(table[np.ix_(rows, columns)], maximize=True)
    scores: list[tuple[int, float, float] | None] = [None] * estimates.shape[1]
    for row, column in zip(rows[paired[0]], columns[paired[1]], strict=True):
        score = table[row, column]
        scores[column] = int(row), float(score), float(score - table[row, -1])
    return scores


def sdr_table(references: np.ndarray, estimates: np.ndarray) -> np.ndarray:
    """SDR in dB of every pairing, `(n_references, n_estimates)`.

    Whatever a 512-tap filter can make of the reference counts as signal.
    """
    if len(references) != len(estimates):
        raise InputError("SDR needs references and estimates of the same length.")
    energy = np.einsum("sn,sn->n", estimates, estimates, dtype=np.float64)
    share = np.zeros((references.shape[1], estimates.shape[1]))
    for index, reference in enumerate(references.T):
        if reference.any():
            lags = _correlations(reference, np.column_stack([reference, estimates]))
            lags[0, 0] *= 1 + 1e-13  # A pure tone is otherwise singular.
            taps = solve_toeplitz(lags[0], lags[1:].T)
            share[index] = (taps.T * lags[1:]).sum(axis=1) / np.where(energy > 0, energy, 1)
    share = share.clip(_SMALLEST_SHARE, 1 - _SMALLEST_SHARE)
    return 10 * np.log10(share / (1 - share))


def _correlations(reference: np.ndarray, signals: np.ndarray) -> np.ndarray:
    """Lags 0 to 511 of each signal behind the reference, summed over segments that fit in cache."""
    size = _SEGMENT + _TAPS
    cross = np.zeros((signals.shape[1], size // 2 + 1), complex)
    for start in range(0, len(reference), _SEGMENT):
        early = fft.rfft(reference[start : start + _SEGMENT].astype(float), size)
        cross += fft.rfft(signals[start : start + size].T.astype(float), size) * early.conj()
    return fft.irfft(cross)[:, :_TAPS]
