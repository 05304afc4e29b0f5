"""The window decodes a file once, however many read it."""

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from bssgui.audio.files import AudioReader
from bssgui.core.errors import InputError
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.inputs.shared_pass import SharedPass
from bssgui.runtime.inputs.sources import FileSource
from bssgui.runtime.jobs.threads import Notices
from bssgui.runtime.session.file import FileSession
from bssgui.runtime.session.monitor import Monitor
from tests.virtual_array import wait_until


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.integers(0, 8), st.integers(0, 10), st.lists(st.integers(0, 3), max_size=30))
def test_readers_in_any_order_each_get_every_chunk(n_chunks, room, turns):
    decoded = []

    def decode():
        for index in range(n_chunks):
            decoded.append(index)
            yield np.array([index], np.uint8)

    shared = SharedPass(decode, room)
    readers, read = [shared.chunks() for _ in range(3)], [[], [], []]
    for turn in turns:
        if turn == 3:
            shared.close()
        else:
            read[turn].extend(next(readers[turn], ()))
    for reader, got in zip(readers, read, strict=True):
        assert [*got, *(chunk[0] for chunk in reader)] == list(range(n_chunks))
    if room > n_chunks and 3 not in turns:
        assert decoded == list(range(n_chunks))


def test_an_error_reaches_every_reader_and_never_passes_for_the_end():
    def decode():
        yield np.zeros(1)
        raise InputError("It is damaged.")

    shared = SharedPass(decode)
    for _ in range(2):
        with pytest.raises(InputError, match="damaged"):
            list(shared.chunks())


def test_the_check_the_preview_and_two_rates_share_one_pass(tmp_path, monkeypatch):
    audio = np.random.default_rng(0).normal(0, 0.1, (12 * 16000, 2)).astype(np.float32)
    soundfile.write(tmp_path / "noise.wav", audio, 16000, "FLOAT")
    passes, chunks = [], AudioReader.chunks
    monkeypatch.setattr(AudioReader, "chunks", lambda self: passes.append(self) or chunks(self))
    notices = Notices()
    source = FileSource((tmp_path / "noise.wav",))
    session = FileSession(source, Wiring(), Monitor(notices), notices)
    try:
        wait_until(lambda: session.ready)
        caches = [session.decoded(session.microphones, rate) for rate in (16000, 8000)]
        for cache in caches:
            while not cache.decode_towards(1 << 30):
                pass
        assert np.array_equal(caches[0].read(0, 1 << 20), audio)
        assert caches[1].n_samples == len(audio) // 2
        assert np.array_equal(session.input_sound(1, 1)[0], audio[16000:32000, 0])
        session.seek(2)
        assert np.array_equal(session.recent(1)[0], audio[16000:32000])
    finally:
        session.stop()
        session.join()
    assert len(passes) == 1
