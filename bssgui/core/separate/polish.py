"""The last step: a small network mixes each track from what demixing and the seats have made.

Demixing is exact in quiet, but lets noise through and needs seconds to learn. Beams and masks are
rough, but quick and calm. The network weighs them in every band of every short frame, and never
looks ahead. `training/polish.py` defines and fits it.
"""

from pathlib import Path

import numpy as np

from bssgui.core.enhance.tracking.network import session
from bssgui.core.kernel import kernel
from bssgui.core.separate.framing import short_framing
from bssgui.core.separate.seats import Heard, Seats
from bssgui.core.separate.streaming import Demixer
from bssgui.core.stage import Alignment
from bssgui.core.stft import Analyser
from bssgui.core.synthesis import Synthesiser

WEIGHTS = Path(__file__).with_name("polish.onnx")
# A track is a sum of these parts: microphone 1, then its own and the other talkers' demixed sound,
# then likewise their beams.
N_PARTS = 5
N_PRODUCTS = N_PARTS * (N_PARTS + 1) // 2
N_HINTS, N_FACTS = 3, 3
STEP_FRAMES = 4
# In bins of about 16 Hz: pairs up to 1.5 kHz, which resolve harmonics, and then ever wider.
_EDGES = np.r_[0:96:2, (96 * (512 / 96) ** (np.arange(64) / 48)).round()].astype(int)
_TREBLE_BANDS = 6
_MOST = np.float32(1e6)


class Polisher:
    """A `Link` from the microphones to a track for each of the demixer's outputs."""

    def __init__(self, demixer: Demixer, seats: Seats, live: bool) -> None:
        self.framing = framing = short_framing(demixer.framing.rate)
        self.n_outputs, n_channels, _ = demixer.filters.shape
        self.step = STEP_FRAMES * framing.hop
        self.delay = demixer.delay + framing.span + self.step * (demixer.step != self.step)
        self._demixer, self._seats = demixer, seats
        self._analysers = Analyser(framing, n_channels), Analyser(framing, self.n_outputs)
        self._synthesiser = Synthesiser(framing, self.n_outputs)
        self._alignment = Alignment(framing.lag_frames * framing.hop)
        self._heard: list[Heard] = []
        self._treble = np.zeros((0, framing.n_bins - seats.n_bins), np.complex64)
        self.edges = np.r_[_EDGES[seats.n_bins - 1 > _EDGES], seats.n_bins]
        self._facts = np.array([1 / n_channels, live, 0], np.float32)
        self._states: list[np.ndarray] = []

    def push(self, samples: np.ndarray) -> np.ndarray:
        self.hear(samples)
        return self.polish(samples)

    def hear(self, samples: np.ndarray) -> Heard:
        """The first half of `push`. The demixer's delay lies between the halves."""
        spectra = self._analysers[0].push(samples)
        self._heard.append(self._seats.hear(spectra))
        self._treble = np.concatenate([self._treble, spectra[:, 0, self._seats.n_bins :]])
        return self._heard[-1]

    def polish(self, samples: np.ndarray) -> np.ndarray:
        demixed = self._analysers[1].push(self._demixer.push(samples))
        if not (n_frames := len(demixed)):
            return np.zeros((0, self.n_outputs), np.float32)
        if len(self._heard[0].power) != n_frames:
            waiting = Heard.joined(self._heard)
            self._heard = [waiting[:n_frames], waiting[n_frames:]]
        heard, beams = self._heard.pop(0), self._seats.beams
        parts = np.zeros((n_frames, len(beams), N_PARTS, *beams.shape[2:]), np.float32)
        _fill_parts(heard.vectors, demixed, beams, parts)
        masks = self._seats.masks(heard)[0]
        described = _describe(parts, masks, heard.power, heard.noise, heard.lately, self.edges)
        tracks = np.zeros_like(demixed)
        _mix(parts, self.gains(parts, described), self.edges, tracks)
        treble, self._treble = self._treble[:n_frames], self._treble[n_frames:]
        if treble.size:  # It goes where the sound just below it has gone.
            below = slice(self.edges[-_TREBLE_BANDS], self.edges[-1])
            kept, whole = (abs(each[..., below]).sum(-1) for each in (tracks, heard.first[:, None]))
            shares = np.minimum(kept / (whole + np.float32(1e-30)), 1)
            tracks[..., below.stop :] = shares[..., None] * treble[:, None]
        return self._alignment.skip(self._synthesiser.push(tracks))

    def gains(self, parts: np.ndarray, described: np.ndarray) -> np.ndarray:
        """`(n_frames, n_seats, n_bands, N_PARTS)`. Training listens in here."""
        network, (_, n_seats, _, n_bands) = session(WEIGHTS), described.shape
        if not self._states:
            wide, narrow = (each.shape[-1] for each in network.get_inputs()[-2:])
            shapes = (1, self.n_outputs, wide), (1, self.n_outputs * n_bands, narrow)
            self._states = [np.zeros(shape, np.float32) for shape in shapes]
        wide, narrow = self._states[0][:, :n_seats], self._states[1][:, : n_seats * n_bands]
        self._facts[2] = 1 / n_seats
        inputs = {"described": described, "facts": self._facts[None], "wide": wide}
        gains, wide[:], narrow[:] = network.run(None, inputs | {"narrow": narrow})
        return gains


@kernel
def _fill_parts(
    vectors: np.ndarray, demixed: np.ndarray, beams: np.ndarray, parts: np.ndarray
) -> None:
    n_frames, n_channels, _, n_bins = vectors.shape
    beam = np.empty((2, n_bins), np.float32)
    for t in range(n_frames):
        for k in range(len(beams)):
            for f in range(n_bins):
                parts[t, k, 0, 0, f], parts[t, k, 0, 1, f] = (
                    vectors[t, 0, 0, f],
                    vectors[t, 0, 1, f],
                )
                beam[0, f] = beam[1, f] = 0
            for m in range(n_channels):
                for f in range(n_bins):
                    a, b = beams[k, m, 0, f], beams[k, m, 1, f]
                    beam[0, f] += a * vectors[t, m, 0, f] - b * vectors[t, m, 1, f]
                    beam[1, f] += a * vectors[t, m, 1, f] + b * vectors[t, m, 0, f]
            for seat in range(len(beams)):
                part = 1 if seat == k else 2
                for f in range(n_bins):
                    parts[t, seat, part, 0, f] += demixed[t, k, f].real
                    parts[t, seat, part, 1, f] += demixed[t, k, f].imag
                for half in range(2):
                    for f in range(n_bins):
                        parts[t, seat, part + 2, half, f] += beam[half, f]


@kernel
def _describe(
    parts: np.ndarray,
    masks: np.ndarray,
    power: np.ndarray,
    noise: np.ndarray,
    lately: np.ndarray,
    edges: np.ndarray,
) -> np.ndarray:
    """For each band, over the microphones' power: the parts' products, and then the hints."""
    n_frames, n_seats, _, _, n_bins = parts.shape
    n_bands = len(edges) - 1
    described = np.empty((n_frames, n_seats, N_PRODUCTS + N_HINTS, n_bands), np.float32)
    rows = np.empty((N_PRODUCTS + N_HINTS, n_bins), np.float32)
    for t in range(n_frames):
        for k in range(n_seats):
            own, index = parts[t, k], 0
            for i in range(N_PARTS):
                for j in range(i + 1):
                    for f in range(n_bins):
                        rows[index, f] = own[i, 0, f] * own[j, 0, f] + own[i, 1, f] * own[j, 1, f]
                    index += 1
            for f in range(n_bins):
                rows[index, f] = masks[t, k, f] * power[t, f]
                rows[index + 1, f], rows[index + 2, f] = noise[t, f], lately[t, f]
            for band in range(n_bands):
                low, high = np.uint64(edges[band]), np.uint64(edges[band + 1])
                level = np.float32(1e-30)
                for f in range(low, high):
                    level += power[t, f]
                scale = np.float32(1) / level
                for i in range(N_PRODUCTS + N_HINTS):
                    total = rows[i, low]
                    for f in range(low + np.uint64(1), high):
                        total += rows[i, f]
                    described[t, k, i, band] = max(min(total * scale, _MOST), -_MOST)
    return described


@kernel
def _mix(parts: np.ndarray, gains: np.ndarray, edges: np.ndarray, tracks: np.ndarray) -> None:
    n_frames, n_seats, n_bands, _ = gains.shape
    for t in range(n_frames):
        for k in range(n_seats):
            for band in range(n_bands):
                for f in range(np.uint64(edges[band]), np.uint64(edges[band + 1])):
                    real = imag = np.float32(0)
                    for i in range(N_PARTS):
                        real += gains[t, k, band, i] * parts[t, k, i, 0, f]
                        imag += gains[t, k, band, i] * parts[t, k, i, 1, f]
                    tracks[t, k, f] = complex(real, imag)
