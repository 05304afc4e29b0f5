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


def preset_for_device(name: str) -> Preset | None:
    return next((p for p in presets().values() if re.search(p.pattern, name, re.I)), None)
