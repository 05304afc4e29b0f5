"""A first look at the samples: their centre and shape, or why they do not fill their space."""

import numpy as np

from bssgui.core.errors import InputError
from bssgui.core.kernel import kernel

# A cloud thinner than this share of its length is flat, to the precision of float32 audio.
_THINNEST = 1e-6
_LARGEST = 1e60  # fourth powers must fit a float
# A point is an outlier beyond this many times the distance that holds 98% of the points.
OUTLIER_FACTOR, OUTLIER_QUANTILE = 6.0, 0.98
NOT_FINITE = "The samples include NaN or infinite values."


class FlatCloudError(InputError):
    """There are fewer independent signals than channels, so some axis cannot be found."""


def survey(samples: np.ndarray, trim: bool) -> tuple[np.ndarray, np.ndarray, float]:
    """The centre, the Cholesky factor and the reach of the cloud. `trim` leaves out far points."""
    channels = np.array(samples.T, np.float64, order="C")
    n_channels = len(channels)
    lengths = np.zeros(len(samples), np.float32)
    limit, reach = 0.0, np.inf
    frame = whole = None
    for _ in range(4):
        origin, colouring = np.empty(n_channels), np.zeros((n_channels, n_channels))
        n_inside, thinness = _trimmed_frame(channels, lengths, limit, origin, colouring)
        if not thinness > _THINNEST:
            # The trimmed points were all that one source has, so they are no outliers.
            frame, reach = whole, np.inf
            break
        frame = origin, colouring, thinness
        whole = whole or frame
        if not trim:
            break
        ranked = np.sort(lengths)
        limit = 2.0 * ranked.item(int(0.95 * len(ranked)))
        reach = OUTLIER_FACTOR * ranked.item(int(OUTLIER_QUANTILE * (len(ranked) - 1)))
        if reach > 3 * OUTLIER_FACTOR * limit:
            # So many points lie far beyond the rest that they are a source, such as impulses.
            frame, reach = whole, np.inf
            break
        # Trimming is done when the same number of points is inside the new limit.
        if ranked.searchsorted(np.float32(limit), "right") == n_inside:
            break
    if frame is None or (frame[2] < 0.05 and _is_only_rounding(channels, frame[1])):
        raise _why_flat(channels)
    return frame[0], frame[1], reach


def _rounding_steps(channels: np.ndarray) -> np.ndarray:
    """The grid that each channel lies on. The few levels of square waves are no grid."""
    gaps = [np.diff(np.unique(each)) for each in channels]
    few = min(map(len, gaps)) <= 2 ** min(len(channels), 6)
    return np.array([0.0 if few else each.min() for each in gaps])


def _is_only_rounding(channels: np.ndarray, colouring: np.ndarray) -> bool:
    """Whether the cloud owes its thickness to rounding, as a sound panned in a 16-bit file does."""
    whitened_steps = np.linalg.inv(colouring) * _rounding_steps(channels)
    return bool(0.6 * np.linalg.norm(whitened_steps, axis=1).max() > 1)


def _why_flat(channels: np.ndarray) -> InputError:
    if not np.isfinite(channels).all():
        return InputError(NOT_FINITE)
    spans = np.ptp(channels, axis=1)
    if abs(channels).max() > _LARGEST or 0 < spans.min() < 1e9 / _LARGEST:
        return InputError("The numbers are too large or too small: scale them nearer to 1.")
    count, still = len(channels), np.flatnonzero(spans == 0) + 1
    if len(still) == count:
        subject = {1: "The channel is", 2: "Both channels are"}.get(count, "All channels are")
        return FlatCloudError(f"{subject} silent or constant: there is nothing to separate.")
    cause = f"Channel {still[0]} is silent or constant" if len(still) else ""
    if count == 2 or (rank := min(_rank(channels[spans > 0]), count - 1)) == 1:
        alike = f"The {'two' if count == 2 else count} channels are identical"
        return FlatCloudError(
            f"{cause or f'{alike} apart from their level'}, "
            "so the points lie on one line and there is no second axis to find."
        )
    return FlatCloudError(
        f"{cause or 'Some channels are mixtures of the others'}, so the {count} channels hold only "
        f"{rank} independent signals. Choose {rank} channels, or ask for {rank} components "
        f"(n_components={rank}, or --components {rank})."
    )


def _rank(channels: np.ndarray) -> int:
    levels = channels.std(axis=1)
    standard = (channels - channels.mean(axis=1, keepdims=True)) / levels[:, None]
    directions, sizes, _ = np.linalg.svd(standard / np.sqrt(channels.shape[1]), False)
    rounding = np.linalg.norm(directions.T * _rounding_steps(channels) / levels, axis=1)
    return max(int((sizes > np.maximum(0.6 * rounding, _THINNEST)).sum()), 1)


@kernel
def _trimmed_frame(
    channels: np.ndarray,
    lengths: np.ndarray,
    limit: float,
    origin: np.ndarray,
    colouring: np.ndarray,
) -> tuple[int, float]:
    """Fills in the mean and Cholesky factor of the points with `lengths <= limit`.

    Updates `lengths`. Gives the number of those points, and the least share of a channel's spread
    that the channels before it do not explain.
    """
    n_channels, n = channels.shape
    inside, squares, white = np.empty(n), np.zeros(n), np.empty((n_channels, n))
    count, thinness = 0.0, 1.0
    for i in range(n):
        inside[i] = 1.0 if lengths[i] <= limit else 0.0
        count += inside[i]
    anchor = 0  # sums of differences from a point inside are exactly 0 for a constant channel
    while not inside[anchor]:
        anchor += 1
    for k in range(n_channels):
        own, channel, first = white[k], channels[k], channels[k, anchor]
        total = explained = 0.0
        for i in range(n):
            total += inside[i] * (channel[i] - first)
        origin[k] = middle = first + total / count
        for i in range(n):
            own[i] = channel[i] - middle
        for j in range(k + 1):
            other, total = white[j], 0.0
            for i in range(n):
                total += inside[i] * own[i] * other[i]
            colouring[k, j] = share = total / count if j < k else np.sqrt(total / count)
            explained += share * share
            if j < k:
                for i in range(n):
                    own[i] -= share * other[i]
        if not 1 / _LARGEST < share < _LARGEST:
            return 0, 0.0
        thinness = min(thinness, share / np.sqrt(explained))
        for i in range(n):
            own[i] /= share
            squares[i] += own[i] * own[i]
    for i in range(n):
        lengths[i] = np.sqrt(squares[i])
    return int(count), thinness
