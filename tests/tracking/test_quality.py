"""Floors on what the tracking method achieves."""

from dataclasses import replace

import numpy as np
import pytest

import bssgui
from benchmarks import wide_scenes
from benchmarks.wide_scenes import RATE, RECORDED
from bssgui.audio.resampling import resample
from bssgui.core.metrics import si_sdr
from bssgui.scenes.builtin import SCENES, load_scene
from bssgui.scenes.samples import load_noise, load_voice


def first_channels(case, count):
    return replace(case, speech=case.speech[:, :count], noise=case.noise[:, :count])


def gain_of(case, **settings):
    return case.si_sdr_gain(bssgui.enhance(case.mixture, RATE, **settings).audio)


@pytest.fixture(scope="module")
def recorded(recordings):
    cases = [wide_scenes.recorded_scene(recordings, name) for name in RECORDED]
    return [(case, case.enhance(array=f"linear:{RECORDED[case.name][0]}")) for case in cases]


def test_recorded_scenes_gain_8_db_and_are_easier_to_understand(recorded):
    ratio, stoi = np.transpose([case.gains(result.audio) for case, result in recorded])
    assert ratio.mean() >= 8.3
    assert ratio.min() >= 6.5
    assert stoi.mean() >= 0.121


def test_recorded_turns_reach_8_db_nrr_in_their_first_second(recorded):
    for case, result in recorded:
        assert min(case.first_second_nrr(result.blocks)) >= 8, case.name


def test_recorded_scenes_give_true_readings(recorded):
    for case, result in recorded:
        blocks = result.blocks
        assert np.mean(case.labels_right(blocks)) >= 0.95, case.name
        assert np.median(case.direction_errors(blocks, RECORDED[case.name][1])) <= 10, case.name
        assert np.median(wide_scenes.estimate_errors(blocks)) <= 2, case.name


@pytest.mark.parametrize(("key", "least_gain"), [("station", 7), ("paper", 6), ("circle", 9)])
def test_the_built_in_scenes_are_clean_from_the_first_second(key, least_gain):
    scene = load_scene(key)
    turns = tuple(talker.turns[0] for talker in SCENES[key].layout.talkers)
    case = wide_scenes.Case(key, scene.speech, scene.noise, turns)
    result = case.enhance()
    assert case.si_sdr_gain(result.audio) >= least_gain
    assert min(case.first_second_nrr(result.blocks)) >= 6
    assert np.mean(case.labels_right(result.blocks)) >= 0.95
    pause = slice(round((turns[0][1] + 2) * RATE), round(turns[1][0] * RATE))
    assert result.audio[pause].std() < case.mixture[pause, 0].std() / 10


@pytest.fixture(scope="module")
def stressed():
    return list(wide_scenes.stress_cases(load_voice("norman"), load_noise()))


def test_a_voice_in_a_quiet_room_with_a_short_echo_is_hardly_changed(stressed):
    quiet = [case for case in stressed if "dB SNR" in case.name]
    assert len(quiet) == 9
    for case in quiet:
        for low_delay in False, True:
            output = bssgui.enhance(case.mixture, RATE, low_delay=low_delay).audio
            # Against the whole echo, a little of which is taken for a longer one's.
            assert si_sdr(*map(case.joined_turns, (output, case.speech[:, 0]))) >= 13, case.name
            assert case.gains(output)[1] >= -0.03, case.name


def test_it_copes_with_every_noisy_stress_case(stressed):
    gains = {case.name: gain_of(case) for case in stressed if "dB SNR" not in case.name}
    assert min(gains.values()) >= 1, gains
    for name in "peaks at -70 dBFS", "peaks at 0 dBFS", "2 min of digital silence in the turn":
        assert gains[name] == pytest.approx(gains["plain"], abs=0.3), name
    assert gains["walking"] >= gains["plain"] - 1.5


def test_every_microphone_adds_to_one_that_already_helps(two_turns):
    outputs = (bssgui.enhance(two_turns.mixture[:, :count], RATE).audio for count in (1, 2, 4))
    ratio, stoi = np.transpose(list(map(two_turns.gains, outputs)))
    assert ratio[0] >= 4
    assert (np.diff(ratio) > 0).all()
    assert (np.diff(stoi) > 0.003).all()


def test_low_delay_costs_little(two_turns):
    assert gain_of(two_turns, low_delay=True) >= gain_of(two_turns) - 2


@pytest.mark.parametrize("rate", [8000, 22050, 44100, 48000])
def test_other_rates_do_as_well(two_turns, rate):
    # The scene keeps only the frequencies that this rate can hold.
    speech, noise = (
        resample(resample(part[:, :2], RATE, rate), rate, RATE)
        for part in (two_turns.speech, two_turns.noise)
    )
    case = replace(two_turns, speech=speech, noise=noise)
    output = bssgui.enhance(resample(case.mixture, RATE, rate), rate, processing_rate=rate)
    assert case.si_sdr_gain(resample(output.audio, rate, RATE)) >= gain_of(case) - 1


def test_the_null_and_the_steering_follow_the_talker(two_turns):
    blocks = two_turns.enhance(array="linear:0.04").blocks
    assert max(two_turns.direction_errors(blocks, (-35, 40))) <= 10
    assert np.median([block.reference_nrr for block in blocks[4:9] + blocks[13:]]) >= 5


def test_clatter_is_not_a_talker():
    case = wide_scenes.plain_scene(load_voice("cori"), wide_scenes.clatter(), 4, ((8, 16),))
    result = case.enhance()
    assert np.mean(case.labels_right(result.blocks)) >= 0.9
    assert case.si_sdr_gain(result.audio) >= 4


def test_a_talker_in_the_last_ones_null_is_not_lost():
    voice, hiss = load_voice("john"), wide_scenes.synthetic_material().noises["pink"]
    case = wide_scenes.plain_scene(voice, hiss, 2, ((3, 9), (12, 16)), (-60, 60))
    result = case.enhance()
    assert all(block.voiced for block in result.blocks[12:])
    assert replace(case, turns=((12, 14),)).si_sdr_gain(result.audio) >= 4


@pytest.mark.parametrize("step_db", [15, 60])
def test_louder_noise_is_learnt_within_seconds(two_turns, step_db):
    noise = two_turns.noise[:, :2].copy()
    noise[: 4 * RATE] *= 10 ** (-step_db / 20)
    case = replace(first_channels(two_turns, 2), noise=noise, turns=two_turns.turns[1:])
    assert gain_of(case) >= gain_of(replace(case, noise=two_turns.noise[:, :2])) - 1
