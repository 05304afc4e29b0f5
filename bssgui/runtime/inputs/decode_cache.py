"""Random access to a recording that can only be read from its start."""

import threading
from tempfile import SpooledTemporaryFile

import numpy as np

from bssgui.audio.resampling import Resampler
from bssgui.runtime.inputs.microphones import ClippingWatch, Microphones
from bssgui.runtime.inputs.recording import Recording

_MOST_IN_MEMORY = 16 << 20


class Tape:
    """Some channels at one rate, decoded as far as they are asked for. Long ones spill to disk."""

    def __init__(self, recording: Recording, microphones: Microphones, rate: int) -> None:
        self.rate = rate
        self.n_samples = 0
        self.complete = False
        self._microphones = microphones
        self._width = recording.n_streams * len(microphones.channels)
        self._chunks = recording.chunks()
        self.clipping = ClippingWatch(microphones)
        self._watched = self.clipping.over(self._chunks)
        self._resampler = Resampler(recording.rate, rate, self._width)
        self._file = SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115
        self._decoding, self._seeking = threading.Lock(), threading.Lock()

    def decode_towards(self, stop: int) -> bool:
        """Decode one more chunk unless `stop` samples, or all, are there. True if they are."""
        with self._decoding:
            if not self.complete and self.n_samples < stop:
                chunk = next(self._watched, None)
                if chunk is None:
                    samples = self._resampler.flush()
                else:
                    samples = self._resampler.push(self._microphones.pick(chunk))
                with self._seeking:
                    self._file.seek(0, 2)
                    self._file.write(samples.tobytes())
                self.n_samples += len(samples)
                self.complete = chunk is None
            return self.complete or self.n_samples >= stop

    def read(self, start: int, stop: int) -> np.ndarray:
        """What has been decoded of these samples, `(n, n_streams * n_channels)`."""
        frame_bytes = 4 * self._width
        with self._seeking:
            data = b""
            if not self._file.closed:
                self._file.seek(start * frame_bytes)
                data = self._file.read(max(stop - start, 0) * frame_bytes)
        return np.frombuffer(data, np.float32).reshape(-1, self._width)

    def close(self) -> None:
        with self._decoding, self._seeking:
            self.complete = True
            self._chunks.close()
            self._file.close()
