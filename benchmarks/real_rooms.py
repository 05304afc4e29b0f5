"""The tracking method beside DeepFilterNet3, on voices, noises and rooms that it never heard."""

import os
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from pystoi import stoi

import bssgui
from benchmarks import changes
from benchmarks.clean_voices import manners
from benchmarks.deepfilternet import DeepFilterNet, dnsmos
from benchmarks.loudspeakers import HeldOut, Trial
from benchmarks.paper import print_table
from benchmarks.timing import least_seconds
from benchmarks.wide_scenes import RATE, plain_scene
from bssgui.audio.files import read_audio
from bssgui.core.metrics import si_sdr


def tracking(audio: np.ndarray, count: int | None = None) -> np.ndarray:
    return bssgui.enhance(audio[:, :count], RATE).audio


def rivals(*counts: int) -> dict[str, changes.Enhance]:
    return {
        "Microphone 1": lambda audio: audio[:, 0],
        "DeepFilterNet3": lambda audio: DeepFilterNet()(audio),
        **{f"tracking, {count} mic.": partial(tracking, count=count) for count in counts},
    }


def arrays(recordings: Path) -> None:
    groups = defaultdict(list)
    for path in sorted((recordings / "arrays").glob("*.flac")):
        groups[path.stem.split("-")[1].removesuffix("src")].append(read_audio([path])[0])

    def row(name: str, enhance: changes.Enhance) -> list[str]:
        scores = [[dnsmos(enhance(audio)) for audio in group] for group in groups.values()]
        return [name, *(f"{np.mean(each):.2f}" for each in (np.concatenate(scores), *scores))]

    header = ["Method", "All", *(f"{count} at once" for count in groups)]
    print_table("Array recordings: DNSMOS", header, (row(*each) for each in rivals(1, 4).items()))


def with_reference(title: str, trials: list[Trial], *counts: int) -> None:
    def row(name: str, enhance: changes.Enhance) -> list[str]:
        outputs = [enhance(trial.mixture) for trial in trials]
        ratio, clarity = np.mean(list(map(Trial.scores, trials, outputs)), axis=0)
        return [
            name,
            f"{ratio:.1f}",
            f"{clarity:.3f}",
            f"{np.mean(list(map(dnsmos, outputs))):.2f}",
        ]

    header = "Method", "SI-SDR (dB)", "STOI", "DNSMOS"
    print_table(title, header, (row(*each) for each in rivals(*counts).items()))


def loudspeaker_alone(trials: list[Trial]) -> None:
    def row(kind: str, count: int) -> list[object]:
        noises = [trial.noise[:, :count] for trial in trials if trial.kind == kind]
        results = [bssgui.enhance(noise, RATE) for noise in noises]
        unvoiced = np.mean([not block.voiced for result in results for block in result.blocks])
        kept = [r.audio.std() / noise[:, 0].std() for r, noise in zip(results, noises, strict=True)]
        return [kind, count, f"{unvoiced:.0%}", f"{-20 * np.log10(kept).mean():.0f}"]

    kinds = dict.fromkeys(trial.kind for trial in trials)
    header = "Sound", "Microphones", "Blocks unvoiced", "Lowered by (dB)"
    print_table("The loudspeaker alone", header, (row(k, n) for k in kinds for n in (2, 4)))


def clean_speech(voices: Iterable[np.ndarray]) -> None:
    figures = defaultdict(list)
    for index, voice in enumerate(voices):
        for name, sound in manners(voice, index).items():
            sound = sound * np.float32(10 ** -(index % 4))
            output = tracking(sound[:, None])
            figures[name].append(
                (20 * np.log10(output.std() / sound.std()), stoi(sound, output, RATE))
            )
    print_table(
        "Dry, clean speech with peaks from 0 to −60 dBFS",
        ["Manner", "Level change (dB)", "Worst", "STOI", "Worst"],
        (
            [
                name,
                f"{level.mean():z.2f}",
                f"{level.min():z.2f}",
                f"{fit.mean():.3f}",
                f"{fit.min():.3f}",
            ]
            for name, each in figures.items()
            for level, fit in [np.transpose(each)]
        ),
    )


def recovery(held_out: HeldOut) -> None:
    losses = defaultdict(list)
    for index, (voice, noise) in enumerate(zip(held_out.voices, held_out.noises, strict=False)):
        count, other = (2, 4)[index % 2], held_out.noises[index - 1]
        start = changes.loss_without_lead(tracking, voice, noise, count)
        losses["a 5 s file starts with a word, against a 10 s lead"].append(start)
        for name, before, after in changes.changes(voice, noise, other, count):
            losses[f"5 s after {name}"].append(changes.loss_after(tracking, before, after))
    rows = ([name, f"{np.mean(each):z.1f}", f"{max(each):z.1f}"] for name, each in losses.items())
    print_table("SI-SDR lost at the start and after a change (dB)", ["When", "Mean", "Worst"], rows)


def an_hour(held_out: HeldOut) -> None:
    """Every change in turn, with music in between, and the same last scene every time."""
    voice, (noise, other, *_) = held_out.voices[0], held_out.noises
    _, befores, afters = zip(*changes.changes(voice, noise, other, 2), strict=True)
    music, last = next(held_out.loudspeaker(2)).noise, afters[-1]
    enhancer, rows, n_samples = bssgui.Enhancer(RATE, 2), [], 0
    while n_samples < 3600 * RATE:
        for mixture in (*(case.mixture for case in befores), music, last.mixture):
            whole = mixture[: len(mixture) // 256 * 256]
            output = enhancer.push(whole)
            n_samples += len(whole)
        lag, start = round(enhancer.delay * RATE) - 256, changes.RECOVERY_SECONDS * RATE
        score = si_sdr(output[start + lag :], last.speech[start : len(output) - lag, 0])
        rows.append([round(n_samples / RATE / 60), score, psutil.Process().memory_info().rss >> 20])
    header = "Minute", "SI-SDR of the same scene (dB)", "Memory (MB)"
    print_table("An hour of changes", header, [rows[0], rows[len(rows) // 2], rows[-1]])


def speed(held_out: HeldOut) -> None:
    audio = plain_scene(held_out.voices[1], held_out.noises[0], 8, ((2, 30),)).mixture
    methods = rivals(1, 2, 4, 8) | {"DeepFilterNet3": DeepFilterNet()}
    del methods["Microphone 1"]
    seconds = {name: least_seconds(partial(each, audio), 6) for name, each in methods.items()}
    peer = seconds["DeepFilterNet3"]
    print_table(
        "Speed on one core, waveform to waveform",
        ["Method", "Times real time", "Against DeepFilterNet3"],
        ([name, round(len(audio) / RATE / each), peer / each] for name, each in seconds.items()),
    )


def main() -> None:
    folders = [os.environ.get(name) for name in ("BSSGUI_RECORDINGS", "BSSGUI_CORPUS")]
    if not all(folders):
        print("This needs BSSGUI_RECORDINGS and BSSGUI_CORPUS.")
        return
    recordings, corpus = map(Path, folders)
    held_out = HeldOut(recordings, corpus)
    speed(held_out)
    arrays(recordings)
    trials = list(held_out.loudspeaker(4))
    with_reference("A loudspeaker at 0 dB in the measured room", trials, 1, 2, 4)
    loudspeaker_alone(trials)
    with_reference("Noise all round in the measured room", list(held_out.ambient(4)), 1, 2, 4)
    with_reference("A machine or music at −7.5 dB", list(held_out.drowned()), 2)
    clean_speech(held_out.voices[:8])
    recovery(held_out)
    an_hour(held_out)


if __name__ == "__main__":
    main()
