"""Frame sizes for separation."""

from scipy.fft import next_fast_len

from bssgui.core.stft import Framing

# A frame must hold most of a room's echo for one matrix a bin to undo the mixing.
_HOP_SECONDS = 0.064


def separation_framing(rate: int, n_fft: int | None = None) -> Framing:
    """Frames of about 256 ms unless `n_fft`, a multiple of 4, is given. They overlap by 75 %."""
    hop = n_fft // 4 if n_fft else next_fast_len(round(_HOP_SECONDS * rate), real=True)
    return Framing(rate, 4 * hop, hop, 4 * hop)
