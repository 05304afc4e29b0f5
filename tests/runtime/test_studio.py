"""The studio on a live input, with no Qt and no sound server: a test hands over every chunk."""

import queue
import time

import numpy as np
import pytest
import soundfile

import bssgui
from bssgui.core.enhance.settings import Settings
from bssgui.core.metrics import si_sdr
from bssgui.core.separate.options import SeparationOptions
from bssgui.core.separate.scoring import sdr_gains
from bssgui.runtime.enhance.views import MAIN, EnhanceRequest
from bssgui.runtime.inputs.device import DeviceChoice
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.inputs.sources import FileSource, SceneSource
from bssgui.runtime.jobs.threads import stop_all
from bssgui.runtime.session.replay import last_utterance, speakers_in
from bssgui.runtime.studio import Studio
from bssgui.scenes.builtin import load_scene

RATE, CHUNK = 16000, 800
TALKERS = SeparationOptions(online=True)


class Microphone:
    """Stands in for `Capture`."""

    name, label, rate, preset, messages = "fake", "fake", RATE, None, ()
    lost = latency = backlog = 0

    def __init__(self, n_channels):
        self.n_channels, self.chunks, self.n_reads = n_channels, queue.Queue(), 0

    def start(self, *_):
        return self

    __enter__ = start

    def __exit__(self, *_):
        pass

    def read(self):
        self.n_reads += 1
        try:
            return self.chunks.get(timeout=0.005)
        except queue.Empty:
            return np.zeros((0, self.n_channels), np.float32)


class Loudspeaker:
    """Stands in for `Speaker`. It plays at once, unless a test sets `queued`."""

    ready, error, device_name = True, None, None
    queued = latency = delay = dropouts = 0

    def __init__(self):
        self.pieces = []

    def write(self, audio, rate, reserve):
        self.pieces.append(np.array(audio))

    def clear(self):
        pass

    retry = close = clear


class Rig:
    def __init__(self, monkeypatch):
        self.studio, self.speaker, self.told = Studio(), Loudspeaker(), []
        self.studio.request = EnhanceRequest({MAIN: Settings()})
        monkeypatch.setattr(
            "bssgui.runtime.inputs.device.Capture", lambda *_, **__: self.microphone
        )
        monkeypatch.setattr("bssgui.runtime.session.monitor.Speaker", lambda *_: self.speaker)

    def until(self, condition):
        deadline = time.monotonic() + 200
        while self.studio.poll() or self.told.extend(self.studio.notices.take()) or not condition():
            assert time.monotonic() < deadline, self.told
            time.sleep(0.002)

    def open(self, audio, separating=None, wiring=None):
        self.audio, self.microphone = audio.astype(np.float32), Microphone(audio.shape[1])
        self.microphone.chunks.put(self.audio[: RATE // 2])  # For the sound check.
        self.studio.open(DeviceChoice("fake"), wiring or Wiring())
        self.until(lambda: self.studio.enhancement)
        self.studio.separating = separating
        self.live = self.studio.live
        self.until(lambda: self.live.heard and not self.studio.activity)
        return self.live

    def rest(self):
        """Until the capture thread has done all that it was given."""
        self.until(self.microphone.chunks.empty)
        n_reads = self.microphone.n_reads
        self.until(lambda: self.microphone.n_reads > n_reads + 1 or not self.live.is_alive())

    def play_to(self, seconds):
        self.rest()
        for start in range(round(self.live.duration * RATE), round(seconds * RATE), RATE):
            for at in range(start, min(start + RATE, round(seconds * RATE)), CHUNK):
                self.microphone.chunks.put(self.audio[at : at + CHUNK])
            self.rest()

    @property
    def errors(self):
        return [notice.text for notice in self.told if notice.is_error]


@pytest.fixture
def rig(monkeypatch):
    rig = Rig(monkeypatch)
    yield rig
    rig.studio.close()
    assert stop_all(60)


@pytest.fixture(scope="module")
def station():
    """Noise, and a talker from 3 s on."""
    return load_scene("station").mixture[: 12 * RATE]


def test_a_live_microphone_is_left_out_while_it_is_bad_and_nothing_starts_afresh(rig, station):
    audio = station[:, :3].copy()
    audio[2 * RATE : 4 * RATE, 0] = 0
    live = rig.open(audio)
    rig.play_to(3)
    assert live.channels_in_use == [1, 2]
    rig.play_to(8)
    assert live.channels_in_use == [0, 1, 2]
    dead, back = (notice.text for notice in rig.told)
    assert "Channel 1 is dead from 2.0 s" in dead and "Channel 1 is back" in back


def test_a_file_that_is_saved_again_is_loaded_again(rig, station, tmp_path):
    soundfile.write(path := tmp_path / "take.wav", station[:RATE], RATE)
    rig.studio.open(FileSource((path,)), Wiring(), lambda session: None)
    rig.until(lambda: rig.studio.session)
    old = rig.studio.session.snapshot()
    soundfile.write(path, station[: 3 * RATE, :2], 8000)
    with pytest.raises(bssgui.InputError, match="changed by another program"):
        list(old.chunks())
    rig.until(lambda: rig.studio.session.n_channels == 2)
    assert (rig.studio.session.duration, rig.studio.session.rate) == (6, 8000)
    assert "saved again" in " ".join(notice.text for notice in rig.told)


def test_a_take_that_still_grows_can_be_read(station, tmp_path):
    soundfile.write(path := tmp_path / "take.wav", station[:RATE], RATE)
    recording = FileSource((path,)).open()
    soundfile.write(path, station[: 2 * RATE], RATE)
    assert sum(map(len, recording.chunks())) == 2 * RATE


def read(path):
    return soundfile.read(path, dtype="float32")[0]


def test_record_and_stop_change_nothing_that_is_heard_or_shown(rig, station, tmp_path):
    live = rig.open(station[:, ::3])
    rig.studio.monitor.listen("output")
    rig.play_to(4)
    live.record(tmp_path / "take.wav", live.heard)
    rig.play_to(6)
    live.stop_recording()
    rig.play_to(8)
    assert live.take is None

    unbroken = bssgui.enhance(rig.audio[: 9 * RATE], RATE)
    assert np.array_equal(read(tmp_path / "take.wav"), rig.audio[4 * RATE : 6 * RATE])
    assert si_sdr(read(tmp_path / "take-output.wav"), unbroken.audio[4 * RATE : 6 * RATE]) > 60
    heard, framing = (
        np.concatenate(rig.speaker.pieces),
        live.heard.blocks(MAIN, 0, 9)[0].detail.framing,
    )
    heard = heard[framing.span - framing.hop :]
    assert si_sdr(heard[RATE:], unbroken.audio[RATE : len(heard)]) > 60
    rig.until(lambda: live.heard.blocks(MAIN, 6.5, 9))
    shown = [each.block.score for each in live.heard.blocks(MAIN, 0, 9)]
    assert shown == pytest.approx([block.score for block in unbroken.blocks[: len(shown)]], 1e-3)


def test_a_take_is_whole_after_a_change_of_method_and_of_source(rig, station, tmp_path):
    live = rig.open(station)
    live.record(tmp_path / "take.wav", live.heard)
    rig.play_to(1)
    rig.studio.request = EnhanceRequest({MAIN: Settings("gated")})
    rig.play_to(2)
    rig.studio.open(SceneSource("cocktail"), Wiring())
    rig.until(lambda: not live.is_alive())
    output = read(tmp_path / "take-output.wav")
    assert len(output) == len(read(tmp_path / "take.wav")) == 2 * RATE
    assert si_sdr(output[RATE:], bssgui.enhance(station[RATE : 2 * RATE], RATE, "gated").audio) > 60


def test_record_on_separate_writes_each_talker_and_replay_follows_solo(rig, tmp_path):
    scene = load_scene("cocktail")
    live = rig.open(scene.mixture, TALKERS)
    rig.play_to(8)
    live.record(tmp_path / "take.wav", live.heard)
    rig.play_to(10)
    rig.studio.separating = None  # Another tab is looked at.
    rig.play_to(12)
    rig.studio.separating = TALKERS
    live.stop_recording()
    rig.play_to(13)
    tracks, span = read(tmp_path / "take-talkers.wav"), slice(8 * RATE, 12 * RATE)
    voices = np.column_stack([talker[span, 0] for talker in scene.talkers])
    scores = sdr_gains(tracks, voices, scene.mixture[span, 0])
    assert {talker for talker, _, _ in scores} == {0, 1}
    assert min(gain for _, _, gain in scores) > 8

    live.heard.listen([False, True])
    live.heard.names, rig.speaker.queued = ["Anna", "Ben"], 1000
    live.switch_replay()
    rig.until(lambda: live.replay)
    assert live.replay.title == "Everybody"
    everybody, alone = np.split(rig.speaker.pieces[-1][: -round(0.02 * RATE)], 2)
    start = round(live.cursor * RATE)
    assert np.array_equal(everybody[:RATE], rig.audio[start : start + RATE, 0])
    assert np.array_equal(alone[span.start - start : span.stop - start], tracks[:, 1])
    rig.speaker.queued = len(alone) / RATE - 1 + 0.02
    assert (live.replay.title, live.cursor) == ("Ben", pytest.approx(start / RATE + 1))
    rig.microphone.chunks.put(rig.audio[:CHUNK])
    rig.rest()
    assert live.duration == 13, "nothing is learnt from a replay"
    rig.speaker.queued = 0
    rig.until(lambda: not live.replay)


def test_live_talkers_keep_their_tracks_through_another_tab_a_take_and_stop(rig, tmp_path):
    scene = load_scene("cocktail")
    live = rig.open(scene.mixture, TALKERS, Wiring(scene.positions))
    talkers = live.heard
    rig.play_to(6)
    cues = talkers.diary.cues
    before = [cue.degrees for cue in cues]
    assert sorted(before) == pytest.approx([-40, 35], abs=8)
    rig.studio.separating = None
    rig.play_to(7)
    rig.studio.separating = TALKERS
    for name, end in ("first", 8), ("second", 10):
        live.record(tmp_path / f"{name}.wav", talkers)
        rig.play_to(end)
        live.pause()  # The take's last samples are then still inside the separator.
        live.stop_recording()
        rig.until(lambda: not live.recorded)
        live.play()
    assert live.heard is talkers and talkers.diary.cues is cues
    assert [cue.degrees for cue in cues] == pytest.approx(before, abs=8)
    tracks, span = read(tmp_path / "second-talkers.wav"), slice(8 * RATE, 10 * RATE)
    assert len(tracks) == len(read(tmp_path / "second.wav"))
    for track, degrees in zip(tracks.T, before, strict=True):
        assert si_sdr(track, scene.talkers[degrees > 0][span, 0]) > 6, "in step, and no relearning"


def test_a_replay_passes_over_whoever_was_silent():
    tracks = np.random.default_rng(0).normal(size=(RATE, 1)) * [1, 0.2, 0.02, 0]
    assert speakers_in(tracks).tolist() == [True, True, False, False]
    assert speakers_in(tracks[:, 3:]).all()


@pytest.mark.parametrize(("turns", "expected"), [
    ([(2, 5), (9, 11), (11.5, 13)], (8.7, 13.3)),
    ([(2, 5), (19, 19.1)], (1.7, 5.3)),
    ([(0.5, 17)], (2.3, 17.3)),
    ([], (17, 20)),
])  # fmt: skip
def test_the_last_utterance_runs_from_pause_to_pause(turns, expected):
    audio = np.random.default_rng(0).standard_normal((20_000, 1))
    for start, end in turns:
        audio[round(1000 * start) : round(1000 * end)] *= 30
    span = last_utterance(audio, 1000)
    assert (span.start / 1000, span.stop / 1000) == pytest.approx(expected, abs=0.06)


def test_every_lane_follows_a_change_of_channels(rig, station):
    rig.studio.request = EnhanceRequest({MAIN: Settings(), "A": Settings()})
    live = rig.open(station, wiring=Wiring(channels=(1, 2)))
    rig.play_to(2)
    rig.studio.rewire(Wiring(channels=(4, 1)))
    rig.play_to(7)
    rig.until(lambda: live.heard.blocks("A", 5.9, 9))
    fresh = bssgui.enhance(station[2 * RATE : 7 * RATE], RATE, channels=(4, 1)).blocks
    for lane in (MAIN, "A"):
        shown = [each.block for each in live.heard.blocks(lane, 2.5, 5.5)]
        assert shown[0].start == pytest.approx(2)
        assert [b.score for b in shown] == pytest.approx([b.score for b in fresh[:4]], 1e-3)


def test_a_fault_in_a_consumer_ends_neither_capture_nor_take(rig, station, tmp_path):
    live = rig.open(station)
    live.record(tmp_path / "take.wav", broken := live.heard)
    rig.play_to(1)
    broken.push = lambda arrival: 1 / 0
    rig.play_to(2)
    assert live.playing and live.is_alive()
    assert len(rig.errors) == 1 and "ZeroDivisionError" in rig.errors[0]
    live.stop_recording()
    rig.until(lambda: not live.recorded)
    assert np.array_equal(read(tmp_path / "take.wav"), rig.audio[: 2 * RATE])

    rig.studio.request = EnhanceRequest({MAIN: Settings(floor=0.1)})
    rig.play_to(4)
    rig.until(lambda: rig.studio.enhancement.blocks(MAIN, 2, 4))


def test_a_capture_that_has_ended_does_not_claim_to_play(rig, station):
    live = rig.open(station)
    rig.microphone.read = lambda: 1 / 0
    rig.until(lambda: rig.errors and live.failed)
    assert not live.playing


@pytest.mark.parametrize("blocked", ["take.wav", "take-output.wav"])
def test_both_recorders_open_or_neither(rig, station, tmp_path, blocked):
    live = rig.open(station)
    (tmp_path / blocked).mkdir()
    live.record(tmp_path / "take.wav", live.heard, overwrite=True)
    rig.play_to(1)
    assert blocked in rig.errors[0]
    assert (live.take, live.recorded) == (None, None)
    assert [path.name for path in tmp_path.iterdir()] == [blocked]


def test_overload_drops_comparisons_before_audio(rig, station):
    rig.studio.request = EnhanceRequest({MAIN: Settings(), "A": Settings(floor=0.1)})
    live = rig.open(station[:, :2])
    rig.play_to(2)
    rig.until(lambda: live.heard.blocks("A", 0, 1))
    for second in range(2, 6):  # A whole second waits at each read.
        rig.microphone.chunks.put(rig.audio[second * RATE : (second + 1) * RATE])
        rig.rest()
    assert "overloaded" in live.health()[0]
    rig.until(lambda: len(live.heard.blocks(MAIN, 2.1, 9)) >= 3)
    assert not live.heard.blocks("A", 2.1, 9)
