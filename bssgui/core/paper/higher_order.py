"""Higher-order ICA by natural gradient (eq. 3), with Φ(y) = y / |y|."""

import numpy as np

from bssgui.core.kernel import kernel
from bssgui.core.paper.planes import magnitudes, mean_in_time, separate

STEP_SIZE = 0.1
_LANES = 32


def higher_order_ica(block: np.ndarray, demixing: np.ndarray, iterations: int) -> np.ndarray:
    """Improve `demixing`, `(n_bins, n_channels, n_channels)`, on planes of full rank."""
    outputs = separate(demixing, block)
    # Unit mean magnitude is where eq. 3 comes to rest, so one step size suits every level.
    scale = 1 / mean_in_time(magnitudes(outputs))
    # Eq. 3 is equivariant, so it can start from the outputs, which are well conditioned.
    return _descend(outputs, scale, iterations, STEP_SIZE) @ demixing


@kernel
def _descend(start: np.ndarray, scale: np.ndarray, iterations: int, step_size: float) -> np.ndarray:
    """Eq. 3 from the diagonal `scale`, on planes padded to whole vector registers."""
    n_bins, n, _, n_frames = start.shape
    width = -(-n_frames // _LANES) * _LANES
    x_re, x_im = np.zeros((n, width), np.float32), np.zeros((n, width), np.float32)
    y_re, y_im = np.zeros((n, width), np.float32), np.zeros((n, width), np.float32)
    phi_re, phi_im = np.zeros(width, np.float32), np.zeros(width, np.float32)
    gradient = np.zeros((n, n), np.complex64)
    previous = np.zeros((n, n), np.complex64)
    result = np.zeros((n_bins, n, n), np.complex64)
    weight = np.float32(step_size / n_frames)
    for f in range(n_bins):
        for k in range(n):
            result[f, k, k] = scale[f, k]
            for t in range(n_frames):
                x_re[k, t], x_im[k, t] = start[f, k, 0, t], start[f, k, 1, t]
        for _ in range(iterations):
            for k in range(n):
                for t in range(width):
                    y_re[k, t] = y_im[k, t] = 0
                for j in range(n):
                    previous[k, j] = result[f, k, j]
                    w_re, w_im = previous[k, j].real, previous[k, j].imag
                    for t in range(width):
                        y_re[k, t] += w_re * x_re[j, t] - w_im * x_im[j, t]
                        y_im[k, t] += w_re * x_im[j, t] + w_im * x_re[j, t]
            for k in range(n):
                for t in range(width):
                    power = y_re[k, t] * y_re[k, t] + y_im[k, t] * y_im[k, t]
                    inverse = weight / np.sqrt(power + np.float32(1e-20))
                    phi_re[t], phi_im[t] = y_re[k, t] * inverse, y_im[k, t] * inverse
                for j in range(n):
                    sum_re = sum_im = np.float32(0)
                    for t in range(width):
                        sum_re += phi_re[t] * y_re[j, t] + phi_im[t] * y_im[j, t]
                        sum_im += phi_im[t] * y_re[j, t] - phi_re[t] * y_im[j, t]
                    gradient[k, j] = -complex(sum_re, sum_im)
                gradient[k, k] += np.float32(step_size)
            for k in range(n):
                for j in range(n):
                    for i in range(n):
                        result[f, k, i] += gradient[k, j] * previous[j, i]
    return result
