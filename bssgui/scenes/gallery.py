"""Three grey pictures for the lessons, drawn from formulas. Values run from 0 to 1."""

from collections.abc import Callable
from functools import cache

import numpy as np

SIDE = 512


def _grid() -> tuple[np.ndarray, np.ndarray]:
    """From −1 to 1, rightwards and upwards."""
    steps = np.linspace(-1, 1, SIDE, dtype=np.float32)
    return np.broadcast_arrays(steps, -steps[:, None])  # type: ignore[return-value]


def _inside(depth: np.ndarray) -> np.ndarray:
    """1 where `depth` is positive, with an edge one pixel soft."""
    return (depth * SIDE / 2 + 0.5).clip(0, 1)


def _mountains() -> np.ndarray:
    x, y = _grid()
    random = np.random.default_rng(3)
    picture = 0.8 - 0.4 * y
    picture += (1 - picture) * _inside(0.16 - np.hypot(x - 0.5, y - 0.62))
    for rank in range(5):
        ridge = 0.25 - 0.27 * rank
        for octave in range(7):
            peaks = random.uniform(-1, 1, 4 * 2**octave + 1)
            ridge += 0.22 * 0.5**octave * np.interp(x[0], np.linspace(-1, 1, len(peaks)), peaks)
        shade = 0.55 - 0.13 * rank + 0.35 * (ridge - y).clip(0, 0.5)
        picture += (shade - picture) * _inside(ridge - y)
    return picture


def _spheres() -> np.ndarray:
    x, y = _grid()
    distance = 1 / (0.15 - y).clip(0.02)
    squares = np.sin(4 * x * distance) * np.sin(5 * distance) * 25 / distance**2
    floor = 0.5 + 0.3 * squares.clip(-1, 1) / (1 + (distance / 4) ** 2)
    picture = np.where(y < 0.13, floor, 0.5 - 0.45 * (y - 0.13))
    for left, up, radius in (0.55, 0.12, 0.25), (-0.35, -0.02, 0.46), (0.42, -0.56, 0.2):
        u, v = (x - left) / radius, (y - up) / radius
        picture *= 1 - 0.7 * np.exp(-((((u - 0.3) / 1.1) ** 2 + ((v + 0.95) / 0.3) ** 2) ** 2))
        light = (-0.5 * u + 0.6 * v + 0.62 * np.sqrt((1 - u * u - v * v).clip(0))).clip(0)
        ball = 0.08 + 0.7 * light + 0.22 * light**40
        picture += (ball - picture) * _inside(radius * (1 - np.hypot(u, v)))
    return picture


def _flower() -> np.ndarray:
    x, y = _grid()
    radius, angle = np.hypot(x - 0.05, y + 0.05), np.arctan2(y + 0.05, x - 0.05)
    picture = 0.2 + 0.1 * x
    for count, length, tone in (13, 0.92, 0.6), (11, 0.7, 0.8), (8, 0.48, 1.0):
        petal = abs(np.cos(count * angle / 2 + count))
        shade = tone * (0.35 + 0.65 * radius / length)
        picture += (shade - picture) * _inside(length * (0.5 + 0.5 * petal) - radius)
    seeds = 0.3 + 0.2 * np.sin(13 * angle + 70 * radius) * np.sin(8 * angle - 70 * radius)
    return picture + (seeds - picture) * _inside(0.19 - radius)


_PAINTERS: dict[str, Callable[[], np.ndarray]] = {
    "mountains": _mountains,
    "flower": _flower,
    "spheres": _spheres,
}
PICTURES = {name: name.capitalize() for name in _PAINTERS}


@cache
def built_in_picture(name: str) -> np.ndarray:
    return _PAINTERS[name]().clip(0, 1).astype(np.float32)
