"""When somebody talks, as spans in seconds."""

from collections.abc import Sequence

import numpy as np

Span = tuple[float, float]

STEP_SECONDS = 0.02
_BELOW_LOUD_DB, _ABOVE_HISS_DB, _ALWAYS_SPEECH_DB = 35, 10, 15
_SHORTEST_PAUSE, _SHORTEST_WORD = 0.25, 0.05


def step_powers(audio: np.ndarray, rate: int) -> np.ndarray:
    """The mean power of mono audio in each whole step."""
    size = round(STEP_SECONDS * rate)
    steps = audio[: len(audio) // size * size].reshape(-1, size)
    return np.einsum("ti,ti->t", steps, steps).astype(float) / size


def step_times(n_samples: int, rate: int) -> np.ndarray:
    """The middle of each of those steps, in seconds."""
    size = round(STEP_SECONDS * rate)
    return (np.arange(n_samples // size) + 0.5) * size / rate


def spoken_spans(clean: np.ndarray, rate: int) -> tuple[Span, ...]:
    """Where clean speech, which may hiss a little, is heard."""
    levels = 10 * np.log10(step_powers(clean, rate) + 1e-30)
    if not (sounding := levels[levels > -300]).size:
        return ()
    loud, hiss = np.percentile(sounding, 99), np.percentile(levels, 5)
    threshold = np.clip(hiss + _ABOVE_HISS_DB, loud - _BELOW_LOUD_DB, loud - _ALWAYS_SPEECH_DB)
    times = step_times(len(clean), rate)[levels > threshold]
    turns = np.split(times, np.flatnonzero(np.diff(times) > _SHORTEST_PAUSE) + 1)
    spans = ((float(t[0]) - STEP_SECONDS / 2, float(t[-1]) + STEP_SECONDS / 2) for t in turns)
    return tuple((start, end) for start, end in spans if end - start > _SHORTEST_WORD)


def share_marked(marks: Sequence[Span], starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """How much of each stretch the marks cover. They must be in order and apart."""
    edges = np.array([-1.0, *np.ravel(marks)])
    marked = np.cumsum([0, *np.diff(edges) * (np.arange(len(edges) - 1) % 2)])
    return (np.interp(ends, edges, marked) - np.interp(starts, edges, marked)) / (ends - starts)
