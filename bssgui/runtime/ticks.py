"""Round numbers for the axes of plots."""

from math import ceil, floor, log10


def ticks(low: float, high: float, most: float) -> list[float]:
    """Round values from `low` to `high`, no more than about `most` of them."""
    return multiples(low, high, (high - low) / max(most, 1))


def multiples(low: float, high: float, least_step: float) -> list[float]:
    decade = 10.0 ** floor(log10(least_step))
    step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= least_step)
    return [n * step for n in range(ceil(low / step), floor(high / step + 1e-9) + 1)]


def tick_text(value: float) -> str:
    return f"{value:g}".replace("-", "−")
