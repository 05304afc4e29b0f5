"""Which channels of a source are microphones, and where they stand."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bssgui.audio.coordinates import check_positions, read_coordinates, save_coordinates
from bssgui.audio.presets import Preset, preset_for_device, presets
from bssgui.core.errors import InputError
from bssgui.core.settings import MAX_MICROPHONES

__all__ = [
    "Array",
    "Preset",
    "choose_subset",
    "preset_for_device",
    "presets",
    "resolve_array",
    "save_coordinates",
]


class Array(NamedTuple):
    """A source's raw `channels`, from 0, and their `(n, 2)` `positions` in metres."""

    channels: tuple[int, ...]
    positions: np.ndarray

    def select(self, channels: Sequence[int]) -> "Array":
        """Only these channels of the source, in this order."""
        for channel in channels:
            if channel not in self.channels:
                known = ", ".join(str(known + 1) for known in self.channels)
                raise InputError(
                    f"Channel {channel + 1} is not one of the array's microphones ({known})."
                )
        return Array(tuple(channels), self.positions[[self.channels.index(c) for c in channels]])


def resolve_array(spec: str, n_channels: int, channels: Sequence[int] | None = None) -> Array:
    """The array that a preset's name, `linear:D`, `circular:R` or a coordinates file describes.

    The source has `n_channels`. `channels` (from 0) is the user's choice among them, if any:
    `linear` and `circular` then describe just those.
    """
    chosen = tuple(range(n_channels) if channels is None else channels)
    if len(set(chosen)) < len(chosen) or not set(chosen) <= set(range(n_channels)):
        raise InputError(f"Channels must be from 1 to {n_channels}, each given once.")
    name = str(spec).strip().lower()
    shape, _, size = name.partition(":")
    if shape in ("linear", "circular"):
        return Array(chosen, _regular(shape, size, len(chosen)))

    if preset := presets().get(name):
        if n_channels not in (preset.n_channels, len(preset.channels)):
            raise InputError(
                f"The {preset.title} has {preset.n_channels} channels, but this source has "
                f"{n_channels}."
            )
        # A recording may hold the raw channels alone.
        raw = preset.channels if n_channels == preset.n_channels else tuple(range(n_channels))
        array = Array(raw, preset.positions)
    elif Path(spec).is_file():
        numbers, positions = read_coordinates(spec)
        if numbers is None:
            if len(positions) not in (n_channels, len(chosen)):
                raise InputError(
                    f"{spec} places {len(positions)} microphones, but the source has {n_channels} "
                    "channels: add a channel column to say which they are."
                )
            numbers = tuple(range(n_channels)) if len(positions) == n_channels else chosen
        if max(numbers) >= n_channels:
            raise InputError(
                f"{spec} places channel {max(numbers) + 1}, but the source has only {n_channels}."
            )
        array = Array(numbers, positions)
    else:
        raise InputError(
            f'The array "{spec}" is not linear:SPACING, circular:RADIUS, an existing coordinates '
            f"file or a preset ({', '.join(presets())})."
        )
    return array if channels is None else array.select(chosen)


def _regular(shape: str, text: str, n: int) -> np.ndarray:
    try:
        size = float(text.replace(",", "."))
    except ValueError:
        size = np.nan
    if not 0 < size < np.inf:
        what = "spacing" if shape == "linear" else "radius"
        raise InputError(f"Give the array's {what} as a number of metres, as in {shape}:0.04.")
    if shape == "linear":
        positions = np.column_stack([np.arange(n) - (n - 1) / 2, np.zeros(n)])
    else:
        angles = 2 * np.pi * np.arange(n) / n
        positions = np.column_stack([np.cos(angles), np.sin(angles)]).round(15)
    check_positions(size * positions, f"{shape}:{text}")
    return size * positions


def choose_subset(
    channels: Sequence[int], positions: np.ndarray | None = None, limit: int = MAX_MICROPHONES
) -> tuple[int, ...]:
    """At most `limit` well-spread channels, in their given order.

    They are those that repel each other least, as charges would. Without `positions`, they are
    evenly spaced in the list.
    """
    n = len(channels)
    if n <= limit:
        return tuple(channels)
    if positions is None:
        return tuple(channels[round(row)] for row in np.linspace(0, n - 1, limit))
    distances = np.linalg.norm(positions[:, None] - positions, axis=2)
    repulsion = 1 / np.where(distances > 0, distances, np.inf)
    subsets = np.array(list(combinations(range(n), limit)))
    energies = repulsion[subsets[:, :, None], subsets[:, None]].sum(axis=(1, 2))
    return tuple(channels[row] for row in subsets[np.argmin(energies.round(6))])
