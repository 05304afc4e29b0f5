"""Makes the files in this folder. See README.md for the command."""

import argparse
import json
import re
from pathlib import Path

import numpy as np
import soundfile
from scipy import signal

from bssgui.scenes.samples import SAMPLE_RATE as RATE
from bssgui.scenes.samples import VOICES, load_voice

FOLDER = Path(__file__).parent
MODELS = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
    "norman": "en/en_US/norman/medium/en_US-norman-medium.onnx",
}
TURN_SECONDS = 15  # the paper's; paragraphs are paced so that such a turn ends with a sentence
NOISE_SECONDS = 54


def unit(audio: np.ndarray) -> np.ndarray:
    return audio / audio.std()


def save(name: str, audio: np.ndarray, description: str) -> None:
    audio = unit(audio) * min(0.06, 0.9 / np.abs(unit(audio)).max())
    with soundfile.SoundFile(FOLDER / f"{name}.flac", "w", RATE, 1, "PCM_16") as file:
        file.title = f"{name} (synthetic)"
        file.comment = f"Synthetic, not a recording. {description}"
        file.write(audio)


def make_voices() -> None:
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice, SynthesisConfig

    def say(voice: PiperVoice, text: str, pace: float) -> list[np.ndarray]:
        """The sentences of `text`, without silence at their ends."""
        config = SynthesisConfig(length_scale=pace, normalize_audio=False)
        sentences = []
        for sentence in re.split(r"(?<=[.?!]) ", text):
            (chunk,) = voice.synthesize(sentence, config)
            audio = signal.resample_poly(chunk.audio_float_array, RATE, chunk.sample_rate)
            loud = np.flatnonzero(np.abs(audio) > 0.01 * np.abs(audio).max())
            audio = audio[max(loud[0] - 320, 0) : loud[-1] + 800]
            sentences.append(audio * signal.windows.tukey(len(audio), 320 / len(audio)))
        return sentences

    def fill_turn(voice: PiperVoice, text: str) -> tuple[list[np.ndarray], float, float]:
        """Sentences, the pause after each in seconds, and the pace that they took."""
        pace = 1.1
        for _ in range(10):
            sentences = say(voice, text, pace)
            spoken = sum(map(len, sentences)) / RATE
            pause = (TURN_SECONDS - spoken) / len(sentences)
            if 0.4 <= pause <= 0.75:
                return sentences, pause, pace
            pace *= (TURN_SECONDS - 0.6 * len(sentences)) / spoken
        raise SystemExit(f"This does not fit a turn: {text}")

    rng = np.random.default_rng(0)
    for name, paragraphs in json.loads((FOLDER / "texts.json").read_text("utf-8")).items():
        hf_hub_download("rhasspy/piper-voices", MODELS[name] + ".json")
        voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", MODELS[name]))
        turns = [fill_turn(voice, text) for text in paragraphs[:-1]]
        turns.append((say(voice, paragraphs[-1], turns[-1][2]), 0.6, turns[-1][2]))
        print(name, "pace", [round(pace, 2) for *_, pace in turns])
        audio = np.concatenate(
            [np.pad(part, (0, round(pause * RATE))) for parts, pause, _ in turns for part in parts]
        )
        audio = signal.sosfilt(signal.butter(2, 50, "high", fs=RATE, output="sos"), audio)
        audio = unit(audio) + 10 ** (-58 / 20) * rng.normal(size=len(audio))
        save(name, audio, f"Text to speech by Piper with the voice {Path(MODELS[name]).stem}.")


def make_noise() -> None:
    """Every step is circular, so the end runs into the start."""
    rng = np.random.default_rng(1)
    length = NOISE_SECONDS * RATE
    time = np.arange(length) / RATE
    frequencies = np.fft.rfftfreq(length, 1 / RATE).clip(1)

    def band(audio: np.ndarray, low: float, high: float, order: int = 1) -> np.ndarray:
        gain = ((1 + (low / frequencies) ** 4) * (1 + (frequencies / high) ** (2 * order))) ** -0.5
        return unit(np.fft.irfft(np.fft.rfft(audio) * gain))

    def in_hall(audio: np.ndarray) -> np.ndarray:
        response = rng.normal(size=2 * RATE) * 10 ** (-3 * time[: 2 * RATE] / 1.8)
        return unit(np.fft.irfft(np.fft.rfft(audio) * np.fft.rfft(response, length)))

    def white() -> np.ndarray:
        return rng.normal(size=length)

    babble = np.zeros(length)
    for voice in [load_voice(name) for name in VOICES] * 16:
        # Backwards and at another pitch, so that no talker of a scene is heard in the crowd.
        other = signal.resample_poly(voice[::-1], rng.integers(85, 116), 100)
        other = np.roll(np.resize(other, length), rng.integers(length))
        babble += rng.uniform(0.5, 1) * in_hall(other)
    passing = np.exp(-(((time - 0.45 * NOISE_SECONDS) / 5) ** 2))
    wheels = 1 + sum(np.exp(-((time - delay) % 0.9) / 0.04) for delay in (0, 0.16))
    train = passing * in_hall(wheels * band(white(), 90, 700))
    hum = sum(np.sin(2 * np.pi * pitch * time) / pitch * 100 for pitch in (100, 200, 300))
    rumble, ventilation = band(white(), 45, 130, 2), band(white(), 150, 1200) + 0.1 * hum
    noise = band(babble, 120, 4000) + 0.45 * rumble + 0.5 * ventilation + 0.8 * train
    save("station", noise, "Babble from reversed Piper voices, and filtered random noise.")


def make_music() -> None:
    """Eight bars of a tune over chords, bass and drums. The last notes ring into the first."""
    rng, beat = np.random.default_rng(2), RATE // 2
    music = np.zeros(32 * beat)

    def play(sound: np.ndarray, at: float, level: float) -> None:
        music[(round(at * beat) + np.arange(len(sound))) % len(music)] += level * sound

    def note(key: int, beats: float, decay: float, brightness: float) -> np.ndarray:
        time = np.arange(round((beats + 0.3) * beat)) / RATE
        pitch = 440 * 2 ** ((key - 69) / 12)
        numbers = np.arange(1.0, min(7000 // pitch, 20))[:, None]
        partials = np.sin(2 * np.pi * numbers * pitch * time + rng.uniform(0, 6, numbers.shape))
        partials *= numbers**-brightness * np.exp(-decay * np.sqrt(numbers) * time)
        return partials.sum(axis=0) * np.minimum(np.minimum(time / 0.006, time[::-1] / 0.1), 1)

    time = np.arange(beat // 2) / RATE
    kick = np.sin(2 * np.pi * (55 * time - 2 * np.exp(-40 * time))) * np.exp(-18 * time)
    chords = (57, 60, 64), (53, 57, 60), (55, 60, 64), (55, 59, 62)
    tune = (
        (76, 74, 72, 69), (72, 69, 72, 77), (76, 79, 76, 72), (74, 71, 67, 74),
        (76, 81, 79, 76), (77, 72, 69, 72), (76, 72, 79, 76), (74, 79, 74, 71),
    )  # fmt: skip
    for bar, keys in enumerate(tune):
        chord = chords[bar % 4]
        for key in chord:
            play(note(key, 4, 0.3, 1.3), 4 * bar, 0.25)
        for step, key in enumerate(keys):
            at = 4 * bar + step
            play(note(key, 1, 2, 1.2), at, 0.7)
            play(note(chord[step % 3] + 12, 0.5, 5, 1), at + 0.5, 0.3)
            play(note(chord[0] - 12, 0.7, 2.5, 1.5), at, 0.5)
            snare = rng.normal(size=len(time)) * np.exp(-25 * time)
            play(0.4 * snare if step % 2 else kick, at, 0.9)
            play(np.diff(rng.normal(size=len(time) + 2), 2) * np.exp(-70 * time), at + 0.5, 0.06)
    save("music", music, "A tune written for this project, from sine waves and random noise.")


def make_responses() -> None:
    from bssgui.scenes.builtin import RESPONSE_FILE, SCENES, STORED
    from bssgui.scenes.room import compute_responses

    arrays = {
        f"{key}_{part}": taps.astype(np.float16)
        for key in STORED
        for part, taps in compute_responses(SCENES[key].layout)._asdict().items()
    }
    np.savez(FOLDER / RESPONSE_FILE, **arrays)


if __name__ == "__main__":
    steps = {
        "voices": make_voices,
        "noise": make_noise,
        "music": make_music,
        "responses": make_responses,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="+", choices=steps)
    for step in parser.parse_args().steps:
        steps[step]()
