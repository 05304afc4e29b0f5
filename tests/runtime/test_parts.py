import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bssgui.core.direction import plane_wave_delays, steering_vectors
from bssgui.core.ring import Ring
from bssgui.core.stft import Framing
from bssgui.runtime.enhance.patterns import ANGLES, pattern_db
from bssgui.runtime.session.tiles import DB_PER_STEP, LOWEST_DB, WaveformPainter
from bssgui.runtime.tuning.thresholds import error_rates, suggest_threshold


@given(st.lists(st.integers(0, 30), max_size=12), st.integers(0, 40))
def test_a_ring_gives_the_latest_samples(sizes, wanted):
    ring, samples = Ring(17, 1), np.arange(sum(sizes), dtype=np.float32)[:, None]
    for chunk in np.split(samples, np.cumsum(sizes).astype(int)):
        ring.append(chunk)
    assert np.array_equal(
        ring.last(wanted), samples[len(samples) - min(wanted, 17, len(samples)) :]
    )


@given(st.lists(st.floats(0, 10), min_size=1), st.lists(st.floats(20, 60), min_size=1))
def test_a_suggested_threshold_makes_no_error_where_none_is_needed(noise, speech):
    scores = np.array(noise + speech)
    truth = scores > 15
    threshold, _ = suggest_threshold(scores, truth)
    assert np.sum(error_rates(scores, truth, np.array([threshold]))) == 0


def test_without_the_truth_a_suggestion_falls_between_the_two_groups():
    random = np.random.default_rng(0)
    scores = np.r_[random.uniform(3, 8, 150), random.uniform(18, 90, 30)]
    assert 8 < suggest_threshold(scores, None)[0] < 19


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 96000])
def test_a_spectrogram_has_true_axes(rate):
    time = np.arange(2 * rate) / rate
    burst = 0.1 * np.sin(2 * np.pi * 2000 * time) * (np.abs(time - 1.2) < 0.2)
    (tile,) = WaveformPainter(rate, 1, start=5).push(burst[:, None].astype(np.float32))
    levels = LOWEST_DB + DB_PER_STEP * tile.pixels
    columns, rows = levels.shape
    row = np.argmax(levels.max(axis=0))
    assert (row + 0.5) / rows * tile.top_hz == pytest.approx(2000, abs=32)
    assert levels.max() == pytest.approx(-20, abs=3)
    loud = np.flatnonzero(levels[:, row] > levels.max() - 6)
    middle = tile.start + (loud.mean() + 0.5) / columns * (tile.end - tile.start)
    assert middle == pytest.approx(6.2, abs=0.016)


@given(st.sampled_from(ANGLES.tolist()))
def test_a_beam_pattern_peaks_where_the_weights_point(angle):
    framing = Framing(16000, 512, 128, 512)
    positions = 0.04 * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    weights = steering_vectors(plane_wave_delays(positions, angle), framing.frequencies).conj()
    assert ANGLES[np.argmax(pattern_db(weights, framing, positions))] == angle
