"""`bssgui enhance --device`, through real PortAudio and the virtual array."""

import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.core.plane_waves import ARRAY, TALKER_DEGREES, scene
from tests.virtual_array import virtual_array, wait_until

LISTEN = "--device default --device-channels 3 --device-rate 16000 -o out.wav"


@pytest.fixture
def array():
    """Somebody who never stops talking, on three microphones of which the last is dead."""
    mixture = scene(3, seconds=9, turn=(0, 9), rate=16000)[0]
    with virtual_array(mixture * [1, 1, 0], 16000) as array:
        yield array


def wait_for_output():
    wait_until(lambda: any(path.stat().st_size > 3e4 for path in Path().glob("out*.wav")), 200)


def test_a_talker_is_found_through_a_device(array, enhance):
    status, (message,) = enhance(f"{LISTEN} --seconds 4 --array {ARRAY} --report r.json")
    assert status == 0 and "Channel 3 is dead" in message
    audio, rate = soundfile.read("out.wav")
    assert (audio.shape, rate) == ((64000,), 16000) and audio.std() > 0.005
    first = json.loads(Path("r.json").read_text())["blocks"][0]
    assert first["voiced"] and first["direction"] == pytest.approx(TALKER_DEGREES, abs=10)


def test_no_such_device(array, enhance):
    Path("out.wav").write_text("precious")
    status, (message,) = enhance("--device nonesuch --seconds 1 -o out.wav --overwrite")
    assert status == 1 and 'no input device "nonesuch"' in message
    assert Path("out.wav").read_text() == "precious"


def test_an_unplugged_device_leaves_what_was_heard(array, enhance):
    unplugging = threading.Thread(target=lambda: (wait_for_output(), array.kill()))
    unplugging.start()
    status, (message,) = enhance(f"{LISTEN} --seconds 250")
    unplugging.join()
    assert status == 1 and "not responding" in message and "holds what came before" in message
    assert np.abs(soundfile.read("out.wav")[0][7000:]).max() > 0.005


def listening(output, **options):
    words = [*LISTEN.replace("out.wav", output).split(), "--seconds", "250"]
    command = [sys.executable, "-B", "-m", "bssgui", "enhance", *words]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize(
    ("number", "output", "status"),
    [("SIGINT", "out.wav", 130), ("SIGHUP", "out.flac", 130), ("SIGKILL", "out.wav", -9)],
)
def test_however_it_is_ended_the_take_is_kept(array, folder, number, output, status):
    with listening(output) as process:
        wait_for_output()
        process.send_signal(getattr(signal, number))
        assert (f"{output} holds what was heard" in process.stderr.read()) == (status == 130)
    assert process.returncode == status
    assert 0.4 < soundfile.info(output).duration < 250
    assert [path.name for path in Path().glob("out*")] == [output]


def test_a_full_disk_ends_the_recording_and_keeps_it(array, folder):
    import resource

    with listening("out.wav") as process:
        wait_for_output()
        limit = Path("out.wav").stat().st_size + 30001
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (limit, limit))
        assert "disk is full" in process.stderr.read()
    assert process.returncode == 1
    assert soundfile.info("out.wav").frames > limit / 4 - 100
