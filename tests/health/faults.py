"""What goes wrong with microphones."""

from functools import cache

import numpy as np

from bssgui.scenes.builtin import load_scene
from bssgui.scenes.samples import load_voice

RATE = 16000


def _noise(x):
    return np.random.default_rng(1).normal(size=len(x))


def _mains(x, harmonics):
    phase = 2 * np.pi * 50 * np.arange(len(x)) / RATE
    return sum(np.sin(k * phase + k) / k**0.7 for k in range(1, harmonics + 1))


FAULTS = {
    "static": lambda x: 2 * x.std() * _noise(x),
    "added static": lambda x: x + 2 * x.std() * _noise(x),
    "crackle": lambda x: x + 20 * x.std() * (np.abs(_noise(x)) > 3),
    "hum": lambda x: x + 3 * x.std() * _mains(x, 1),
    "buzz": lambda x: x + 2 * x.std() * _mains(x, 30),
    "only hum": lambda x: x.std() * (_mains(x, 1) + _noise(x) / 150),
    "muted": lambda x: 0 * x,
    "stuck": lambda x: 0 * x + 0.3,
    "dead": lambda x: x.std() * _noise(x) / 300,
}


def spoilt(audio, channel, fault, start, stop=None):
    audio, part = audio.copy(), slice(int(start * RATE), stop and int(stop * RATE))
    audio[part, channel] = FAULTS[fault](audio[part, channel])
    return audio


@cache
def station():
    """Four microphones in noise, with a talker from 3 s on: the mixture and the speech."""
    scene = load_scene("station")
    return scene.mixture[: 16 * RATE], scene.speech[: 16 * RATE]


def call(handover, bleed=0.0, noise=1e-4):
    """A host on channel 1 until `handover` seconds, and then a guest on channel 2."""
    is_host = np.arange((handover + 4) * RATE) < handover * RATE
    voices = np.c_[
        load_voice("cori")[: len(is_host)] * is_host, load_voice("john")[: len(is_host)] * ~is_host
    ]
    audio = voices + bleed * np.roll(voices[:, ::-1], 50, axis=0)
    return audio + noise * np.random.default_rng(0).normal(size=audio.shape)
