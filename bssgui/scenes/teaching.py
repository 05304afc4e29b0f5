"""Sources and a matrix: the mixtures on which LatticeICA is taught."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bssgui.core.errors import InputError
from bssgui.core.kernel import kernel
from bssgui.core.lattice.edges import pixel_points
from bssgui.core.lattice.options import MAX_SOURCES
from bssgui.core.lattice.paper import PRINTED_MIXING, PRINTED_SAMPLES
from bssgui.core.settings import Knob, check_fields
from bssgui.scenes.gallery import built_in_picture
from bssgui.scenes.samples import SAMPLE_RATE, VOICES, load_voice

MAX_SAMPLES = 1_000_000
MAX_GAIN = 9.999
SOUNDS = {
    **{name: f"Voice: {name} ({text.split(',')[0].lower()})" for name, text in VOICES.items()},
    "uniform": "Uniform noise",
    "laplace": "Laplace noise",
    "gaussian": "Gaussian noise",
    "sine": "Sine wave",
    "square": "Square wave",
    "sawtooth": "Sawtooth wave",
    "impulses": "Impulses",
}
# No small multiples of these meet, so that the waves fill the plane instead of tracing a curve.
_PITCHES = (220.73, 357.15, 509.31, 283.37, 431.69, 173.11, 601.87, 139.49)
BIN_SECONDS = 0.016
_HALF_TAPS, _BLOCK = 12, 2048

KNOBS = {
    "n_samples": Knob(
        "Samples n", "points", 100, MAX_SAMPLES, 1,
        "How many instants are mixed, at 16,000 a second. More gives a surer answer.",
    ),
    "noise": Knob(
        "Noise", "%", 0, 100, 0.5,
        "Gaussian noise added to each mixture, as a share of a source's level. It blurs the cloud.",
    ),
    "delay": Knob(
        "Delay", "ms", 0, 2, 0.01,
        "How late each source reaches the others' microphones. Sound travels 34 cm in 1 ms.",
    ),
}  # fmt: skip

Matrix = tuple[tuple[float, ...], ...]


def as_matrix(array: np.ndarray) -> Matrix:
    return tuple(map(tuple, array.tolist()))


def check_matrix(matrix: Matrix, size: int) -> None:
    if not (
        2 <= size <= MAX_SOURCES
        and [*map(len, matrix)] == [size] * size
        and all(abs(entry) <= MAX_GAIN for row in matrix for entry in row)
    ):
        raise InputError(
            f"A matrix needs a row and a column for each of 2 to {MAX_SOURCES} sources, "
            f"and entries within ±{MAX_GAIN}."
        )


@dataclass(frozen=True, eq=False)
class Media:
    """The contents of one of the user's files.

    `values` is a picture of uint8, or else samples `(n_samples, n_channels)`. Only sound has a
    `rate`. `path` is the file that it came from, where it may be longer or larger than here.
    """

    name: str
    values: np.ndarray
    rate: int | None = None
    columns: tuple[str, ...] = ()  # the names of a table's columns
    path: str | None = None
    numbers: tuple[int, ...] = ()  # of its channels or columns in that file, from 1
    abridged: bool = False

    @property
    def is_picture(self) -> bool:
        return self.values.dtype == np.uint8


@dataclass(frozen=True)
class Recipe:
    """x = A s + noise. A source is the name of a built-in one, or a key to the user's `Media`."""

    sources: tuple[str, ...] = ("ljspeech", "john")
    mixing: Matrix = PRINTED_MIXING
    n_samples: int = PRINTED_SAMPLES
    noise: float = 0.0  # in % of a source's level
    delay: float = 0.0  # in ms, from each source to the other sources' microphones
    seed: int = 0

    def __post_init__(self) -> None:
        check_fields(self, KNOBS)
        check_matrix(self.mixing, len(self.sources))
        if self.seed < 0:
            raise InputError("A seed cannot be negative.")

    @property
    def is_steady(self) -> bool:
        """Whether all sources are noises or waves, which look the same from start to end."""
        return all(each in SOUNDS and each not in VOICES for each in self.sources)


@dataclass(frozen=True, eq=False)
class Mixture:
    """The points to plot, `(n_samples, n_channels)`, with the truth where it is known."""

    samples: np.ndarray
    rate: int | None = None
    sources: np.ndarray | None = None  # of unit variance, shaped like `pictures` or `samples`
    mixing: np.ndarray | None = None
    extents: np.ndarray | None = None  # how far each source swings, but for its rarest peaks
    delayed: bool = False  # then `mixing` holds the gains, but is not the whole truth
    aligned: bool = False  # then `mixing` gives the arms, but does not map the points between them
    crossed_sign: float = 1.0  # by which `mixing` differs from the recipe's, off the diagonal
    absent: str | None = None  # why there are no samples
    pictures: np.ndarray | None = None  # (n_channels, height, width[, 3]), which `samples` sample


def mix(
    recipe: Recipe, frequency: float | None = None, library: Mapping[str, Media] = {}
) -> Mixture:
    """With a `frequency` in Hz, gives that one bin of two mixtures, phase-aligned."""
    sources = tuple(library.get(each, each) for each in recipe.sources)
    chosen = sources, recipe.n_samples, recipe.seed, frequency
    direct, extents = _sources(*chosen)
    mixing, delay = np.array(recipe.mixing, float), recipe.delay / 1000
    gains = mixing.astype(np.float32)
    if delay:
        own = np.diag(gains.diagonal())
        channels = own @ direct + (gains - own) @ _late_sources(*chosen, delay)
    else:
        channels = gains @ direct
    if recipe.noise:
        channels += np.float32(recipe.noise / 100) * _noise(direct.shape, recipe.seed, frequency)
    sign = 1.0
    if frequency is not None:
        channels = _phase_aligned(channels)
        # Past a quarter of a period, phase alignment reads a delay as a minus.
        sign = -1.0 if np.cos(2 * np.pi * frequency * delay) < 0 else 1.0
        mixing = mixing * [[1, sign], [sign, 1]]
    aligned = frequency is not None
    delayed = bool(delay) and not aligned
    return Mixture(channels.T, SAMPLE_RATE, direct.real.T, mixing, extents, delayed, aligned, sign)


def mix_pictures(recipe: Recipe, edges: bool, library: Mapping[str, Media] = {}) -> Mixture:
    """With `edges`, the points are differences of nearby pixels."""
    sources, extents = _pictures(tuple(library.get(each, each) for each in recipe.sources), edges)
    mixing = np.array(recipe.mixing, float)
    flat = mixing.astype(np.float32) @ sources.reshape(len(sources), -1)
    if recipe.noise:
        flat += np.float32(recipe.noise / 100) * _noise(flat.shape, recipe.seed, None)
    pictures = flat.reshape(sources.shape)
    return Mixture(pixel_points(pictures, edges), None, sources, mixing, extents, pictures=pictures)


def random_mixing(size: int, random: np.random.Generator, positive: bool) -> Matrix:
    """A matrix that mixes well, and whose axes are far enough apart to be told by eye."""
    while True:
        if positive:
            mixing = random.uniform(0.1, 1, (size, size)) ** 2
        else:
            mixing = random.normal(size=(size, size))
        mixing /= np.linalg.norm(mixing, axis=0)
        if np.linalg.cond(mixing) < size**1.6 and abs(mixing).max() < 0.96:
            return as_matrix(mixing.round(2))


def one_bin(recording: Mixture, frequency: float) -> Mixture:
    """One phase-aligned bin of a recording that has a sample rate."""
    assert recording.rate
    channels = _phase_aligned(_bin(recording.samples.T, frequency, recording.rate))
    return Mixture(channels.T, recording.rate)


@lru_cache(maxsize=1)
def _sources(
    sources: tuple[str | Media, ...], n_samples: int, seed: int, frequency: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """The sources, `(n_sources, n_samples)` and of unit variance, and their extents."""
    direct = np.array([_source(each, slot, seed)[:n_samples] for slot, each in enumerate(sources)])
    direct -= direct.mean(axis=1, keepdims=True)
    if frequency is not None:
        direct = _bin(direct, frequency, SAMPLE_RATE)
    for each in direct:
        each /= max(np.sqrt(each.real @ each.real / n_samples), 1e-20)
    return direct, _extents(direct.real)


@lru_cache(maxsize=1)
def _pictures(sources: tuple[str | Media, ...], edges: bool) -> tuple[np.ndarray, np.ndarray]:
    pictures = np.array(
        [each.values if isinstance(each, Media) else built_in_picture(each) for each in sources],
        np.float32,
    )
    for each in pictures:
        each -= each.mean()
        each /= max(each.std(), 1e-20)
    return pictures, _extents(pixel_points(pictures, edges).T)


def _extents(sources: np.ndarray) -> np.ndarray:
    glimpse = np.sort(abs(sources[:, :: sources.shape[1] // 20_000 + 1]))
    return glimpse[:, int(0.999 * glimpse.shape[1])].clip(1.0).astype(float)


@lru_cache(maxsize=1)
def _late_sources(
    sources: tuple[str | Media, ...],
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


@lru_cache(maxsize=MAX_SOURCES)
def _source(source: str | Media, slot: int, seed: int) -> np.ndarray:
    """`MAX_SAMPLES` long, so that a change of length keeps the points that are there."""
    random = np.random.default_rng([seed, slot])
    if isinstance(source, Media):
        return np.resize(source.values[:, 0], MAX_SAMPLES)
    if source in VOICES:
        voice = _voice(source)
        return np.resize(np.roll(voice, -random.integers(len(voice))), MAX_SAMPLES)
    if source in ("uniform", "laplace", "gaussian"):
        draw = getattr(random, "normal" if source == "gaussian" else source)
        return draw(size=MAX_SAMPLES).astype(np.float32)
    if source == "impulses":
        clicks = (random.random(MAX_SAMPLES) < 0.04) * random.normal(size=MAX_SAMPLES)
        return clicks.astype(np.float32)
    phase = (_PITCHES[slot] / SAMPLE_RATE * np.arange(MAX_SAMPLES) + random.random()) % 1
    if source == "sine":
        return np.sin(2 * np.pi * phase).astype(np.float32)
    return {"square": phase < 0.5, "sawtooth": phase}[source].astype(np.float32)


_voice = lru_cache(maxsize=len(VOICES))(load_voice)


@lru_cache(maxsize=1)
def _white_noise(count: int, seed: int) -> np.ndarray:
    return np.random.default_rng([seed, 99]).standard_normal((count, MAX_SAMPLES), np.float32)


@lru_cache(maxsize=1)
def _noise(shape: tuple[int, ...], seed: int, frequency: float | None) -> np.ndarray:
    noise = _white_noise(shape[0], seed)[:, : shape[1]]
    if frequency is None:
        return noise
    narrow = _bin(noise, frequency, SAMPLE_RATE)
    return narrow / narrow.real.std()


def _bin(channels: np.ndarray, frequency: float, rate: int) -> np.ndarray:
    """One bin of a short-time Fourier transform that moves by a single sample at a time."""
    from scipy import fft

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
