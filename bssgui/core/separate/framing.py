"""Frame sizes for separation."""

from scipy.fft import next_fast_len

from bssgui.core.stft import Framing

# A frame must hold most of a room's echo for one matrix a bin to undo the mixing.
_DEMIXING_SECONDS = 0.256
# Above this, speech has too little in it to learn from.
_TOP_HERTZ = 12000


def framing_of(rate: int, n_fft: int | None = None, seconds: float = _DEMIXING_SECONDS) -> Framing:
    """Frames of `n_fft` samples, a multiple of 4, or else of about `seconds`."""
    hop = n_fft // 4 if n_fft else next_fast_len(round(seconds * rate / 4), real=True)
    return Framing(rate, 4 * hop, hop, 4 * hop)


def short_framing(rate: int) -> Framing:
    """Frames in which one talker at a time holds most points: for masks, gains and echo."""
    return framing_of(rate, seconds=0.064)


def speech_bins(framing: Framing) -> int:
    """How many bins, from the lowest, are demixed."""
    return min(framing.n_bins, _TOP_HERTZ * framing.n_fft // framing.rate + 1)
