"""The measures equal the reference libraries', and references are found where they are."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pystoi import stoi

from bssgui import InputError
from bssgui.core.enhance.records import Block
from bssgui.core.metrics import si_sdr
from bssgui.core.tuning.activity import spoken_spans
from bssgui.core.tuning.alignment import delayed, find_delay
from bssgui.core.tuning.intelligibility import Listener
from bssgui.runtime.inputs import clean
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.inputs.recording import FileRecording
from bssgui.runtime.session.display import Display
from bssgui.runtime.tuning.judge import Judge
from bssgui.runtime.tuning.measures import Known
from bssgui.runtime.tuning.thresholds import Verdicts
from tests.core.plane_waves import scene
from tests.sets.recordings import RATE, at_rate, pair, write


@pytest.mark.parametrize(
    ("rate", "seconds"), [(8000, 1), (10000, 1.28), (11025, 1), (16000, 9), (44100, 1), (48000, 1)]
)
def test_stoi_equals_pystoi(rate, seconds):
    noisy, speech = (at_rate(each, rate) for each in pair(0, seconds, pause=0.256))
    expected = [stoi(speech, noisy, rate, extended) for extended in (False, True)]
    assert Listener(speech, rate).judge(noisy) == pytest.approx(expected, abs=1e-5)
    assert Listener(speech * 1e9, rate).judge(noisy * 1e-9) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("speech", [np.zeros(RATE), pair(0, 0.3)[1], np.ones(10)])
def test_stoi_is_undefined_on_too_little_speech(speech):
    assert np.isnan(Listener(speech, RATE).judge(speech + 1)).all()


@given(st.integers(-7000, 7000), st.sampled_from([0, 0.25, 0.5]), st.sampled_from([-30, 0.01]))
def test_a_delay_is_found_at_any_level_and_polarity(whole, fraction, gain):
    noisy, speech = pair(1)
    moved = gain * delayed(speech, -whole - fraction, len(speech))
    found = find_delay(noisy, moved, RATE)
    # Within a sample of no delay, the fraction must earn its place.
    assert found == pytest.approx(whole + fraction, abs=0.05 if abs(whole) > 1 else 0.5)


def test_other_speech_is_not_taken_for_the_reference():
    assert [find_delay(pair(0)[0], pair(n)[1], RATE) for n in range(5)] == [0, *[None] * 4]


def opened(folder, mixture, speech, rate):
    write(folder / "mix.wav", mixture)
    write(folder / "speech.wav", speech, rate)
    recording = FileRecording([folder / "mix.wav"], folder / "speech.wav")
    recording.microphones(Wiring())
    return recording


def test_a_headset_is_aligned_and_allows_no_nrr(tmp_path):
    mixture, speech, _ = scene(seconds=4, turn=(1, 4), rate=RATE)
    headset = -7 * at_rate(speech[:, 0], 44100)[500:]
    recording = opened(tmp_path, mixture, headset, 44100)
    assert recording.known is Known.CLEAN
    assert recording.clean.delay == pytest.approx(500 / 44100, abs=5e-6)
    true = si_sdr(mixture[:, 0], speech[:, 0])
    assert si_sdr(mixture[:, 0], recording.clean.audio) == pytest.approx(true, abs=0.1)


def test_clean_speech_gives_the_noise_too_unless_a_room_lies_between(tmp_path):
    noisy, speech = pair(0)
    recording = opened(tmp_path, noisy, speech[40:] / 3, RATE)
    assert recording.known is Known.PARTS
    assert si_sdr(np.concatenate(list(recording.chunks()))[:, 2], noisy - speech) > 30
    echoed = noisy + 0.5 * delayed(speech, 200, len(speech))
    assert opened(tmp_path, echoed, speech, RATE).known is Known.CLEAN


def test_a_reference_that_ends_early_is_measured_as_far_as_it_goes(tmp_path):
    noisy, speech = pair(0, seconds=3)
    found = opened(tmp_path, noisy, speech[: 2 * RATE], RATE).clean
    assert "ends 1.4 s early" in found.messages[0]
    figures = Judge(noisy, RATE, found.audio).figures(noisy, ["si_sdr"])
    assert figures["si_sdr"] == pytest.approx(si_sdr(noisy[: 2 * RATE], speech[: 2 * RATE]))


def test_a_recording_past_the_limit_is_refused_before_it_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(clean, "MOST_SAMPLES", RATE)
    with pytest.raises(InputError, match="too long to be measured"):
        opened(tmp_path, *pair(0), RATE)


def test_speech_is_found_above_a_headsets_hiss():
    tone = np.sin(np.arange(RATE) / 5)
    audio = np.concatenate([0 * tone, tone, 0 * tone, tone / 10])
    audio += 0.003 * np.random.default_rng(0).standard_normal(len(audio))
    assert np.ravel(spoken_spans(audio, RATE)) == pytest.approx([1, 2, 3, 4])


def test_blocks_that_a_mark_only_grazes_are_not_judged():
    edges = (0, 1), (1, 2), (2, 3), (3, 4), (4, 4.3)
    blocks = [Block(*span, span[0], 0, False, *[None] * 8) for span in edges]
    verdicts = Verdicts.of(blocks, [(1.9, 3.5)])
    assert verdicts.scores.tolist() == [0, 2, 3]
    assert verdicts.truth.tolist() == [False, True, True]


@given(st.booleans(), st.lists(st.tuples(st.floats(0.05, 4), st.floats(-2, 9)), max_size=6))
def test_no_zoom_or_pan_leaves_the_band(is_log, moves):
    display = Display(is_log=is_log)
    for factor, level in moves:
        display = display.zoomed(factor, level, 8000).panned(level - 3, 8000)
        low, high = display.hertz(np.array(display.levels(8000)))
        assert 0 <= low < high - 100 < 7901
    assert display.zoomed(1000, sum(display.levels(8000)) / 2, 8000) == Display(is_log=is_log)
