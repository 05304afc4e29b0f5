"""Noises that the corpus has too few of: music, ringtones, machines and clatter."""

from pathlib import Path

import numpy as np
from scipy.signal import lfilter, resample_poly

from training import RATE
from training.voices import wander

# General MIDI without its choirs, voices, whistle and breath.
_INSTRUMENTS = [n for n in range(128) if n not in (52, 53, 54, 85, 91, 121)]
# Pianos, mallets, guitars, strings, brass and reeds.
_COMMON = [0, 0, 0, 1, 4, 5, 8, 10, 11, 12, 13, 24, 25, 26, 27, 40, 41, 42, 48, 56, 57, 59, 65, 66]
_SCALES = (0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10), (0, 3, 5, 6, 7, 10), (0, 2, 4, 7, 9)
_DRUMS = 9


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


class Band:
    """Improvises on the instruments of a General MIDI sound font."""

    def __init__(self, soundfont: Path) -> None:
        import tinysoundfont

        self._synth = tinysoundfont.Synth(samplerate=2 * RATE)
        self._font = self._synth.sfload(str(soundfont), max_voices=48)

    def play(self, rng: np.random.Generator, seconds: int) -> np.ndarray:
        synth, step = self._synth, int(log_uniform(rng, 0.08, 0.4) * 2 * RATE)
        scale, key = _SCALES[rng.integers(len(_SCALES))], rng.integers(12)
        parts = []
        for channel in range(rng.choice([1, 1, 2, 2, 3, 4])):
            if channel == 0 or rng.random() < 0.7:
                instrument = int(rng.choice(_INSTRUMENTS if rng.random() < 0.55 else _COMMON))
            synth.program_select(channel, self._font, 0, instrument)
            synth.control_change(channel, 7, int(rng.integers(75, 128)))
            octave = rng.choice([4, 4, 5, 5, 6] if channel == 0 else [2, 3, 3, 4, 5, 6])
            pace, n_notes = rng.choice([1, 1, 2, 2, 4, 8]), rng.choice([1, 1, 1, 2, 3, 4])
            parts.append((octave, pace, n_notes, rng.choice([0, 0, 0, 400, 1500])))
        synth.program_select(_DRUMS, self._font, 0, int(rng.choice([0, 8, 16, 24, 25, 32])), True)
        kit = [36, 38, 42, *rng.integers(35, 71, 2)] if rng.random() < 0.35 else []
        beats = rng.random((len(kit), 16)) < rng.uniform(0.1, 0.5, (len(kit), 1))
        # Phrases, with rests and swells between them, are what makes music like speech.
        n_ticks = seconds * 2 * RATE // step
        playing = wander(rng, n_ticks, rng.uniform(3, 10) / RATE) > rng.choice([-9, -0.8, -0.2])
        force = 95 + rng.uniform(0, 25) * wander(rng, n_ticks, rng.uniform(1, 8) / RATE)
        playing[:4], busy, pedal = True, rng.uniform(0.5, 1), rng.choice([1, 1, 1, 4])
        degrees, pieces = np.zeros(len(parts), int), []
        for tick in range(n_ticks):
            for channel, (octave, pace, n_notes, _) in enumerate(parts):
                if tick % (pace * pedal) == 0 and rng.random() < 0.85:
                    synth.notes_off(channel)
                if tick % pace == 0 and playing[tick] and (tick == 0 or rng.random() < busy):
                    degrees[channel] = np.clip(degrees[channel] + rng.integers(-3, 4), -5, 7)
                    for degree in degrees[channel] + 2 * np.arange(n_notes):
                        above, place = divmod(degree, len(scale))
                        note = 12 * (octave + above) + key + scale[place]
                        velocity = np.clip(force[tick] + rng.normal(0, 10), 30, 127)
                        synth.noteon(channel, int(note), int(velocity))
            for drum, pattern in zip(kit, beats, strict=True):
                if pattern[tick % 16]:
                    synth.noteon(_DRUMS, int(drum), int(rng.integers(60, 115)))
            for eighth in range(8):
                vibrato = np.sin(2 * np.pi * 5.5 * (tick + eighth / 8) * step / (2 * RATE))
                for channel, (*_, depth) in enumerate(parts):
                    synth.pitchbend(channel, int(8192 + depth * vibrato))
                pieces.append(np.frombuffer(synth.generate(step // 8), np.float32)[::2].copy())
        synth.sounds_off()
        sound = np.concatenate(pieces)
        if rng.random() < 0.15:  # A small loudspeaker, or a loud master.
            sound = np.tanh(sound / (sound.std() + 1e-9) * rng.uniform(0.3, 1.5))
        return resample_poly(sound, 1, 2)


def _harmonics(pitch: np.ndarray, levels: np.ndarray) -> np.ndarray:
    phase = 2 * np.pi * np.cumsum(pitch) / RATE
    return sum(
        level * np.sin((n * phase).astype("f4")) * (n * pitch < RATE / 2)
        for n, level in enumerate(levels, 1)
    )


def tones(rng: np.random.Generator, seconds: int) -> np.ndarray:
    """A ringtone, alarm or siren: a tune, a warble, a sweep or beeps, in bursts."""
    time = np.arange(seconds * RATE) / RATE
    kind = rng.choice(["tune", "tune", "warble", "sweep", "beep"])
    pace = log_uniform(rng, *{"warble": (6, 60), "sweep": (0.3, 6)}.get(kind, (2, 12)))
    note, within = (time * pace).astype(int), time * pace % 1
    semitones = {
        "tune": np.resize(rng.integers(-7, 8, rng.integers(3, 16)), note[-1] + 1)[note],
        "warble": note % 2 * rng.uniform(1, 8),
        "sweep": rng.uniform(-12, 12) * (within if rng.random() < 0.5 else abs(2 * within - 1)),
        "beep": 0 * time,
    }[kind]
    pitch = log_uniform(rng, 250, 3000) * 2 ** (semitones / 12)
    numbers = np.arange(1, rng.choice([2, 3, 5, 12]))
    levels = numbers ** -rng.uniform(0.5, 2) * (numbers % 2 if rng.random() < 0.3 else 1)
    levels *= rng.lognormal(0, 0.7, len(levels))
    sound = _harmonics(pitch, levels)
    if rng.random() < 0.4:
        sound += rng.uniform(0.2, 1) * _harmonics(pitch * rng.uniform(1.03, 4.2), levels)
    if kind in ("tune", "beep"):
        sound *= np.exp(-within * rng.choice([0, 1, 2, 5])) * (within < rng.uniform(0.5, 1.3))
    return sound * (time / rng.uniform(0.8, 4) % 1 < rng.uniform(0.35, 1.3))


def machine(rng: np.random.Generator, seconds: int) -> np.ndarray:
    """A motor's harmonics over a throbbing rush."""
    n_samples = seconds * RATE
    drift = rng.choice([0, 0.003, 0.03]) * wander(rng, n_samples, 1.5)
    levels = rng.lognormal(0, 1, 30) * np.arange(1, 31) ** -rng.uniform(0, 1.5)
    hum = _harmonics(log_uniform(rng, 25, 400) * np.exp(drift), levels)
    rush = lfilter([1], [1, -rng.uniform(0, 0.98)], rng.normal(size=n_samples))
    turn = 2 * np.pi * log_uniform(rng, 1, 60) * np.arange(n_samples) / RATE
    sound = hum / hum.std() + log_uniform(rng, 0.1, 3) * rush / rush.std()
    return sound * np.exp(rng.choice([0, 0.3, 1.2]) * np.sin(turn))


def clatter(rng: np.random.Generator, seconds: int) -> np.ndarray:
    """Things that are put down, knocked and scraped, over a faint rush."""
    time = np.arange(RATE // 2) / RATE
    sound = lfilter([0.1], [1, -rng.uniform(0, 0.97)], rng.normal(size=seconds * RATE))
    sound *= log_uniform(rng, 0.02, 1)
    lowest = log_uniform(rng, 120, 2000)
    for start in rng.integers(len(sound) - len(time), size=int(seconds * log_uniform(rng, 1, 9))):
        click = lfilter([1], [1, -rng.uniform(-0.5, 0.9)], rng.normal(size=len(time)))
        modes = lowest * (7800 / lowest) ** rng.random((rng.integers(2, 9), 1))
        decays = log_uniform(rng, 0.005, 0.15) * rng.lognormal(0, 0.4, modes.shape)
        ring = (np.sin(2 * np.pi * modes * time) * np.exp(-time / decays)).mean(axis=0)
        knock = click * np.exp(-time / log_uniform(rng, 0.002, 0.05)) + rng.uniform(0, 3) * ring
        sound[start : start + len(time)] += rng.lognormal(0, 0.8) * knock
    return sound
