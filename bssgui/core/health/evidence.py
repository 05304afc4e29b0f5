"""How the channels compare, frame by frame and over the last 0.4 s.

Sound in a room reaches two microphones either about as loud or alike in waveform. What is neither
arose in one channel: a fault, or the voice of someone who has that channel to themselves.

In every pairwise array, `[k, j]` is about channel k as compared with channel j.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from bssgui.core.stft import Analyser, Framing

FRAME_SECONDS = 0.016
BLOCK_FRAMES = 8
_SURVEY_FRAMES = 3 * BLOCK_FRAMES
_BAND_HERTZ = 50, 125, 250, 500, 1000, 2000, 4000, 8000
_LOW, _SPEECH, _HIGH = slice(2, 4), slice(2, 6), slice(4, None)
_TREBLE = slice(5, None)
_BINS_PER_BAND = 8  # Coherence is measured on this many.
_PITCH_HERTZ = 70, 400
_TAPER = 6.5  # The window alone lowers the autocorrelation as a Gaussian of this steepness.
_TINY = 1e-30


def _ratio(decibels: float) -> float:
    return 10 ** (decibels / 10)


_STATIC, _CRACK, _STEADY, _UNEVEN = _ratio(10), _ratio(20), _ratio(6), _ratio(5)
_FAINT, _LEAD, _CHANGE = _ratio(20), _ratio(12), _ratio(10)
_AUDIBLE, _HARMFUL = _ratio(-20), _ratio(-10)  # Against all that another channel holds.
_PAUSE, _TRACE = _ratio(-15), _ratio(-40)
_MOST_GAIN = _ratio(18)  # Beyond this, a lead is a voice of its own however both channels rise.
_FALL_FRAMES = 4
_LIVELIER_DB = 0.7
_AGREEMENT, _COHERENT, _INCOHERENT = 0.6, 0.5, 0.3
_COPY_RESIDUAL = 1e-4
_LEAST_TREBLE_SHARE, _LEAST_PERIODICITY, _SAME_WAVEFORM = 0.15, 0.65, 0.3


class Frame(NamedTuple):
    """What one frame shows."""

    silent: np.ndarray
    """A constant, as from a muted input."""
    fell: np.ndarray
    """At a stroke, to well below the channel's own recent floor."""
    swells: np.ndarray
    """A sound other than hiss has risen from the floor, in a channel that leads some other."""
    voiced: np.ndarray
    """That sound has a pitch."""
    leads: np.ndarray
    faint: np.ndarray
    static: np.ndarray
    """Treble that the other channel lacks: 1, or 2 if over three octaves, or 3 if very loud."""


class Survey(NamedTuple):
    """What the last three blocks show."""

    agrees: np.ndarray
    """Both hear the same sounds about as loud, as in an array."""
    copies: np.ndarray
    steady: np.ndarray
    """In some band, an unbroken sound that the other channel lacks: hum, buzz or hiss."""
    hears_room: np.ndarray
    """The other channel is known to work."""
    drowns: np.ndarray
    """The other channel has had sounds of its own, and these are little above this one's floor."""
    uneven: np.ndarray
    """Any trace of `steady` or of static."""
    deaf: np.ndarray
    """Much quieter, and what there is is unrelated."""
    is_calm: np.ndarray
    """Every channel agrees with another, and none is a copy, steady, uneven or deaf."""
    gain: np.ndarray
    """By how much k is louder in the sound that both hear, at least 1."""
    floor: np.ndarray
    total: np.ndarray
    scale: np.ndarray
    """What a fault is audible against: the total, or in a pause a share of the loudest so far."""


class Comparer:
    """Turns audio into evidence. Frame t ends at sample `(t + 1) * hop`."""

    def __init__(self, rate: int, n_channels: int) -> None:
        self.hop = hop = fft.prev_fast_len(round(FRAME_SECONDS * rate))
        framing = Framing(rate, 2 * hop, hop, 2 * hop)
        self._analyser = Analyser(framing, n_channels)
        edges = np.searchsorted(framing.frequencies, _BAND_HERTZ).clip(max=hop - 1)
        self._starts, self._n_bins = edges[:-1], edges[-1] + 1
        bins = np.linspace(edges[:-1], np.maximum(edges[1:] - 1, edges[:-1]), _BINS_PER_BAND)
        self._bins = bins.T.round().astype(int)
        self._lags = slice(
            *(round(2 * self._n_bins / (hz * 2 * hop / rate)) for hz in _PITCH_HERTZ[::-1])
        )
        past = _SURVEY_FRAMES - BLOCK_FRAMES
        self._spectra = np.zeros((past, n_channels, *self._bins.shape), np.complex64)
        self._bands = np.full((past, n_channels, len(self._starts)), np.nan)
        self._peak, self._n_frames = np.zeros(n_channels), 0
        unknown = np.full((1, n_channels), np.nan)
        self._known = [np.full((1, n_channels, n_channels), np.nan), unknown, unknown]

    def push(self, samples: np.ndarray) -> Iterator[tuple[int, Frame | None, Survey | None]]:
        """The frames of `(n, n_channels)` in which something stands out, or a block ends.

        Each comes as the number of frames so far, what stands out, and the block's survey.
        """
        spectra = self._analyser.push(samples)[..., : self._n_bins]
        if not len(spectra):
            return
        power = np.square(np.abs(spectra))
        bands = np.add.reduceat(power, self._starts, axis=2).astype(float)
        # Rounding leaves this much of a constant in the other bins.
        bands[bands.sum(axis=2) <= 1e-12 * power[..., 0]] = 0
        n_waiting = len(self._bands) - (_SURVEY_FRAMES - BLOCK_FRAMES)
        self._bands = np.concatenate([self._bands, bands])
        self._spectra = np.concatenate([self._spectra, spectra[..., self._bins]])
        earlier = self._bands[-len(bands) - _FALL_FRAMES : -_FALL_FRAMES]
        surveys = self._survey() if len(self._bands) >= _SURVEY_FRAMES else None
        known = self._known
        if surveys:
            new = surveys.gain, surveys.floor, surveys.scale
            known = [np.concatenate(pair) for pair in zip(known, new, strict=True)]
            self._known = [each[-1:] for each in known]
        blocks, places = np.divmod(n_waiting + np.arange(len(bands)), BLOCK_FRAMES)
        gain, floor, scale = (each[blocks] for each in known)
        frames = self._frames(spectra, bands, gain, floor, scale, earlier)
        stands_out = (frames.leads | (frames.static > 0)).any(axis=(1, 2)) | frames.faint.any(
            axis=(1, 2)
        )
        ends_block = places == BLOCK_FRAMES - 1
        for t in np.flatnonzero(stands_out | ends_block).tolist():
            yield (
                self._n_frames + t + 1,
                Frame(*[each[t] for each in frames]) if stands_out[t] else None,
                Survey(*[each[blocks[t]] for each in surveys])
                if surveys and ends_block[t]
                else None,
            )
        self._n_frames += len(bands)

    def _frames(
        self,
        spectra: np.ndarray,
        bands: np.ndarray,
        gain: np.ndarray,
        floor: np.ndarray,
        scale: np.ndarray,
        earlier: np.ndarray,
    ) -> Frame:
        speech, low, treble = (bands[..., part].sum(axis=2) for part in (_SPEECH, _LOW, _TREBLE))
        # A channel that has risen as far from its own floor hears the same, with less gain.
        rise = speech / (floor + 1e-12 * speech + 1e-30)
        is_more_than_gain = _exceeds(rise, _STEADY * rise) | _exceeds(low, _MOST_GAIN * low)
        leads = _exceeds(low, _LEAD * low) & is_more_than_gain
        hisses = treble > _LEAST_TREBLE_SHARE * bands.sum(axis=2)
        voiced = leads.any(axis=2) & (speech > _CHANGE * floor)
        swells = voiced & ~hisses
        if voiced.any():
            voiced[voiced] = self._periodicity(spectra[voiced]) > _LEAST_PERIODICITY
        static = _exceeds(treble * hisses, _STATIC * treble, gain) & _exceeds(
            treble, _HARMFUL * scale
        )
        strength = np.zeros(static.shape, np.int8)
        if static.any():
            t, k, j = np.nonzero(static)
            cross = spectra[t, k] * spectra[t, j].conj()
            alike = fft.irfft(cross / (np.abs(cross) + _TINY)).max(axis=1) > _SAME_WAVEFORM
            excess = (bands[t, k, _HIGH] / (bands[t, j, _HIGH] + _TINY))[:, :3].min(axis=1) / gain[
                t, k, j
            ]
            strength[t, k, j] = ~alike * (1 + (excess > _STATIC) + (excess > _CRACK))
        faint = _exceeds(speech * ~(speech < _TRACE * scale), _FAINT * speech).swapaxes(1, 2)
        fell = (_CHANGE * speech < floor) & (_FAINT * speech < earlier[..., _SPEECH].sum(axis=2))
        return Frame(speech == 0, fell, swells, voiced, leads, faint, strength)

    def _periodicity(self, spectra: np.ndarray) -> np.ndarray:
        """The autocorrelation's peak among a voice's periods: 1 for a steady vowel."""
        # Tilted, or the few lowest bins of wind would pass for a tone.
        magnitudes = np.abs(spectra) * np.arange(self._n_bins).clip(max=self._starts[3]) ** 1.5
        likeness = fft.irfft(magnitudes**1.5, 2 * self._n_bins)
        taper = np.exp(-_TAPER * np.linspace(0, 1, likeness.shape[1]) ** 2)[self._lags]
        return (likeness[:, self._lags] / taper).max(axis=1) / likeness[:, 0]

    def _survey(self) -> Survey:
        """Of every block that has ended, stacked."""
        bands, spectra = (
            sliding_window_view(each, _SURVEY_FRAMES, axis=0)[::BLOCK_FRAMES]
            for each in (self._bands, self._spectra)
        )
        done = len(bands) * BLOCK_FRAMES
        self._bands, self._spectra = self._bands[done:], self._spectra[done:]

        spectra = np.moveaxis(spectra, 1, 3).copy()  # block, band, bin, channel, frame
        cross = spectra @ spectra.conj().swapaxes(3, 4)
        own = np.einsum("...kk->...k", cross).real + _TINY
        mine, theirs, shared = own[..., None], own[..., None, :], np.abs(cross)
        both = mine + theirs
        copies = (cross.real > (0.5 - _COPY_RESIDUAL) * both).all(axis=(1, 2))
        agreement = (2 * shared[:, _LOW].sum(axis=2) / both[:, _LOW].sum(axis=2)).mean(axis=1)
        coherence = (shared * (shared / theirs)).sum(axis=2) / mine.sum(axis=2)

        mean = np.nanmean(bands, axis=3).swapaxes(1, 2)  # block, band, channel
        least = bands.min(axis=3).swapaxes(1, 2)  # Not a number until the survey is full.
        total, low = mean.sum(axis=1), mean[:, _LOW].sum(axis=1)
        low_coherence = coherence[:, _LOW].mean(axis=1)
        gain = np.where(low_coherence > _COHERENT, low[..., None] / (low[:, None] + _TINY), 1).clip(
            1
        )
        speech = bands[:, :, _SPEECH].sum(axis=2)
        floor, top = np.fmin.reduce(speech, axis=2), np.fmax.reduce(speech, axis=2)
        sounds = np.where(top > _LEAD * floor, total, 0)
        peak = np.maximum.accumulate(np.concatenate([self._peak[None], sounds]))[1:]
        self._peak = peak[-1]
        scale = np.maximum(total, _PAUSE * peak)
        foreign, audible = coherence < _INCOHERENT, _AUDIBLE * scale[:, None]
        lone = _exceeds(least, _STEADY * mean, gain[:, None]) & _exceeds(least, audible)
        above = _exceeds(mean, _UNEVEN * mean, gain[:, None]) & _exceeds(mean, audible)
        drowns = _exceeds(least.sum(axis=1), _AUDIBLE * peak) & (peak > 0)[:, None]
        deaf = _exceeds(low, _LEAD * low).swapaxes(1, 2) & (low_coherence < _INCOHERENT)
        steady, uneven = (lone & foreign).any(axis=1), (above & foreign).any(axis=1)
        # A channel that has gone deaf lacks every steady sound, so a witness must show that it
        # hears the room: by sharing some sound, or by coming and going more than the accused.
        lately = bands[..., BLOCK_FRAMES:][:, :, _SPEECH].sum(axis=2) + _TINY
        swing = 10 * np.log10(lately).std(axis=2)
        livelier = _exceeds(swing, swing + _LIVELIER_DB).swapaxes(1, 2)
        hears_room = livelier | (coherence > _COHERENT).any(axis=1)
        agrees = (agreement > _AGREEMENT) & ~copies
        others = ~np.eye(agrees.shape[1], dtype=bool)
        is_odd = (steady | uneven | deaf | (copies & others)).any(axis=(1, 2))
        is_calm = (agrees & others).any(axis=2).all(axis=1) & ~is_odd
        return Survey(
            agrees,
            copies,
            steady,
            hears_room,
            drowns,
            uneven,
            deaf,
            is_calm,
            gain,
            floor,
            total,
            scale,
        )


def _exceeds(mine: np.ndarray, theirs: np.ndarray, gain: np.ndarray | float = 1) -> np.ndarray:
    """`(..., n_channels)` twice to pairwise `(..., n_channels, n_channels)`."""
    return mine[..., :, None] > gain * theirs[..., None, :]
