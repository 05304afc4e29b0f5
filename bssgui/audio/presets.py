"""The microphone arrays that are recognised by name."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np


@dataclass(frozen=True, eq=False)
class Preset:
    """A device that delivers `n_channels`, of which `channels` (from 0) are raw microphones."""

    name: str
    title: str
    pattern: str
    n_channels: int
    rate: int
    channels: tuple[int, ...]
    positions: np.ndarray
    note: str = ""
    board: str = ""
    """A name that other products share, and which counts only with the right number of channels."""


@cache
def presets() -> dict[str, Preset]:
    """Every preset, by the name that `--array` takes."""
    tables = tomllib.loads(files("bssgui.resources").joinpath("arrays.toml").read_text("utf-8"))
    del tables["version"]
    for table in tables.values():
        table["channels"] = tuple(number - 1 for number in table.pop("raw_channels"))
        table["positions"] = np.array(table["positions"], float)
        table["positions"].flags.writeable = False
    return {name: Preset(name, **table) for name, table in tables.items()}


def preset_for_device(name: str, n_channels: int | None = None) -> Preset | None:
    for preset in presets().values():
        is_board = preset.board and preset.board in name and n_channels == preset.n_channels
        if is_board or re.search(preset.pattern, name, re.I):
            return preset
    return None
