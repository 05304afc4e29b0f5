import subprocess
import sys
from contextlib import suppress

import av
import numpy as np
import pytest
import soundfile

from bssgui.audio.files import AudioReader, read_audio
from bssgui.audio.output_file import atomic_output, check_outputs
from bssgui.audio.writer import AudioWriter, write_audio
from bssgui.core.errors import InputError


def noise(n_samples=20000, n_channels=2):
    return np.random.default_rng(0).uniform(-0.5, 0.5, (n_samples, n_channels)).astype("f4")


def read_with_messages(paths):
    with AudioReader(paths) as reader:
        return np.concatenate(list(reader.chunks())), " ".join(reader.messages)


@pytest.mark.parametrize(
    ("name", "options", "n_channels", "precision"),
    [
        ("a.wav", {"subtype": "PCM_16"}, 2, 2**-15),
        ("a.wav", {"subtype": "PCM_24", "endian": "BIG"}, 3, 2**-23),
        ("a.wav", {"subtype": "FLOAT", "format": "RF64"}, 16, 0),
        ("a.aiff", {"subtype": "PCM_24"}, 6, 2**-23),
        ("a.flac", {"subtype": "PCM_24"}, 8, 2**-23),
        ("a.flac", {"subtype": "PCM_16"}, 5, 2**-15),
        ("wrong.mp3", {"subtype": "FLOAT", "format": "WAV"}, 2, 0),
    ],
)
def test_formats_keep_samples_and_channel_order(tmp_path, name, options, n_channels, precision):
    audio = noise(n_channels=n_channels)
    soundfile.write(tmp_path / name, audio, 8000, **options)
    with AudioReader(tmp_path / name) as reader:
        chunks = list(reader.chunks())
    assert (reader.rate, reader.n_samples, reader.messages) == (8000, len(audio), [])
    assert max(map(len, chunks)) < 16000
    assert np.abs(np.concatenate(chunks) - audio).max() <= precision


def test_m4a(tmp_path):
    tones = 0.3 * np.sin(2 * np.pi * np.outer([440, 1000], np.arange(32000) / 16000))
    with av.open(tmp_path / "phone.m4a", "w") as container:
        stream = container.add_stream("aac", rate=16000, layout="stereo")
        frame = av.AudioFrame.from_ndarray(tones.astype("f4"), "fltp", "stereo")
        frame.sample_rate, frame.pts = 16000, 0
        container.mux(stream.encode(frame) + stream.encode(None))
    audio, rate = read_audio(tmp_path / "phone.m4a")
    assert rate == 16000
    assert np.std(audio[:32000] - tones.T) < 0.03


def test_real_files(recordings):
    beyond_libsndfile = {"22 -": 218666, "45 -": 336410, "phon": 177152}
    for path in (recordings / "formats").glob("*/*"):
        if "1234Hz" in path.name:
            with pytest.raises(InputError, match="1234 Hz"):
                read_audio(path)
            continue
        audio, messages = read_with_messages(path)
        assert not messages
        if path.name[:4] in beyond_libsndfile:
            assert len(audio) == beyond_libsndfile[path.name[:4]]
            assert 0.01 < np.abs(audio).max() < 1.5
        else:
            assert np.array_equal(audio, soundfile.read(path, dtype="f4", always_2d=True)[0])


@pytest.mark.parametrize("kind", ["WAV", "RF64", "W64", "AIFF", "FLAC"])
def test_a_cut_off_file_gives_what_is_there_and_says_so(tmp_path, kind):
    path = tmp_path / "cut"
    soundfile.write(path, noise(), 8000, "PCM_24", format=kind)
    path.write_bytes(path.read_bytes()[:60001])
    audio, messages = read_with_messages(path)
    assert 8000 < len(audio) < 11000
    assert np.allclose(audio, noise()[: len(audio)], atol=1e-6)
    assert "cut off" in messages


def test_samples_that_are_not_numbers_become_silence(tmp_path):
    audio = noise()
    audio[[5, 9000, 19000], 0] = np.nan, -np.inf, 1e30
    soundfile.write(tmp_path / "a.wav", audio, 8000, "FLOAT")
    found, messages = read_with_messages(tmp_path / "a.wav")
    assert np.array_equal(found, np.where(np.abs(audio) < 1, audio, 0))
    assert "3 of them" in messages


def test_mono_files_open_together(tmp_path):
    audio = noise(n_channels=3)
    paths = [tmp_path / name for name in ("1.wav", "2.flac", "3.wav")]
    for path, channel, length in zip(paths, audio.T, (20000, 20000, 19000), strict=True):
        write_audio(path, channel[:length], 8000)
    found, messages = read_with_messages(paths)
    audio[19000:, 2] = 0
    assert np.allclose(found, audio, atol=1e-6)
    assert "3.wav" in messages
    write_audio(paths[2], audio[:, 2], 16000)
    with pytest.raises(InputError, match="16000 Hz"):
        read_audio(paths)
    write_audio(paths[2], audio, 8000)
    with pytest.raises(InputError, match="has 3 channels"):
        read_audio(paths)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.mkdir(), "folder"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.write_text("no sound here\n" * 99), "not an audio file"),
        (lambda path: soundfile.write(path, noise(0), 8000), "no audio"),
        (lambda path: soundfile.write(path, noise(9), 384000), "384000 Hz"),
        (lambda path: soundfile.write(path, noise(9, 17), 8000), "17 channels"),
    ],
)
def test_bad_files_are_refused_with_their_cause(tmp_path, make, cause):
    make(tmp_path / "a.wav")
    with pytest.raises(InputError, match=f"a.wav.*{cause}"):
        read_audio(tmp_path / "a.wav")


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile other.flac\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nother.flac\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_opens_no_other_file(tmp_path, playlist):
    write_audio(tmp_path / "other.flac", noise(), 8000)
    (tmp_path / "list.m3u8").write_text(playlist)
    with pytest.raises(InputError, match="not an audio file"):
        read_audio(tmp_path / "list.m3u8")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems forbid some of these names")
@pytest.mark.parametrize("name", ["concat:a|b", "é <b>%d 音", "caf\udce9"])
@pytest.mark.parametrize("suffix", [".flac", ".wav"])
def test_a_name_is_only_a_name(tmp_path, monkeypatch, name, suffix):
    monkeypatch.chdir(tmp_path)
    write_audio(name + suffix, noise(), 8000)
    assert np.allclose(read_audio(name + suffix)[0], noise(), atol=1e-6)


def test_loud_audio_never_clips(tmp_path):
    loud = 8 * noise()
    assert write_audio(tmp_path / "a.wav", loud, 8000) == []
    assert np.array_equal(read_audio(tmp_path / "a.wav")[0], loud)
    assert (tmp_path / "a.wav").read_bytes()[:4] == b"RIFF"
    (message,) = write_audio(tmp_path / "a.flac", loud, 8000)
    assert "12.0 dB" in message
    assert np.allclose(read_audio(tmp_path / "a.flac")[0], loud / 4, atol=2e-3)


@pytest.mark.parametrize("name", ["a.wav", "a.flac"])
def test_an_interrupted_write_leaves_the_old_file(tmp_path, name):
    (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt), AudioWriter(tmp_path / name, 8000, 2) as writer:
        writer.write(noise())
        raise KeyboardInterrupt
    with pytest.raises(InputError, match="NaN"):
        write_audio(tmp_path / name, np.array([0, np.nan]), 8000)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["a.wav", "a.flac"])
def test_a_full_disk_leaves_the_old_file(tmp_path, name):
    pytest.importorskip("resource")
    (tmp_path / name).write_text("old")
    script = f"""if True:
        import resource, numpy
        from bssgui.audio.writer import write_audio
        resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999))
        write_audio({str(tmp_path / name)!r}, numpy.ones(9999), 8000)"""
    result = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True)
    assert "InputError: Cannot write" in result.stderr.splitlines()[-1]
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "cause"), [("no/a.wav", "folder does not exist"), ("a.mp3", "must end in")]
)
def test_an_unwritable_path_fails_before_any_work(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause), AudioWriter(tmp_path / name, 8000, 1):
        pytest.fail("The work began")


def test_links_are_followed(tmp_path):
    (tmp_path / "real").write_text("old")
    with suppress(OSError):
        (tmp_path / "link").symlink_to("real")
    if not (tmp_path / "link").exists():
        pytest.skip("Windows makes links only in developer mode")
    with pytest.raises(InputError, match="would overwrite"):
        check_outputs([tmp_path / "link"], [None, tmp_path / "real"], overwrite=True)
    with atomic_output(tmp_path / "link") as temporary:
        temporary.write_text("new")
    assert (tmp_path / "real").read_text() == "new"
