from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bssgui.audio.jitter_buffer import CEILING, MAX_LIVE, PACED, RESERVE, JitterBuffer

RATE, SIZE = 8000, 40
TONE = 0.5 * np.sin(2 * np.pi * 110 * np.arange(70 * RATE) / RATE).astype("f4")
SMOOTH = 2 * np.abs(np.diff(TONE)).max()  # A click is a step many times larger.


class Mono(JitterBuffer):
    def push(self, samples, reserve):
        super().push(samples[:, None], reserve)

    def pull(self):
        return super().pull()[:, 0]


def play(arrivals, reserve=0.008):
    """Push 10 ms of the tone at each arrival time. Returns the output, delays and dropouts."""
    buffer = Mono(RATE, SIZE)
    blocks, delays, n_pushed = [], [], 0
    for now in np.arange(0, arrivals[-1], SIZE / RATE):
        while arrivals[n_pushed] <= now:
            buffer.push(TONE[80 * n_pushed : 80 * (n_pushed + 1)], reserve)
            n_pushed += 1
        delays.append(buffer.queued)
        blocks.append(buffer.pull())
    return np.concatenate(blocks), np.array(delays), buffer.dropouts


@pytest.mark.parametrize("drift", [-300e-6, 0, 300e-6])
def test_drifting_clocks_cause_no_creep_click_or_dropout(drift):
    output, delays, dropouts = play(np.arange(6000) * 0.01 * (1 + drift))
    assert dropouts == 0
    assert delays.max() < 0.03
    assert np.abs(np.diff(output)).max() < SMOOTH
    assert output.std() == pytest.approx(TONE.std(), rel=0.01)


@pytest.mark.parametrize("stall", [0.1, 0.4])
def test_a_stall_is_faded_counted_and_caught_up(stall):
    arrivals = np.arange(1200) * 0.01
    output, delays, dropouts = play(np.where(arrivals < 1, arrivals, arrivals.clip(1 + stall)))
    assert dropouts == 1
    assert np.abs(np.diff(output)).max() < SMOOTH
    assert delays.max() <= MAX_LIVE
    assert delays[-200:].max() < 0.03


def test_the_reserve_bridges_stalls_that_come_too_seldom_to_be_learnt():
    arrivals = np.arange(6000) * 0.01
    arrivals = np.maximum(arrivals, arrivals // 30 * 30 + 0.8 * RESERVE * (arrivals >= 30))
    assert play(arrivals, RESERVE / 4)[2] == 1
    output, delays, dropouts = play(arrivals, RESERVE)
    assert dropouts == 0
    assert np.abs(np.diff(output)).max() < SMOOTH
    assert delays.max() < 2.5 * RESERVE


def test_a_machine_that_stalls_often_earns_a_longer_reserve_and_loses_it_again():
    arrivals = np.arange(6900) * 0.01
    stalled = np.maximum(arrivals, arrivals // 2 * 2 + 0.035 * (arrivals >= 2))
    assert play(stalled, 0.018)[2] <= 5  # Of 34 stalls
    with mock.patch("bssgui.audio.jitter_buffer.REVIEW", 0.5):
        delays = play(np.where(arrivals < 10, stalled, arrivals), 0.018)[1]
    assert delays[1800:2000].mean() > delays[-200:].mean() + SIZE / RATE
    assert delays[-200:].max() < 0.018 + 0.015


def test_time_that_the_reader_can_wait_is_not_kept_in_hand_twice():
    buffer = Mono(RATE, SIZE)
    buffer.grace = RESERVE - SIZE / RATE
    buffer.push(TONE[: 2 * SIZE], RESERVE)
    assert not buffer.is_short and buffer.pull().any() and buffer.pull().any()
    assert buffer.is_short
    buffer.push(TONE[2 * SIZE : 3 * SIZE], RESERVE)
    assert np.array_equal(buffer.pull(), TONE[2 * SIZE : 3 * SIZE]) and not buffer.dropouts


def test_paced_audio_plays_whole_and_clears_without_a_click():
    buffer = Mono(RATE, SIZE)
    buffer.push(TONE, PACED)
    output = np.concatenate([buffer.pull() for _ in range(1004)])
    assert np.array_equal(output[SIZE:], TONE[SIZE : len(output)])
    buffer.clear()
    ending = np.concatenate([output[-1:], buffer.pull(), buffer.pull()])
    assert np.abs(np.diff(ending)).max() < SMOOTH
    assert not ending[-SIZE:].any() and buffer.queued == 0


def test_the_limiter_turns_down_without_distorting_and_lets_go():
    buffer = Mono(RATE, SIZE)
    buffer.push(np.concatenate([20 * TONE[:RATE], TONE[: 2 * RATE]]), PACED)
    output = np.concatenate([buffer.pull() for _ in range(600)])
    assert np.abs(output).max() <= CEILING + 1e-6
    assert np.corrcoef(output[800:RATE], TONE[800:RATE])[0, 1] > 0.999
    assert np.array_equal(output[-RATE:], TONE[RATE : 2 * RATE])


def test_the_volume_glides_and_the_limiter_keeps_left_against_right():
    buffer = JitterBuffer(RATE, SIZE, 2)
    buffer.push(np.outer(TONE, [1, 0.25]), PACED)
    blocks = []
    for buffer.gain in (1, 0.1, 10):
        blocks.append(np.concatenate([buffer.pull() for _ in range(100)]))
    assert np.abs(blocks[1][SIZE:]).max() == pytest.approx(0.05, rel=0.01)
    assert np.abs(np.diff(np.concatenate(blocks[:2]), axis=0)).max() < SMOOTH
    assert np.abs(blocks[2]).max(axis=0) == pytest.approx([CEILING, CEILING / 4], rel=0.01)


@settings(max_examples=200)
@given(st.lists(st.tuples(st.integers(0, 2 * SIZE), st.integers(0, 2)), min_size=40, max_size=80))
def test_any_rhythm_of_pushes_and_pulls_plays(rhythm):
    buffer = Mono(RATE, SIZE)
    with mock.patch("bssgui.audio.jitter_buffer.REVIEW", 2 * SIZE / RATE):
        for n_samples, n_pulls in rhythm:
            buffer.push(np.full(n_samples, 0.5, np.float32), 0.008)
            assert buffer.queued >= n_samples / RATE or buffer.dropouts
            for _ in range(n_pulls):
                block = buffer.pull()
                assert len(block) == SIZE
                assert 0 <= block.min() <= block.max() <= 0.5001
