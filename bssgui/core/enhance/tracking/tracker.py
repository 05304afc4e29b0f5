"""The loop that the network closes: its mask decides what the filters learn, and what they make of
the next frames is what it sees. Training runs this very loop."""

from dataclasses import dataclass

import numpy as np

from bssgui.core.enhance.tracking.bands import BAND_OF_BIN, N_BINS
from bssgui.core.enhance.tracking.components import TALKER, Components
from bssgui.core.enhance.tracking.echo import N_ECHO_BINS, EchoPredictor
from bssgui.core.enhance.tracking.features import Features
from bssgui.core.enhance.tracking.network import Network
from bssgui.core.enhance.tracking.presence import Presence
from bssgui.core.enhance.tracking.vectors import mean_power
from bssgui.core.kernel import kernel
from bssgui.core.stft import Framing

# Filters are learnt once in this many frames of 16 ms. In between, the network can take them all in
# one call.
_PERIOD = 12


@dataclass(frozen=True)
class Tracked:
    """Some frames of one period. Spectra are float32 `vectors`."""

    echo: np.ndarray
    """`(n_frames, n_streams, n_channels, 2, N_ECHO_BINS)`."""
    rows: np.ndarray
    """`Components.rows`, as they were for these frames."""
    parts: np.ndarray
    """As `Components.split` gives them."""
    features: np.ndarray
    gains: np.ndarray
    """What the network said."""


class Tracker:
    def __init__(self, framing: Framing, n_channels: int, network: Network) -> None:
        overlap = framing.n_fft // framing.hop
        self._stride = overlap // 4
        period = _PERIOD * self._stride
        self.components = Components(n_channels)
        self.presence = Presence(framing.frame_seconds)
        self._network = network
        self._echo = EchoPredictor(n_channels, period, self._stride)
        self._features = Features(period, framing.frame_seconds, overlap)
        # The period so far.
        self._n_frames = 0
        self._dry = np.zeros((period, n_channels, 2, N_BINS), np.float32)
        self._talker = np.zeros((period, N_BINS), np.float32)
        self._mask = np.zeros((period, N_BINS), np.float32)

    def push(self, streams: np.ndarray, threshold: float) -> list[Tracked]:
        """Take in `(n_frames, n_streams, n_channels, n_bins)` spectra under this K_th."""
        low = streams[..., :N_BINS]
        heard = np.zeros((*low.shape[:3], 2, N_BINS), np.float32)
        heard[..., 0, : low.shape[-1]], heard[..., 1, : low.shape[-1]] = low.real, low.imag
        results = []
        while len(heard):
            room = len(self._dry) - self._n_frames
            results.append(self._filter(heard[:room]))
            if len(heard) >= room:
                self._learn(threshold)
            heard = heard[room:]
        return results

    def _filter(self, heard: np.ndarray) -> Tracked:
        start, components = self._n_frames, self.components
        self._n_frames += len(heard)
        these = slice(start, self._n_frames)
        echo, dry = self._echo.predict(heard, start), self._dry[these]
        dry[:] = heard[:, 0]
        dry[..., :N_ECHO_BINS] -= echo[:, 0]
        parts, powers = components.split(dry, echo)
        features = self._features.describe(parts, powers, components.contrast, start)
        gains = self._network(features)
        talker, mask = self._talker[these], self._mask[these]
        _spread(parts, gains, talker, mask)
        self.presence.push(talker, mask)
        return Tracked(echo, components.rows.copy(), parts, features, gains)

    def _learn(self, threshold: float) -> None:
        """The paper's gate: below K_th, all that was heard is taken for noise."""
        self._n_frames = 0
        # A turn's first word has yet to lift the score of a whole second.
        present = max(self.presence.score(), self.presence.score(len(self._mask))) >= threshold
        if not present:
            self._mask[:] = 0
        self._features.learn(self._mask)
        chosen = slice(self._stride - 1, None, self._stride)
        dry, mask = (np.ascontiguousarray(each[chosen]) for each in (self._dry, self._mask))
        power = mean_power(dry)
        self._echo.learn(np.square(mask) * self._talker[chosen], power)
        if power.any():
            self.components.learn(dry, power, mask, present)


@kernel
def _spread(parts: np.ndarray, gains: np.ndarray, power: np.ndarray, mask: np.ndarray) -> None:
    """The first component's power and mask in each bin."""
    for t in range(len(parts)):
        for f in range(N_BINS):
            power[t, f] = parts[t, TALKER, 0, f] ** 2 + parts[t, TALKER, 1, f] ** 2
        for f in range(N_BINS):
            mask[t, f] = gains[t, BAND_OF_BIN[f], TALKER]
