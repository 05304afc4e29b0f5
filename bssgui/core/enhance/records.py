"""What the parts of an enhancer hand to each other, and to its users."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np


class FilterKind(StrEnum):
    """Where the separation filter in use came from."""

    INITIAL = "initial"
    SECOND_ORDER = "second-order"
    HIGHER_ORDER = "higher-order"
    HELD = "held"


@dataclass(frozen=True)
class Filters:
    """A method's filters for some frames. A path's signal is `(weights * spectra).sum(axis=1)`.

    Weights are complex64 `(n_frames, n_channels, n_bins)`, or `(1, ...)` if all frames share them.
    """

    primary: np.ndarray
    """Towards the talker, as heard at microphone 1."""
    reference: np.ndarray
    """The noise estimate, in which the talker is cancelled."""
    noise_ratio: np.ndarray
    """Float32 `(n_frames, n_bins)`: noise against the primary path, as `Method.gain` reads it."""
    kind: FilterKind
    earlier: np.ndarray | None = None
    """`(n_frames, 2, n_streams, n_low_bins)`: what a filter that reaches back to earlier frames
    adds to the primary and to the reference path."""


@dataclass(frozen=True)
class Decision:
    """What a method concluded from a block that has just ended."""

    score: float
    """K_s."""
    threshold: float
    """The K_th that applied."""
    voiced: bool
    kurtosis: np.ndarray
    """`(n_outputs, n_bins)`: the kurtoses behind the score."""
    steering: np.ndarray | None
    """`(n_channels, n_bins)`: the talker's transfer functions relative to microphone 1."""
    late: bool = False
    """The learner missed its turn, so the next block keeps the old filter."""
    second_order: np.ndarray | None = None
    """`(2, n_channels, n_bins)` weights of the speech and noise outputs that were scored, unless
    these are the primary and reference paths themselves."""


@dataclass(frozen=True)
class Block:
    """One decision period. Times are in seconds, levels in dB; None means undefined."""

    start: float
    end: float
    score: float
    threshold: float
    voiced: bool
    filter: FilterKind
    late: bool
    direction: float | None
    """Degrees from the array's y axis towards its x axis. Needs the geometry and a talker."""
    nrr: float | None
    """Output SNR minus the SNR at microphone 1. Needs the speech and the noise apart."""
    nrr_estimate: float | None
    """The same, estimated from the noise heard between turns."""
    reference_nrr: float | None
    """SNR at microphone 1 minus the reference path's SNR: how well it cancels the talker."""
    reference_nrr_estimate: float | None
    speech_distortion: float | None
    """What the processing changed in the speech, against that speech. Lower is better."""
