import shutil
import subprocess
import sys
import threading

import av
import numpy as np
import pytest

from bssgui.audio.files import read_audio
from bssgui.audio.recorder import Recorder
from bssgui.audio.wave import WaveFile
from bssgui.core.errors import InputError

AUDIO = np.linspace(-1, 1, 48000 * 4, dtype="f4").reshape(-1, 4)
PREAMBLE = """if True:
    import os, sys, time, numpy
    from bssgui.audio.recorder import Recorder
    audio = numpy.linspace(-1, 1, 48000 * 4, dtype="f4").reshape(-1, 4)
    recorder = Recorder(sys.argv[1], 16000, 4)
"""


def run(script, path):
    command = [sys.executable, "-B", "-c", PREAMBLE + script, path]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def length_in_other_programs(path):
    with av.open(path) as container:
        length = container.streams.audio[0].duration
    if shutil.which("sox"):
        # Piped, or SoX would spend a minute looking for more chunks in the sparse file's hole.
        with path.open("rb") as file:
            start = file.read(1 << 20)
        command = ["sox", "--i", "-V1", "-s", "-"]
        assert int(subprocess.check_output(command, input=start)) == length
    return length


def test_samples_are_kept_exactly_and_never_overwritten_unasked(tmp_path):
    path = tmp_path / "a.wav"
    with Recorder(path, 16000, 4) as recorder:
        for chunk in np.split(3 * AUDIO, 300):
            recorder.write(chunk)
    assert (recorder.error, recorder.seconds) == (None, 3)
    with pytest.raises(InputError, match="already exists"):
        Recorder(path, 16000, 4)
    assert np.array_equal(read_audio(path)[0], 3 * AUDIO)
    with Recorder(path, 16000, 1, overwrite=True) as recorder:
        recorder.write(AUDIO[:9, 0])
    assert np.array_equal(read_audio(path)[0], AUDIO[:9, :1])


def test_a_killed_recording_opens_anywhere(tmp_path):
    script = """
    recorder.write(audio)
    while recorder.seconds < 3:
        time.sleep(0.01)
    os.kill(os.getpid(), 9)"""
    assert run(script, tmp_path / "a.wav").returncode
    assert np.array_equal(read_audio(tmp_path / "a.wav")[0], AUDIO)
    assert length_in_other_programs(tmp_path / "a.wav") == len(AUDIO)


@pytest.mark.skipif(sys.platform != "linux", reason="needs sparse files")
def test_a_recording_killed_past_4_gib_opens_anywhere(tmp_path):
    script = """
    recorder.write(audio)
    while recorder.seconds < 3:
        time.sleep(0.01)
    recorder._file.seek(2**32 + recorder._wave._start)  # Leaves a hole instead of writing 4 GiB.
    recorder.write(audio)
    while recorder.seconds < 6:
        time.sleep(0.01)
    os.kill(os.getpid(), 9)"""
    run(script, tmp_path / "a.wav")
    assert length_in_other_programs(tmp_path / "a.wav") == 2**28 + len(AUDIO)
    (tmp_path / "a.wav").unlink()


def test_a_full_disk_stops_it_and_keeps_what_was_written(tmp_path):
    pytest.importorskip("resource")
    script = """
    import resource
    resource.setrlimit(resource.RLIMIT_FSIZE, (500_001, 500_001))
    while not recorder.error:
        recorder.write(audio)
        time.sleep(0.5)
    recorder.write(audio)
    recorder.close()
    print(recorder.error)"""
    result = run(script, tmp_path / "a.wav")
    assert "disk is full" in result.stdout and not result.stderr
    kept = read_audio(tmp_path / "a.wav")[0]
    assert len(kept) > 31000
    assert np.array_equal(kept, AUDIO[: len(kept)])
    assert length_in_other_programs(tmp_path / "a.wav") == len(kept)


def test_a_stalled_disk_stops_it_instead_of_filling_the_memory(tmp_path, monkeypatch):
    disk, write = threading.Event(), WaveFile.write
    monkeypatch.setattr(
        "bssgui.audio.wave.WaveFile.write", lambda *given: disk.wait() and write(*given)
    )
    with Recorder(tmp_path / "a.wav", 16000, 4) as recorder:
        for _ in range(20):
            recorder.write(AUDIO)
        disk.set()
    assert "too slow" in recorder.error
    assert np.array_equal(read_audio(tmp_path / "a.wav")[0], np.tile(AUDIO, (11, 1)))
