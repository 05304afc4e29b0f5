import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bssgui.audio.resampling import Resampler, resample

rates = st.sampled_from([8000, 16000, 22050, 44100, 48000, 96000])


def tone(frequency, rate):
    return np.sin(2 * np.pi * frequency * np.arange(rate) / rate)


@given(rates, rates, st.integers(1, 24), st.integers(0, 3000), st.integers(7, 999))
def test_chunk_size_changes_nothing(from_rate, to_rate, n_channels, n, size):
    audio = np.random.default_rng(n).normal(size=(n, n_channels)).astype("f4")
    resampler = Resampler(from_rate, to_rate, n_channels)
    chunks = [resampler.push(audio[start : start + size]) for start in range(0, n, size)]
    whole = resample(audio, from_rate, to_rate)
    assert len(whole) == math.ceil(n * to_rate / from_rate)
    assert np.array_equal(np.concatenate([*chunks, resampler.flush()]), whole)


@given(rates, rates)
def test_output_is_aligned_and_channels_stay_apart(from_rate, to_rate):
    gains = np.linspace(-1, 1, 6)
    found = resample(np.outer(tone(3300, from_rate), gains), from_rate, to_rate)
    assert np.abs(found - np.outer(tone(3300, to_rate), gains))[600:-600].max() < 1e-3


@pytest.mark.parametrize("frequency", [8080, 9000, 20000])
def test_aliases_are_90_db_down(frequency):
    assert np.abs(resample(tone(frequency, 48000), 48000, 16000)[99:-99]).max() < 10**-4.5


@pytest.mark.parametrize(("from_rate", "to_rate", "ms"), [(48000, 16000, 3.5), (16000, 8000, 7)])
def test_little_is_held_back(from_rate, to_rate, ms):
    assert len(Resampler(from_rate, to_rate, 1).push(np.ones(from_rate))) > to_rate * (1 - ms / 1e3)
