"""What `enhance` and `Enhancer` promise, for every method."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bssgui
from bssgui.audio.resampling import resample
from bssgui.core.enhance.methods import METHODS
from tests.core.plane_waves import ARRAY, TALKER_DEGREES, difference_db, scene

RATE = 8000
every_method = pytest.mark.parametrize("method", METHODS)


@cache
def plain(method, rate=RATE):
    return bssgui.enhance(scene(rate=rate)[0], rate, method)


def streamed(audio, rate, method, sizes):
    enhancer = bssgui.Enhancer(rate, method=method)
    edges = np.cumsum(np.resize(sizes, len(audio)))
    pieces = [enhancer.push(chunk) for chunk in np.split(audio, edges[edges < len(audio)])]
    return np.concatenate([*pieces, enhancer.flush()]), enhancer.blocks


@pytest.mark.parametrize(("n_channels", "array"), [(2, ARRAY), (2, None), (3, None), (8, ARRAY)])
def test_gated_finds_the_talker_and_reduces_the_noise(n_channels, array):
    mixture, speech, noise = scene(n_channels)
    blocks = bssgui.enhance(mixture, RATE, "gated", array=array, speech=speech, noise=noise).blocks
    assert [block.voiced for block in blocks] == [False, True, True, True, True]
    assert [block.end for block in blocks] == pytest.approx([3, 6, 9, 12, 15], abs=0.032)
    assert blocks[0].nrr is blocks[0].nrr_estimate is None
    assert blocks[-1].reference_nrr > 7
    for block in blocks[2:]:
        assert block.nrr > 3 and block.reference_nrr > 1.5
        assert block.nrr_estimate == pytest.approx(block.nrr, abs=2)
        assert block.direction == (array and pytest.approx(TALKER_DEGREES, abs=3))


@every_method
def test_speech_from_the_first_second_is_found(method):
    blocks = bssgui.enhance(scene(seconds=9, turn=(0, 9))[0], RATE, method).blocks
    assert np.mean([block.voiced for block in blocks]) > 0.75


@every_method
def test_references_change_no_output(method):
    mixture, speech, noise = scene()
    result = bssgui.enhance(mixture, RATE, method, speech=speech, noise=noise)
    assert difference_db(result.audio, plain(method).audio) < -100


def test_true_nrr_is_that_of_the_waveforms():
    # With α = 0, a line array's first block is the mean of its microphones.
    mixture, speech, noise = scene(4, seconds=9, turn=(0, 9))
    options = {"array": ARRAY, "speech": speech, "noise": noise, "oversubtraction": 0}
    block = bssgui.enhance(mixture, RATE, "gated", **options).blocks[0]
    speech, noise = (part[: round(block.end * RATE)] for part in (speech, noise))
    kept = [np.linalg.norm(x.mean(axis=1)) / np.linalg.norm(x[:, 0]) for x in (speech, noise)]
    assert block.nrr == pytest.approx(20 * np.log10(kept[0] / kept[1]), abs=0.01)
    distortion = difference_db(speech.mean(axis=1), speech[:, 0])
    assert block.speech_distortion == pytest.approx(distortion, abs=0.05)


@every_method
@settings(max_examples=4)
@given(sizes=st.lists(st.integers(0, 5000), max_size=6), largest=st.integers(500, 100_000))
def test_chunk_sizes_change_nothing(method, sizes, largest):
    audio, blocks = streamed(scene(rate=11025)[0], 11025, method, [1, *sizes, largest])
    whole = plain(method, 11025)
    assert difference_db(audio, whole.audio) < -100
    assert [b.score for b in blocks] == pytest.approx([b.score for b in whole.blocks], rel=1e-4)


@every_method
@pytest.mark.parametrize("seconds", [5.9, 10.3])
def test_later_input_never_changes_earlier_output(method, seconds):
    changed, at = scene()[0].copy(), round(seconds * RATE)
    changed[at:] = changed[at:, ::-1] * 3
    safe = at - round(bssgui.Enhancer(RATE, 2, method).delay * RATE)
    audio, _ = streamed(changed, RATE, method, [3 * RATE])
    assert np.array_equal(audio[:safe], plain(method).audio[:safe])
    assert not np.allclose(audio[at:], plain(method).audio[at:])


@pytest.mark.parametrize("rate", [16000, 44100, 96000])
def test_the_rate_changes_neither_the_result_nor_its_alignment(rate):
    # Below the resampler's cut-off, so that every rate carries the same sound.
    source = resample(resample(scene()[0], RATE, 7000), 7000, RATE)
    source = source + np.random.default_rng(0).normal(0, 1e-4, source.shape).astype(np.float32)
    expected, audio = bssgui.enhance(source, RATE, "gated"), resample(source, RATE, rate)[:-7]
    result = bssgui.enhance(audio, rate, "gated")
    assert result.audio.shape == (len(audio),)
    assert [b.voiced for b in result.blocks] == [b.voiced for b in expected.blocks]
    back = resample(result.audio, rate, RATE)[: 14 * RATE]
    assert difference_db(back, expected.audio[: 14 * RATE]) < -25


@every_method
@pytest.mark.parametrize("gain", [2.0**-12, 2.0**15])
def test_the_level_changes_nothing(method, gain):
    audio = bssgui.enhance(scene()[0] * gain, RATE, method).audio
    assert difference_db(audio / gain, plain(method).audio) < -40


@every_method
def test_a_dc_offset_changes_nothing(method):
    result = bssgui.enhance(scene()[0] + np.float32([0.3, -0.1]), RATE, method)
    assert [b.voiced for b in result.blocks] == [b.voiced for b in plain(method).blocks]
    assert difference_db(result.audio[6 * RATE :], plain(method).audio[6 * RATE :]) < -20


def test_with_nothing_to_subtract_the_first_block_is_microphone_1():
    mixture = scene()[0][: 2 * RATE + 5]
    assert np.allclose(bssgui.enhance(mixture, RATE, "gated").audio, mixture[:, 0], atol=1e-6)


DEGENERATE = {
    "silence": lambda x: 0 * x,
    "dead first channel": lambda x: x * [0, 1, 1],
    "dead last channels": lambda x: x * [1, 0, 0],
    "identical channels": lambda x: x[:, [0, 0, 0]],
    "opposite channels": lambda x: x[:, [0, 0, 0]] * [1, -1, 1],
    "constant": lambda x: 0 * x + 0.5,
    "a pure tone": lambda x: np.sin(np.arange(len(x))[:, None] * np.pi / 4 + [0, 1, 2]),
    "one click": lambda x: 1.0 * (x == x.max()),
    "silence in the middle": lambda x: x * (abs(np.arange(len(x)) - 40000) > 20000)[:, None],
    "vanishingly quiet": lambda x: x * 1e-30,
    "as loud as allowed": lambda x: x / abs(x).max() * 2**32,
    "one sample": lambda x: x[:1],
}


@every_method
@pytest.mark.parametrize("name", DEGENERATE)
def test_degenerate_input_gives_finite_output_of_a_sane_level(method, name):
    audio = DEGENERATE[name](scene(3)[0][2 * RATE : 12 * RATE])
    output, blocks = streamed(audio, RATE, method, [len(audio)])
    assert output.shape == (len(audio),)
    assert abs(output).max() <= 4 * abs(audio).max()
    figures = [value for block in blocks for value in vars(block).values()]
    assert np.isfinite([value for value in figures if isinstance(value, float)]).all()


def test_bad_channels_are_left_out_and_named():
    mixture = scene()[0]
    result = bssgui.enhance(np.c_[0 * mixture[:, 0], mixture, mixture[:, 0]], RATE, "gated")
    assert np.array_equal(result.audio, plain("gated").audio)
    assert "Channel 1 is dead" in result.messages[0]
    assert "Channel 4 is the same as channel 2" in result.messages[1]
    assert "choose tracking" in bssgui.enhance(mixture[:, [0, 0]], RATE, "gated").messages[-1]


@pytest.mark.parametrize("start", [0, 11])
def test_clipping_is_reported_once_wherever_it_begins(start):
    audio = scene()[0].copy()
    audio[start * RATE :, 1] = np.clip(20 * audio[start * RATE :, 1], -1, 1)
    (message,) = bssgui.enhance(audio, RATE, "gated").messages
    assert "Channel 2 is clipping" in message


@pytest.mark.parametrize(
    ("audio", "options", "cause"),
    [
        (np.ones(900), {"method": "gated"}, "at least 2 channels"),
        (np.ones((2, 900)), {}, r"\(n_samples, n_channels\)"),
        (np.ones((0, 2)), {}, "empty"),
        (np.full((900, 2), np.nan), {}, "NaN"),
        (np.ones((900, 2), complex), {}, "real numbers"),
        (np.ones((900, 2)), {"rate": 100}, "sample rate"),
        (np.ones((900, 2)), {"rate": 8000.5}, "whole number"),
        (np.ones((900, 2)), {"method": "best"}, "no method 'best'"),
        (np.ones((900, 2)), {"floor": 2}, "from 0 to 1"),
        (np.ones((900, 2)), {"channels": [0, 1]}, "no channel 0"),
        (np.ones((900, 2)), {"speech": np.ones((900, 2))}, "both the speech and the noise"),
        (scene()[0], {"speech": scene()[1], "noise": scene()[1]}, "do not add up"),
    ],
)
def test_bad_input_is_refused_with_its_cause(audio, options, cause):
    with pytest.raises(bssgui.InputError, match=cause):
        bssgui.enhance(audio, **{"rate": RATE} | options)


def test_a_refused_chunk_leaves_the_stream_as_it_was():
    mixture, enhancer = scene()[0], bssgui.Enhancer(float(RATE), 2, "gated")
    pieces = [enhancer.push(mixture[:5000])]
    for chunk in mixture[:9, :1], np.full((9, 2), np.inf):
        with pytest.raises(bssgui.InputError):
            enhancer.push(chunk)
    pieces += enhancer.push(mixture[5000:]), enhancer.flush()
    assert difference_db(np.concatenate(pieces), plain("gated").audio) < -100
    with pytest.raises(bssgui.InputError, match="flushed"):
        enhancer.push(mixture)
