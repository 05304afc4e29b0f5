"""What users bring: music, ringtones, echo, short files, clean voices, wide bands and changes."""

import numpy as np
import pytest
from pystoi import stoi
from scipy.signal import butter, sosfilt, square

import bssgui
from benchmarks import changes
from benchmarks.clean_voices import manners
from benchmarks.loudspeakers import mix, ringtone
from benchmarks.wide_scenes import CENTRE, RATE, clatter
from bssgui.audio.resampling import resample
from bssgui.core.metrics import si_sdr
from bssgui.scenes.layout import Layout, around, circular_array
from bssgui.scenes.room import compute_responses
from bssgui.scenes.samples import load_noise, load_voice


def enhanced(audio, rate=RATE, **settings):
    return bssgui.enhance(audio, rate, **settings).audio


def decibels(after, before):
    return 20 * np.log10(after.std() / before.std())


@pytest.fixture(scope="module")
def responses():
    """Of a talker and a loudspeaker, at four microphones in a room that echoes."""
    places = around(CENTRE, -40, 1.5), around(CENTRE, 60, 1.5)
    microphones = circular_array(CENTRE, 4, 0.04)
    layout = Layout(
        microphones=microphones, talkers=(), duration=1, rt60=0.55, noise_sources=places
    )
    return [each.T for each in compute_responses(layout).loudspeakers]


def loudspeaker(kind):
    rng, time = np.random.default_rng(0), np.arange(16 * RATE) / RATE
    warble = np.sin(2 * np.pi * time * (1200 + 200 * square(2 * np.pi * 16 * time)))
    return {
        "music": load_noise(name="music"),
        "tune": ringtone(rng, len(time)),
        "warble": warble * (time % 3 < 1.5),
        "hiss": rng.normal(size=len(time)),
    }[kind]


@pytest.mark.parametrize("kind", ["music", "tune", "warble", "hiss"])
def test_a_loudspeaker_is_no_talker_and_is_taken_from_beside_one(responses, kind):
    trial = mix(kind, load_voice("john"), loudspeaker(kind), responses, 0)
    alone = bssgui.enhance(trial.noise, RATE)
    assert np.mean([block.voiced for block in alone.blocks]) <= 0.1
    assert decibels(alone.audio, trial.noise[:, 0]) <= -25
    before, two, four = (
        trial.scores(output)
        for output in (trial.mixture[:, 0], enhanced(trial.mixture[:, :2]), enhanced(trial.mixture))
    )
    assert two[0] >= before[0] + 6
    assert four[0] >= two[0] + 0.5
    assert four[1] >= 0.88


@pytest.mark.parametrize("count", [1, 4])
def test_a_long_echo_is_shortened(responses, count):
    trial = mix("hiss", load_voice("cori"), loudspeaker("hiss"), responses, 50)
    before, after = map(trial.scores, (trial.mixture[:, 0], enhanced(trial.mixture[:, :count])))
    assert after[0] >= before[0] + (1 if count == 1 else 3)
    assert after[1] >= before[1] + 0.02


@pytest.mark.parametrize(("voice", "peak"), [("john", 1), ("cori", 1e-3)])
def test_a_dry_clean_voice_stays_as_it_is(voice, peak):
    for name, sound in manners(load_voice(voice)).items():
        output = enhanced(np.float32(peak) * sound) / peak
        # A held vowel is much like a note, and has no envelope for STOI to follow.
        is_held = name == "held vowels"
        assert abs(decibels(output, sound)) <= (2.5 if is_held else 1), name
        assert is_held or stoi(sound, output, RATE) >= (0.99 if name == "spoken" else 0.96), name


def test_a_short_file_needs_no_lead():
    assert changes.loss_without_lead(enhanced, load_voice("norman"), load_noise(), 2) <= 1.8


def test_every_change_is_forgotten_within_five_seconds():
    for name, *cases in changes.changes(load_voice("john"), load_noise(), clatter(), 2):
        assert changes.loss_after(enhanced, *cases) <= 1, name


@pytest.mark.parametrize("rate", [44100, 96000])
def test_the_whole_band_is_kept_for_speech_and_cleared_of_noise(rate):
    rng, voice = np.random.default_rng(0), resample(load_voice("john")[: 5 * RATE], RATE, rate)
    # A voice's hissing sounds reach far above the sample's 8 kHz.
    hissing = sosfilt(butter(4, 5000, "high", fs=rate, output="sos"), voice)
    voice = voice + 0.5 * hissing * np.cos(2 * np.pi * 16000 * np.arange(len(voice)) / rate)
    speech = np.pad(voice, (2 * rate, 0))
    heard = speech + 0.003 * voice.std() * rng.normal(size=len(speech))
    top = butter(8, 9000, "high", fs=rate, output="sos")
    wanted, before, after = (sosfilt(top, each) for each in (speech, heard, enhanced(heard, rate)))
    assert abs(decibels(after, wanted)) <= 1
    assert si_sdr(after, wanted) >= 15
    assert decibels(after[rate : 3 * rate // 2], before[rate : 3 * rate // 2]) <= -25
