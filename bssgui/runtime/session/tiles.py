"""Spectrograms, cut into small pictures of one byte per pixel."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from bssgui.core.stft import Framing

LOWEST_DB = -180.0
DB_PER_STEP = 0.75
HISTORY_SECONDS = 300
_MOST_ROWS = 256
_LIVE_COLUMNS = 64
_SPEECH_TOP_HZ = 8000


@dataclass(frozen=True, eq=False)
class Tile:
    """`pixels` are `(n_columns, n_rows)` levels in steps above `LOWEST_DB`, lowest pitch first."""

    start: float
    end: float
    top_hz: float
    pixels: np.ndarray


def make_tile(spectra: np.ndarray, first_frame: int, framing: "Framing", offset: float = 0) -> Tile:
    """Draw `(n_frames, n_bins)` spectra in dBFS per bin: a full-scale sine reads 0."""
    window = framing.analysis_window
    bins_per_row = max(spectra.shape[1] // _MOST_ROWS, 1)
    used = (spectra.shape[1] - 1) // bins_per_row * bins_per_row
    powers = np.square(np.abs(spectra))  # `spectra.power` would load Numba before the window.
    levels = powers[:, 1 : used + 1 : bins_per_row] + np.float32(1e-30)
    for other in range(2, bins_per_row + 1):
        levels += powers[:, other : used + 1 : bins_per_row]
    np.log10(levels, out=levels)
    full_scale_db = 10 * np.log10(bins_per_row * (window.sum() / 2) ** 2)
    levels *= np.float32(10 / DB_PER_STEP)
    levels += np.float32(0.5 - (full_scale_db + LOWEST_DB) / DB_PER_STEP)
    # A column is drawn around its window's peak, which is before the frame's end.
    first_sample = (first_frame + 0.5) * framing.hop - (framing.n_fft - int(window.argmax()))
    start = offset + first_sample / framing.rate
    return Tile(
        start,
        start + len(spectra) * framing.frame_seconds,
        used * framing.rate / framing.n_fft,
        levels.clip(0, 255, out=levels).astype(np.uint8),
    )


class WaveformPainter:
    """Draws the speech band of audio that arrives in chunks, from `start` seconds on."""

    def __init__(self, rate: int, n_channels: int, start: float = 0.0) -> None:
        from bssgui.core.stft import Analyser, Framing  # SciPy loads after the window shows.

        hop = 16 * round(rate / 1000)
        self._analyser = Analyser(Framing(rate, 4 * hop, hop, 4 * hop), n_channels)
        self._n_bins = round(_SPEECH_TOP_HZ * 4 * hop / rate) + 1
        self._start, self._n_frames = start, 0

    def push(self, chunk: np.ndarray) -> list[Tile]:
        """A tile for each channel, or none if the chunk completes no frame."""
        spectra = self._analyser.push(chunk)[..., : self._n_bins]
        first, self._n_frames = self._n_frames, self._n_frames + len(spectra)
        channels = spectra.swapaxes(0, 1) if len(spectra) else ()
        return [make_tile(each, first, self._analyser.framing, self._start) for each in channels]


class Strip:
    """A live spectrogram's last minutes. One thread appends while others read."""

    def __init__(self) -> None:
        self._tiles: tuple[Tile, ...] = ()

    def append(self, tile: Tile) -> None:
        tiles = self._tiles
        last = tiles[-1] if tiles else None
        if (
            last is not None
            and len(last.pixels) < _LIVE_COLUMNS
            and abs(last.end - tile.start) < 1e-6
            and (last.top_hz, last.pixels.shape[1]) == (tile.top_hz, tile.pixels.shape[1])
        ):
            pixels = np.concatenate([last.pixels, tile.pixels])
            self._tiles = (*tiles[:-1], replace(last, end=tile.end, pixels=pixels))
        else:
            self._tiles = (*(old for old in tiles if old.end > tile.end - HISTORY_SECONDS), tile)

    def between(self, start: float, end: float) -> list[Tile]:
        return [tile for tile in self._tiles if tile.end > start and tile.start < end]
