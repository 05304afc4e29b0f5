"""Puts the arrays that `--array` describes into a simulated room."""

from functools import cache
from pathlib import Path

import numpy as np

from bssgui.audio.arrays import choose_subset, presets, resolve_array
from bssgui.audio.coordinates import read_coordinates
from bssgui.core.errors import InputError


@cache
def _preset_offsets(name: str) -> np.ndarray:
    return _centred_subset(presets()[name].positions)


def _centred_subset(positions: np.ndarray) -> np.ndarray:
    positions = positions[list(choose_subset(range(len(positions)), positions))]
    return positions - positions.mean(axis=0)


def array_offsets(spec: str, count: int) -> np.ndarray:
    """`(n, 2)` metres from the middle. `count` applies to the shapes that have none of their own.

    Of an array with more microphones than a scene can have, a well-spread subset is taken.
    """
    if (name := spec.strip().lower()) in presets():
        return _preset_offsets(name)
    if Path(spec).is_file():
        return _centred_subset(read_coordinates(spec)[1])
    return resolve_array(spec, count).positions


def describe_array(offsets: np.ndarray, preferred: str | None = None) -> tuple[str, float | None]:
    """`linear` and its spacing, `circular` and its radius, a preset's name, or else "".

    Some arrays fit several descriptions, of which the `preferred` one wins.
    """
    count = len(offsets)
    spacing = float(np.linalg.norm(offsets[-1] - offsets[0])) / (count - 1) if count > 1 else 0.04
    shapes = {"linear": spacing, "circular": float(np.linalg.norm(offsets[0]))}
    candidates = shapes | dict.fromkeys(presets())
    for name, size in sorted(candidates.items(), key=lambda item: item[0] != preferred):
        try:
            wanted = array_offsets(name if size is None else f"{name}:{size}", count)
        except InputError:
            continue
        if wanted.shape == offsets.shape and np.allclose(wanted, offsets, atol=1e-6):
            return name, size
    return "", None
