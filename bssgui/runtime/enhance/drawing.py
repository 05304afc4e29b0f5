"""From the pipeline's steps to the pictures, details and sounds that the window offers."""

from collections.abc import Collection, Sequence

import numpy as np

from bssgui.core.enhance.settings import Settings
from bssgui.core.enhance.spatial import Paths, Step
from bssgui.core.enhance.subtraction import Subtracted
from bssgui.core.spectra import apply_weights
from bssgui.core.stft import Framing
from bssgui.core.synthesis import Synthesiser
from bssgui.runtime.enhance.views import Detail
from bssgui.runtime.session.tiles import Tile, make_share_tile, make_tile, speech_bins

_SECOND_ORDER = ("second-order speech", "second-order noise")
_COLUMNS_A_HOP = 32


class LayerPainter:
    """Draws the layers of a run that starts at `offset` seconds."""

    def __init__(self, settings: Settings, framing: Framing, offset: float = 0) -> None:
        self._gain, self._framing, self._offset = settings.row.code.gain, framing, offset
        # A wide band would squeeze the speech into a few rows, so it is drawn only when asked for.
        self._n_bins = None if settings.processing_rate else speech_bins(framing)

    def tile(self, spectra: np.ndarray, first_frame: int) -> Tile:
        return make_tile(spectra[:, : self._n_bins], first_frame, self._framing, self._offset)

    def waveform(self, heard: np.ndarray, cleaned: np.ndarray, first_frame: int) -> Tile:
        """Each column holds the least and the greatest sample of the input, then of the output."""
        rate, count = self._framing.rate, len(heard)
        n_columns = -(-count * _COLUMNS_A_HOP // self._framing.hop)
        edges = np.arange(n_columns) * count // max(n_columns, 1)
        ends = [
            end.reduceat(x, edges) for x in (heard, cleaned) for end in (np.minimum, np.maximum)
        ]
        start = self._offset + first_frame * self._framing.frame_seconds
        return Tile(start, start + count / rate, 0, np.column_stack(ends))

    def step_tiles(self, block: list[Step], layers: Collection[str]) -> dict[str, Tile]:
        """The layers that α and β do not change, for the last of a block's steps so far.

        Once the block has ended, it is emptied for the next.
        """
        step = block[-1]
        paths = step.paths
        spectra = {"input": step.spectra[:, 0], "noise": step.reference}
        spectra["primary"] = paths.primary[:, 0]
        tiles = {
            name: self.tile(spectra[name], paths.first_frame) for name in spectra.keys() & layers
        }
        if "mask" in layers:
            mask = self._gain(paths.noise_ratio[:, : self._n_bins], Settings.oversubtraction, 0)
            tiles["mask"] = make_share_tile(mask, paths.first_frame, self._framing, self._offset)
        if end := step.block_end:
            is_whole = block[0].paths.first_frame == end.first_frame
            if is_whole and any(layer in layers for layer in _SECOND_ORDER):
                tiles |= self._second_order_tiles(block, end.decision.second_order)
            block.clear()
        return tiles

    def _second_order_tiles(
        self, block: Sequence[Step], weights: np.ndarray | None
    ) -> dict[str, Tile]:
        """The outputs that a whole block was scored on."""
        if weights is None:
            outputs = [
                np.concatenate([step.paths.primary[:, 0] for step in block]),
                np.concatenate([step.reference for step in block]),
            ]
        else:
            spectra = np.concatenate([step.spectra for step in block])
            outputs = [apply_weights(each, spectra) for each in weights]
        return {
            layer: self.tile(output, block[0].paths.first_frame)
            for layer, output in zip(_SECOND_ORDER, outputs, strict=True)
        }


def block_detail(step: Step, framing: Framing) -> Detail:
    assert step.block_end is not None
    filters = step.filters
    return Detail(
        framing,
        step.block_end.decision.kurtosis,
        filters.primary[-1].copy(),
        filters.reference[-1].copy(),
    )


class Sounds:
    """Everything that can be listened to, sample for sample in step with the output."""

    def __init__(self, framing: Framing) -> None:
        self._primary = Synthesiser(framing, 1)

    def push(self, paths: Paths, output: Subtracted) -> dict[str, np.ndarray]:
        heard, cleaned = paths.microphone[:, 0], output.audio[:, 0]
        return {
            "input": heard,
            "output": cleaned,
            "primary": self._primary.push(paths.primary[:, :1])[:, 0],
            "noise": paths.reference[:, 0],
            "removed": heard - cleaned,
        }
