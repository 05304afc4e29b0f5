"""The talkers and the noises of the paper's experiment: the samples, or the user's folders."""

from pathlib import Path

import numpy as np

from bssgui.core.errors import InputError
from bssgui.scenes.paper import DURATION, N_TALKERS, RATE, TURN_SECONDS, Conditions
from bssgui.scenes.samples import VOICES, load_file, load_noise, load_voice

Sounds = dict[str, np.ndarray]

_AUDIO_SUFFIXES = {
    ".aac", ".aif", ".aifc", ".aiff", ".au", ".bwf", ".caf", ".flac", ".m4a", ".mp3", ".oga",
    ".ogg", ".opus", ".rf64", ".sph", ".w64", ".wav", ".wma",
}  # fmt: skip


def _entries(folder: Path) -> list[Path]:
    """Without hidden files, such as the ._ twins that macOS leaves on other disks."""
    try:
        paths = [path for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {str(error.strerror).lower()}.") from None
    return sorted(paths, key=lambda path: (path.name.casefold(), path.name))


def _audio_files(path: Path) -> list[Path]:
    if path.is_dir():
        return [file for entry in _entries(path) for file in _audio_files(entry)]
    return [path] if path.suffix.lower() in _AUDIO_SUFFIXES else []


def _joined(files: list[Path], seconds: float) -> np.ndarray:
    audio = np.zeros(0, np.float32)
    for file in files:
        if len(audio) < seconds * RATE:
            audio = np.concatenate([audio, load_file(file, RATE, seconds)])
    return audio


def load_talkers(folder: Path | None) -> tuple[Sounds, list[str]]:
    """One talker for each audio file or subfolder, and notes for the user."""
    if folder is None:
        return {name: load_voice(name, RATE) for name in VOICES}, []
    voices: Sounds = {}
    notes = []
    for entry in _entries(folder):
        if not (files := _audio_files(entry)):
            continue
        if len(voices) == N_TALKERS:
            notes.append(f"Only the first {N_TALKERS} talkers are used: {', '.join(voices)}.")
            break
        voices[entry.name] = voice = _joined(files, 2 * TURN_SECONDS)
        if len(voice) < TURN_SECONDS * RATE:
            notes.append(f"{entry.name} lasts {len(voice) / RATE:.1f} s, so it repeats in a turn.")
    if len(voices) < 2:
        raise InputError(
            f"{folder} must hold at least two talkers, each as an audio file or a subfolder."
        )
    return voices, notes


def load_noises(path: Path | None) -> Sounds:
    """One file, or as many of a folder's as there can be pairs."""
    if path is None:
        return {"station": load_noise(RATE)}
    if not path.is_dir():
        return {path.name: load_file(path, RATE, DURATION + 1)}
    if not (files := _audio_files(path)[: Conditions.pairs]):
        raise InputError(f"{path} holds no audio file.")
    return {
        file.relative_to(path).as_posix(): load_file(file, RATE, DURATION + 1) for file in files
    }
