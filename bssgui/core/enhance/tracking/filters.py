"""From the network's gains to the weights of the primary and the reference path."""

import numpy as np

from bssgui.core.enhance.tracking.bands import BAND_OF_BIN, N_BINS, bins
from bssgui.core.enhance.tracking.components import ECHO, MINOR, REST, TALKER
from bssgui.core.kernel import kernel

# Above the network's bands, microphone 1 is turned down as much as it is here.
_TOP_START = bins(5000, 8000).start
_ONE, _TINY = np.float32(1), np.float32(1e-30)


@kernel
def write_filters(
    rows: np.ndarray,
    gains: np.ndarray,
    parts: np.ndarray,
    echo: np.ndarray,
    weights: np.ndarray,
    earlier: np.ndarray,
    mask: np.ndarray,
) -> None:
    """Fill in `Filters.primary` and `.reference` as `weights[:, 0]` and `[:, 1]`, `Filters.earlier`
    and the mask, from the fields of a `Tracked`."""
    n_frames, _, n_channels, n_bins = weights.shape
    n_low = min(n_bins, N_BINS)
    spread = np.empty((gains.shape[2], N_BINS), np.float32)
    paths = np.empty((2, n_channels, 2, N_BINS), np.float32)
    added = np.empty((2, echo.shape[-1]), np.float32)
    for t in range(n_frames):
        for f in range(N_BINS):
            for part in range(len(spread)):
                spread[part, f] = gains[t, BAND_OF_BIN[f], part]
        _weigh(rows, spread, paths)
        top = _top_gain(parts[t], spread)
        for f in range(n_bins):
            mask[t, f] = spread[TALKER, f] if f < N_BINS else top
        for path in range(2):
            for j in range(n_channels):
                for f in range(n_low):
                    weights[t, path, j, f] = complex(paths[path, j, 0, f], paths[path, j, 1, f])
                for f in range(n_low, n_bins):
                    weights[t, path, j, f] = 0 if j else _ONE - top if path else _ONE
            for stream in range(echo.shape[1]):
                _add_echo(paths[path], echo[t, stream], spread[ECHO], path == 0, added)
                for f in range(earlier.shape[-1]):
                    earlier[t, path, stream, f] = complex(added[0, f], added[1, f])


@kernel
def _weigh(rows: np.ndarray, gains: np.ndarray, paths: np.ndarray) -> None:
    """The primary path has each part at its gain. The reference path lacks the first component."""
    for j in range(rows.shape[1]):
        for part in range(2):
            whole = np.float32(j == 0 and part == 0)
            for f in range(N_BINS):
                talker, minor = rows[TALKER, j, part, f], rows[MINOR, j, part, f]
                rest = whole - talker - minor
                paths[0, j, part, f] = talker + gains[MINOR, f] * minor + gains[REST, f] * rest
                paths[1, j, part, f] = whole - talker
    if rows.shape[1] == 1:
        # One microphone has no null: its noise estimate is what the mask takes away.
        for f in range(N_BINS):
            paths[1, 0, 0, f] = _ONE - gains[TALKER, f]


@kernel
def _add_echo(
    row: np.ndarray, echo: np.ndarray, kept: np.ndarray, is_primary: bool, out: np.ndarray
) -> None:
    """What to add to a row's output so that it acts on dry sound, and keeps some of the echo."""
    n_channels, _, n_bins = echo.shape
    for part in range(2):
        for f in range(n_bins):
            out[part, f] = (kept[f] if is_primary else _ONE) * echo[0, part, f]
    for j in range(n_channels):
        for f in range(n_bins):
            a, b, c, d = row[j, 0, f], row[j, 1, f], echo[j, 0, f], echo[j, 1, f]
            out[0, f] -= a * c - b * d
            out[1, f] -= a * d + b * c


@kernel
def _top_gain(parts: np.ndarray, gains: np.ndarray) -> np.float32:
    before = after = _TINY
    for part in range(2):
        for f in range(_TOP_START, N_BINS):
            talker, minor, rest = (
                parts[TALKER, part, f],
                parts[MINOR, part, f],
                parts[REST, part, f],
            )
            before += (talker + minor + rest) ** 2
            kept = talker + gains[MINOR, f] * minor + gains[REST, f] * rest
            after += (gains[TALKER, f] * kept) ** 2
    return min(np.sqrt(after / before), _ONE)
