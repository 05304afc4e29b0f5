import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bssgui.audio.files import read_audio
from bssgui.audio.resampling import resample
from bssgui.core.errors import InputError
from bssgui.core.health.watch import Fault, HealthWatch
from bssgui.runtime.inputs.channel_care import ChannelCare
from bssgui.runtime.inputs.microphones import Microphones
from tests.health.faults import FAULTS, RATE, call, spoilt, station


def verdicts(audio, rate=RATE):
    return HealthWatch(rate, audio.shape[1]).push(audio.astype("f4"))


def cared_for(streams, size=None):
    care = ChannelCare(Microphones(tuple(range(streams.shape[2]))), RATE, streams.shape[1])
    chunks = np.split(streams.astype("f4"), range(size or len(streams), len(streams), size or 1))
    return np.concatenate(list(care.over(chunks))), care.messages()


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(("n_channels", "channel"), [(2, 0), (2, 1), (4, 0), (4, 2)])
def test_the_bad_channel_alone_is_out_while_it_is_bad(fault, n_channels, channel):
    out, back = verdicts(spoilt(station()[0][: 12 * RATE, :n_channels], channel, fault, 5, 8))
    assert out.good == tuple(k for k in range(n_channels) if k != channel)
    assert out.reference == out.good[:1] and 5 < out.start / RATE < 6.2
    assert len(back.good) == n_channels and back.reference == (0,) and 8 < back.start / RATE < 10


@pytest.mark.parametrize("fault", ["static", "buzz", "muted", "dead"])
@pytest.mark.parametrize("start", [0, 4])
def test_two_channels_can_fail_together(fault, start):
    audio = spoilt(station()[0][: 8 * RATE], 0, fault, start)
    audio[start * RATE :, 1] = audio[start * RATE :, 0][::-1]
    assert verdicts(audio)[-1].good == (2, 3)


@pytest.mark.parametrize("room", ["hum", "rain"])
@pytest.mark.parametrize("channel", [0, 1])
def test_a_channel_that_goes_deaf_does_not_condemn_the_one_that_hears_the_room(room, channel):
    audio = station()[0][: 8 * RATE, :2]
    steady = FAULTS["buzz" if room == "hum" else "static"](audio[:, 0]) - audio[:, 0] * (
        room == "hum"
    )
    audio = audio + steady[:, None] * [1, 0.9] / 2
    audio[2 * RATE :, channel] = FAULTS["static"](audio[2 * RATE :, channel])[::-1] / 14
    found = verdicts(audio)
    assert all(1 - channel in verdict.good for verdict in found)
    assert 1 - channel in found[-1].reference or channel


def test_beside_loud_static_the_only_good_channel_is_not_called_dead():
    audio = station()[1][:, :2] + 1e-5 * station()[0][:, :2]
    audio[:, 0] = 40 * FAULTS["static"](audio[:, 0])
    assert verdicts(audio)[-1].faults == (Fault.NOISY, None)


@pytest.mark.parametrize(("rate", "gain"), [(8000, 1e-3), (44100, 3e4)])
def test_rate_and_level_do_not_matter(rate, gain):
    audio = gain * resample(spoilt(station()[0][: 6 * RATE], 1, "static", 4), RATE, rate)
    (out,) = verdicts(audio, rate)
    assert out.good == (0, 2, 3) and 4 < out.start / rate < 4.6


def test_a_knock_unequal_gains_and_silence_are_no_faults():
    audio = station()[0] * [1, 2.5, 0.7, 1]
    audio[5 * RATE, 0] += 30 * audio.std()
    audio[8 * RATE : 10 * RATE] = 0
    assert verdicts(audio) == []


def test_no_good_channel_of_a_real_recording_is_dropped(recordings):
    n_checked = 0
    for path in recordings.glob("*/**/*.*"):
        try:
            audio, rate = read_audio(path)
        except InputError:
            continue
        if audio.shape[1] == 1:
            continue
        n_checked += 1
        for verdict in verdicts(audio, rate) + verdicts(audio[:, ::-1], rate):
            assert {*verdict.faults} <= {None, Fault.COPY}, path.name
            assert "formats" in path.parts, path.name  # One signal twice, or a test of channels.
    assert n_checked > 50


@pytest.mark.parametrize(("bleed", "noise"), [(0, 0), (0, 1e-4), (0.1, 1e-3)])
@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_each_voice_of_a_call_reaches_the_first_channel(bleed, noise, order):
    audio = call(4, bleed, noise)[:, order]
    heard, messages = cared_for(np.tile(audio, (2, 1))[:, None])
    for turn in range(4):
        part = slice(turn * 4 * RATE, (turn + 1) * 4 * RATE)
        voice = np.tile(audio, (2, 1))[part, order[turn % 2]]
        assert heard[part, 0, 0].std() == pytest.approx(voice.std(), rel=0.1)
    assert ["voice of its own" in message for message in messages] == [True]


@settings(max_examples=4)
@given(st.integers(100, 30000))
def test_any_chunk_size_gives_the_same_and_every_stream_is_treated_alike(size):
    mixture = spoilt(station()[0][: 4 * RATE], 0, "static", 1, 2)
    streams = np.stack([mixture, station()[1][: 4 * RATE], mixture - station()[1][: 4 * RATE]], 1)
    whole, messages = cared_for(streams)
    pieces = cared_for(streams, size)
    assert np.allclose(pieces[0], whole, atol=1e-7) and pieces[1] == messages
    assert np.allclose(whole[:, 0], whole[:, 1] + whole[:, 2], atol=1e-6)
    assert np.array_equal(whole[:RATE], streams[:RATE].astype("f4"))
    assert "Channel 1 has static" in messages[0] and "from 1." in messages[0]


def test_the_reference_moves_back_without_a_click():
    rumble = np.convolve(np.random.default_rng(0).normal(size=5 * RATE), np.hanning(40), "same")
    audio = spoilt(np.c_[rumble, np.roll(rumble, 8)] / 30, 0, "muted", 1, 2)
    heard, messages = cared_for(audio[:, None])
    assert "back" in messages[1]
    assert (
        np.abs(np.diff(heard[2 * RATE :, 0, 0], 2)).max()
        < 1.5 * np.abs(np.diff(audio[:, 1], 2)[9:]).max()
    )


def test_a_loose_contact_is_reported_only_so_often():
    audio = np.tile(spoilt(station()[0][:, :2], 1, "muted", 1, 2), (12, 1))
    messages = cared_for(audio[:, None], 3 * RATE)[1]
    assert len(messages) <= 7 and "Channel 2 is back" in messages[1]
