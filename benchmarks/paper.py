"""The paper's two methods on the recorded scenes, and their speed beside peers.

Needs BSSGUI_RECORDINGS. Times are CPU time on one core, the best of several runs.
"""

import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import bssgui
from benchmarks.wide_scenes import RATE, RECORDED, recorded_scene
from bssgui.audio.resampling import resample
from bssgui.core.enhance.methods import METHODS
from bssgui.core.enhance.paper.block import to_planes
from bssgui.core.enhance.paper.higher_order import STEP_SIZE, higher_order_ica

ITERATIONS = 30


@dataclass(frozen=True)
class Run:
    """One method on one scene. `turns` holds the blocks of each turn."""

    blocks: list[bssgui.Block]
    turns: list[list[bssgui.Block]]
    angles: Sequence[float]

    def labels_right(self) -> list[bool]:
        """Leaves out the block after each turn, which holds its echo."""
        spoken = [block for turn in self.turns for block in turn]
        ends = [turn[-1].end for turn in self.turns]
        return [b.voiced == (b in spoken) for b in self.blocks if b.start not in ends]

    def mean(self, figure: str, places: slice) -> float:
        return float(np.mean([getattr(b, figure) for turn in self.turns for b in turn[places]]))

    def direction_errors(self) -> list[float]:
        pairs = zip(self.turns, self.angles, strict=True)
        return [
            abs(b.direction - at) for turn, at in pairs for b in turn if b.direction is not None
        ]

    def estimate_errors(self) -> list[float]:
        known = [b for b in self.blocks if None not in (b.nrr, b.nrr_estimate)]
        return [abs(block.nrr_estimate - block.nrr) for block in known]


def run(recordings: Path, scene: str, method: str, geometry: bool = True) -> Run:
    case, (spacing, angles) = recorded_scene(recordings, scene), RECORDED[scene]
    array = f"linear:{spacing}" if geometry else None
    blocks = bssgui.enhance(
        case.mixture, RATE, method, array=array, speech=case.speech, noise=case.noise
    ).blocks
    turns = [
        [b for b in blocks if start < (b.start + b.end) / 2 < end] for start, end in case.turns
    ]
    return Run(blocks, turns, angles)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Markdown, a row at a time."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        cells = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def quality(recordings: Path) -> None:
    runs = {(s, method): run(recordings, s, method) for s in RECORDED for method in METHODS}
    groups = {scene: [scene] for scene in RECORDED} | {"all": list(RECORDED)}

    def pooled(scenes: list[str], method: str, figures: Callable[[Run], list]) -> list:
        return [figure for scene in scenes for figure in figures(runs[scene, method])]

    def nrr_row(name: str, method: str) -> list[object]:
        figures = [("nrr", slice(at, at + 1)) for at in range(4)]
        figures += [(key, slice(2, None)) for key in ("nrr", "reference_nrr", "speech_distortion")]
        means = [np.mean([runs[s, method].mean(*each) for s in groups[name]]) for each in figures]
        return [name, method, *means]

    def accuracy_row(name: str) -> list[object]:
        right = pooled(groups[name], "gated", Run.labels_right)
        errors = [pooled(groups[name], "gated", Run.direction_errors)]
        errors += [pooled(groups[name], method, Run.estimate_errors) for method in METHODS]
        return [name, f"{sum(right)} of {len(right)}", *map(np.median, errors)]

    print_table(
        "NRR in each block of a turn, and means from its third block on (dB)",
        ["Scene", "Method", "1", "2", "3", "4", "NRR", "Reference NRR", "Speech distortion"],
        (nrr_row(name, method) for name in groups for method in ("gated", "conventional")),
    )
    print_table(
        "Labels of gated, and median errors of its direction and of each NRR estimate",
        ["Scene", "Labels right", "Direction (°)", *(f"{method} (dB)" for method in METHODS)],
        map(accuracy_row, groups),
    )


def cpu_seconds(job: Callable[[], object], repeats: int = 3) -> float:
    def once() -> float:
        start = time.process_time()
        job()
        return time.process_time() - start

    return min(once() for _ in range(repeats))


def equation_3_row(n_channels: int, n_frames: int) -> list[object]:
    from ssspy.bss.fdica import NaturalGradLaplaceFDICA

    shape = n_frames, n_channels, 513
    spectra = np.random.default_rng(0).laplace(size=(*shape, 2)) @ [1, 1j]
    identity = np.tile(np.eye(n_channels, dtype=complex), (513, 1, 1))
    theirs = np.ascontiguousarray(spectra.transpose(1, 2, 0))
    peer = partial(
        NaturalGradLaplaceFDICA, STEP_SIZE, is_holonomic=True, permutation_alignment=False,
        scale_restoration=False, record_loss=False,
    )  # fmt: skip
    own = cpu_seconds(lambda: higher_order_ica(to_planes(spectra), identity, ITERATIONS), 5)
    other = cpu_seconds(lambda: peer()(theirs, n_iter=ITERATIONS))
    return [n_channels, n_frames, 1000 * own, 1000 * other, f"{other / own:.0f}×"]


def auxiva_by_block(audio: np.ndarray) -> None:
    """A peer at the same job: the paper's rate, frames, blocks and iterations."""
    import pyroomacoustics as pra

    window = pra.hann(1024)
    back = pra.transform.stft.compute_synthesis_window(window, 256)
    slow = resample(audio, RATE, 8000)
    for block in np.array_split(slow, len(slow) // 24000):
        spectra = pra.transform.stft.analysis(block, 1024, 256, win=window)
        outputs = pra.bss.auxiva(spectra, n_iter=ITERATIONS)
        resample(pra.transform.stft.synthesis(outputs[..., 0], 1024, 256, win=back), 8000, RATE)


def real_time_row(audio: np.ndarray) -> list[object]:
    import noisereduce

    jobs = [partial(bssgui.enhance, audio, RATE, method) for method in ("gated", "conventional")]
    jobs += [partial(auxiva_by_block, audio), partial(noisereduce.reduce_noise, audio.T, RATE)]
    repeats = 3, 3, 1, 3
    speeds = (len(audio) / RATE / cpu_seconds(*each) for each in zip(jobs, repeats, strict=True))
    return [audio.shape[1], *(f"{speed:.0f}×" for speed in speeds)]


def speed(recordings: Path) -> None:
    print_table(
        f"Higher-order ICA (eq. 3): 513 bins, {ITERATIONS} iterations",
        ["Channels", "Frames", "bssgui (ms)", "ssspy natural-gradient FDICA (ms)", "Ratio"],
        (equation_3_row(*size) for size in ((2, 94), (4, 94), (8, 94), (4, 188), (8, 188))),
    )
    two, four, other = (
        recorded_scene(recordings, name).mixture for name in ("street2", "crowd4", "dishes4")
    )
    print_table(
        "Speed against real time: 45 s at 16 kHz, over half of it speech",
        ["Channels", "gated", "conventional", "pyroomacoustics AuxIVA", "noisereduce"],
        map(real_time_row, (two, four, np.c_[four, other])),
    )


def main() -> None:
    if not (folder := os.environ.get("BSSGUI_RECORDINGS")):
        sys.exit("Set BSSGUI_RECORDINGS to the folder of real recordings.")
    with threadpool_limits(1):
        quality(Path(folder))
        speed(Path(folder))


if __name__ == "__main__":
    main()
