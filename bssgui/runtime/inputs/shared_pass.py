"""One pass through a file's opening, for all that read it."""

import threading
from collections.abc import Callable, Generator
from contextlib import closing
from itertools import count, islice

import numpy as np

Chunks = Generator[np.ndarray, None, None]


class SharedPass:
    """Keeps the first `room` bytes of what `decode` gives, for readers on any thread.

    The first reader to go beyond them takes the decoder along. Later ones start their own, as they
    do after an error, so that each meets it for itself.
    """

    def __init__(self, decode: Callable[[], Chunks], room: int = 32 << 20) -> None:
        self._decode, self._room = decode, room
        self._decoder: Chunks | None = decode()
        self._kept: list[np.ndarray] = []
        self._lock = threading.Lock()

    def chunks(self) -> Chunks:
        for index in count():
            with self._lock:
                if index == len(self._kept):
                    decoder, self._decoder = self._decoder, None
                    if decoder is None or self._room <= 0:
                        break
                    chunk, self._decoder = next(decoder, None), decoder
                    if chunk is None:
                        return
                    self._kept.append(chunk)
                    self._room -= chunk.nbytes
            yield self._kept[index]
        with closing(decoder or self._decode()) as rest:
            yield from islice(rest, 0 if decoder else index, None)

    def close(self) -> None:
        with self._lock:
            if self._decoder:
                self._decoder.close()
            self._decoder = None
