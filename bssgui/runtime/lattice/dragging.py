"""What a drag on the scatter plot changes in the tab's state."""

import math
from typing import Any

import numpy as np

from bssgui.core.lattice.components import whitening
from bssgui.runtime.lattice.diagram import Handle
from bssgui.runtime.lattice.sketch import Sketch
from bssgui.runtime.lattice.state import LatticeState
from bssgui.scenes.teaching import MAX_GAIN, as_matrix

_DEGREES_A_PIXEL = 0.4


def with_axis(
    state: LatticeState, sketch: Sketch, handle: Handle, by: np.ndarray
) -> dict[str, Any]:
    """The changes that move `handle` so far in the plane."""
    mixture, fit, index = sketch.mixture, sketch.solution.fit, handle.index
    vector = handle.moved(by)
    recipe, count = state.choice.recipe, len(vector)
    if handle.layer == "truth":
        if (
            mixture.extents is None
            or not recipe
            or not len(recipe.mixing) == sketch.n_sources == count
        ):
            return {}
        mixing = np.array(recipe.mixing)
        # In one bin, a delay may have turned the sign of the entry off the diagonal.
        signs = np.where(np.arange(count) == index, 1, mixture.crossed_sign)
        mixing[:, index] = (
            (signs * vector / mixture.extents[index]).clip(-MAX_GAIN, MAX_GAIN).round(3)
        )
        return {"choice": state.choice.with_recipe(mixing=as_matrix(mixing))}
    if not (fit and vector.any() and sketch.n_sources == count):
        return {}
    if handle.layer == "turn":
        x, y = whitening(fit.cloud.covariance) @ vector
        return {
            "turn": round(math.degrees(math.atan2(y, x)) - 90 * index, 1) % 180,
            "method": "turn",
        }
    axes = state.hand_axes(count)
    axes[:, index] = vector / np.linalg.norm(vector)
    return {"hand": as_matrix(axes), "method": "hand"}


def with_viewpoint(state: LatticeState, right: float, down: float) -> dict[str, Any]:
    """The changes that turn the near side of a space by so many pixels."""
    return {
        "yaw": (state.yaw - _DEGREES_A_PIXEL * right + 180) % 360 - 180,
        "pitch": min(max(state.pitch + _DEGREES_A_PIXEL * down, -90), 90),
    }
