"""The teaching mixtures, and that each lesson shows what its text says."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from bssgui import InputError
from bssgui.core.lattice import doubts
from bssgui.core.lattice.shadows import GAUSSIAN_ENTROPY
from bssgui.runtime.lattice.layers import LAYERS, UNMIXERS
from bssgui.runtime.lattice.lectern import Lectern
from bssgui.runtime.lattice.lessons import built_in_lessons, load_lesson, save_lesson
from bssgui.runtime.lattice.media import shelve
from bssgui.runtime.lattice.raster import DOT, Viewport, count_dots, shaded
from bssgui.runtime.lattice.readouts import readout
from bssgui.runtime.lattice.sketch import RESULTS, SketchRequest, make_sketch
from bssgui.runtime.lattice.state import LatticeState, MixtureChoice
from bssgui.scenes.teaching import Media, Recipe, mix

STEPS = {step.title: step for lesson in built_in_lessons().values() for step in lesson.steps}


def part(title, **changes):
    return make_sketch(SketchRequest(replace(STEPS[title].state, **changes)))


def test_a_seed_repeats_and_more_samples_keep_the_first_ones():
    short, long = (mix(Recipe(("laplace", "cori"), n_samples=n)).sources for n in (9000, 20_000))
    assert np.corrcoef(short.T, long[:9000].T).diagonal(2) == pytest.approx([1, 1])
    other = mix(Recipe(("laplace", "cori"), n_samples=9000, seed=1)).sources
    assert abs(np.corrcoef(short.T, other.T).diagonal(2)).max() < 0.1


def test_a_delay_shifts_only_the_crossing_path():
    mixture = mix(Recipe(("uniform", "uniform"), ((1, 0.5), (0, 1)), 5000, delay=1))
    (first, second), (x1, x2) = mixture.sources.T, mixture.samples.T
    assert np.allclose(x1[16:], first[16:] + 0.5 * second[:-16], atol=1e-5)
    assert np.allclose(x2, second)


def test_a_delay_between_samples_turns_the_phase_of_a_tone():
    mixture = mix(Recipe(("sine", "sine"), ((0, 1), (0, 1)), 16_000, delay=0.4))
    late, on_time = np.fft.rfft(mixture.samples.T * np.hanning(16_000))[:, 357]
    assert np.angle(on_time / late) == pytest.approx(2 * np.pi * 357.15 * 0.0004, abs=0.002)


def test_a_lone_point_shows_beside_a_million():
    points = np.zeros((2, 1_000_001), np.float32)
    points[:, 0] = 0.9, 0.5
    view = Viewport((0.0, 0.0), 100.0, (200, 200))
    image = shaded(count_dots(points, np.eye(2), np.zeros(2), view))
    assert image[150 // DOT, 190 // DOT] == 1
    assert np.count_nonzero(image) == 2


def test_the_refinement_beats_the_paper_in_its_experiment():
    sketch = part("As printed")
    assert sketch.answers["refined"].crosstalk.max() + 15 < sketch.answer.crosstalk.max() < -18


def test_one_source_of_each_kind_defeats_only_the_paper():
    sketch = part("One of each")
    assert "ridge" in sketch.answers["paper"].doubt
    assert sketch.answer.crosstalk.max() < -45


@pytest.mark.filterwarnings("ignore:FastICA did not")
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


def test_pca_decorrelates_but_only_the_right_turn_separates():
    pca, right = part("PCA"), part("The right turn")
    assert np.corrcoef(pca.signals(RESULTS))[0, 1] == pytest.approx(0, abs=1e-4)
    assert pca.answer.crosstalk.min() > -6
    assert "Spread 1.00 and 1.00" in readout(part("Whitening"))
    assert right.answer.crosstalk.max() < -35
    # A uniform source has a kurtosis of −1.2, and at unit variance an entropy of ln √12.
    assert right.shadows.at(right.state.turn) == pytest.approx((-1.2, np.log(12) / 2), abs=0.02)
    assert right.shadows.kurtosis.max() == pytest.approx(-0.6, abs=0.03)
    gaussians = part("An ellipse", layers=frozenset(["curves"])).shadows
    assert gaussians.entropy == pytest.approx(GAUSSIAN_ENTROPY, abs=0.02)


@pytest.mark.filterwarnings("ignore:FastICA did not")
def test_fasticas_iterations_close_in():
    titles = "FastICA, first iteration", "FastICA, second iteration", "FastICA, converged"
    first, second, last = (part(title).answer for title in titles)
    assert first.error > 5 * second.error
    assert last.crosstalk.max() < -40
    assert "converged" in last.note


@pytest.mark.parametrize(
    ("title", "most"),
    [
        ("LatticeICA does it", -35),
        ("Three pictures", -30),
        ("The classic four", -17),
        ("Six sources", -35),
    ],
)
def test_pictures_and_many_sources_come_apart(title, most):
    answer = part(title).answer
    assert answer.doubt is None
    assert answer.crosstalk.max() < most


@settings(max_examples=40)
@given(
    st.sets(st.sampled_from(sorted(LAYERS))),
    st.sampled_from(sorted(UNMIXERS)),
    st.sampled_from(sorted({step.state.readout for step in STEPS.values()})),
    st.integers(2, 5),
    st.sampled_from([0, 40, 100]),
    st.booleans(),
    st.booleans(),
)
def test_any_state_can_be_drawn(layers, method, numbers, count, whitening, challenge, singular):
    choice = MixtureChoice(sounds=Recipe(("uniform", "laplace"), n_samples=600)).remixed(count, 0)
    if singular:
        choice = choice.with_recipe(mixing=((1.0,) * count,) * count)
    state = LatticeState(choice, layers=frozenset(layers), method=method, readout=numbers)
    sketch = make_sketch(SketchRequest(replace(state, whitening=whitening, challenge=challenge)))
    assert readout(sketch)
    assert all(np.isfinite(ends).all() for _, ends in sketch.main.strokes)
    assert (sketch.answer.mixing is None and sketch.warning) or not singular


def test_a_lesson_keeps_a_table_to_the_last_bit_and_hands_out_nothing_else(tmp_path):
    values, library = 1e9 + np.random.default_rng(0).uniform(size=(300, 3)), {}
    table = shelve(library, Media("eeg.csv", values, columns=("Fz", 'C,"z"', "Pz"), path="/home"))
    private = shelve(library, Media("private.wav", np.ones((99, 1), np.float32), 16_000))
    choice = MixtureChoice("files", Recipe((private, "john")), files=(table,))
    lesson = Lectern(LatticeState(choice)).with_step_added("A table", "").own
    save_lesson(tmp_path / "l.json", lesson, library)
    opened, library = load_lesson(tmp_path / "l.json")
    assert opened == lesson
    assert np.array_equal(library[table].values, values)
    assert library[table].columns == ("Fz", 'C,"z"', "Pz")
    assert len([*(tmp_path / "l-files").iterdir()]) == 1
    assert "/home" not in (tmp_path / "l.json").read_text()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 2}, "newer bssgui"),
        ({"steps": []}, "damaged"),
        ({"layers": ["arms"]}, "no layer or method 'arms'"),
        ({"whitening": 1e9}, "Whitening must be"),
        ({"whitenning": 1}, "whitenning"),
        ({"options": {"row": 3}}, "row"),
        ({"choice": {"sounds": {"mixing": [[1, 0]]}}}, "A matrix needs"),
        ({"choice": {"sounds": {"n_samples": 10**9}}}, "Samples n must be"),
        ({"choice": {"sounds": {"sources": ["john", "gone.wav"]}}}, "gone.wav beside it"),
        ({"choice": {"files": ["../outside.csv"]}}, "not in its own folder"),
    ],
)
def test_a_spoilt_lesson_is_refused_with_its_cause(tmp_path, changes, cause):
    document = {"format": "bssgui lesson", "version": 1, "title": "T"}
    at_top = changes.keys() & {"version", "steps"}
    document |= {"steps": [{"title": "S", "state": {} if at_top else changes}]}
    (tmp_path / "l.json").write_text(json.dumps(document | (changes if at_top else {})))
    with pytest.raises(InputError, match=cause):
        load_lesson(tmp_path / "l.json")


def test_each_challenge_of_a_lesson_starts_hidden():
    revealed = Lectern().opened("hand").at(1).challenged(False)
    assert "truth" in revealed.state.layers
    assert revealed.at(2).state.challenge
