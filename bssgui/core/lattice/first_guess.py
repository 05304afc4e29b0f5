"""The turn of the round cloud from which the refinement starts, found one plane at a time."""

import numpy as np

from bssgui.core.kernel import kernel

_N_ANGLES, _N_SHADOW_BINS = 24, 48
_MAX_SWEEPS = 8
_SETTLED = 0.05  # radians
_LONGEST = 3.0  # in typical lengths of a point


@kernel
def first_guess(points: np.ndarray) -> np.ndarray:
    """A rotation after which no pair of shadows can be turned to a much lower entropy."""
    n_sources, n = points.shape
    turned = np.zeros((n_sources, n + n_sources), np.float32)  # carries the rotation at its end
    for i in range(n):
        square = np.float32(0)
        for k in range(n_sources):
            square += points[k, i] * points[k, i]
        # A far point would decide the fourth powers alone.
        scale = min(1.0, _LONGEST * np.sqrt(n_sources / square))
        for k in range(n_sources):
            turned[k, i] = scale * points[k, i]
    for k in range(n_sources):
        turned[k, n + k] = 1
    # Kurtosis gets near at a twentieth of the cost. One plane needs no such help.
    for by_entropy in range(n_sources == 2, 2):
        for _ in range(_MAX_SWEEPS):
            largest = 0.0
            for j in range(n_sources):
                for k in range(j):
                    first, second = turned[k], turned[j]
                    if by_entropy:
                        angle = _sharpest_angle(first[:n], second[:n])
                    else:
                        angle = _most_kurtotic_angle(first[:n], second[:n])
                    largest = max(largest, abs(angle))
                    cos, sin = np.float32(np.cos(angle)), np.float32(np.sin(angle))
                    for i in range(len(first)):
                        u, v = first[i], second[i]
                        first[i], second[i] = cos * u + sin * v, cos * v - sin * u
            if largest < (0.3 if by_entropy else _SETTLED) or n_sources == 2:
                break
    rotation = np.empty((n_sources, n_sources))
    for j in range(n_sources):
        for k in range(n_sources):
            rotation[j, k] = turned[j, n + k]
    return rotation


@kernel
def _most_kurtotic_angle(first: np.ndarray, second: np.ndarray) -> float:
    """The turn at which the two shadows' excess kurtoses have the largest sum of squares."""
    # With z = u + iv, a shadow's fourth cumulant is a series in the angle with three terms.
    zz_re = zz_im = power = z4_re = z4_im = z3_re = z3_im = z2 = np.float32(0)
    for i in range(len(first)):
        u, v = first[i], second[i]
        re, im, square = u * u - v * v, (u + u) * v, u * u + v * v
        zz_re, zz_im, power = zz_re + re, zz_im + im, power + square
        z4_re, z4_im = z4_re + re * re - im * im, z4_im + (re + re) * im
        z3_re, z3_im, z2 = z3_re + square * re, z3_im + square * im, z2 + square * square
    n, best, best_angle = len(first), -1.0, 0.0
    ahead, step = np.exp(0.5j * np.pi), np.exp(-1j * np.pi / 64)
    for index in range(64):
        twice = (zz_re + 1j * zz_im) * ahead, (z3_re + 1j * z3_im) * ahead
        fourfold = 3 * z2 + ((z4_re + 1j * z4_im) * ahead * ahead).real
        score = 0.0
        for sign in (1.0, -1.0):
            variance = (power + sign * twice[0].real) / (2 * n)
            score += ((fourfold + 4 * sign * twice[1].real) / (8 * n) / variance**2 - 3) ** 2
        if score > best:
            best, best_angle = score, np.pi * (index / 128 - 0.25)
        ahead *= step
    return best_angle


@kernel
def _sharpest_angle(first: np.ndarray, second: np.ndarray) -> float:
    """The turn, within an eighth of a circle, at which the two shadows have the least entropy."""
    entropy = np.zeros(_N_ANGLES // 2)
    counts = np.zeros(_N_SHADOW_BINS, np.uint32)
    places = np.zeros(len(first), np.uint32)
    bins_per_unit = np.float32(min(5.0, 0.4 * len(first) ** (1 / 3)))
    for step in range(_N_ANGLES):
        angle = np.pi * (step / _N_ANGLES - 0.25)
        cos = np.float32(np.cos(angle)) * bins_per_unit
        sin = np.float32(np.sin(angle)) * bins_per_unit
        for i in range(len(first)):
            place = cos * first[i] + sin * second[i] + np.float32(_N_SHADOW_BINS / 2 + 0.5)
            places[i] = np.int32(min(max(place, np.float32(0)), np.float32(_N_SHADOW_BINS - 1)))
        for i in range(len(first)):
            counts[places[i]] += np.uint32(1)
        for place in range(_N_SHADOW_BINS):
            if counts[place] > 1:
                entropy[step % len(entropy)] -= counts[place] * np.log(counts[place])
            counts[place] = 0
    best = 0
    for step in range(len(entropy)):
        best = step if entropy[step] < entropy[best] else best
    return np.pi * (best / _N_ANGLES - 0.25)
