"""The experiment in section 5 of Fujihara et al., for every method."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bssgui.core.enhance.methods import METHODS
from bssgui.core.enhance.settings import Settings
from bssgui.core.metrics import si_sdr
from bssgui.runtime.jobs.processes import run_in_processes
from bssgui.runtime.rooms.experiment_results import MEASURES, Results, Trial
from bssgui.runtime.rooms.experiment_sounds import load_noises, load_talkers
from bssgui.scenes.layout import Layout
from bssgui.scenes.paper import N_PERIODS, PERIOD_SECONDS, RATE, TURN_SECONDS, Conditions

if TYPE_CHECKING:
    from bssgui.core.enhance.pipeline import Progress
    from bssgui.scenes.room import Scene

# A period this far below the turns' level is a pause, where NRR is undefined.
_PAUSE_DB = 20


def paper_settings(method: str) -> Settings:
    """What the paper prints. It gives no K_th, so that is automatic."""
    return Settings(method, oversubtraction=2.0, floor=0.03, iterations=30, processing_rate=RATE)


def plan_trials(talkers: Sequence[str], noises: Sequence[str]) -> list[Trial]:
    """Every ordered pair, in rounds that give each talker each turn, and the noises in rotation."""
    count = len(talkers)
    # If the noises come out even in a round, every round would give a talker the same one.
    shift = count % len(noises) == 0
    return [
        Trial(
            (talkers[n], talkers[(n + lap + 1) % count]),
            noises[(n + lap * (count - shift)) % len(noises)],
        )
        for lap in range(count - 1)
        for n in range(count)
    ]


def run_experiment(
    conditions: Conditions | None = None,
    speech: Path | None = None,
    noise: Path | None = None,
    methods: Sequence[str] = tuple(METHODS),
    progress: Callable[[float], None] = lambda fraction: None,
    n_processes: int | None = None,
    own: Mapping[str, Settings] | None = None,
) -> Results:
    """`speech` and `noise` default to the sample data. `progress` may raise to cancel.

    The user's `own` settings run beside the methods, under names that no method has.

    It starts processes, so a script must call it under `if __name__ == "__main__"`.
    """
    conditions = conditions or Conditions()
    settings = {method: paper_settings(method) for method in methods} | dict(own or {})
    voices, notes = load_talkers(speech)
    noises = load_noises(noise)
    trials = plan_trials(list(voices), list(noises))[: conditions.pairs]
    jobs = []
    for number, trial in enumerate(trials):
        # The second turn takes a talker's second 15 s, so that more speech is heard in all.
        dry = [
            np.roll(voices[name], -n * TURN_SECONDS * RATE) for n, name in enumerate(trial.talkers)
        ]
        jobs.append((conditions.layout(number), dry, noises[trial.noise], [*settings.values()]))
    values = np.stack(run_in_processes(_run_trial, jobs, progress, n_processes), axis=1)
    return Results(conditions, settings, trials, values, speech is None, notes)


def _run_trial(
    layout: Layout, dry: list[np.ndarray], noise: np.ndarray, settings: list[Settings]
) -> np.ndarray:
    from bssgui.scenes.room import simulate

    scene = simulate(layout, {str(n): voice for n, voice in enumerate(dry)}, noise, RATE)
    return np.stack([measure_turns(scene, each) for each in settings])


def measure_turns(scene: "Scene", settings: Settings) -> np.ndarray:
    """`MEASURES` as `(n_turns, N_PERIODS, n_measures)`, over each 3 s from a turn's start.

    The methods' own blocks differ in length, so their reports would not compare.
    """
    from bssgui.runtime.enhance.stage import EnhanceStage
    from bssgui.runtime.inputs.microphones import Microphones
    from bssgui.runtime.inputs.recording import MemoryRecording

    pieces = []

    def keep(progress: "Progress") -> None:
        paths = progress.step.paths
        pieces.append(np.stack([paths.microphone, paths.reference, progress.output.audio]))

    streams = scene.mixture, scene.speech, scene.noise
    microphones = Microphones(tuple(range(len(scene.positions))), scene.positions)
    stage = EnhanceStage(settings, scene.rate, microphones, len(streams), keep)
    starts = [talker.turns[0][0] for talker in scene.layout.talkers]
    # The methods are causal, so what follows the last turn cannot change a figure.
    needed = round((max(starts) + TURN_SECONDS + 1) * scene.rate)
    for chunk in MemoryRecording("", scene.rate, [part[:needed] for part in streams]).chunks():
        stage.push(chunk)
    stage.flush()
    framing = stage.splitter.framing
    signals = np.concatenate(pieces, axis=1)[:, framing.lag_frames * framing.hop :]
    length = PERIOD_SECONDS * framing.rate
    values = np.empty((len(starts), N_PERIODS, len(MEASURES)))
    for turn, period in np.ndindex(values.shape[:2]):
        first = round(starts[turn] * framing.rate) + period * length
        values[turn, period] = _measure(
            signals[:, first : first + length].astype(float), scene.layout.snr_db - _PAUSE_DB
        )
    return values


def _measure(signals: np.ndarray, lowest_snr: float) -> list[float]:
    """`signals` is (microphone 1, reference path, output) × samples × (mixture, speech, noise)."""
    microphone, _, output = signals
    with np.errstate(divide="ignore", invalid="ignore"):
        levels = 10 * np.log10(np.square(signals).sum(axis=1))
        snr_in, snr_reference, snr_out = levels[:, 1] - levels[:, 2]
        change = 10 * np.log10(np.square(output[:, 1] - microphone[:, 1]).sum())
        values = {
            "reference_nrr": snr_in - snr_reference,
            "nrr": snr_out - snr_in,
            "si_sdr_gain": si_sdr(output[:, 0], microphone[:, 1])
            - si_sdr(microphone[:, 0], microphone[:, 1]),
            "speech_distortion": change - levels[0, 1],
        }
    speaks = snr_in >= lowest_snr
    return [values[name] if speaks and np.isfinite(values[name]) else np.nan for name in MEASURES]
