"""Where talkers are, with no geometry: a place is a delay and a gain for each microphone.

Places are `(n_places, 2, n_channels)`: the delays in seconds, and gains of unit length.
"""

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d

from bssgui.core.kernel import kernel
from bssgui.core.separate.glimpses import PER_FRAME, Glimpses

DELAYS, GAINS = 0, 1
_CONTRAST = 8  # A talker's power over the field's, in the points that are theirs.
_SPAN_FRAMES = 5
_LONGEST_DELAY, _LEAST_LEAP, _LAG_POINTS = 0.005, 5e-5, 2048
_TINY = 1e-3


def steering(places: np.ndarray, hertz: np.ndarray) -> np.ndarray:
    """Complex64 `(n_places, n_bins, n_channels)`."""
    phases = np.float32(-2 * np.pi) * hertz[:, None] * places[:, DELAYS, None].astype(np.float32)
    gains = places[:, GAINS].astype(np.float32)
    vectors = np.empty(phases.shape, np.complex64)
    vectors.real, vectors.imag = gains[:, None] * np.cos(phases), gains[:, None] * np.sin(phases)
    return vectors / np.linalg.norm(gains, axis=1)[:, None, None]


def distances(places: np.ndarray, place: np.ndarray, hertz: np.ndarray) -> np.ndarray:
    """From 0 to 1: the share of a place's sound that each of `places` cannot explain."""
    vectors = steering(np.concatenate([place[None], places]), hertz[::8])
    return 1 - (abs((vectors[1:] * vectors[0].conj()).sum(axis=-1)) ** 2).mean(axis=-1)


def angles(places: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Roughly the radians from each place to each or one other, as if the widest were end-fire."""
    own, other = (
        each[:, DELAYS] - each[:, DELAYS].mean(axis=1)[:, None] for each in (places, others)
    )
    widest = np.linalg.norm([*own, *other], axis=1).max()
    gains = np.linalg.norm(places[:, GAINS] - others[:, GAINS], axis=1)
    return np.hypot(np.linalg.norm(own - other, axis=1) / (widest + 1e-5), gains)


def lead(scores: np.ndarray) -> np.ndarray:
    """By how much the last place beats the others, and the field, in each frame."""
    return (scores[-1] - scores[:-1].max(axis=0, initial=0)).clip(0)


class Evidence:
    """What some glimpses say of places, against a field of sound from everywhere."""

    def __init__(self, glimpses: Glimpses, whitening: np.ndarray, hertz: np.ndarray) -> None:
        self.glimpses, self.hertz, self._whitening = glimpses, hertz, whitening
        self._n_channels = whitening.shape[1]
        self._white = _whiten(glimpses.vectors, glimpses.bins, whitening)
        self.strength = _over_time(glimpses.weights.sum(axis=1))

    def likelihoods(self, places: np.ndarray) -> np.ndarray:
        """Each point's, over the field's: angular central Gaussians, `(n_places, n, PER_FRAME)`."""
        vectors = steering(places, self.hertz)
        bins = np.tile(np.arange(len(self.hertz)), (len(places), 1))
        fit = _fit(self._white, self.glimpses.bins, _whiten(vectors, bins, self._whitening))
        rest = 1 - _CONTRAST / (1 + _CONTRAST) * fit
        return np.exp(-self._n_channels * np.log(rest)) * np.float32(1 / (1 + _CONTRAST))

    def scores(self, likelihoods: np.ndarray) -> np.ndarray:
        """The log-odds of each place around each frame, `(n_places, n_frames)`."""
        return _over_time((self.glimpses.weights * np.log(0.5 + 0.5 * likelihoods)).sum(axis=-1))

    def shares(self, likelihoods: np.ndarray) -> np.ndarray:
        """How much of each point's weight belongs to each place."""
        scores = self.scores(likelihoods)
        best = scores.max(axis=0).clip(0)
        priors = np.exp((scores - best) / 2)
        joint = likelihoods * (priors / (priors.sum(axis=0) + np.exp(-best / 2)))[..., None]
        return joint * (self.glimpses.weights / (1 + joint.sum(axis=0)))

    def moved(
        self, places: np.ndarray, shares: np.ndarray, inertia: float = _TINY, leap: bool = False
    ) -> np.ndarray:
        """A Newton step towards their points. Each stays as if `inertia` points held it.

        With `leap`, a delay that has caught the wrong period of a voice goes to the right one.
        """
        vectors = steering(places, self.hertz)
        sums = np.zeros_like(vectors)
        _pull(self.glimpses.vectors, self.glimpses.bins, vectors, shares, sums)
        sums *= vectors.conj() / (places[:, GAINS, None] + 1e-9)
        turns = 2 * np.pi * self.hertz
        delays = -(turns @ sums.imag) / (turns**2 @ abs(sums) + 1e-9)
        gains = abs(sums).sum(axis=1) + 1e-9
        gains /= np.linalg.norm(gains, axis=1, keepdims=True)
        mass = shares.sum(axis=(1, 2))[:, None, None]
        steps = mass / (mass + inertia) * np.stack([delays, gains - places[:, GAINS]], axis=1)
        if leap and self._n_channels > 2:  # Of two, each would leap to the other.
            peaks = self._peak_delays(sums)
            is_wrong = (abs(peaks) > _LEAST_LEAP) & (mass[:, 0] > 2 * inertia)
            steps[:, DELAYS][is_wrong] = peaks[is_wrong]
        return places + steps

    def _peak_delays(self, cross: np.ndarray) -> np.ndarray:
        """From cross-spectra, `(n, n_bins, n_channels)`."""
        step = self.hertz[1] - self.hertz[0]
        whole = np.zeros((len(cross), self._n_channels, _LAG_POINTS // 2 + 1), np.complex64)
        whole[..., round(self.hertz[0] / step) :][..., : len(self.hertz)] = cross.swapaxes(1, 2)
        reach = round(_LONGEST_DELAY * _LAG_POINTS * step)
        lags = np.arange(-reach, reach + 1)
        # A voice repeats itself a pitch period later, so a long delay needs a clearly higher peak.
        peaks = fft.irfft(whole)[..., lags] * (1 - abs(lags) / (2 * reach))
        return lags[peaks.argmax(axis=-1)] / (_LAG_POINTS * step)

    def best_guess(self, explained: np.ndarray, n_tries: int) -> np.ndarray:
        """Of the places that single frames point to, the one that adds most to their scores."""
        unexplained = self.strength / (1 + 2 * explained / (self.strength + _TINY))
        frames = np.empty(n_tries, int)
        for index in range(n_tries):
            frames[index] = frame = unexplained.argmax()
            unexplained[max(frame - _SPAN_FRAMES + 1, 0) : frame + _SPAN_FRAMES] = -1
        near = self.glimpses[(frames[:, None] + [-1, 0, 1]).clip(0, len(explained) - 1)]
        weighted = near.vectors * near.weights[..., None]
        cross = np.zeros((n_tries, len(self.hertz), self._n_channels), np.complex64)
        where = np.arange(n_tries)[:, None, None], near.bins
        np.add.at(cross, where, weighted * near.vectors[..., :1].conj())
        delays = self._peak_delays(cross)
        gains = np.sqrt((weighted * near.vectors.conj()).real.sum(axis=(1, 2))) + 1e-9
        tries = np.stack([delays, gains / np.linalg.norm(gains, axis=1, keepdims=True)], axis=1)
        added = (self.scores(self.likelihoods(tries)) - explained).clip(0).sum(axis=1)
        return tries[added.argmax()]

    def describe(self, places: np.ndarray) -> np.ndarray:
        """Figures that tell whether the last place is a talker, or an echo or double of another."""
        gaps = distances(places[:-1], places[-1], self.hertz)
        nearest = int(gaps.argmin()) if len(gaps) else 0
        between = (places[nearest] + places[-1]) / 2
        both = self.likelihoods(np.concatenate([places, between[None]]))
        likelihoods, (*_, own, halfway) = both[:-1], (scores := self.scores(both))
        shares, weights = self.shares(likelihoods), self.glimpses.weights

        def mean(values: np.ndarray, by: np.ndarray) -> float:
            return float((values * by).sum() / (by.sum() + _TINY))

        ahead, lasting = lead(scores[:-1]), lead(_over_time(scores[:-1], 15))
        best = scores[:-1].max(axis=0).clip(0)
        others = likelihoods[:-1].sum(axis=0)
        pair = steering(places[[nearest, -1]], self.hertz)
        misfits = 1 - _fit(self.glimpses.vectors, self.glimpses.bins, pair)
        octaves = np.log2(self.hertz / 1000)[self.glimpses.bins]
        masses = shares.sum(axis=2)
        spreads = places[:, DELAYS].std(axis=1) * 1e4
        sizes = [
            ahead.sum(), ahead.max(), lasting.sum(), lasting.max(), best.sum(), self.strength.sum(),
            np.count_nonzero(ahead > 1), np.count_nonzero(ahead > 10), masses[-1].sum(),
            masses[nearest].sum(), np.minimum((own - halfway).clip(0), ahead).sum(),
            (weights * np.log1p(likelihoods[-1] / (1 + others))).sum(), len(ahead),
        ]  # fmt: skip
        ratios = [
            mean(ahead / (self.strength + 1), ahead), mean(own / (self.strength + 1), ahead),
            mean(best / (self.strength + 1), best), mean(self.strength, ahead) / PER_FRAME,
            gaps.min(initial=1), mean(misfits[1], shares[-1]), mean(misfits[0], shares[nearest]),
            mean(misfits[0], shares[-1]), spreads[-1], spreads.max(), places[-1, GAINS].std(),
            mean(masses[nearest], masses[-1]) / (mean(masses[-1], masses[-1]) + 1),
            self._n_channels, len(places),
        ]  # fmt: skip
        pitches = [mean(octaves, shares[each]) for each in (-1, nearest)]
        octaves_apart = abs(pitches[0] - pitches[1])
        spread = mean(abs(octaves - pitches[0]), shares[-1])
        voicing = self.glimpses.voicing
        voice = [mean(voicing, ahead), mean(voicing, masses[-1] ** 2), mean(voicing > 0.3, ahead)]
        figures = [
            *np.log1p(np.array(sizes)),
            *np.log(np.clip(ratios, 0, None) + 0.003),
            *pitches,
            *voice,
        ]
        return np.array([*figures, octaves_apart, spread, len(places) == 1])


def _over_time(values: np.ndarray, span: int = _SPAN_FRAMES) -> np.ndarray:
    return span * uniform_filter1d(values, span, mode="constant")


@kernel
def _whiten(vectors: np.ndarray, bins: np.ndarray, whitening: np.ndarray) -> np.ndarray:
    """Each vector times its bin's lower triangular matrix, at unit length."""
    n_frames, n_points, n_channels = vectors.shape
    white = np.empty_like(vectors)
    for t in range(n_frames):
        for p in range(n_points):
            energy = np.float32(1e-20)
            for n in range(n_channels):
                total = np.complex64(0)
                for m in range(n + 1):
                    total += whitening[bins[t, p], n, m] * vectors[t, p, m]
                white[t, p, n] = total
                energy += total.real * total.real + total.imag * total.imag
            scale = np.float32(1) / np.sqrt(energy)
            for n in range(n_channels):
                white[t, p, n] *= scale
    return white


@kernel
def _fit(vectors: np.ndarray, bins: np.ndarray, ways: np.ndarray) -> np.ndarray:
    """The power of each point along each of `(n, n_bins, n_channels)` ways."""
    n_frames, n_points, n_channels = vectors.shape
    fit = np.empty((len(ways), n_frames, n_points), np.float32)
    for k in range(len(ways)):
        for t in range(n_frames):
            for p in range(n_points):
                total = np.complex64(0)
                for m in range(n_channels):
                    total += ways[k, bins[t, p], m].conjugate() * vectors[t, p, m]
                fit[k, t, p] = total.real * total.real + total.imag * total.imag
    return fit


@kernel
def _pull(
    vectors: np.ndarray, bins: np.ndarray, ways: np.ndarray, shares: np.ndarray, sums: np.ndarray
) -> None:
    """Each way times the covariance of its share of the points in its bin."""
    n_frames, n_points, n_channels = vectors.shape
    for k in range(len(ways)):
        for t in range(n_frames):
            for p in range(n_points):
                if shares[k, t, p] > 0.01:
                    f, total = bins[t, p], np.complex64(0)
                    for m in range(n_channels):
                        total += ways[k, f, m] * vectors[t, p, m].conjugate()
                    for m in range(n_channels):
                        sums[k, f, m] += shares[k, t, p] * total * vectors[t, p, m]
