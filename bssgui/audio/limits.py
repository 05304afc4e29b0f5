"""The sample rates and channel counts that files and devices may have."""

from bssgui.core.errors import InputError

MIN_RATE, MAX_RATE = 8000, 192000
MAX_CHANNELS = 16


def check_limits(source: str, rate: int, n_channels: int) -> None:
    """Refuse a file or device that is past the limits."""
    if not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(
            f"{source} has a sample rate of {rate} Hz; it must be {MIN_RATE} to {MAX_RATE} Hz."
        )
    if not 1 <= n_channels <= MAX_CHANNELS:
        raise InputError(f"{source} has {n_channels} channels; it must have 1 to {MAX_CHANNELS}.")
