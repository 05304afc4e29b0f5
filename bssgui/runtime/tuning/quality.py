"""The figures of one setting of α and β on an excerpt. Undefined ones are NaN."""

from collections.abc import Collection, Sequence

import numpy as np

from bssgui.audio.resampling import resample
from bssgui.core.enhance.records import Block
from bssgui.core.enhance.settings import Settings
from bssgui.core.enhance.spatial import Paths
from bssgui.core.enhance.subtraction import Subtracted
from bssgui.core.metrics import si_sdr
from bssgui.core.spectra import power
from bssgui.core.stft import Analyser, Framing
from bssgui.runtime.enhance.rendering import subtract
from bssgui.runtime.enhance.segments import Excerpt

_STOI_RATE = 10000
_LEAST_STOI_SPEECH_SECONDS = 1.5
_CLEARLY_SPEECH = 3.0  # Times the mean noise power, which noise alone passes in 5 % of bins.
_EDGE_SECONDS = 0.4
"""How much of a pause may still hold the turn before or after it."""


def measure_excerpt(
    excerpt: Excerpt, settings: Settings, names: Collection[str]
) -> dict[str, float]:
    """The measures in `names`, and any that come free with them."""
    run, (start, end) = excerpt.run, excerpt.span
    framing = run.framing
    blocks: list[Block] = []
    heard, cleaned, errors = [], [], np.zeros(2)
    for segment in excerpt.segments:
        output, own_blocks, own = subtract(run, segment, settings)
        inside = [block for block in own_blocks if block.end > start and block.start < end]
        blocks += inside
        heard.append(segment.paths.microphone[own])
        cleaned.append(output.audio[own])
        for block in inside if "sdr_estimate" in names else ():
            edges = (round(time / framing.frame_seconds) for time in (block.start, block.end))
            frames = slice(*(edge - segment.paths.first_frame for edge in edges))
            errors += np.nan_to_num(_estimated_error(segment.paths, output, frames, block.voiced))
    origin = excerpt.segments[0].paths.first_frame * framing.frame_seconds
    span = slice(*(max(round((time - origin) * framing.rate), 0) for time in (start, end)))
    before, after = np.concatenate(heard)[span], np.concatenate(cleaned)[span]

    figures = {
        name: _mean([getattr(block, name) for block in blocks])
        for name in ("nrr", "nrr_estimate", "speech_distortion")
    }
    has_speech = np.isfinite(figures["nrr"])
    if run.n_streams > 1:
        figures["si_sdr"] = si_sdr(after[:, 0], before[:, 1]) if has_speech else np.nan
    if "stoi" in names:
        figures["stoi"] = _stoi(before[:, 1], after[:, 0], framing.rate) if has_speech else np.nan
    if "sdr_estimate" in names:
        figures["sdr_estimate"] = 10 * np.log10(errors[0] / errors[1]) if errors.all() else np.nan
    if "kurtosis_ratio" in names:
        pauses = _pauses(blocks, start + np.arange(len(before)) / framing.rate, run.n_streams > 1)
        figures["kurtosis_ratio"] = kurtosis_ratio(before[:, -1], after[:, -1], pauses, framing)
    return figures


def _mean(values: Sequence[float | None]) -> float:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else np.nan


def _stoi(speech: np.ndarray, output: np.ndarray, rate: int) -> float:
    from pystoi import stoi

    # STOI drops the quiet frames, and is undefined if too few are left.
    frames = np.square(speech[: len(speech) // 256 * 256]).reshape(-1, 256).sum(axis=1)
    loud = np.count_nonzero(frames > 1e-4 * frames.max(initial=0))
    if loud * 256 < _LEAST_STOI_SPEECH_SECONDS * rate:
        return np.nan
    return float(stoi(*(resample(x, rate, _STOI_RATE) for x in (speech, output)), _STOI_RATE))


def _estimated_error(
    paths: Paths, output: Subtracted, frames: slice, voiced: bool
) -> tuple[float, float]:
    """The primary path's speech energy, and that of speech removed plus noise left."""
    if paths.shares is None:
        return 0, 0
    heard, expected = power(paths.primary[frames, 0]), paths.shares.primary[frames]
    speech = (voiced & (heard > _CLEARLY_SPEECH * expected)) * (heard - expected)
    noise, gain = heard - speech, output.gain[frames]
    return speech.sum(), ((1 - gain) ** 2 * speech + gain**2 * noise).sum()


def _pauses(blocks: Sequence[Block], times: np.ndarray, has_references: bool) -> np.ndarray:
    quiet = np.ones(len(times), bool)
    for block in blocks:
        if block.nrr is not None if has_references else block.voiced:
            edges = block.start - _EDGE_SECONDS, block.end + _EDGE_SECONDS
            quiet[slice(*np.searchsorted(times, edges))] = False
    return quiet


def kurtosis_ratio(
    before: np.ndarray, after: np.ndarray, pauses: np.ndarray, framing: Framing
) -> float:
    """Kurtosis of the spectral power in `pauses`, after over before: a geometric mean of bins."""
    if np.count_nonzero(pauses) < framing.rate / 2:
        return np.nan
    spectra = Analyser(framing, 2).push(np.column_stack([before, after]))
    in_pause = pauses[framing.hop - 1 :: framing.hop].copy()
    in_pause[: framing.n_fft // framing.hop] = False
    squares = power(spectra[in_pause]).astype(float) ** 2
    with np.errstate(divide="ignore", invalid="ignore"):
        kurtosis = (squares**2).sum(axis=0) / squares.sum(axis=0) ** 2
        ratios = np.log(kurtosis[1] / kurtosis[0])
    return float(np.exp(_mean(ratios[np.isfinite(ratios)].tolist())))
