"""Ways of speaking that the corpus lacks, made from its speech."""

import av
import numpy as np
from scipy import fft
from scipy.signal import ShortTimeFFT

from training import RATE

_TRANSFORM = ShortTimeFFT(np.hanning(513)[:-1], 128, RATE)
_ENVELOPE_TERMS = 30


def excerpt(rng: np.random.Generator, clip: np.ndarray, n_samples: int) -> np.ndarray:
    """From a random place, going round if the clip is short."""
    return np.resize(np.roll(clip, -rng.integers(len(clip)))[:n_samples], n_samples).astype("f4")


def wander(rng: np.random.Generator, n_samples: int, seconds: float) -> np.ndarray:
    """A random curve of about unit size that turns every `seconds`."""
    knots = rng.normal(size=int(n_samples / RATE / seconds) + 2)
    return np.interp(np.arange(n_samples) / (RATE * seconds), np.arange(len(knots)), knots)


def _envelope(voice: np.ndarray) -> np.ndarray:
    """The formants without the harmonics, `(n_bins, n_frames)`."""
    cepstrum = fft.irfft(np.log(abs(_TRANSFORM.stft(voice)) + 1e-4), axis=0)
    cepstrum[_ENVELOPE_TERMS : 1 - _ENVELOPE_TERMS] = 0
    return np.exp(fft.rfft(cepstrum, axis=0).real)


def _excite(source: np.ndarray, envelope: np.ndarray) -> np.ndarray:
    return _TRANSFORM.istft(_TRANSFORM.stft(source) * envelope, k1=len(source))


def whisper(rng: np.random.Generator, voice: np.ndarray) -> np.ndarray:
    thinning = 1 / (1 + (rng.uniform(60, 700) / (_TRANSFORM.f[:, None] + 1)) ** 2)
    return _excite(rng.normal(size=len(voice)), _envelope(voice) * thinning)


def drawl(rng: np.random.Generator, voice: np.ndarray) -> np.ndarray:
    """Two to eight times as slow, at the same pitch."""
    graph = av.filter.Graph()
    source = graph.add_abuffer(sample_rate=RATE, format="flt", layout="mono")
    slowings = (graph.add("atempo", "0.5") for _ in range(rng.integers(1, 4)))
    graph.link_nodes(source, *slowings, graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(voice[None], "flt", "mono")
    frame.sample_rate = RATE
    graph.push(frame)
    graph.push(None)
    pieces = []
    while True:
        try:
            pieces.append(graph.pull().to_ndarray()[0])
        except EOFError:
            return np.concatenate(pieces)


def chant(rng: np.random.Generator, voice: np.ndarray) -> np.ndarray:
    """The voice's loudest vowels, each held for a second or more on a pitch that wavers."""
    envelope = _envelope(voice)
    loudest = np.argsort(envelope[8:80].sum(axis=0))[-40:]
    base, pieces = np.exp(rng.uniform(np.log(85), np.log(330))), []
    for frame in rng.choice(loudest, 4):
        time = np.arange(int(rng.uniform(0.7, 3.5) * RATE)) / RATE
        bend = rng.uniform(0.003, 0.04) * wander(rng, len(time), 0.6) + rng.normal(0, 0.08)
        bend += rng.uniform(0, 0.02) * np.sin(2 * np.pi * rng.uniform(4, 6.5) * time)
        pitch = base * np.exp(bend + rng.uniform(0.001, 0.008) * wander(rng, len(time), 0.02))
        harmonics = np.arange(1, int(0.49 * RATE / pitch.max()))[:, None]
        pulses = np.cos(harmonics * (2 * np.pi * np.cumsum(pitch) / RATE)).sum(axis=0)
        source = pulses / pulses.std() + rng.uniform(0, 0.15) * rng.normal(size=len(time))
        swell = np.minimum(np.minimum(time, time[::-1]) / rng.uniform(0.03, 0.15), 1)
        swell *= np.exp(0.12 * wander(rng, len(time), 0.3))
        pieces += [swell * _excite(source, envelope[:, [frame]]), np.zeros(rng.integers(RATE // 2))]
    return np.concatenate(pieces)
