"""Examples for the polishing network: what it sees while the product separates a known party."""

from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.optimize import linear_sum_assignment

from bssgui.core.separate import batch, online
from bssgui.core.separate.framing import framing_of, short_framing
from bssgui.core.separate.options import DEFAULT_ITERATIONS, MOST_FOUND, Sought
from bssgui.core.separate.polish import N_PARTS, Polisher
from bssgui.core.separate.streaming import Chain
from bssgui.core.spectra import power
from bssgui.core.stft import Analyser
from training import RATE
from training.parties import gathering


@dataclass(frozen=True)
class Track:
    """Float32, with frames first and bands last. `polish_model.loss` takes the first three."""

    described: np.ndarray
    wanted: np.ndarray
    levels: np.ndarray
    facts: np.ndarray


def make_tracks(corpus: Path, seed: tuple[int, ...]) -> list[Track]:
    rng = np.random.default_rng([*seed, 1])
    live = rng.random() < 0.55
    fixed = {"seconds": rng.choice([6, 8, 12] if live else [5, 5, 8, 12])}
    if rng.random() < (0.25 if live else 0.08):
        fixed["walk"] = rng.uniform(0.05, 1.2 if live else 0.3)
    if rng.random() < 0.45:  # Two people are the commonest case.
        fixed["talkers"] = 2
    party = gathering(corpus, seed, **fixed)
    n_channels = party.mixture.shape[1]
    sought = Sought(min(n_channels, MOST_FOUND), is_expected=rng.random() < 0.15)
    if rng.random() < 0.5:
        sought = Sought(max(len(party.images), 2), True)
    seen, edges = [], []

    def listen(self: Polisher, parts: np.ndarray, described: np.ndarray) -> np.ndarray:
        seen.append((parts, described))
        edges[:] = self.edges[:-1]
        return np.zeros((*described.shape[:2], len(edges), N_PARTS), np.float32)

    with patch.object(Polisher, "gains", listen):
        if live:
            link = online.Refined(framing_of(RATE), n_channels, sought)
            Chain(link, RATE, n_channels).push(party.mixture)
        else:
            batch.refined(
                party.mixture, framing_of(RATE), sought, DEFAULT_ITERATIONS, lambda _: None
            )

    mixture, talkers = (
        Analyser(short_framing(RATE), each.shape[1]).push(each)
        for each in (party.mixture, party.talkers)
    )
    levels = np.add.reduceat(power(mixture).mean(axis=1), edges, axis=-1) + np.float32(1e-20)
    planes = np.stack([talkers.real, talkers.imag], axis=2)
    n_seen, seats = sum(len(parts) for parts, _ in seen), []
    for seat in range(seen[-1][0].shape[1]):
        own = [(parts[:, seat], x[:, seat]) for parts, x in seen if parts.shape[1] > seat]
        parts, described = map(np.concatenate, zip(*own, strict=True))
        first = n_seen - len(parts)
        frames = slice(first, min(n_seen, len(levels)))
        seats.append((frames, parts[: len(levels) - first], described[: len(levels) - first]))
    # A seat's talker is the one whom its demixed sound and its beam are most like.
    likeness = [
        np.einsum("tpcf,tjcf->j", parts[:, 1::2], planes[frames], optimize=True)
        / np.sqrt(np.square(parts[:, 1::2]).sum() * np.square(planes).sum(axis=(0, 2, 3)) + 1e-20)
        for frames, parts, _ in seats
    ]
    owners = dict(zip(*linear_sum_assignment(np.array(likeness), maximize=True), strict=True))
    tracks, facts = [], np.float32([1 / n_channels, live, 1 / len(seats)])
    for seat, (frames, parts, described) in enumerate(seats):
        talker = planes[frames, owners.get(seat, 0), None] * np.float32(seat in owners)
        products = (np.concatenate([parts, talker], axis=1) * talker).sum(axis=2)
        wanted = np.add.reduceat(products, edges, axis=-1) / levels[frames, None]
        tracks.append(Track(described, wanted, levels[frames], facts))
    return tracks
