"""The training loop. A second process makes examples with the newest weights all the while."""

import copy
import multiprocessing
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np
import torch

from training.corpus import Shelf
from training.examples import Example, make_example
from training.loss import losses
from training.model import SpeechNetwork, export
from training.optimiser import Soap

# Each step takes the next second from a few of many readers, so that steps share few scenes.
_READERS, _BATCH, _STEP_FRAMES = 256, 16, 64
_POOL_EXAMPLES, _FIRST_EXAMPLES = 1400, 300
_WARM_UP_STEPS, _AVERAGE_STEPS, _REPORT_STEPS = 60, 100, 200


def _newest(folder: Path) -> Path:
    return max(folder.glob("steer-*.onnx"))


def _make_examples(
    load: Callable[[], dict[str, Shelf]], folder: Path, seed: int, queue: multiprocessing.Queue
) -> None:
    torch.set_num_threads(1)
    shelves = load()
    for index in count():
        queue.put(make_example((seed, index), shelves, _newest(folder)))


def _pieces(
    rng: np.random.Generator, pool: deque[Example]
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, bool]]:
    """A reader: example after example, and whether to forget before each piece."""
    while True:
        example = pool[rng.integers(len(pool))]
        # Carrying a state into another scene teaches the network to leave any state.
        forget = rng.random() < 0.7
        for start in range(0, len(example.features) - _STEP_FRAMES + 1, _STEP_FRAMES):
            piece = slice(start, start + _STEP_FRAMES)
            yield example.features[piece], example.factors[piece], example.facts, forget
            forget = False


def fit(
    load: Callable[[], dict[str, Shelf]],
    folder: Path,
    minutes: float,
    rates: tuple[float, float],
    seed: int,
    start: Path | None,
) -> SpeechNetwork:
    """Train for this long, at a learning rate that goes straight from one of `rates` to the other.

    Returns the running mean of the weights, which `folder` also gets as `checkpoint.pt`.
    """
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    rng, network = np.random.default_rng(seed), SpeechNetwork()
    if start:
        network.load_state_dict(torch.load(start))
    average, optimiser = copy.deepcopy(network), Soap(network.parameters())

    def publish() -> None:
        torch.save(average.state_dict(), folder / "checkpoint.pt")
        export(average, folder / "next.onnx")
        (folder / "next.onnx").rename(folder / f"steer-{time.time():.0f}.onnx")
        for stale in sorted(folder.glob("steer-*.onnx"))[:-3]:
            stale.unlink()

    publish()
    context = multiprocessing.get_context("spawn")
    queue = context.Queue(16)
    maker = context.Process(target=_make_examples, args=(load, folder, seed, queue), daemon=True)
    maker.start()
    pool = deque((queue.get() for _ in range(_FIRST_EXAMPLES)), _POOL_EXAMPLES)
    readers = [_pieces(rng, pool) for _ in range(_READERS)]
    states = [each.reshape(_READERS, -1, each.shape[-1]) for each in network.first_states(_READERS)]
    for reader in readers:
        deque(islice(reader, rng.integers(10)), 0)  # Or all would start their scenes together.
    began, totals, n_made = time.monotonic(), Counter(), len(pool)
    for step in count(1):
        progress = (time.monotonic() - began) / (60 * minutes)
        if progress >= 1:
            break
        if not maker.is_alive():
            raise RuntimeError("The process that makes examples has stopped.")
        while not queue.empty():
            pool.append(queue.get())
            n_made += 1
        chosen = torch.from_numpy(rng.choice(_READERS, _BATCH, replace=False))
        features, factors, facts, forget = zip(*(next(readers[i]) for i in chosen), strict=True)
        features, factors = (torch.from_numpy(np.stack(x, 1)).float() for x in (features, factors))
        for state in states:
            state[chosen[list(forget)]] = 0
        before = (state[chosen].reshape(1, -1, state.shape[-1]) for state in states)
        gains, odds, *after = network(features, torch.from_numpy(np.stack(facts)), *before)
        for state, new in zip(states, after, strict=True):
            state[chosen] = new.detach().reshape(_BATCH, -1, state.shape[-1])
        terms = losses(gains, odds, factors)
        sum(terms.values()).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5, error_if_nonfinite=True)
        optimiser.step(np.interp(progress, [0, 1], rates) * min(step / _WARM_UP_STEPS, 1))
        with torch.no_grad():
            for mean, parameter in zip(average.parameters(), network.parameters(), strict=True):
                mean.lerp_(parameter, max(1 / _AVERAGE_STEPS, 5 / (step + 4)))
        totals.update({name: term.item() for name, term in terms.items()})
        if step % _REPORT_STEPS == 0 or step in (25, 75):
            publish()
        if step % _REPORT_STEPS == 0:
            means = " ".join(
                f"{name} {total / _REPORT_STEPS:.4f}" for name, total in totals.items()
            )
            print(
                f"{progress * minutes:.1f} min, step {step}, {n_made} scenes: {means}", flush=True
            )
            totals.clear()
    publish()
    return average
