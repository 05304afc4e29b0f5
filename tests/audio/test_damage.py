"""Files that crashed recorders, scratches and other codecs leave."""

import av
import numpy as np
import pytest
import soundfile

from bssgui.audio.files import AudioReader

RATE = 16000
SOUND = np.random.default_rng(0).uniform(-0.5, 0.5, (3 * RATE, 2))


def read(path):
    with AudioReader(path) as reader:
        return np.concatenate(list(reader.chunks())), " ".join(reader.messages), reader.n_samples


def encode(path, audio, codec, layout="stereo", rate=RATE, bit_rate=96000):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate=rate, layout=layout, bit_rate=bit_rate)
        frame = av.AudioFrame.from_ndarray(audio.astype("f4").reshape(1, -1), "flt", layout)
        frame.sample_rate, frame.pts = rate, 0
        container.mux(stream.encode(frame) + stream.encode(None))


@pytest.mark.parametrize("kind", ["WAV", "WAVEX", "RF64", "W64", "AIFF", "CAF"])
@pytest.mark.parametrize("n_counted", [0, RATE])
def test_a_header_left_by_a_crash_hides_nothing(tmp_path, kind, n_counted):
    path = tmp_path / "take"
    soundfile.write(path, SOUND[:n_counted], RATE, "PCM_24", format=kind)
    start = path.read_bytes()
    soundfile.write(path, SOUND, RATE, "PCM_24", format=kind)
    path.write_bytes(start + path.read_bytes()[len(start) : -1])
    audio, messages, n_stated = read(path)
    assert len(audio) == len(SOUND) - 1 == pytest.approx(n_stated, abs=1)
    assert np.allclose(audio, SOUND[:-1], atol=1e-6)
    assert "unfinished" in messages and "all 3.0 s" in messages


@pytest.mark.parametrize(
    "tail", [b"iXML\x10\x27\0\0" + b"x" * 10000, b"ID3\x04" + bytes(9000), bytes(500)], ids=len
)
def test_what_follows_the_audio_is_not_sound(tmp_path, tail):
    soundfile.write(path := tmp_path / "a.wav", SOUND, RATE)
    path.write_bytes(path.read_bytes() + tail)
    audio, messages, _ = read(path)
    assert (len(audio), messages) == (len(SOUND), "")


@pytest.mark.parametrize("size", [0xFFFFFFFF, 0x7FFFF000, 0x80000000])
def test_a_file_from_a_pipe_is_whole(tmp_path, size):
    soundfile.write(path := tmp_path / "a.wav", SOUND, RATE)
    data = path.read_bytes()
    path.write_bytes(data[:40] + size.to_bytes(4, "little") + data[44:])
    assert read(path)[1:] == ("", len(SOUND))


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp3", "mp3"),
        ("a.aac", "aac"),
        ("a.m4a", "aac"),
        ("a.flac", "flac"),
        ("a.opus", "libopus"),
    ],
)
@pytest.mark.parametrize(
    "scratch", [np.random.default_rng(1).bytes(1500), bytes(1500)], ids=["noise", "zeros"]
)
def test_a_scratch_costs_only_its_frames_and_the_rest_stays_in_time(tmp_path, name, codec, scratch):
    encode(path := tmp_path / name, np.tile(SOUND, (3, 1)) / 2, codec)
    whole, messages, _ = read(path)
    assert not messages
    data = path.read_bytes()
    at = len(data) // 3
    path.write_bytes(data[:at] + scratch + data[at + len(scratch) :])
    audio, messages, _ = read(path)
    assert 0 <= len(audio) - len(whole) < 576 and "damaged at" in messages
    audio = audio[: len(whole)]
    half = len(whole) // 2 + len(whole) // 9
    assert np.array_equal(audio[: half // 3], whole[: half // 3])
    assert np.corrcoef(audio[half:, 0], whole[half:, 0])[0, 1] > 0.9


@pytest.mark.parametrize(("name", "codec"), [("a.opus", "libopus"), ("a.m4a", "aac")])
def test_surround_codecs_give_the_order_and_length_of_the_wav(tmp_path, name, codec):
    pitches = np.array([300, 500, 700, 80, 1100, 1300])  # The fourth carries only bass.
    tones = 0.2 * np.sin(2 * np.pi * np.outer(np.arange(3 * 48000), pitches) / 48000)
    encode(tmp_path / name, tones, codec, "5.1", 48000, 384000)
    audio, messages, _ = read(tmp_path / name)
    assert not messages and 0 <= len(audio) - len(tones) < 1024
    assert np.abs(np.fft.rfft(audio[-48000:], axis=0)).argmax(axis=0).tolist() == pitches.tolist()


def test_opus_comes_at_the_rate_that_it_was_made_from(tmp_path):
    tones = 0.2 * np.sin(np.outer(np.arange(3 * RATE), [0.1, 0.2]))
    soundfile.write(tmp_path / "a.ogg", tones, RATE, "OPUS")
    audio, messages, _ = read(tmp_path / "a.ogg")
    assert (audio.shape, messages) == (tones.shape, "") and np.std(audio - tones) < 0.02
