"""α and β applied to one segment of a run."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from bssgui.core.enhance.meter import Energies, Meter, measure
from bssgui.core.enhance.records import Block
from bssgui.core.enhance.settings import Settings
from bssgui.core.enhance.subtraction import Subtracted, Subtractor
from bssgui.runtime.enhance.drawing import Sounds
from bssgui.runtime.enhance.loudness import STRETCH_SECONDS, loudness
from bssgui.runtime.enhance.segments import Segment, SegmentedRun
from bssgui.runtime.enhance.views import Shown
from bssgui.runtime.session.tiles import Tile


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
    is_draft: bool = False
    """From a short run-in, until the run from the start gets here."""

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
    run: SegmentedRun, segment: Segment, settings: Settings
) -> tuple[Subtracted, list[Block]]:
    """The output and blocks that a run from the start gives."""
    framing, paths = run.framing, segment.paths
    output = Subtractor(framing, run.n_streams).push(paths, settings)
    meter, energies = Meter(framing, run.positions), measure(paths, output)
    meter.push(energies, None)
    nothing = Energies(energies.true[:0], energies.estimated[:0])
    blocks = [block for end in segment.block_ends for block in meter.push(nothing, end)]
    return output, blocks


def own_samples(run: SegmentedRun, segment: Segment) -> slice:
    """Those of a segment's waveforms that belong to it, and to the recording."""
    lag = run.framing.lag_frames * run.framing.hop
    return slice(lag, lag + run.decoded.n_samples - segment.paths.first_frame * run.framing.hop)


def render(
    run: SegmentedRun, segment: Segment, settings: Settings, layers: Collection[str], audible: bool
) -> Rendering:
    framing, paths = run.framing, segment.paths
    (output, blocks), own = subtract(run, segment, settings), own_samples(run, segment)
    tiles = {layer: segment.tiles.get(layer, []) for layer in layers}
    if "output" in layers:
        spectra = output.spectra[: segment.n_frames]
        tiles["output"] = [run.painter.tile(spectra, paths.first_frame)]
    cleaned = output.audio[own, 0]
    if "waveform" in layers:
        tiles["waveform"] = [
            run.painter.waveform(paths.microphone[own, 0], cleaned, paths.first_frame)
        ]
    sounds = Sounds(framing).push(paths, output) if audible else {}
    return Rendering(
        settings,
        framing.rate,
        paths.first_frame * framing.hop,
        len(cleaned),
        [
            Shown(block, settings, detail if layers else None)
            for block, detail in zip(blocks, segment.details, strict=True)
        ],
        loudness(cleaned, framing.rate),
        tiles,
        {name: sound[own] for name, sound in sounds.items()},
    )
