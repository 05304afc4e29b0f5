"""Noise reduction rate (NRR) and speech distortion, block by block."""

from collections import deque
from dataclasses import dataclass
from enum import IntEnum, auto
from math import isfinite

import numpy as np

from bssgui.core.direction import estimate_direction
from bssgui.core.enhance.records import Block
from bssgui.core.enhance.spatial import BlockEnd, Paths
from bssgui.core.enhance.subtraction import Subtracted
from bssgui.core.stft import Framing

# With less speech than this, nobody speaks: what is left is an echo or a breath.
_LOWEST_SNR_DB = -15.0


class _Energy(IntEnum):
    """The columns of an energy table, which has a row for each hop."""

    INPUT_SPEECH = 0
    INPUT_NOISE = auto()
    REFERENCE_SPEECH = auto()
    REFERENCE_NOISE = auto()
    OUTPUT_SPEECH = auto()
    OUTPUT_NOISE = auto()
    DISTORTION = auto()


@dataclass(frozen=True)
class Energies:
    """Two energy tables, with NaN where a value is unknown."""

    true: np.ndarray
    """From the waveforms, so `lag_frames` rows behind."""
    estimated: np.ndarray


def _row_energies(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ti,ti->t", rows, rows)


def measure(paths: Paths, output: Subtracted) -> Energies:
    n_frames, n_streams, _ = paths.primary.shape
    true, estimated = np.full((2, n_frames, len(_Energy)), np.nan)
    if n_streams > 1:
        change = output.audio[:, 1] - paths.microphone[:, 1]
        parts = paths.microphone, paths.reference, output.audio
        signals = [*(part[:, stream] for part in parts for stream in (1, 2)), change]
        for column, signal in enumerate(signals):
            true[:, column] = _row_energies(signal.reshape(n_frames, -1))
    if paths.shares is not None:
        totals = estimated[:, : _Energy.DISTORTION]
        totals[:, : _Energy.OUTPUT_SPEECH] = paths.shares.totals
        totals[:, _Energy.OUTPUT_SPEECH] = _row_energies(output.spectra.view(np.float32))
        totals[:, _Energy.OUTPUT_NOISE] = np.einsum(
            "tf,tf->t", output.gain * output.gain, paths.shares.primary
        )
        totals[:, ::2] -= totals[:, 1::2]
    return Energies(true, estimated)


def _decibels(numerator: float, denominator: float) -> float:
    return (
        float(10 * np.log10(numerator / denominator)) if min(numerator, denominator) > 0 else np.nan
    )


def _figures(table: np.ndarray) -> list[float | None]:
    """Output NRR, reference NRR and speech distortion over some rows."""
    total = table.sum(axis=0)
    input_snr = _decibels(total[_Energy.INPUT_SPEECH], total[_Energy.INPUT_NOISE])
    figures = (
        _decibels(total[_Energy.OUTPUT_SPEECH], total[_Energy.OUTPUT_NOISE]) - input_snr,
        input_snr - _decibels(total[_Energy.REFERENCE_SPEECH], total[_Energy.REFERENCE_NOISE]),
        _decibels(total[_Energy.DISTORTION], total[_Energy.INPUT_SPEECH]),
    )
    return [value if input_snr >= _LOWEST_SNR_DB and isfinite(value) else None for value in figures]


class Meter:
    """Makes a `Block` of each decision, as soon as the block's last samples have come out."""

    def __init__(self, framing: Framing, positions: np.ndarray | None) -> None:
        self._framing = framing
        self._positions = positions
        self._waiting: deque[BlockEnd] = deque()
        self._true = self._estimated = np.zeros((0, len(_Energy)))

    def push(self, energies: Energies, block_end: BlockEnd | None) -> list[Block]:
        self._true = np.concatenate([self._true, energies.true])
        self._estimated = np.concatenate([self._estimated, energies.estimated])
        if block_end is not None:
            self._waiting.append(block_end)
        blocks = []
        lag = self._framing.lag_frames
        while self._waiting:
            n_frames = self._waiting[0].end_frame - self._waiting[0].first_frame
            if len(self._true) < n_frames + lag:
                break
            own = Energies(self._true[lag : lag + n_frames], self._estimated[:n_frames])
            blocks.append(self._describe(self._waiting.popleft(), own))
            self._true, self._estimated = self._true[n_frames:], self._estimated[n_frames:]
        return blocks

    def _describe(self, end: BlockEnd, energies: Energies) -> Block:
        framing, decision = self._framing, end.decision
        nrr, reference_nrr, distortion = _figures(energies.true)
        estimates = _figures(energies.estimated) if decision.voiced else [None] * 2
        if not end.has_reference:  # All that the path holds is the overlap of its neighbours.
            reference_nrr = estimates[1] = None
        direction = None
        if decision.voiced and decision.steering is not None and self._positions is not None:
            channels, places = (
                list(each) for each in zip(*sorted(end.heard_at.items()), strict=True)
            )
            if len({*places}) > 1:
                steering = decision.steering[channels]
                direction = estimate_direction(steering, framing, self._positions[places])
        return Block(
            start=end.first_frame * framing.hop / framing.rate,
            end=end.end_frame * framing.hop / framing.rate,
            score=float(decision.score),
            threshold=float(decision.threshold),
            voiced=bool(decision.voiced),
            filter=end.kind,
            late=decision.late,
            direction=direction,
            nrr=nrr,
            nrr_estimate=estimates[0],
            reference_nrr=reference_nrr,
            reference_nrr_estimate=estimates[1],
            speech_distortion=distortion,
        )
