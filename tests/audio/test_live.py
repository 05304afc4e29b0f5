"""Real PortAudio, through the virtual array."""

import subprocess
import sys
import threading
import time

import numpy as np
import psutil
import pytest

from bssgui.audio.capture import Capture, DeviceLost
from bssgui.audio.devices import list_devices
from bssgui.audio.speaker import Speaker
from bssgui.core.errors import InputError
from bssgui.runtime.jobs.threads import Notices
from bssgui.runtime.session.monitor import Monitor
from tests.virtual_array import virtual_array, wait_until

RATE = 16000
TONE = 0.5 * np.sin(2 * np.pi * 440 * np.arange(RATE) / RATE)


def counting(n_channels=4, rate=RATE):
    """A loop in which each sample tells its time and channel."""
    return (np.arange(1, rate + 1)[:, None] / 2**17 + np.arange(n_channels) / 32).astype("f4")


def gather(capture, seconds):
    """Read this much from the moment the loop is heard."""
    chunks = []
    while sum(map(len, chunks)) < seconds * capture.rate:
        chunk = capture.read(1)
        chunks.append(chunk[chunk.any(axis=1)])
    return np.concatenate(chunks)


@pytest.fixture
def array():
    with virtual_array(counting(), RATE) as array:
        yield array


@pytest.mark.parametrize(("n_channels", "rate"), [(3, 16000), (16, 48000)])
def test_capture_is_exact(n_channels, rate):
    loop = counting(n_channels, rate)
    with virtual_array(loop, rate), Capture() as capture:
        capture.start()
        assert [(each.n_channels, each.rate) for each in list_devices("input")] == [
            (n_channels, rate)
        ]
        audio = gather(capture, 1.2)
    first = round(audio[0, 0] * 2**17) - 1
    assert np.array_equal(audio, loop[(first + np.arange(len(audio))) % rate])
    assert capture.lost == 0


@pytest.mark.parametrize(
    "positions",
    [
        "front-left front-right front-center lfe rear-left rear-right",
        "aux0 aux1 aux2 aux3 aux4 aux5",
    ],
)
def test_a_known_array_behind_the_server_needs_no_typing_and_is_missed_when_unplugged(
    array, positions
):
    loop = counting(6)
    unplug = array.plug_in("ReSpeaker 4 Mic Array (UAC1.0) Multichannel", positions.split(), loop)
    with Capture("respeaker") as capture:
        assert (capture.preset.name, capture.rate) == ("respeaker-usb", RATE)
        capture.start()
        audio = gather(capture, 0.2)
        assert np.array_equal(audio, loop[np.round(audio[:, 0] * 2**17).astype(int) - 1])
        unplug()
        with pytest.raises(DeviceLost):
            gather(capture, 5)


def test_names_and_numbers_given_for_the_servers_plugin_still_open(array):
    with Capture("default [ALSA]", 2, RATE) as capture:
        capture.start()
        audio = gather(capture, 0.1)
    assert np.array_equal(audio, counting()[np.round(audio[:, 0] * 2**17).astype(int) - 1, :2])


def test_a_slow_reader_loses_the_oldest_samples_and_is_told_how_many(array):
    with Capture(None, 4, RATE, max_backlog=0.2) as capture:
        capture.start()
        last, lost = gather(capture, 0.1)[-1, 0], capture.lost
        while capture.lost == lost:
            time.sleep(0.5)
            before, chunk = last, capture.read()
            last = chunk[-1, 0]
    assert capture.backlog == 0.2
    assert (round((chunk[0, 0] - before) * 2**17) - 1) % RATE == (capture.lost - lost) % RATE


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_a_lost_server_is_reported_and_its_return_is_noticed(array, fault):
    errors = []
    speaker = Speaker(on_error=errors.append)
    with Capture() as capture:
        assert capture.n_channels == 4
        capture.start()
        gather(capture, 0.1)
        wait_until(lambda: speaker.ready)
        getattr(array, fault)()
        n_empty_reads = 0
        with pytest.raises(DeviceLost, match="sound server"):
            while True:
                n_empty_reads += not len(capture.read(0.1))
        assert n_empty_reads < 20
    wait_until(lambda: speaker.write(TONE[:320], RATE) or errors)
    array.restart()
    with Capture(capture.device.label, 4, RATE) as capture:
        capture.start()
        assert np.allclose(np.diff(gather(capture, 0.1)), 1 / 32)
    heard = array.record()
    wait_until(lambda: speaker.write(TONE[:320], RATE) or heard().max() > 0.4)
    speaker.close()
    assert len(errors) == 1 and speaker.error is None


def test_opening_a_frozen_server_gives_up_or_is_cancelled(array):
    array.freeze()
    cancel = threading.Event()
    cancel.set()
    with pytest.raises(DeviceLost, match="cancelled"):
        Capture(cancel=cancel)
    with pytest.raises(InputError, match="not responding"):
        Capture()


@pytest.mark.parametrize("ending", ["capture.close(); speaker.close()", "pass"])
def test_a_frozen_server_does_not_keep_the_process_alive(array, ending):
    script = f"""if True:
        from bssgui.audio.capture import Capture
        from bssgui.audio.speaker import Speaker
        speaker, capture = Speaker(), Capture()
        capture.start()
        print(len(capture.read(30)), flush=True)
        input()
        {ending}"""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with psutil.Popen([sys.executable, "-c", script], **pipes) as process:
        assert int(process.stdout.readline())
        workers = process.children()
        array.freeze()
        assert process.communicate(b"\n", timeout=20) == (b"", b"")
    assert process.returncode == 0 and len(workers) == 2

    def has_ended(worker):
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(has_ended, workers)))


def test_stereo_and_the_volume_reach_the_loudspeakers(array):
    heard = array.record(channel=slice(None))
    monitor = Monitor(Notices())
    monitor.set_volume(-6)
    monitor.play_clip(np.outer(np.tile(TONE, 3), [1, 0.1]), RATE)
    wait_until(lambda: monitor.clip_position is None and heard().any())
    monitor.close()
    assert np.abs(heard()).max(axis=0) == pytest.approx(TONE.max() * np.r_[0.5, 0.05], rel=0.1)


def test_playback_is_exact_between_dropouts(array):
    heard, ramp = array.record(), counting(1)[:, 0]
    monitor = Monitor(Notices())
    monitor.play_clip(ramp, RATE)
    wait_until(lambda: heard().max() >= ramp[-999])
    monitor.close()
    played = heard()
    steps = np.diff(played[played > ramp[999]])
    # A busy machine drops out a few times. Blocks put together wrongly would break in hundreds.
    assert len(steps) > 8000 and np.count_nonzero(steps != 2**-17) < 30


def test_clips_play_whole_and_stop_and_play_again_after_a_rest(array):
    heard = array.record()
    monitor = Monitor(notices := Notices())
    assert monitor.clip_position is None
    monitor.play_clip(TONE, RATE)
    wait_until(lambda: monitor.clip_position is None)
    wait_until(lambda: np.sum(heard() ** 2) > 0.9 * np.sum(TONE**2))
    assert np.sum(heard() ** 2) < 1.01 * np.sum(TONE**2)

    listing = ["pactl", "list", "short", "sink-inputs"]
    wait_until(lambda: len(subprocess.check_output(listing).splitlines()) == 1)
    monitor.play_clip(np.tile(10 * TONE, 100), RATE)
    wait_until(lambda: monitor.clip_position > 0.3 and heard().max() > 0.85)
    monitor.stop_clip()
    assert monitor.clip_position is None
    wait_until(lambda: not heard()[-800:].any())
    monitor.close()
    assert not notices.take()
    assert np.median(np.sort(heard())[-99:]) < 0.91
