"""Changing the sample rate, with libswresample."""

import numpy as np

# A Kaiser-windowed sinc of this many samples at the lower rate. Half of it is held back.
FILTER_SIZE = 96
OPTIONS = {"filter_size": str(FILTER_SIZE), "cutoff": "0.94", "kaiser_beta": "9"}
PIECE = 16384  # Samples converted at a time, so that they stay in the cache.


class Resampler:
    """Streaming resampler for `(n, n_channels)` chunks, or `(n,)` if mono. Output is float32.

    The output is aligned with the input and the same for any chunk size. After `flush()` it has
    `ceil(n * to_rate / from_rate)` samples in all. At equal rates chunks pass through untouched.
    To keep the `whole_band`, it lets a little alias at the very top.
    """

    def __init__(
        self, from_rate: int, to_rate: int, n_channels: int, whole_band: bool = False
    ) -> None:
        self.from_rate, self.to_rate, self.n_channels = int(from_rate), int(to_rate), n_channels
        self._n_in = self._n_out = 0
        self._shape: tuple[int, ...] = (n_channels,)
        if from_rate != to_rate:
            import av

            from bssgui.audio.conversion import Conversion

            self._from_array = av.AudioFrame.from_ndarray
            self._layout = av.AudioLayout(f"{n_channels} channels")
            options = OPTIONS | {"cutoff": "1"} if whole_band else OPTIONS
            self._library = Conversion(out_sample_rate=str(self.to_rate), **options)

    def push(self, chunk: np.ndarray) -> np.ndarray:
        self._shape = chunk.shape[1:]
        if self.from_rate == self.to_rate:
            return chunk
        self._n_in += len(chunk)
        return self._convert(chunk)

    def flush(self) -> np.ndarray:
        """The samples still held back. This ends the stream."""
        if self.from_rate == self.to_rate:
            return np.empty((0, *self._shape), np.float32)
        n_owed = -(-self._n_in * self.to_rate // self.from_rate) - self._n_out
        n_zeros = 2 * FILTER_SIZE * (self.from_rate // self.to_rate + 1)
        return self._convert(np.zeros((n_zeros, self.n_channels)))[: max(n_owed, 0)]

    def _convert(self, chunk: np.ndarray) -> np.ndarray:
        pieces = [np.empty(0, np.float32)]
        for start in range(0, len(chunk), PIECE):
            samples = np.ascontiguousarray(chunk[start : start + PIECE], np.float32)
            frame = self._from_array(samples.reshape(1, -1), "flt", self._layout)
            frame.sample_rate = self.from_rate
            pieces += self._library.push(frame)
        converted = np.concatenate(pieces).reshape(-1, *self._shape)
        self._n_out += len(converted)
        return converted


def resample(audio: np.ndarray, from_rate: int, to_rate: int) -> np.ndarray:
    """Resample a whole `(n_samples, n_channels)` or `(n_samples,)` signal."""
    if from_rate == to_rate:
        return audio
    resampler = Resampler(from_rate, to_rate, 1 if audio.ndim == 1 else audio.shape[1])
    return np.concatenate([resampler.push(audio), resampler.flush()])
