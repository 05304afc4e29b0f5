"""The latest stretch of a live signal."""

import threading

import numpy as np


class Ring:
    """Keeps the last `capacity` samples. One thread appends while others read."""

    def __init__(self, capacity: int, n_channels: int, start: int = 0) -> None:
        self.capacity = capacity
        self.end = start
        """The number of the next sample."""
        self._samples = np.zeros((capacity, n_channels), np.float32)
        self._count = 0
        self._lock = threading.Lock()

    def append(self, chunk: np.ndarray) -> None:
        with self._lock:
            self.end += len(chunk)
            chunk = chunk[-self.capacity :]
            at = self._count % self.capacity
            before_wrap = min(len(chunk), self.capacity - at)
            self._samples[at : at + before_wrap] = chunk[:before_wrap]
            self._samples[: len(chunk) - before_wrap] = chunk[before_wrap:]
            self._count += len(chunk)

    def last(self, count: int) -> np.ndarray:
        """A copy of up to `count` samples."""
        with self._lock:
            count, end = min(count, self._count, self.capacity), self._count % self.capacity
            wrapped = self._samples[self.capacity - max(count - end, 0) :]
            return np.concatenate([wrapped, self._samples[max(end - count, 0) : end]])
