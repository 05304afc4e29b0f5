import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bssgui.audio.files import read_audio
from bssgui.audio.soundcheck import SoundCheck, check_sound, levels_db


def microphones(n=4):
    """Touching microphones: the same rumble in each, and their own noise 60 dB below it."""
    rng = np.random.default_rng(0)
    rumble = np.convolve(rng.normal(size=32000), np.hanning(64), "same")
    return 0.05 * (rumble[:, None] / rumble.std() + 1e-3 * rng.normal(size=(32000, n)))


@given(st.floats(-80, 10), st.integers(100, 9000))
def test_faults_are_found_at_any_level_and_chunk_size(gain_db, size):
    audio = microphones(6)
    audio[:, 1] = 0.01
    audio[:, 3] = -0.5 * audio[:, 0]
    audio[:, 4] = 1e-4 * np.random.default_rng(1).normal(size=len(audio))
    audio = (audio * 10 ** (gain_db / 20)).astype("f4")
    check = SoundCheck(6)
    for start in range(0, len(audio), size):
        check.push(audio[start : start + size])
    found = check.result()
    assert (found.usable, found.dead, found.duplicates) == ((0, 2, 5), (1, 4), {3: 0})
    assert found.messages[0].startswith("Channels 2 and 5 are dead")
    assert found.messages[1].startswith("Channel 4 is the same as channel 1")
    assert len(found.messages) == 2


def test_a_quiet_16_bit_array_is_fine():
    audio = np.round(np.random.default_rng(0).normal(0, 1.84, (32000, 7))) / 32768
    found = check_sound(audio)
    assert found.messages == ()
    assert np.allclose(found.levels_db, -85, atol=0.3)
    assert np.allclose(levels_db(audio + 0.1), -85, atol=0.3)


def test_tapping_one_microphone_does_not_condemn_the_other():
    audio = microphones(2) / 500
    audio[8000:9000, 0] += np.random.default_rng(0).uniform(-1, 1, 1000)
    assert check_sound(audio).messages == ()


@pytest.mark.parametrize("gain", [1, 0.25])
def test_clipping(gain):
    audio = microphones(2)
    audio[:, 1] = gain * np.clip(8 * audio[:, 1], -1, 1)
    found = check_sound(audio, device=True)
    assert (found.clipping, found.usable) == ((1,), (0, 1))
    assert "gain down" in found.messages[0]


def test_all_zeros():
    found = check_sound(np.zeros((9000, 2)), device=True)
    assert found.silent and found.usable == (0, 1)
    assert "unmute" in found.messages[0]
    assert "recording is silent" in check_sound(np.zeros((9000, 2))).messages[0]


def test_one_signal_twice_is_one_microphone():
    found = check_sound(microphones(1).repeat(2, axis=1), device=True)
    assert found.usable == (0,)
    assert "only one usable microphone" in found.messages[1]


def test_channels_keep_their_numbers():
    found = check_sound(microphones(6) * [0, 1, 1, 0, 1, 0], channels=[1, 2, 3, 4])
    assert (found.usable, found.dead) == ((1, 2, 4), (3,))


def test_a_few_samples_condemn_nothing():
    assert check_sound(np.ones((5, 3))).usable == (0, 1, 2)


def test_real_scenes_are_fine(recordings):
    for path in [*recordings.glob("scenes/*.flac"), *recordings.glob("pairs/*-mix.flac")]:
        assert check_sound(read_audio(path)[0]).messages == (), path.name


def test_a_mono_device_is_told_what_a_second_microphone_adds():
    (message,) = check_sound(np.random.default_rng(0).normal(size=(8000, 1)), device=True).messages
    assert "only one usable microphone" in message and "plug in an array" in message
