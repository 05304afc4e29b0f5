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
_LIVE_SECONDS = 1.0
_SPEECH_TOP_HZ = 8000


@dataclass(frozen=True, eq=False)
class Tile:
    """Pixels are `(n_columns, n_rows)`, lowest pitch first: steps above `LOWEST_DB`, or a mask."""

    start: float
    end: float
    top_hz: float
    pixels: np.ndarray


def speech_bins(framing: "Framing") -> int:
    return round(_SPEECH_TOP_HZ * framing.n_fft / framing.rate) + 1


def make_tile(spectra: np.ndarray, first_frame: int, framing: "Framing", offset: float = 0) -> Tile:
    """Draw `(n_frames, n_bins)` spectra in dBFS per bin: a full-scale sine reads 0."""
    # `spectra.power` would load Numba before the window.
    levels, bins_per_row = _in_rows(np.square(np.abs(spectra)))
    np.log10(levels, out=levels)
    full_scale_db = 10 * np.log10(bins_per_row * (framing.analysis_window.sum() / 2) ** 2)
    levels *= np.float32(10 / DB_PER_STEP)
    levels += np.float32(0.5 - (full_scale_db + LOWEST_DB) / DB_PER_STEP)
    return _placed(levels, bins_per_row, first_frame, framing, offset)


def make_share_tile(
    shares: np.ndarray, first_frame: int, framing: "Framing", offset: float
) -> Tile:
    """Draw values from 0 to 1 as pixels from 0 to 255."""
    sums, bins_per_row = _in_rows(shares)
    return _placed(sums * (255 / bins_per_row) + 0.5, bins_per_row, first_frame, framing, offset)


def _in_rows(values: np.ndarray) -> tuple[np.ndarray, int]:
    """The sum of each row's bins, and how many those are."""
    bins_per_row = max(values.shape[1] // _MOST_ROWS, 1)
    used = (values.shape[1] - 1) // bins_per_row * bins_per_row
    sums = values[:, 1 : used + 1 : bins_per_row] + np.float32(1e-30)
    for other in range(2, bins_per_row + 1):
        sums += values[:, other : used + 1 : bins_per_row]
    return sums, bins_per_row


def _placed(
    levels: np.ndarray, bins_per_row: int, first_frame: int, framing: "Framing", offset: float
) -> Tile:
    # A column is drawn around its window's peak, which is before the frame's end.
    after_peak = framing.n_fft - int(framing.analysis_window.argmax())
    start = offset + ((first_frame + 0.5) * framing.hop - after_peak) / framing.rate
    return Tile(
        start,
        start + len(levels) * framing.frame_seconds,
        levels.shape[1] * bins_per_row * framing.rate / framing.n_fft,
        levels.clip(0, 255, out=levels).astype(np.uint8),
    )


class WaveformPainter:
    """Draws the speech band of audio that arrives in chunks, from `start` seconds on."""

    def __init__(self, rate: int, n_channels: int, start: float = 0.0) -> None:
        from bssgui.core.stft import Analyser, Framing  # SciPy loads after the window shows.

        hop = 16 * round(rate / 1000)
        self._analyser = Analyser(Framing(rate, 4 * hop, hop, 4 * hop), n_channels)
        self._n_bins = speech_bins(self._analyser.framing)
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
            and last.end - last.start < _LIVE_SECONDS
            and abs(last.end - tile.start) < 1e-6
            and (last.top_hz, last.pixels.shape[1]) == (tile.top_hz, tile.pixels.shape[1])
        ):
            pixels = np.concatenate([last.pixels, tile.pixels])
            self._tiles = (*tiles[:-1], replace(last, end=tile.end, pixels=pixels))
        else:
            self._tiles = (*(old for old in tiles if old.end > tile.end - HISTORY_SECONDS), tile)

    def between(self, start: float, end: float) -> list[Tile]:
        return [tile for tile in self._tiles if tile.end > start and tile.start < end]
