"""`bssgui compare` against a plain loop over `enhance`, pystoi and fast_bss_eval."""

import argparse
import csv
import os
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import soundfile

from bssgui.audio.files import read_audio
from bssgui.audio.resampling import resample

RATE = 16000
PLAIN = """
import sys, pathlib, bssgui, fast_bss_eval.numpy, pystoi, soundfile
folder = pathlib.Path(sys.argv[1])
for path in sorted((folder / "noisy").iterdir()):
    noisy, rate = soundfile.read(path, always_2d=True)
    clean = soundfile.read(folder / "clean" / path.name)[0]
    methods = ["tracking"] + ["gated", "conventional"] * (noisy.shape[1] > 1)
    for method in ["input", *methods]:
        output = noisy[:, 0] if method == "input" else bssgui.enhance(noisy, rate, method).audio
        output = output.astype(float)
        si_sdr = fast_bss_eval.numpy.si_sdr(clean[None], output[None])[0]
        print(path.name, method, si_sdr, pystoi.stoi(clean, output, rate), sep=",")
"""


def sounds(folder: Path) -> list[np.ndarray]:
    paths = sorted(folder.iterdir())[::20]
    return [resample(a[: 12 * rate, 0], rate, RATE) for a, rate in map(read_audio, paths)]


def write_set(folder: Path, count: int, n_channels: int, voices: list, noises: list) -> None:
    """Utterances of 2 to 4 s at 0 to 15 dB SNR, in 16-bit files."""
    rng = np.random.default_rng(0)
    for part in ("noisy", "clean"):
        (folder / part).mkdir(parents=True)
    for number in range(count):
        voice, length = voices[number % len(voices)], round(rng.uniform(2, 4) * RATE)
        speech = voice[rng.integers(len(voice) - length) :][:length]
        speech = 0.04 * speech / speech.std()
        noise = np.resize(noises[rng.integers(len(noises))], length)
        noise *= 0.04 / noise.std() * 10 ** (-rng.uniform(0, 15) / 20)
        channels = [np.roll(speech, k) + np.roll(noise, -2 * k) for k in range(n_channels)]
        for part, audio in ("noisy", np.column_stack(channels)), ("clean", speech):
            soundfile.write(folder / part / f"{number}.wav", audio.clip(-1, 1), RATE)


def measured(command: list, log: Path) -> tuple[float, float, float]:
    """Seconds, CPU seconds, and the peak megabytes of all its processes together."""
    began, used, peak = time.perf_counter(), sum(os.times()[2:4]), 0
    with log.open("w") as output:
        process = psutil.Popen([sys.executable, *command], stdout=output)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.5)
    return time.perf_counter() - began, sum(os.times()[2:4]) - used, peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mono", type=int, nargs="*", default=[100, 1000], metavar="FILES")
    parser.add_argument("--stereo", type=int, nargs="*", default=[300], metavar="FILES")
    arguments, corpus = parser.parse_args(), Path(os.environ["BSSGUI_CORPUS"])
    voices, noises = sounds(corpus / "speech"), sounds(corpus / "noise")
    voices = [voice for voice in voices if len(voice) > 5 * RATE]
    print(
        "| Files | Microphones | Plain loop: s (CPU s) | `compare`: s (CPU s) | Times as fast "
        "| Peak memory (MB) | Largest difference: SI-SDR / STOI |\n|---|---|---|---|---|---|---|"
    )
    for count, n_channels in [(n, 1) for n in arguments.mono] + [(n, 2) for n in arguments.stereo]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_set(folder, count, n_channels, voices, noises)
            plain = measured(["-c", PLAIN, folder], folder / "plain.csv")
            words = folder / "noisy", "--clean", folder / "clean", "-o", folder / "report"
            ours = measured(["-m", "bssgui", "compare", *words], folder / "log.txt")
            with (folder / "plain.csv").open() as file:
                expected = {tuple(row[:2]): np.array(row[2:], float) for row in csv.reader(file)}
            with (folder / "report" / "files.csv").open() as file:
                errors = [
                    expected[r["file"], r["method"]] - [float(r["si_sdr"]), float(r["stoi"] or 0)]
                    for r in csv.DictReader(file)
                ]
            assert len(errors) == len(expected)
        worst = " / ".join(f"{error:.0e}" for error in np.abs(errors).max(axis=0))
        times = " | ".join(f"{seconds:.1f} ({cpu:.1f})" for seconds, cpu, _ in (plain, ours))
        cells = count, n_channels, times, f"{plain[0] / ours[0]:.2f}", f"{ours[2]:.0f}", worst
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
