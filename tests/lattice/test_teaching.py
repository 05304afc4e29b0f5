"""The teaching mixtures, and that each lesson shows what its text says."""

import numpy as np
import pytest

from bssgui.core.lattice import doubts
from bssgui.runtime.lattice.frames import Request, make_frame
from bssgui.runtime.lattice.lessons import LESSONS
from bssgui.runtime.lattice.raster import DOT, View, density
from bssgui.scenes.teaching import Recipe, mix


def part(title):
    (found,) = (each for lesson in LESSONS for each in lesson.parts if each.title == title)
    return make_frame(Request(found.recipe, found.options, found.frequency, found.refined))


def test_a_seed_repeats_and_more_samples_keep_the_first_ones():
    short, long = (mix(Recipe(("laplace", "cori"), n_samples=n)).sources for n in (9000, 20_000))
    assert np.corrcoef(short.T, long[:9000].T).diagonal(2) == pytest.approx([1, 1])
    other = mix(Recipe(("laplace", "cori"), n_samples=9000, seed=1)).sources
    assert abs(np.corrcoef(short.T, other.T).diagonal(2)).max() < 0.1


def test_a_delay_shifts_only_the_crossing_path():
    mixture = mix(Recipe(("uniform", "uniform"), ((1, 0.5), (0, 1)), 5000, delay=0.001))
    (first, second), (x1, x2) = mixture.sources.T, mixture.samples.T
    assert np.allclose(x1[16:], first[16:] + 0.5 * second[:-16], atol=1e-5)
    assert np.allclose(x2, second)


def test_a_delay_between_samples_turns_the_phase_of_a_tone():
    mixture = mix(Recipe(("sine", "sine"), ((0, 1), (0, 1)), 16_000, delay=0.0004))
    late, on_time = np.fft.rfft(mixture.samples.T * np.hanning(16_000))[:, 357]
    assert np.angle(on_time / late) == pytest.approx(2 * np.pi * 357.15 * 0.0004, abs=0.002)


def test_a_lone_point_shows_beside_a_million():
    points = np.zeros((2, 1_000_001), np.float32)
    points[:, 0] = 0.9, 0.5
    view = View((0.0, 0.0), 100.0, (200, 200))
    image = density(points, np.eye(2), np.zeros(2), view).image
    assert image[50 // DOT, 190 // DOT] == 1
    assert np.count_nonzero(image) == 2


def test_the_refinement_beats_the_paper_in_its_experiment():
    frame = part("As printed")
    assert frame.refined.crosstalk.max() + 15 < frame.paper.crosstalk.max() < -18


def test_one_source_of_each_kind_defeats_only_the_paper():
    frame = part("One of each")
    assert "ridge" in frame.paper.doubt
    assert frame.refined.crosstalk.max() < -45


def test_two_matrices_give_the_same_gaussian_cloud():
    first, second = part("An ellipse"), part("Another A")
    assert first.answer.doubt == second.answer.doubt == doubts.GAUSSIAN
    a, b = first.mixture.mixing, second.mixture.mixing
    assert a @ a.T == pytest.approx(b @ b.T, abs=0.002)
    assert part("Only one Gaussian").answer.crosstalk.max() < -35


def test_a_lattice_can_be_too_coarse_or_too_fine():
    right = part("About right").answer.crosstalk.max()
    assert right + 15 < part("Too coarse").answer.crosstalk.max()
    assert right + 15 < part("Too fine").answer.crosstalk.max()


def test_one_bin_undoes_a_delay():
    assert part("No delay").answer.doubt is None
    assert part("14 cm apart").answer.doubt == doubts.DELAYED
    answer = part("One frequency bin").answer
    assert answer.doubt is None
    assert answer.error < 0.05
