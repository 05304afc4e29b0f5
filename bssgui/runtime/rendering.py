"""α and β applied to one segment of a track."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from bssgui.core.meter import Meter, measure
from bssgui.core.records import Block
from bssgui.core.settings import Settings
from bssgui.core.subtraction import Output, Subtractor
from bssgui.runtime.drawing import Sounds
from bssgui.runtime.loudness import STRETCH_SECONDS, loudness
from bssgui.runtime.tiles import Tile, make_tile
from bssgui.runtime.track import Segment, Track
from bssgui.runtime.views import Shown


@dataclass(frozen=True, eq=False)
class Rendering:
    settings: Settings
    rate: int
    first_sample: int
    n_samples: int
    blocks: list[Shown]
    loudness: np.ndarray
    """The output's energy in each short stretch."""
    tiles: dict[str, list[Tile]]
    sounds: dict[str, np.ndarray]

    def overlaps(self, start: float, end: float) -> bool:
        first, last = self.first_sample, self.first_sample + self.n_samples
        return last > start * self.rate and first <= end * self.rate

    def loudness_in(self, start: float, end: float) -> float:
        middles = (np.arange(len(self.loudness)) + 0.5) * STRETCH_SECONDS
        middles += self.first_sample / self.rate
        return float(self.loudness[(start <= middles) & (middles < end)].sum())

    def bare(self) -> "Rendering":
        """Without what takes memory."""
        blocks = [replace(shown, detail=None) for shown in self.blocks]
        return replace(self, blocks=blocks, tiles={}, sounds={})


def subtract(
    track: Track, segment: Segment, settings: Settings
) -> tuple[list[Output], list[Block], slice]:
    """An output for each of the segment's paths, its blocks, and which samples are its own.

    They equal what a run from the start gives.
    """
    framing = track.framing
    subtractor, meter = Subtractor(framing, track.n_streams), Meter(framing, track.positions)
    outputs, blocks = [], []
    for paths, block_end in segment.paths:
        outputs.append(subtractor.push(paths, settings))
        blocks += meter.push(measure(paths, outputs[-1]), block_end)
    lag = framing.lag_frames * framing.hop
    left = track.tape.n_samples - segment.paths[0][0].first_frame * framing.hop
    return outputs, blocks, slice(lag, lag + left)


def render(
    track: Track, segment: Segment, settings: Settings, layers: Collection[str], audible: bool
) -> Rendering:
    framing = track.framing
    outputs, blocks, own = subtract(track, segment, settings)
    first_sample = segment.paths[0][0].first_frame * framing.hop
    sounds = Sounds(framing)
    steps = zip(segment.paths, outputs, strict=True)
    heard = [sounds.push(paths, output) for (paths, _), output in steps if audible]
    tiles = {layer: segment.tiles[layer] for layer in layers}
    if "output" in layers:
        spectra = np.concatenate([output.spectra for output in outputs[:-1] or outputs])
        tiles["output"] = [make_tile(spectra, first_sample // framing.hop, framing)]
    cleaned = np.concatenate([output.audio[:, 0] for output in outputs])[own]
    return Rendering(
        settings,
        framing.rate,
        first_sample,
        len(cleaned),
        [
            Shown(block, settings, detail if layers else None)
            for block, detail in zip(blocks, segment.details, strict=True)
        ],
        loudness(cleaned, framing.rate),
        tiles,
        {name: np.concatenate([each[name] for each in heard])[own] for name in heard[0]}
        if audible
        else {},
    )
