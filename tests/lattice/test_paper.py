"""The paper's method against a literal reading of its text."""

from itertools import combinations

import numpy as np
import pytest
from scipy.stats import kurtosis

from bssgui.core.lattice import paper
from bssgui.core.lattice.analysis import analyse
from bssgui.core.lattice.options import LatticeOptions
from bssgui.core.lattice.scores import amari_error, crosstalk


def literal(samples, rows, columns, threshold, radius):
    distances = np.hypot(*(samples - samples.mean(axis=0)).T)
    low, high = samples.min(axis=0), samples.max(axis=0)
    places = ((samples - low) / (high - low) * (columns, rows)).astype(int)
    places = np.minimum(places, (columns - 1, rows - 1))
    prototypes, crowded = {}, set()
    for cell in np.ndindex(rows, columns):
        inside = (places == cell[::-1]).all(axis=1)
        counted = inside & (distances >= radius * distances.mean())
        if inside.sum() > threshold:
            crowded.add(cell)
        if counted.sum() > threshold:
            prototypes[cell] = samples[counted].mean(axis=0)
    border = {
        (r, c): point
        for (r, c), point in prototypes.items()
        if not {(r - 1, c), (r + 1, c), (r, c - 1), (r, c + 1)} <= crowded
    }
    pair = max(combinations(border.values(), 2), key=lambda two: np.linalg.norm(two[0] - two[1]))
    p1, p2 = sorted(pair, key=lambda point: -point[0])
    a, b, c = p2[1] - p1[1], p1[0] - p2[0], p2[0] * p1[1] - p2[1] * p1[0]  # eq. 8
    ranked = sorted(border.values(), key=lambda point: a * point[0] + b * point[1] + c)
    return prototypes, border, np.array([p1, p2, ranked[-1], ranked[0]])


@pytest.mark.parametrize(
    ("source", "settings"), [("uniform", (9, 14, 60, 0.4)), ("laplace", (17, 12, 25, 1.5))]
)
def test_every_stage_equals_the_literal_method(mixed, source, settings):
    samples = mixed(source, source) + np.array([3, -7])
    prototypes, border, points = literal(samples, *settings)
    analysis = analyse(samples, LatticeOptions(*settings))
    lattice = analysis.lattice
    assert set(map(tuple, np.argwhere(lattice.kept))) == set(prototypes)
    assert set(map(tuple, np.argwhere(lattice.border))) == set(border)
    assert lattice.prototypes[lattice.kept] == pytest.approx(
        np.array([*prototypes.values()]), abs=1e-3
    )
    assert lattice.points == pytest.approx(points, abs=1e-3)
    assert lattice.super_gaussian == (source == "laplace")
    assert analysis.cloud.kurtosis == pytest.approx(kurtosis(samples), abs=1e-4)
    assert analysis.cloud.correlation == pytest.approx(np.corrcoef(samples.T)[0, 1], abs=1e-5)


def test_the_automatic_lattice_is_the_printed_one(mixed):
    options = analyse(mixed("ljspeech", "john"), LatticeOptions()).applied_options
    assert (options["rows"], options["columns"], options["threshold"]) == (13, 13, 149)


def test_the_printed_matrices_give_the_printed_crosstalk():
    estimate, truth = np.array(paper.PRINTED_ESTIMATE), np.array(paper.PRINTED_MIXING)
    assert crosstalk(estimate, truth) == pytest.approx(paper.PRINTED_CROSSTALK, abs=0.75)
    assert amari_error(estimate, truth) == pytest.approx(0.083, abs=0.001)
    assert amari_error(truth[:, ::-1] * (-3, 0.1), truth) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("sources", "most"), [(("uniform",) * 2, -28), (("ljspeech", "john"), -20)]
)
def test_it_separates(mixed, sources, most):
    results = [analyse(mixed(*sources, seed=seed), LatticeOptions()) for seed in range(5)]
    truth = np.array(paper.PRINTED_MIXING)
    assert np.median([crosstalk(each.paper.mixing, truth).max() for each in results]) < most


def test_the_automatic_circle_spares_the_corners(mixed):
    samples = mixed("uniform", "uniform", ((1, 0), (0, 1)), n=400)
    whole = analyse(samples, LatticeOptions(radius=0)).lattice
    assert analyse(samples, LatticeOptions()).lattice.points == pytest.approx(
        whole.points, abs=1e-6
    )


def test_thinning_counts_that_many_points(mixed):
    lattice = analyse(mixed("uniform", "uniform"), LatticeOptions(max_points=5000)).lattice
    assert lattice.counts.sum() + lattice.excluded.sum() == 5000
