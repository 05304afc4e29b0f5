"""The corpus: which files are held out, and the dry sounds that scenes are made from."""

import csv
import pickle
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from scipy.ndimage import uniform_filter
from scipy.signal import istft, stft

from training import RATE, noises, voices
from training.split import MUSIC, is_held_out

# The hardest noises that people meet indoors and in towns, of which the corpus has few.
_EVERYDAY = re.compile(
    r"berlin|city|crowd|chatter|underground|machine|hum|blacksmith|construction|train|engine"
    r"|speechcommands|applause|typing|vacuum|indoors"
)
# Too like a child's or a shouting voice to be taught as noise.
VOICE_LIKE = re.compile(r"laughing|crying_baby|dude_miaowing")


@dataclass(frozen=True)
class Shelf:
    """Float16 clips of unit power, and how likely each is to be drawn."""

    clips: list[np.ndarray]
    chances: np.ndarray

    @classmethod
    def of(cls, clips: list[np.ndarray], weights: list[float] | None = None) -> "Shelf":
        chances = np.sqrt([len(clip) for clip in clips]) * (weights or 1)
        scaled = [(clip / (clip.std() + 1e-9)).astype(np.float16) for clip in clips]
        return cls(scaled, chances / chances.sum())

    def pick(self, rng: np.random.Generator) -> np.ndarray:
        return self.clips[rng.choice(len(self.clips), p=self.chances)]


def without_hiss(voice: np.ndarray) -> tuple[np.ndarray, float]:
    """Gate a recording's own background, or the network would learn to keep it. Also its SNR."""
    _, _, spectra = stft(voice, window="cosine", nperseg=512)
    power = abs(spectra) ** 2
    level = power[3:].sum(axis=0)
    sounding = level > 1e-7 * level.mean()
    floor = power[:, sounding & (level <= np.quantile(level[sounding], 0.12))].mean(axis=1)
    nearby = np.maximum(uniform_filter(power, 3), 0.5 * power) + 1e-20
    gain = (1 - 2.5 * floor[:, None] / nearby).clip(0.03)
    snr = 10 * np.log10(level.mean() / floor[3:].sum())
    return istft(spectra * gain, window="cosine")[1][: len(voice)], snr


def _read(folder: Path) -> dict[str, np.ndarray]:
    paths = (path for path in sorted(folder.glob("*.opus")) if not is_held_out(path))
    return {path.stem: soundfile.read(path, dtype="float32")[0] for path in paths}


def _make_shelves(corpus: Path, soundfont: Path) -> dict[str, Shelf]:
    rng = np.random.default_rng(0)
    clips, snrs = zip(*map(without_hiss, _read(corpus / "speech").values()), strict=True)
    speech = Shelf.of(list(clips), list(np.interp(snrs, [20, 35], [0.3, 1])))
    recorded = defaultdict(list)
    for name, clip in _read(corpus / "noise").items():
        if not VOICE_LIKE.search(name):
            kind = "everyday" if _EVERYDAY.search(name) else "other"
            recorded["music" if MUSIC.search(name) else kind].append(clip)

    def spoken(seconds: int) -> np.ndarray:
        return voices.excerpt(rng, speech.pick(rng), seconds * RATE)

    band = noises.Band(soundfont)
    made = {
        "whisper": [voices.whisper(rng, spoken(8)) for _ in range(120)],
        "drawl": [voices.drawl(rng, spoken(3)) for _ in range(100)],
        "chant": [voices.chant(rng, spoken(3)) for _ in range(100)],
        "babble": [
            sum(rng.lognormal(0, 0.25) * spoken(15) for _ in range(rng.integers(4, 14)))
            for _ in range(150)
        ],
        "band": [band.play(rng, 10) for _ in range(1500)],
        "tones": [noises.tones(rng, 8) for _ in range(1000)],
        "machine": [noises.machine(rng, 6) for _ in range(200)],
        "clatter": [noises.clatter(rng, 10) for _ in range(200)],
    }
    return {"speech": speech} | {name: Shelf.of(each) for name, each in (recorded | made).items()}


def load_shelves(corpus: Path, soundfont: Path, cache: Path) -> dict[str, Shelf]:
    """Everything but the held-out files, by kind. Made once, and then read from `cache`."""
    if not cache.exists():
        cache.write_bytes(pickle.dumps(_make_shelves(corpus, soundfont)))
    return pickle.loads(cache.read_bytes())


def write_credits(corpus: Path, path: Path) -> None:
    """The file, length, authors and licence of all that the weights were trained on."""
    with (corpus / "credits.csv").open(encoding="utf-8", newline="") as source:
        header, *rows = (row[:4] for row in csv.reader(source))
    used = (row for row in rows if row[0].endswith(".opus") and not is_held_out(Path(row[0])))
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *used])
