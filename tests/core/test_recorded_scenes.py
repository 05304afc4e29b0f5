"""The paper's claims, on real speech and noise."""

from functools import cache

import numpy as np
import pytest

from benchmarks import paper
from benchmarks.wide_scenes import RECORDED
from bssgui.core.enhance.methods import METHODS


@cache
def runs(recordings, method, geometry):
    return [paper.run(recordings, scene, method, geometry) for scene in RECORDED]


def test_blocks_are_labelled_correctly(recordings):
    labels = [right for run in runs(recordings, "gated", True) for right in run.labels_right()]
    assert len(labels) == 52 and np.mean(labels) >= 0.95


@pytest.mark.parametrize("geometry", [True, False])
def test_gated_reduces_the_noise_and_is_ahead_early_in_a_turn(recordings, geometry):
    def nrr(method, places):
        return np.mean([run.mean("nrr", places) for run in runs(recordings, method, geometry)])

    assert nrr("gated", slice(2, None)) >= 3
    for places in slice(1, 2), slice(2, 3):
        assert nrr("gated", places) > nrr("conventional", places)


def test_the_direction_is_found_in_every_scene(recordings):
    for run in runs(recordings, "gated", True):
        assert np.median(run.direction_errors()) <= 10


@pytest.mark.parametrize("method", METHODS)
def test_the_nrr_estimate_is_close_in_every_scene(recordings, method):
    for run in runs(recordings, method, True):
        assert len(run.estimate_errors()) >= 6 and np.median(run.estimate_errors()) <= 2
