"""Two sources and a matrix: the mixtures on which LatticeICA is taught."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft

from bssgui.core.kernel import kernel
from bssgui.core.lattice.paper import PRINTED_MIXING, PRINTED_SAMPLES
from bssgui.scenes.samples import SAMPLE_RATE, VOICES, load_voice

MAX_SAMPLES = 1_000_000
SOURCES = {
    **{name: f"Voice: {name} ({text.split(',')[0].lower()})" for name, text in VOICES.items()},
    "uniform": "Uniform noise",
    "laplace": "Laplace noise",
    "gaussian": "Gaussian noise",
    "sine": "Sine wave",
    "square": "Square wave",
    "sawtooth": "Sawtooth wave",
}
# No small multiples of these meet, so that the two waves fill the plane instead of tracing a curve.
_PITCHES = (220.73, 357.15)
BIN_SECONDS = 0.016
_HALF_TAPS, _BLOCK = 12, 2048

Matrix = tuple[tuple[float, float], tuple[float, float]]


@dataclass(frozen=True, eq=False)
class Sound:
    """A user's own source: float32 `(n_samples,)` at `SAMPLE_RATE`."""

    name: str
    audio: np.ndarray


@dataclass(frozen=True)
class Recipe:
    """x = A s + noise, where each source reaches the other one's microphone `delay` s late."""

    sources: tuple[str | Sound, str | Sound] = ("ljspeech", "john")
    mixing: Matrix = PRINTED_MIXING
    n_samples: int = PRINTED_SAMPLES
    noise: float = 0.0  # relative to a source's level
    delay: float = 0.0
    seed: int = 0

    @property
    def is_steady(self) -> bool:
        """Whether both sources are noises or waves, which look the same from start to end."""
        return all(each in SOURCES and each not in VOICES for each in self.sources)


@dataclass(frozen=True, eq=False)
class Mixture:
    """Two channels, `(n_samples, 2)`, with the truth where it is known."""

    samples: np.ndarray
    rate: int | None
    sources: np.ndarray | None = None  # of unit variance
    mixing: np.ndarray | None = None
    extents: np.ndarray | None = None  # how far each source swings, but for its rarest peaks
    delayed: bool = False  # then `mixing` holds the gains, but is not the whole truth
    aligned: bool = False  # then `mixing` gives the arms, but does not map the points between them
    crossed_sign: float = 1.0  # by which `mixing` differs from the recipe's, off the diagonal
    absent: str | None = None  # why there are no samples


def mix(recipe: Recipe, frequency: float | None = None) -> Mixture:
    """With a `frequency` in Hz, gives that one bin of the mixture, phase-aligned."""
    chosen = recipe.sources, recipe.n_samples, recipe.seed, frequency
    direct, extents = _sources(*chosen)
    mixing = np.array(recipe.mixing)
    gains = mixing.astype(np.float32)
    if recipe.delay:
        channels = gains.diagonal()[:, None] * direct
        channels += gains[(0, 1), (1, 0), None] * _late_sources(*chosen, recipe.delay)[::-1]
    else:
        channels = gains @ direct
    if recipe.noise:
        channels += np.float32(recipe.noise) * _noise(recipe.n_samples, recipe.seed, frequency)
    sign = 1.0
    if frequency is not None:
        channels = _phase_aligned(channels)
        # Past a quarter of a period, phase alignment reads a delay as a minus.
        sign = -1.0 if np.cos(2 * np.pi * frequency * recipe.delay) < 0 else 1.0
        mixing = mixing * [[1, sign], [sign, 1]]
    aligned = frequency is not None
    delayed = bool(recipe.delay) and not aligned
    return Mixture(channels.T, SAMPLE_RATE, direct.real.T, mixing, extents, delayed, aligned, sign)


def one_bin(recording: Mixture, frequency: float) -> Mixture:
    """One phase-aligned bin of a recording that has a sample rate."""
    assert recording.rate
    channels = _phase_aligned(_bin(recording.samples.T, frequency, recording.rate))
    return Mixture(channels.T, recording.rate)


@lru_cache(maxsize=1)
def _sources(
    sources: tuple[str | Sound, ...], n_samples: int, seed: int, frequency: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """The sources, `(2, n_samples)` and of unit variance, and their extents."""
    direct = np.array([_source(each, slot, seed)[:n_samples] for slot, each in enumerate(sources)])
    direct -= direct.mean(axis=1, keepdims=True)
    if frequency is not None:
        direct = _bin(direct, frequency, SAMPLE_RATE)
    for each in direct:
        each /= max(np.sqrt(each.real @ each.real / n_samples), 1e-20)
    glimpse = np.sort(abs(direct.real[:, :: n_samples // 20_000 + 1]))
    return direct, glimpse[:, int(0.999 * glimpse.shape[1])].clip(1.0).astype(float)


@lru_cache(maxsize=1)
def _late_sources(
    sources: tuple[str | Sound, ...],
    n_samples: int,
    seed: int,
    frequency: float | None,
    delay: float,
) -> np.ndarray:
    """Delayed by a windowed sinc."""
    direct, _ = _sources(sources, n_samples, seed, frequency)
    lags = round(delay * SAMPLE_RATE) + np.arange(-_HALF_TAPS, _HALF_TAPS + 1)
    offsets = lags - delay * SAMPLE_RATE
    taps = np.sinc(offsets) * np.cos(np.pi / 2 * offsets / (_HALF_TAPS + 1)) ** 2
    late = np.zeros_like(direct)
    # A complex signal is two real ones, interleaved.
    shifts = lags * (direct.itemsize // 4)
    for signal, out in zip(direct.view(np.float32), late.view(np.float32), strict=True):
        _add_echoes(signal, shifts, taps.astype(np.float32), out)
    return late


@kernel
def _add_echoes(signal: np.ndarray, shifts: np.ndarray, taps: np.ndarray, out: np.ndarray) -> None:
    for start in range(0, len(out), _BLOCK):
        for k in range(len(taps)):
            low, high = max(start, shifts[k]), min(start + _BLOCK, len(out), len(out) + shifts[k])
            part, echo, tap = out[low:high], signal[low - shifts[k] :], taps[k]
            for i in range(high - low):
                part[i] += tap * echo[i]


@lru_cache(maxsize=4)
def _source(source: str | Sound, slot: int, seed: int) -> np.ndarray:
    """`MAX_SAMPLES` long, so that a change of length keeps the points that are there."""
    random = np.random.default_rng([seed, slot])
    if isinstance(source, Sound):
        return np.resize(source.audio, MAX_SAMPLES)
    if source in VOICES:
        voice = _voice(source)
        return np.resize(np.roll(voice, -random.integers(len(voice))), MAX_SAMPLES)
    if source in ("uniform", "laplace", "gaussian"):
        draw = getattr(random, "normal" if source == "gaussian" else source)
        return draw(size=MAX_SAMPLES).astype(np.float32)
    phase = (_PITCHES[slot] / SAMPLE_RATE * np.arange(MAX_SAMPLES) + random.random()) % 1
    if source == "sine":
        return np.sin(2 * np.pi * phase).astype(np.float32)
    return {"square": phase < 0.5, "sawtooth": phase}[source].astype(np.float32)


_voice = lru_cache(maxsize=len(VOICES))(load_voice)


@lru_cache(maxsize=1)
def _white_noise(seed: int) -> np.ndarray:
    return np.random.default_rng([seed, 2]).standard_normal((2, MAX_SAMPLES), np.float32)


@lru_cache(maxsize=1)
def _noise(n_samples: int, seed: int, frequency: float | None) -> np.ndarray:
    noise = _white_noise(seed)[:, :n_samples]
    if frequency is None:
        return noise
    narrow = _bin(noise, frequency, SAMPLE_RATE)
    return narrow / narrow.real.std()


def _bin(channels: np.ndarray, frequency: float, rate: int) -> np.ndarray:
    """One bin of a short-time Fourier transform that moves by a single sample at a time."""
    window = np.hanning(round(BIN_SECONDS * rate) | 1)
    half, n_samples = len(window) // 2, channels.shape[1]
    taps = (
        2
        / window.sum()
        * window
        * np.exp(2j * np.pi * frequency / rate * np.arange(-half, half + 1))
    )
    length = fft.next_fast_len(n_samples + len(taps))
    spectrum = fft.fft(channels, length) * fft.fft(taps.astype(np.complex64), length)
    return fft.ifft(spectrum, overwrite_x=True)[:, half : half + n_samples]


def _phase_aligned(channels: np.ndarray) -> np.ndarray:
    """Turns channel 2 into step with channel 1, or into anti-phase if that is nearer.

    While one source dominates the bin, only its ratio of levels is left: its arm.
    """
    first, second = channels
    ratio = np.copysign(abs(second) / abs(first).clip(1e-20), (second * first.conj()).real)
    return np.array([first.real, first.real * ratio])
