"""Patterns 1 to 3, the b + 2 timing and the automatic K_th."""

from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import pytest

from bssgui.core.enhance.paper.alignment import speech_first
from bssgui.core.enhance.paper.beamformers import steer
from bssgui.core.enhance.paper.block import to_planes
from bssgui.core.enhance.paper.higher_order import higher_order_ica
from bssgui.core.enhance.paper.second_order import second_order_ica
from bssgui.core.enhance.paper.threshold import AutoThreshold
from bssgui.core.enhance.settings import Settings
from bssgui.core.enhance.spatial import PathSplitter, choose_framing
from bssgui.core.planes import demix
from tests.core.plane_waves import scene

FRAMING = choose_framing(Settings("gated"), 8000)
LETTERS = {"initial": "I", "second-order": "S", "higher-order": "H", "held": "h"}


def run(method, labels, learner=None, hangover=1):
    """One step for each block, with K_th forcing its label."""
    splitter = PathSplitter(Settings(method), FRAMING, 2)
    splitter.method.learner = learner or splitter.method.learner
    audio, steps = np.tile(scene()[0][24000:], (3, 1)), []
    for index, label in enumerate(labels):
        splitter.method.settings = Settings(method, 0 if label == "1" else 1000, hangover=hangover)
        start, end = (splitter.block_start(at) * FRAMING.hop for at in (index, index + 1))
        steps += splitter.push(audio[start:end])
    return steps


@pytest.mark.parametrize(
    ("method", "hangover", "labels", "filters"),
    [
        ("gated", 1, "0111000", "IISHHhI"),
        ("gated", 0, "0111000", "IISHHII"),
        ("gated", 2, "1100000", "ISHhhII"),
        ("gated", 1, "1101100", "ISHhSHh"),
        ("conventional", 1, "00100", "IIHHH"),
    ],
)
def test_which_filter_each_block_uses(method, hangover, labels, filters):
    steps = run(method, labels, hangover=hangover)
    assert "".join(LETTERS[step.block_end.kind] for step in steps) == filters


def test_what_is_learnt_from_a_block_is_used_two_blocks_later():
    steps = run("gated", "01111")
    blocks = [to_planes(step.spectra) for step in steps]

    def ordered(demixing, block):
        return speech_first(demixing, demix(demixing, block))

    rough = ordered(second_order_ica(blocks[1], 3), blocks[1])
    first = ordered(higher_order_ica(blocks[1], rough[0], 30), blocks[1])  # Eq. 16-17.
    second = ordered(higher_order_ica(blocks[2], first[0], 30), blocks[2])  # Eq. 20.
    for step, learnt in zip(steps[2:], (rough, first, second), strict=True):  # Eq. 18 and 21.
        assert np.array_equal(step.filters.reference, steer(*learnt, FRAMING, None).reference)


def test_a_thread_that_keeps_up_gives_the_same_filters():
    class Punctual(ThreadPoolExecutor):
        def submit(self, *task):
            future = super().submit(*task)
            future.result()
            return future

    with Punctual(1) as learner:
        threaded = run("gated", "1111", learner)
    assert np.array_equal(threaded[-1].paths.reference, run("gated", "1111")[-1].paths.reference)


def test_a_late_learner_leaves_the_old_filter_and_is_marked():
    class Stuck:
        def submit(self, *task):
            return Future()

    steps = run("gated", "1111", Stuck())
    assert [step.block_end.decision.late for step in steps] == [False, True, True, True]
    assert np.array_equal(steps[3].filters.reference, steps[1].filters.reference)


@pytest.mark.parametrize(
    ("blocks", "labels"),
    [
        ([(4, 0.02), (5, 0.03), (13, 0.3), (30, 1.0), (4, 0.02)], "00110"),
        ([(25, 0.25), (30, 0.3), (28, 0.6), (5, 0.02)], "1110"),
        ([(21, 0.16), (18, 0.12), (23, 0.5), (22, 0.17)], "0010"),
        ([(30, 1.0)] * 20, "1" * 20),
    ],
    ids=["steady noise", "speech from the start", "clatter", "no pause"],
)
def test_the_automatic_threshold(blocks, labels):
    threshold, found = AutoThreshold(), ""
    for score, swing in blocks:
        threshold.update(score, swing)
        found += str(int(score >= threshold.value))
    assert found == labels
