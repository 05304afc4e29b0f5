import subprocess
import sys
from importlib.resources import files

import numpy as np
import pytest
import soundfile
from scipy import signal, stats

from bssgui.core.errors import InputError
from bssgui.scenes.builtin import SCENES, STORED, load_scene
from bssgui.scenes.room import simulate
from bssgui.scenes.samples import SAMPLE_RATE, VOICES, load_noise, load_voice


def levels(audio, seconds):
    length = round(seconds * SAMPLE_RATE)
    return 20 * np.log10(audio[: len(audio) // length * length].reshape(-1, length).std(axis=1))


def test_the_sample_data_are_small_and_tagged_as_synthetic():
    paths = [path for path in files("bssgui.sample_data").iterdir() if path.is_file()]
    assert sum(path.stat().st_size for path in paths) < 8e6
    for name in [*VOICES, "station"]:
        with soundfile.SoundFile(files("bssgui.sample_data") / f"{name}.flac") as file:
            assert (file.samplerate, file.channels) == (SAMPLE_RATE, 1)
            assert file.comment.startswith("Synthetic")


@pytest.mark.parametrize("name", VOICES)
def test_a_voice_is_peaky_and_pauses_over_a_faint_floor(name):
    voice = load_voice(name)
    assert 35 < len(voice) / SAMPLE_RATE < 45
    assert stats.kurtosis(voice) > 3
    level = levels(voice, 0.1) - 20 * np.log10(voice.std())
    assert -65 < level.min() < -50
    assert max(level[149], level[299]) < -50
    assert len(load_voice(name, 8000)) == pytest.approx(len(voice) / 2, abs=1)


def test_the_noise_is_near_gaussian_in_every_band_and_loops():
    noise = load_noise()
    spectra = signal.stft(noise, nperseg=512)[2][2:-8]
    assert stats.kurtosis(spectra.real, axis=1).max() < 1.5
    assert abs(noise[0] - noise[-1]) < 3 * np.diff(noise).std()
    level = levels(noise, 1)
    assert abs(level[0] - level[-1]) < 1.5


@pytest.mark.parametrize("key", SCENES)
def test_every_talker_of_a_scene_is_heard_from_their_side(key):
    scene = load_scene(key)
    assert np.abs(scene.mixture).max() < 1
    angles = np.radians(np.arange(-180, 180))
    leads = scene.positions @ [np.sin(angles), np.cos(angles)] / 343
    for talker, image in zip(scene.layout.talkers, scene.talkers, strict=True):
        start = round(talker.turns[0][0] * scene.rate)
        frequencies, _, spectra = signal.stft(image[start:][:64000].T, scene.rate, nperseg=512)
        phases = np.exp(1j * np.angle(spectra))
        steering = np.exp(-2j * np.pi * frequencies[:, None, None] * leads.T)
        power = np.sum(np.abs(steering @ phases.swapaxes(0, 1)) ** 2, axis=(0, 2))
        found, true = angles[power.argmax()], np.radians(scene.layout.angle_of(talker.position))
        assert np.sin(found) == pytest.approx(np.sin(true), abs=0.07)
        if np.ptp(scene.positions[:, 1]) > 0.01:  # a line cannot tell front from back
            assert np.cos(found) == pytest.approx(np.cos(true), abs=0.07)


@pytest.mark.parametrize("key", STORED)
def test_stored_responses_match_their_layout(key):
    fresh = simulate(SCENES[key].layout).mixture
    error = np.std(load_scene(key).mixture - fresh) / fresh.std()
    assert error < 0.01, "run: python sample_data/make.py responses"


def test_start_up_imports_nothing_slow():
    script = (
        "import sys; from bssgui.scenes.builtin import SCENES, STORED, load_scene\n"
        "assert 'numpy' not in sys.modules and next(iter(SCENES)) in STORED\n"
        "for key in STORED: load_scene(key)\n"
        "assert not {'pyroomacoustics', 'scipy.signal', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_unknown_scene_lists_the_known():
    with pytest.raises(InputError, match="station, paper"):
        load_scene("beach")
