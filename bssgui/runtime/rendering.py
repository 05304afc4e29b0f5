"""α and β applied to one segment of a track."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from bssgui.core.meter import Meter, measure
from bssgui.core.records import Block
from bssgui.core.settings import Settings
from bssgui.core.subtraction import Subtractor
from bssgui.runtime.drawing import Sounds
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
    loudness: float
    """The output's energy per second, with the bass turned down as the ear does."""
    tiles: dict[str, list[Tile]]
    sounds: dict[str, np.ndarray]

    def overlaps(self, start: float, end: float) -> bool:
        first, last = self.first_sample, self.first_sample + self.n_samples
        return last > start * self.rate and first <= end * self.rate

    def bare(self) -> "Rendering":
        """Without what takes memory."""
        blocks = [replace(shown, detail=None) for shown in self.blocks]
        return replace(self, blocks=blocks, tiles={}, sounds={})


def render(
    track: Track, segment: Segment, settings: Settings, layers: Collection[str], audible: bool
) -> Rendering:
    """Equal to what a run from the start gives for these samples."""
    framing = track.framing
    subtractor, meter = Subtractor(framing, track.n_streams), Meter(framing, track.positions)
    sounds = Sounds(framing)
    first_sample = segment.paths[0][0].first_frame * framing.hop
    blocks: list[Block] = []
    drawn, heard, audio = [], [], []
    for paths, block_end in segment.paths:
        output = subtractor.push(paths, settings)
        blocks += meter.push(measure(paths, output), block_end)
        audio.append(output.audio[:, 0])
        drawn.append(output.spectra)
        if audible:
            heard.append(sounds.push(paths, output))
    tiles = {layer: segment.tiles[layer] for layer in layers}
    if "output" in layers:
        spectra = np.concatenate(drawn[:-1] or drawn)
        tiles["output"] = [make_tile(spectra, first_sample // framing.hop, framing)]
    lag = framing.lag_frames * framing.hop
    own = slice(lag, lag + track.tape.n_samples - first_sample)
    cleaned = np.concatenate(audio)[own]
    # A first-order high-pass near 300 Hz.
    weighted = cleaned[1:] - np.float32(np.exp(-2 * np.pi * 300 / framing.rate)) * cleaned[:-1]
    return Rendering(
        settings,
        framing.rate,
        first_sample,
        len(cleaned),
        [
            Shown(block, settings, detail if layers else None)
            for block, detail in zip(blocks, segment.details, strict=True)
        ],
        float(weighted @ weighted) * framing.rate,
        tiles,
        {name: np.concatenate([each[name] for each in heard])[own] for name in heard[0]}
        if audible
        else {},
    )
