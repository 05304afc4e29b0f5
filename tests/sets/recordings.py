"""Short noisy recordings and their clean speech, as data sets have them."""

import csv
from pathlib import Path

import numpy as np
import soundfile
from scipy import signal

from bssgui.scenes.samples import load_voice

RATE = 16000


def pair(number, seconds=1.6, pause=0.4):
    """Mono: the recording and its speech, which a pause precedes."""
    voice = load_voice(("john", "cori", "norman")[number % 3])[2 * number * RATE :]
    speech = np.pad(voice[: round(seconds * RATE)], (round(pause * RATE), 0))
    speech = (0.05 * speech / speech.std()).astype(np.float32)
    noise = np.random.default_rng(number).standard_normal(len(speech), np.float32)
    return speech + np.float32(0.02 + 0.005 * number) * noise, speech


def at_rate(audio, rate):
    return signal.resample(audio, len(audio) * rate // RATE)


def write(path, audio, rate=RATE):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    kind = path.suffix[1:].upper()
    soundfile.write(path, audio, rate, "FLOAT" if kind == "WAV" else "PCM_24", format=kind)


def write_set(folder, names, **shape):
    for number, name in enumerate(names):
        for part, audio in zip(("noisy", "clean"), pair(number, **shape), strict=True):
            write(folder / part / name, audio)


def read_csv(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
