"""What changes while an enhancer runs, and how long it suffers for it."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from benchmarks.wide_scenes import RATE, Case, plain_scene
from bssgui.core.metrics import si_sdr

CHANGE_SECONDS, RECOVERY_SECONDS, SCORED_SECONDS = 10, 5, 8
Enhance = Callable[[np.ndarray], np.ndarray]


def _scaled(case: Case, speech: float | np.ndarray, noise: float | np.ndarray) -> Case:
    return replace(
        case, speech=case.speech * np.float32(speech), noise=case.noise * np.float32(noise)
    )


def changes(
    voice: np.ndarray, noise: np.ndarray, other_noise: np.ndarray, n_channels: int
) -> Iterator[tuple[str, Case, Case]]:
    """Each change's name, and the scene as it is before and after. Somebody talks throughout."""
    turns = ((0, CHANGE_SECONDS + RECOVERY_SECONDS + SCORED_SECONDS),)
    usual = plain_scene(voice, noise, n_channels, turns)
    weaker = np.where(np.arange(n_channels) == n_channels - 1, 10 ** (-2 / 20), 1)
    yield "one microphone drops 2 dB", usual, _scaled(usual, weaker, weaker)
    yield "the gain drops 30 dB", usual, _scaled(usual, 0.03, 0.03)
    yield "the gain rises 30 dB", _scaled(usual, 0.03, 0.03), usual
    yield "the noise rises 30 dB", _scaled(usual, 1, 0.03), usual
    yield "the noise drops 20 dB", _scaled(usual, 1, 10), usual
    yield "another noise starts", plain_scene(voice, other_noise, n_channels, turns), usual
    yield "the talker changes sides", plain_scene(voice, noise, n_channels, turns, (50,)), usual


def loss_after(enhance: Enhance, before: Case, after: Case) -> float:
    """The SI-SDR lost from 5 s after the change on, against a run that never knew `before`."""
    change, start = CHANGE_SECONDS * RATE, (CHANGE_SECONDS + RECOVERY_SECONDS) * RATE
    changed = np.concatenate([before.mixture[:change], after.mixture[change:]])
    settled, recovered = (
        si_sdr(enhance(mixture)[start:], after.speech[start:, 0])
        for mixture in (after.mixture, changed)
    )
    return settled - recovered


def loss_without_lead(enhance: Enhance, voice: np.ndarray, noise: np.ndarray, count: int) -> float:
    """The SI-SDR lost in a 5 s file that starts with a word, against a lead of 10 s of noise."""
    first_word = np.argmax(abs(voice) > 2 * voice.std())
    case, start = plain_scene(voice[first_word:], noise, count, ((10, 15),)), 10 * RATE
    speech = case.speech[start:, 0]
    return si_sdr(enhance(case.mixture)[start:], speech) - si_sdr(
        enhance(case.mixture[start:]), speech
    )
