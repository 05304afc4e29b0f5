"""A method is a row, and a stage goes in front of enhancing and separating alike."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bssgui
from bssgui.core.enhance.methods import METHODS, EnhanceMethod
from bssgui.core.separate import methods as separation
from bssgui.core.stage import Stage
from bssgui.runtime.inputs.front import STAGES, Front
from bssgui.runtime.inputs.microphones import Microphones

RATE = 8000
AUDIO = 0.01 * np.random.default_rng(0).laplace(size=(2 * RATE, 2)).astype(np.float32)


class Swap(Stage):
    """Reverses the microphones, and holds back 100 samples."""

    def __init__(self, microphones, rate, n_streams):
        self.delay = 100 / rate
        self._held = np.zeros((0, n_streams, len(microphones.channels)), np.float32)

    def push(self, chunk):
        done, self._held = np.split(np.concatenate([self._held, chunk[..., ::-1]]), [-100])
        return done

    def flush(self):
        return self._held

    def messages(self):
        return ["Swapped."]


def chunked(processor):
    return np.concatenate([*map(processor.push, np.array_split(AUDIO, 300)), processor.flush()])


@pytest.mark.parametrize("online", [None, False, True])
def test_a_stage_goes_in_front_of_every_way_in(online):
    def run(audio):
        return bssgui.enhance(audio, RATE) if online is None else separate(audio)

    def separate(audio):
        return bssgui.separate(audio, RATE, n_fft=256, online=online)

    expected = run(AUDIO[:, ::-1]).audio
    STAGES.append(Swap)
    try:
        result = run(AUDIO)
        streamed = bssgui.Separator(RATE, 2, n_fft=256) if online else bssgui.Enhancer(RATE, 2)
    finally:
        STAGES.remove(Swap)
    assert np.allclose(result.audio, expected, atol=1e-6)
    assert "Swapped." in result.messages
    if online:
        assert np.allclose(chunked(streamed), expected, atol=1e-6)


@given(st.lists(st.integers(0, 400), max_size=6), st.sampled_from([8000, 16000]))
def test_the_front_treats_every_stream_alike_in_any_chunks(cuts, to_rate):
    streams = np.stack([AUDIO[:400], 2 * AUDIO[:400]], axis=1)
    front = Front(Microphones((1, 0)), RATE, 2, to_rate, stages=[Swap, Swap, Swap])
    plain = Front(Microphones((0, 1)), RATE, 2, to_rate, stages=())
    output = np.concatenate(list(front.over(np.split(streams, sorted(cuts)))))
    assert np.allclose(output, np.concatenate(list(plain.over([streams]))), atol=1e-6)
    assert np.allclose(output[:, 2:], 2 * output[:, :2], atol=1e-6)


def test_a_row_is_all_that_a_method_needs(monkeypatch):
    row = EnhanceMethod("paper.methods:Gated", "", "red", "◆", 2, "paper", ())
    monkeypatch.setitem(METHODS, "new", row)
    monkeypatch.setitem(separation.METHODS, "new", separation.METHODS["auxiva"])
    new, known = (bssgui.enhance(AUDIO, RATE, name).audio for name in ("new", "gated"))
    assert np.array_equal(new, known)
    for online in (False, True):
        new, known, other = (
            bssgui.separate(AUDIO, RATE, 2, name, 256, online=online).audio
            for name in ("new", "auxiva", "refined")
        )
        assert np.array_equal(new, known)
        assert not np.allclose(new, other)


def test_a_whole_number_may_be_a_float():
    whole = bssgui.separate(AUDIO, RATE, 2, "auxiva", 256, 3, channels=[2, 1]).audio
    floats = bssgui.separate(AUDIO, 8000.0, 2.0, "auxiva", 256.0, 3.0, channels=[2.0, 1.0]).audio
    assert np.array_equal(floats, whole)
    assert chunked(bssgui.Separator(8000.0, 2.0, 2.0, n_fft=256.0)).shape == AUDIO.shape
    assert chunked(bssgui.Enhancer(8000.0, 2.0, channels=np.ones(1))).shape == (len(AUDIO),)


@pytest.mark.parametrize("wrong", [8000.5, "8000", True, float("nan"), float("inf"), [[1], [1, 2]]])
def test_any_other_number_gets_a_sentence(wrong):
    for call in (
        lambda: bssgui.separate(AUDIO, wrong),
        lambda: bssgui.separate(AUDIO, RATE, wrong),
        lambda: bssgui.separate(AUDIO, RATE, channels=wrong),
        lambda: bssgui.enhance(AUDIO, wrong),
        lambda: bssgui.enhance(AUDIO, RATE, array=wrong),
        lambda: bssgui.Separator(wrong, 2),
        lambda: bssgui.Separator(RATE, wrong),
        lambda: bssgui.Enhancer(RATE, wrong),
    ):
        with pytest.raises(bssgui.InputError):
            call()


def test_a_public_class_name_has_one_meaning():
    sources = (path.read_text("utf-8") for path in Path(bssgui.__file__).parent.rglob("*.py"))
    names = Counter(
        name for text in sources for name in re.findall(r"^class ([A-Z]\w*)", text, re.M)
    )
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []
