"""Higher-order ICA by natural gradient (eq. 3), with Φ(y) = y / |y|."""

import numpy as np

from bssgui.core.enhance.paper.block import magnitudes, mean_in_time
from bssgui.core.kernel import kernel
from bssgui.core.planes import demix

STEP_SIZE = 0.1
_LANES = 32


def higher_order_ica(block: np.ndarray, demixing: np.ndarray, iterations: int) -> np.ndarray:
    """Improve `demixing`, `(n_bins, n_channels, n_channels)`, on planes of full rank."""
    outputs = demix(demixing, block)
    # Unit mean magnitude is where eq. 3 comes to rest, so one step size suits every level.
    scale = 1 / mean_in_time(magnitudes(outputs))
    # Eq. 3 is equivariant, so it can start from the outputs, which are well conditioned.
    return _descend(outputs, scale, iterations, STEP_SIZE) @ demixing


@kernel
def _descend(start: np.ndarray, scale: np.ndarray, iterations: int, step_size: float) -> np.ndarray:
    """Eq. 3 from the diagonal `scale`.

    Inputs go in pairs, which halves the passes over each output. Zeros pad them to whole pairs,
    and the frames to whole vector registers.
    """
    n_bins, n, _, n_frames = start.shape
    even, width = n + n % 2, -(-n_frames // _LANES) * _LANES
    x, y = np.zeros((even, 2, width), np.float32), np.zeros((even, 2, width), np.float32)
    phi = np.zeros((2, width), np.float32)
    w, moments = np.zeros((n, even), np.complex64), np.zeros((n, even), np.complex64)
    result = np.zeros((n_bins, n, n), np.complex64)
    rate = np.float32(step_size / n_frames)
    for f in range(n_bins):
        for k in range(n):
            result[f, k, k] = scale[f, k]
            for t in range(n_frames):
                x[k, 0, t], x[k, 1, t] = start[f, k, 0, t], start[f, k, 1, t]
        for _ in range(iterations):
            for k in range(n):
                for j in range(n):
                    w[k, j] = result[f, k, j]
                for j in range(0, even, 2):
                    a, b = w[k, j], w[k, j + 1]
                    for t in range(width):
                        total = a * complex(x[j, 0, t], x[j, 1, t])
                        total += b * complex(x[j + 1, 0, t], x[j + 1, 1, t])
                        y[k, 0, t] = y[k, 0, t] + total.real if j else total.real
                        y[k, 1, t] = y[k, 1, t] + total.imag if j else total.imag
            for k in range(n):
                for t in range(width):
                    power = y[k, 0, t] * y[k, 0, t] + y[k, 1, t] * y[k, 1, t]
                    weight = rate / np.sqrt(power + np.float32(1e-20))
                    phi[0, t], phi[1, t] = weight * y[k, 0, t], weight * y[k, 1, t]
                for j in range(0, even, 2):
                    a_re = a_im = b_re = b_im = np.float32(0)
                    for t in range(width):
                        a_re += phi[0, t] * y[j, 0, t] + phi[1, t] * y[j, 1, t]
                        a_im += phi[1, t] * y[j, 0, t] - phi[0, t] * y[j, 1, t]
                        b_re += phi[0, t] * y[j + 1, 0, t] + phi[1, t] * y[j + 1, 1, t]
                        b_im += phi[1, t] * y[j + 1, 0, t] - phi[0, t] * y[j + 1, 1, t]
                    moments[k, j], moments[k, j + 1] = complex(a_re, a_im), complex(b_re, b_im)
            for k in range(n):
                for i in range(n):
                    entry = np.float32(1 + step_size) * w[k, i]
                    for j in range(n):
                        entry -= moments[k, j] * w[j, i]
                    result[f, k, i] = entry
    return result
