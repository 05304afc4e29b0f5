"""Hiss, echo, unknown numbers of talkers, directions, and people who come and move."""

from functools import cache

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import fftconvolve

from benchmarks.real_parties import BOARD, simulated_responses
from bssgui import InputError, Separator, separate
from bssgui.audio.files import read_audio
from bssgui.cli import main
from bssgui.core.separate.census import find_talkers
from bssgui.core.separate.options import Sought
from bssgui.core.separate.scoring import sdr_gains
from bssgui.scenes.builtin import load_scene
from bssgui.scenes.layout import line_array
from tests.core.plane_waves import difference_db
from tests.separation.parties import CENTRE, RATE, party, scores, talker

VOICES = "ljspeech", "norman", "cori", "john"


@cache
def dry(voice, seconds):
    """As good as dry: a talker close to a microphone in the usual small room."""
    sound = party(talker(voice, 0, (0, seconds)))[1][:, 0]
    return sound / sound.std()


def on_a_board(degrees, snr_db, seconds=5):
    """Talkers 30° above a ReSpeaker, at these angles from the x axis, in its own hiss."""
    rng = np.random.default_rng(len(degrees))
    responses = simulated_responses(rng, BOARD, np.array(degrees), 30)
    images = [
        fftconvolve(dry(voice, seconds)[:, None], response, axes=0)[: seconds * RATE]
        for voice, response in zip(VOICES, responses, strict=False)
    ]
    speech = sum(images)
    hiss = rng.normal(size=speech.shape) * speech.std() * 10 ** (-snr_db / 20)
    return np.float32(speech + hiss) / 20, np.float32(images)[:, :, 0].T / 20


@pytest.mark.parametrize("snr_db", [5, 15])
def test_tracks_hold_talkers_and_not_hiss(snr_db):
    mixture, talkers = on_a_board([20, 65], snr_db)
    assert scores(separate(mixture, RATE).audio, mixture, talkers)[1].min() > 5


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_talkers_are_counted_and_placed_in_order(count):
    degrees = np.array([100, 30, -60, -150][:count])
    mixture, talkers = on_a_board(degrees, 20)
    result = separate(mixture, RATE, "auto", array=BOARD[:, :2])
    assert result.audio.shape == talkers.shape and not any(result.spare)
    found, gains = scores(result.audio, mixture, talkers)
    true = (90 - degrees[found] + 180) % 360 - 180  # From the y axis, towards x.
    assert list(result.directions) == sorted(result.directions)
    np.testing.assert_allclose(result.directions, true, atol=8)
    assert count == 1 or gains.min() > 4


def test_the_recorded_boards_are_counted_and_placed(recordings):
    right, errors = [], []
    for path in sorted((recordings / "arrays").glob("*cm.flac")):
        count = int(path.stem.split("-")[1][0])
        found = separate(read_audio(path)[0], RATE, "auto", array=BOARD[:, :2]).directions
        right.append(len(found) == count)
        errors += [min(abs(each - true) for each in found) for true in (135, 90, 45)[:count]]
    assert np.mean(right) > 0.8 and np.median(errors) <= 8


@pytest.mark.parametrize("online", [False, True])
def test_a_spare_track_is_silent_and_named(online):
    mixture, talkers = party(talker("norman", 30, (0, 6)))
    result = separate(mixture, RATE, online=online, array="linear:0.05")
    assert result.spare == (False, True) and not result.audio[:, 1].any()
    assert result.messages == ("Only 1 talker was found, so track 2 is spare, and silent.",)
    assert abs(result.directions[0] - 30) < 8 and np.isnan(result.directions[1])
    assert difference_db(result.audio[:, 0], talkers[:, 0]) < -18


@settings(max_examples=8)
@given(st.floats(0.1, 0.6), st.floats(0.1, 0.6), st.integers(-8, 8))
def test_voices_that_were_only_panned_are_two_talkers(left, right, exponent):
    voices = np.column_stack([dry(voice, 5) for voice in VOICES[:2]]) * 10.0**exponent
    mixture = np.float32(voices @ [[1, left], [right, 1]])
    assert len(find_talkers(mixture, RATE, Sought(2, is_expected=False))) == 2


def test_clatter_is_no_talker():
    rng = np.random.default_rng(0)
    knocks = np.zeros(5 * RATE)
    knocks[rng.integers(len(knocks), size=12)] = 1
    ring = rng.normal(size=1500) * np.exp(-np.arange(1500) / 250)
    response = simulated_responses(rng, BOARD, np.array([200]), 10)[0]
    clatter = fftconvolve(fftconvolve(knocks, ring)[:, None], response, axes=0)[: len(knocks)]
    mixture = on_a_board([20], 25)[0]
    mixture = mixture + clatter * mixture.std() / clatter.std() / 2
    assert separate(mixture, RATE, "auto").audio.shape[1] == 1


@cache
def in_a_hall():
    """Two talkers with an echo of 0.7 s, and their first 50 ms."""
    rng, time = np.random.default_rng(0), np.arange(RATE) / RATE
    mixture, early = 0, []
    for voice, lag in zip(VOICES, (0, 4), strict=False):
        response = 0.035 * rng.normal(size=(RATE, 2)) * np.exp(-6.9 * time / 0.7)[:, None]
        response[[2, lag], [0, 1]] += 1
        mixture += fftconvolve(dry(voice, 12)[:, None], response, axes=0)[: 12 * RATE]
        early.append(fftconvolve(dry(voice, 12), response[: RATE // 20, 0])[: 12 * RATE])
    return np.float32(mixture) / 20, np.float32(early).T / 20


@pytest.mark.parametrize(("online", "start", "least"), [(False, 0, 3.5), (True, 6, 1.5)])
def test_taking_out_echo_brings_tracks_nearer_to_the_early_sound(online, start, least):
    mixture, early = in_a_hall()
    plain, dried = (separate(mixture, RATE, online=online, dereverb=x).audio for x in (False, True))
    gains = [scores(tracks, mixture, early, start)[1].mean() for tracks in (plain, dried)]
    assert gains[1] > gains[0] + least


@pytest.mark.parametrize("online", [False, True])
def test_cleaning_quietens_the_pauses_and_keeps_the_talkers(online):
    mixture, talkers = party(talker("cori", -40, (0, 5)), talker("john", 35, (0, 8)), snr_db=5)
    plain, clean = (separate(mixture, RATE, online=online, enhance=x).audio for x in (False, True))
    (found, before), (_, after) = (scores(x, mixture, talkers, 2) for x in (plain, clean))
    pause = slice(6 * RATE, None), found.index(0)
    assert clean[pause].std() < 0.8 * plain[pause].std() and after.mean() > before.mean() - 1.5


@settings(max_examples=4)
@given(st.lists(st.integers(0, 2 * RATE), max_size=8))
def test_every_switch_together_gives_the_same_output_for_any_chunks(cuts):
    audio, switches = party(microphones=3)[0][: 2 * RATE], {"dereverb": True, "enhance": True}
    separator, pieces, n_in = Separator(RATE, 3, "auto", **switches), [], 0
    for chunk in np.split(audio, sorted(cuts)):
        pieces.append(separator.push(chunk))
        n_in += len(chunk)
        assert n_in - sum(map(len, pieces)) <= separator.delay
    joined = np.concatenate([*pieces, separator.flush()])
    assert separator.spare == (False, False, True) and not joined[:, 2].any()
    whole = separate(audio, RATE, "auto", online=True, **switches).audio
    np.testing.assert_allclose(joined[:, :2], whole, atol=1e-5)


@pytest.mark.parametrize("moves", [False, True])
def test_a_newcomer_is_separated_within_two_seconds(moves):
    before = [talker("john", 55, (0, 5))] * moves
    mixture, parts = party(talker("cori", -40, (0, 10)), talker("john", 10, (6, 10)), *before)
    talkers = np.column_stack([parts[:, 0], parts[:, 1:].sum(axis=1)])
    tracks = separate(mixture, RATE, online=True).audio
    found, gains = scores(tracks, mixture, talkers, 8)
    assert gains.min() > 8
    assert found == scores(tracks, mixture, talkers, 2, 5)[0] if moves else found == [0, 1]


def test_a_walker_keeps_their_track():
    scene = load_scene("meeting")
    tracks = separate(scene.mixture, RATE, "auto", online=True).audio
    talkers, part = np.array(scene.talkers)[:, :, 0].T, slice(15 * RATE, None)
    assert tracks.shape == talkers.shape
    found = sdr_gains(tracks[part], talkers[part], scene.mixture[part, 0])
    assert [each[0] for each in found] == [0, 1, 2] and min(each[1] for each in found) > 6


@pytest.mark.parametrize("words", ["", "--online"])
def test_the_command_counts_and_orders_like_the_library(tmp_path, monkeypatch, capsys, words):
    monkeypatch.chdir(tmp_path)
    mixture = party(talker("cori", 40, (0, 5)), talker("john", -35, (1, 5)), microphones=4)[0]
    soundfile.write("mix.wav", mixture, RATE, "FLOAT")
    line = f"separate mix.wav -o out.wav --sources auto --array linear:0.05 --dereverb {words}"
    assert main(line.split()) == 0
    array = np.array(line_array(CENTRE, 4, 0.05))[:, :2]
    result = separate(mixture, RATE, "auto", online=bool(words), dereverb=True, array=array)
    np.testing.assert_allclose(soundfile.read("out.wav")[0], result.audio, atol=1e-6)
    np.testing.assert_allclose(result.directions, [-35, 40], atol=8)
    first, second = map(round, result.directions)
    said = f"Found 2 talkers.\nTrack 1: {first} degrees\nTrack 2: {second} degrees\n"
    assert capsys.readouterr().out == said


def test_one_microphone_has_one_talker_and_a_wrong_word_is_refused():
    voice = dry("cori", 5)[:, None] / 20
    np.testing.assert_array_equal(separate(voice, RATE, "auto").audio, voice)
    with pytest.raises(InputError, match="number or 'auto'"):
        separate(voice, RATE, "two")


def test_whoever_lends_their_track_to_a_passer_by_gets_it_back():
    first, second = talker("cori", -50, (0, 3), (16, 19)), talker("john", 50, (3, 6), (13, 16))
    mixture, _ = party(first, second, talker("norman", -15, (9, 11)))
    tracks = separate(mixture, RATE, online=True).audio
    loudest = [tracks[start * RATE :][: 2 * RATE].std(axis=0).argmax() for start in (1, 4, 14, 17)]
    assert loudest == [0, 1, 1, 0]
