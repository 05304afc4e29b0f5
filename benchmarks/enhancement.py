"""The tracking method beside its peers: quality, stress cases and speed."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import noisereduce
import numpy as np
import pyroomacoustics
from pyrnnoise import rnnoise
from scipy.signal import ShortTimeFFT
from ssspy.bss.iva import AuxLaplaceIVA

import bssgui
from benchmarks import wide_scenes
from benchmarks.deepfilternet import DeepFilterNet
from benchmarks.paper import print_table
from benchmarks.timing import least_seconds
from benchmarks.wide_scenes import RATE, RECORDED, Case, Material
from bssgui.audio.resampling import resample
from bssgui.core.metrics import si_sdr

RNNOISE_DELAY = 2 * rnnoise.FRAME_SIZE
SPEED_SECONDS = 10
Enhance = Callable[[np.ndarray], np.ndarray]


def tracking(audio: np.ndarray, rate: int = RATE, **settings) -> np.ndarray:
    return bssgui.enhance(audio, rate, **settings).audio


def tracking_in_chunks(audio: np.ndarray) -> np.ndarray:
    enhancer = bssgui.Enhancer(RATE, audio.shape[1])
    return np.concatenate([*map(enhancer.push, np.split(audio, len(audio) * 100 // RATE))])


def run_rnnoise(audio: np.ndarray) -> np.ndarray:
    signal = resample(audio[:, 0].copy(), RATE, rnnoise.SAMPLE_RATE)
    scale = 0.5 / abs(signal).max()
    padded = np.pad(signal * scale, (0, RNNOISE_DELAY + -len(signal) % rnnoise.FRAME_SIZE))
    state = rnnoise.create()
    frames = [
        rnnoise.process_mono_frame(state, frame)[0]
        for frame in padded.reshape(-1, rnnoise.FRAME_SIZE)
    ]
    rnnoise.destroy(state)
    output = np.concatenate(frames)[RNNOISE_DELAY:] / 32767 / scale
    return resample(output, rnnoise.SAMPLE_RATE, RATE)[: len(audio)]


def run_noisereduce(audio: np.ndarray) -> np.ndarray:
    return noisereduce.reduce_noise(audio[:, 0], RATE)


def separate(unmix: Callable[[np.ndarray], np.ndarray], audio: np.ndarray) -> np.ndarray:
    """Every output of a batch separator, `(n_outputs, n_samples)`."""
    transform = ShortTimeFFT.from_window("hann", RATE, 2048, 1536)
    return transform.istft(unmix(transform.stft(audio.T)), k1=len(audio))


def ilrma(spectra: np.ndarray) -> np.ndarray:
    np.random.seed(0)  # noqa: NPY002 - ILRMA draws its start from the global generator.
    return pyroomacoustics.bss.ilrma(spectra.T, n_iter=30).T


def auxiva(spectra: np.ndarray) -> np.ndarray:
    return AuxLaplaceIVA(spatial_algorithm="ISS", record_loss=False)(spectra, n_iter=30)


def best_of_each_turn(separator: Enhance, case: Case) -> np.ndarray:
    """A separator hears each whole turn, and its best output is picked for it."""
    output = np.zeros(len(case.mixture))
    for start, end in case.turns:
        turn = slice(round(start * RATE), round(end * RATE))
        closeness = partial(si_sdr, reference=case.speech[turn, 0])
        output[turn] = max(separator(case.mixture[turn]), key=closeness)
    return output


ENHANCERS: dict[str, Enhance] = {
    "tracking": tracking,
    "tracking, low delay": partial(tracking, low_delay=True),
    "tracking, 1 microphone": lambda audio: tracking(audio[:, :1]),
    "DeepFilterNet3": lambda audio: DeepFilterNet()(audio),
    "RNNoise": run_rnnoise,
    "noisereduce": run_noisereduce,
}
SEPARATORS: dict[str, Enhance] = {
    "pyroomacoustics ILRMA": partial(separate, ilrma),
    "ssspy AuxIVA": partial(separate, auxiva),
}


def show(gains: Sequence[float]) -> str:
    return f"{gains[0]:z.1f} / {gains[1]:z.3f}"


def recorded_quality(cases: list[Case]) -> None:
    gains = {
        name: [case.gains(enhance(case.mixture)) for case in cases]
        for name, enhance in ENHANCERS.items()
    } | {
        name: [case.gains(best_of_each_turn(separator, case)) for case in cases]
        for name, separator in SEPARATORS.items()
    }
    print_table(
        "Recorded scenes: gain in SI-SDR (dB) / STOI",
        ["Method", *RECORDED, "Mean"],
        ([name, *map(show, each), show(np.mean(each, axis=0))] for name, each in gains.items()),
    )


def recorded_readings(cases: list[Case]) -> None:
    def row(case: Case) -> list[str]:
        spacing, angles = RECORDED[case.name]
        blocks = case.enhance(array=f"linear:{spacing}").blocks
        return [
            case.name,
            ", ".join(f"{nrr:.1f}" for nrr in case.first_second_nrr(blocks)),
            f"{np.mean(case.labels_right(blocks)):.0%}",
            f"{np.median(case.direction_errors(blocks, angles)):.0f}",
            f"{np.median(wide_scenes.estimate_errors(blocks)):.1f}",
        ]

    header = "NRR in each turn's first second (dB)", "Blocks labelled right"
    errors = "Median direction error (°)", "Median error of the NRR estimate (dB)"
    print_table("Recorded scenes: readings", ["Scene", *header, *errors], map(row, cases))


def wide_quality(material: Material) -> None:
    gains: dict[str, list] = {name: [] for name in ENHANCERS if name != "DeepFilterNet3"}
    for seed in wide_scenes.CHECK_SEEDS:
        case = wide_scenes.random_scene(material, seed)
        for name, each in gains.items():
            each.append(case.gains(ENHANCERS[name](case.mixture)))
    print_table(
        f"{len(wide_scenes.CHECK_SEEDS)} random rooms: SI-SDR (dB) / STOI gain",
        ["Method", "Mean", "Worst"],
        ([name, show(np.mean(each, 0)), show(np.min(each, 0))] for name, each in gains.items()),
    )


def stress(material: Material) -> None:
    voice, noise = next(iter(material.voices.values())), material.noises["station"]
    names = "tracking", "tracking, low delay", "RNNoise"
    print_table(
        "Stress cases, 2 microphones, 5 dB SNR unless stated: gain in SI-SDR (dB) / STOI",
        ["Case", *names],
        (
            [case.name, *(show(case.gains(ENHANCERS[name](case.mixture))) for name in names)]
            for case in wide_scenes.stress_cases(voice, noise)
        ),
    )


def times_real_time(enhance: Enhance, audio: np.ndarray, rate: int = RATE) -> str:
    seconds = least_seconds(lambda: enhance(audio), budget=1)
    return f"{len(audio) / rate / seconds:.{0 if seconds < 1 else 1}f}"


def speed(material: Material) -> None:
    voice, noise = next(iter(material.voices.values())), material.noises["station"]
    scene = wide_scenes.plain_scene(voice, noise, 8, ((2, SPEED_SECONDS),)).mixture
    inputs = [scene[:, :count].copy() for count in (1, 2, 4, 8)]
    ours = {name: ENHANCERS[name] for name in ("tracking", "tracking, low delay")}
    rows = [
        [name, *(times_real_time(enhance, audio) for audio in inputs)]
        for name, enhance in (ours | {"tracking, 10 ms chunks": tracking_in_chunks}).items()
    ]
    full_band = partial(tracking, rate=48000)
    upsampled = (resample(audio, RATE, 48000) for audio in inputs)
    rows.append(["tracking at 48 kHz", *(times_real_time(full_band, x, 48000) for x in upsampled)])
    for name in "RNNoise", "noisereduce":
        rows.append([name, times_real_time(ENHANCERS[name], inputs[0]), "", "", ""])
    for name, separator in SEPARATORS.items():
        rows.append([name, "", *(times_real_time(separator, audio) for audio in inputs[1:])])
    header = ["Method", "1 channel", "2", "4", "8"]
    print_table("Speed on one core, waveform to waveform: times real time", header, rows)


def main() -> None:
    folder = os.environ.get("BSSGUI_RECORDINGS")
    recordings = Path(folder) if folder else None
    if recordings:
        cases = [wide_scenes.recorded_scene(recordings, name) for name in RECORDED]
        recorded_quality(cases)
        recorded_readings(cases)
    else:
        print("BSSGUI_RECORDINGS is not set, so only synthetic voices and noises are used.\n")
    material = wide_scenes.all_material(recordings)
    wide_quality(material)
    stress(material)
    speed(material)


if __name__ == "__main__":
    main()
