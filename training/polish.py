"""Train the network that polishes separated tracks, and export it."""

import argparse
import time
from itertools import count
from pathlib import Path

import numpy as np
import torch

from bssgui.core.separate.polish import WEIGHTS
from training.optimiser import Soap
from training.polish_examples import Track, make_tracks
from training.polish_model import NARROW, WIDE, PolishNetwork, export, loss

CHECKPOINT = Path(__file__).with_name("polish.pt")
_BATCH, _FRAMES, _WARM_UP_STEPS = 8, 64, 40


def fit(network: PolishNetwork, tracks: list[Track], minutes: float, rate: float) -> None:
    """For so many minutes of processor time, at a learning rate that falls to zero."""
    tracks = [track for track in tracks if len(track.levels) >= _FRAMES]
    rng, optimiser = np.random.default_rng(0), Soap(network.parameters())
    chances = np.array([len(track.levels) for track in tracks], float)
    n_bands, began, losses = tracks[0].levels.shape[1], time.process_time(), []
    # Each reader goes on through a track for a while, so that the states learn to last.
    readers = [(tracks[0], 1 << 30)] * (4 * _BATCH)
    wide, narrow = torch.zeros(len(readers), WIDE), torch.zeros(len(readers), n_bands, NARROW)
    for step in count(1):
        if (progress := (time.process_time() - began) / (60 * minutes)) >= 1:
            return
        chosen, pieces = rng.choice(len(readers), _BATCH, replace=False), []
        for index in chosen:
            track, start = readers[index]
            if start + _FRAMES > len(track.levels) or rng.random() < 0.15:
                track = tracks[rng.choice(len(tracks), p=chances / chances.sum())]
                start = max(rng.integers(-_FRAMES // 2, len(track.levels) - _FRAMES + 1), 0)
                wide[index] = narrow[index] = 0
            readers[index], part = (track, start + _FRAMES), slice(start, start + _FRAMES)
            pieces.append((track.described[part], track.wanted[part], track.levels[part]))
        columns = [torch.from_numpy(np.stack(each, 1)) for each in zip(*pieces, strict=True)]
        facts = torch.from_numpy(np.stack([readers[index][0].facts for index in chosen]))
        states = wide[None, chosen], narrow[chosen].reshape(1, -1, NARROW)
        gains, *after = network(columns[0], facts, *states)
        wide[chosen], narrow[chosen] = (
            after[0].detach()[0],
            after[1].detach().view(_BATCH, -1, NARROW),
        )
        (error := loss(gains, *columns)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 3, error_if_nonfinite=True)
        optimiser.step(rate * (1 - progress) * min(step / _WARM_UP_STEPS, 1))
        losses.append(error.item())
        if step % 200 == 0:
            print(f"{progress * minutes:.1f} min: {np.mean(losses[-200:]):.2f} dB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.polish", description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder with Opus files in speech/ and noise/")
    parser.add_argument("--scenes", type=int, default=600, help="each takes about 10 MB of memory")
    parser.add_argument("--minutes", type=float, default=15)
    parser.add_argument("--rate", type=float, default=6e-3, help="the first learning rate")
    parser.add_argument("--seed", type=int, default=20, help="give each round its own")
    parser.add_argument("--resume", action="store_true", help="go on from the checkpoint")
    given = parser.parse_args()
    torch.manual_seed(given.seed)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    network = PolishNetwork()
    if given.resume:
        network.load_state_dict(torch.load(CHECKPOINT))
    scenes = (make_tracks(given.corpus, (given.seed, index)) for index in range(given.scenes))
    fit(network, [track for scene in scenes for track in scene], given.minutes, given.rate)
    torch.save(network.state_dict(), CHECKPOINT)
    export(network, WEIGHTS)


if __name__ == "__main__":
    main()
