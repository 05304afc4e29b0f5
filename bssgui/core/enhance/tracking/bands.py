"""The frequencies that the network works on.

Frames last 64 ms at every rate, so a bin is always about `BIN_HZ` wide. The lowest bins, where
harmonics can be told apart, are each a band. Above them the bands widen geometrically.
"""

import numpy as np

BIN_HZ = 15.625
N_BINS = round(8000 / BIN_HZ)
N_SINGLE_BINS = round(1500 / BIN_HZ)
N_BANDS = 160

_WIDE_EDGES = np.geomspace(N_SINGLE_BINS, N_BINS, N_BANDS - N_SINGLE_BINS + 1).round()
EDGES = np.concatenate([np.arange(N_SINGLE_BINS), _WIDE_EDGES]).astype(np.uint64)
BAND_OF_BIN = np.repeat(np.arange(N_BANDS, dtype=np.uint32), np.diff(EDGES).astype(int))


def bins(low_hz: float, high_hz: float) -> slice:
    return slice(round(low_hz / BIN_HZ), round(high_hz / BIN_HZ))
