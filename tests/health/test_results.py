"""What enhancing and separating make of microphones that fail."""

import numpy as np
import pytest

import bssgui
from bssgui.core.metrics import si_sdr
from tests.health.faults import RATE, call, spoilt, station
from tests.separation.parties import party, scores


@pytest.mark.parametrize(
    ("fault", "channel", "start", "stop"),
    [("static", 0, 0, None), ("muted", 0, 6, None), ("added static", 2, 5, 10)],
)
def test_enhancing_is_as_good_as_with_the_good_microphones_alone(fault, channel, start, stop):
    mixture, speech = station()
    good = [k for k in range(4) if k != channel]
    enhancer = bssgui.Enhancer(RATE)
    output = np.r_[enhancer.push(spoilt(mixture, channel, fault, start, stop)), enhancer.flush()]
    alone = bssgui.enhance(mixture[:, good], RATE).audio
    part = slice(max(start, 3) * RATE, None)
    found, best = (si_sdr(each[part], speech[part, good[0]]) for each in (output, alone))
    assert found > best - 1.5 and best > 8
    assert f"Channel {channel + 1} " in enhancer.messages[0]


def test_the_direction_stays_true_when_the_first_microphone_fails():
    mixture = station()[0]
    true, found = (
        bssgui.enhance(each, RATE, array="linear:0.04").blocks[-3].direction
        for each in (mixture, spoilt(mixture, 0, "static", 0))
    )
    assert abs(true) > 20 and found == pytest.approx(true, abs=4)


@pytest.mark.parametrize("handover", [4, 12])
def test_a_call_keeps_both_voices(handover):
    audio = call(handover)
    enhanced, separated = bssgui.enhance(audio, RATE), bssgui.separate(audio, RATE)
    assert "dead" not in " ".join(enhanced.messages + separated.messages)
    tracks = []
    for channel, part in enumerate(np.split(np.arange(len(audio)), [handover * RATE])):
        level, levels = audio[part, channel].std(), separated.audio[part].std(axis=0)
        assert enhanced.audio[part].std() == pytest.approx(level, rel=0.15)
        assert levels.max() == pytest.approx(level, rel=0.1) and levels.min() < level / 10
        tracks.append(levels.argmax())
    assert sorted(tracks) == [0, 1]


@pytest.mark.parametrize("online", [False, True])
def test_a_dropout_spoils_only_itself(online):
    mixture, talkers = (np.tile(each, (3, 1)) for each in party())
    tracks = bssgui.separate(spoilt(mixture, 1, "muted", 9, 14), RATE, online=online).audio
    clean = bssgui.separate(mixture, RATE, online=online).audio
    before, after, best = (
        scores(each, mixture, talkers, *span)
        for each, span in ((tracks, (4, 8)), (tracks, (16, 24)), (clean, (16, 24)))
    )
    assert before[0] == after[0] and after[1].mean() > best[1].mean() - 1.5 > 10
    heard = slice(10 * RATE, 14 * RATE)
    assert np.allclose(tracks[heard].sum(axis=1), mixture[heard, 0], atol=1e-6)


@pytest.mark.parametrize("online", [False, True])
@pytest.mark.parametrize("channel", [0, 2])
def test_talkers_keep_their_tracks_when_one_of_three_microphones_fails(online, channel):
    mixture, talkers = (np.tile(each, (2, 1)) for each in party(microphones=3))
    audio = spoilt(mixture, channel, "static", 8)
    tracks = bssgui.separate(audio, RATE, online=online).audio
    alone = bssgui.separate(np.delete(mixture, channel, 1), RATE, online=online).audio
    before, after, best = (
        scores(each, mixture, talkers, *span)
        for each, span in ((tracks, (4, 7)), (tracks, (9, 16)), (alone, (9, 16)))
    )
    assert before[0] == after[0] and after[1].mean() > best[1].mean() - 1.5 > 4


@pytest.mark.parametrize("second", [1, 0], ids=["mono", "muted"])
def test_an_intro_on_one_microphone_spoils_only_itself(second):
    mixture, talkers = party()
    intro = np.tile(mixture[:, :1], (2, 1)) * [1, second]
    result = bssgui.separate(np.r_[intro, mixture], RATE)
    assert scores(result.audio[len(intro) :], mixture, talkers, 0.6)[1].min() > 15
    assert "Channel 2" in result.messages[0]


def test_a_separator_gives_the_same_for_any_chunks_while_microphones_come_and_go():
    audio = spoilt(spoilt(party(microphones=3)[0], 0, "muted", 2, 3), 1, "static", 2.5, 4)
    outputs = []
    for count in (3, 211):
        separator, pieces, n_given = bssgui.Separator(RATE, 3), [], 0
        for chunk in np.array_split(audio, count):
            pieces.append(separator.push(chunk))
            n_given += len(chunk)
            assert n_given - sum(map(len, pieces)) <= separator.delay
        outputs.append(np.concatenate([*pieces, separator.flush()]))
    assert outputs[0].shape == (len(audio), 2) and np.allclose(*outputs, atol=1e-5)
    assert "Channel 1 is dead" in separator.messages[0]
