"""Quality floors, as SDR gains in dB."""

import numpy as np
import pytest

from benchmarks.wide_pairs import recorded_pairs
from bssgui import separate
from bssgui.audio.resampling import resample
from bssgui.scenes.builtin import load_scene
from tests.core.plane_waves import difference_db
from tests.separation.parties import RATE, party, scores, talker


def gain(mixture, talkers, start=0, **options):
    tracks = separate(mixture, RATE, talkers.shape[1], **options).audio
    return scores(tracks, mixture, talkers, start)[1].mean()


@pytest.mark.parametrize(
    ("options", "start", "mean", "worst"),
    [({}, 0, 17, 12), ({"online": True}, 6, 12, 7), ({"method": "auxiva"}, 0, 7, 0)],
)
def test_the_recorded_pairs(recordings, options, start, mean, worst):
    gains = [gain(p.mixture, p.talkers, start, **options) for p in recorded_pairs(recordings)]
    assert np.mean(gains) > mean and min(gains) > worst


@pytest.mark.parametrize("name", ["cocktail", "trio"])
def test_every_talker_of_a_built_in_scene_comes_out(name):
    scene = load_scene(name)
    talkers = np.array(scene.talkers)[:, :, 0].T
    for online, start, least in (False, 0, 20), (True, 8, 15):
        tracks = separate(scene.mixture, RATE, len(scene.talkers), online=online).audio
        assert scores(tracks, scene.mixture, talkers, start)[1].min() > least


@pytest.mark.parametrize("online", [False, True])
def test_each_track_is_its_talker_at_the_first_microphone(online):
    mixture, talkers = party()
    tracks = separate(mixture, RATE, online=online).audio
    found, _ = scores(tracks, mixture, talkers, 4)
    assert difference_db(tracks[4 * RATE :], talkers[4 * RATE :, found]) < -12
    assert difference_db(tracks[4 * RATE :].sum(axis=1), mixture[4 * RATE :, 0]) < -20


@pytest.mark.parametrize(("options", "start"), [({}, 0), ({"online": True}, 4)])
def test_spare_microphones_are_used(options, start):
    mixture, talkers = party(microphones=6, snr_db=10)
    with_two = gain(mixture[:, :2], talkers, start, **options)
    assert gain(mixture, talkers, start, **options) > with_two + 3


def test_eight_microphones_do_not_overfit():
    assert gain(*party(microphones=8)) > 17


@pytest.mark.parametrize("online", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda audio: audio * 1e-5, id="faint"),
        pytest.param(lambda audio: (audio * 32767).astype(np.int16), id="integers"),
        pytest.param(lambda audio: audio + np.float32([0.2, -0.1]), id="offset"),
        pytest.param(lambda audio: audio * np.float32([1, 0.1]), id="unequal gains"),
        pytest.param(lambda audio: audio * np.float32([0.2, 1]), id="faint first microphone"),
        pytest.param(lambda audio: np.pad(audio, ((300 * 1024, 0), (0, 0))), id="late start"),
    ],
)
def test_how_it_was_recorded_hardly_matters(change, online):
    mixture, talkers = party()
    tracks = separate(change(mixture), RATE, online=online).audio[-len(mixture) :]
    usual = gain(mixture, talkers, 4, online=online)
    assert scores(tracks, mixture, talkers, 4)[1].mean() > usual - 2


@pytest.mark.parametrize("rate", [8000, 44100])
def test_other_rates(rate):
    mixture, talkers = party()
    tracks = separate(resample(mixture, RATE, rate), rate).audio
    references = resample(resample(talkers, RATE, rate), rate, RATE)
    assert scores(resample(tracks, rate, RATE), mixture, references)[1].mean() > 17


def test_treble_goes_with_its_talker():
    mixture, talkers = party()
    # Played faster, the voices reach 16 kHz, and only the lower 12 kHz are demixed.
    tracks = separate(mixture, 32000).audio
    found, _ = scores(tracks, mixture, talkers)
    heard, true = (np.fft.rfft(x, axis=0)[3 * len(x) // 8 :] for x in (tracks, talkers[:, found]))
    halved = true.mean(axis=1, keepdims=True)
    assert np.linalg.norm(heard - true) < 0.8 * np.linalg.norm(halved - true)


def test_a_long_recording_is_learnt_from_where_it_sounds():
    mixture, talkers = party()
    long = np.pad(mixture, ((100 * RATE, 90 * RATE), (0, 0)))
    tracks = separate(long, RATE).audio[100 * RATE :][: len(mixture)]
    assert scores(tracks, mixture, talkers)[1].min() > 15


def test_online_talkers_keep_their_tracks_through_pauses():
    mixture, talkers = party(
        talker("cori", -40, (0, 30), (70, 74)), talker("john", 35, (0, 10), (45, 74)), snr_db=25
    )
    tracks = separate(mixture, RATE, online=True).audio
    before, _ = scores(tracks, mixture, talkers, 5, 10)
    for who, start in (0, 26), (1, 45), (1, 66):
        energy = np.square(tracks[start * RATE :][: 2 * RATE]).sum(axis=0)
        assert energy[before.index(who)] > 20 * energy[before.index(1 - who)]
    after, gains = scores(tracks, mixture, talkers, 70, 72)
    assert after == before and gains.mean() > 12


def test_online_follows_a_move_and_the_one_who_stays_keeps_their_track():
    mixture, parts = party(
        talker("cori", -40, (0, 33)), talker("john", 50, (0, 15)), talker("john", 5, (15, 33))
    )
    talkers = np.column_stack([parts[:, 0], parts[:, 1] + parts[:, 2]])
    tracks = separate(mixture, RATE, online=True).audio
    after, gains = scores(tracks, mixture, talkers, 29)
    assert after == scores(tracks, mixture, talkers, 8, 15)[0] and gains.min() > 10


def test_a_quiet_talker_who_seldom_speaks_is_learnt_too():
    mixture, _ = party(talker("cori", -40, (0, 20)), talker("john", 35, (20, 30)))
    loud, quiet = slice(20 * RATE), slice(20 * RATE, None)
    long = np.concatenate([*[mixture[loud]] * 7, mixture[quiet] / 3, *[mixture[loud]] * 7])
    tracks = separate(long, RATE).audio
    by_loud, by_quiet = (np.square(tracks[t * RATE :][: 8 * RATE]).sum(axis=0) for t in (0, 141))
    assert by_loud.argmax() != by_quiet.argmax()
    assert by_loud.max() > 100 * by_loud.min() and by_quiet.max() > 100 * by_quiet.min()
