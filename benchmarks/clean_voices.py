"""Dry, clean speech in several manners, which an enhancer must leave as it is."""

import numpy as np
from scipy.signal import lfilter, resample_poly

from benchmarks.wide_scenes import RATE
from training.voices import chant, drawl, whisper


def manners(voice: np.ndarray, seed: int = 0) -> dict[str, np.ndarray]:
    """All but the first are made from the voice by signal processing, and peak at 1."""
    rng = np.random.default_rng(seed)
    voice = voice[np.argmax(abs(voice) > 2 * voice.std()) :][: 10 * RATE] / voice.std()
    voice = voice.astype(np.float32)
    brighter = lfilter([1, -0.8], [1], resample_poly(voice, 9, 10))
    sounds = {
        "spoken": voice,
        "child-like": resample_poly(voice, 10, 13),
        "shout-like": np.tanh(0.5 * brighter / brighter.std()),
        "whispered": whisper(rng, voice),
        "drawn out": drawl(rng, voice[: 3 * RATE]),
        "held vowels": chant(rng, voice[: 3 * RATE]),
    }
    return {name: (sound / abs(sound).max()).astype(np.float32) for name, sound in sounds.items()}
