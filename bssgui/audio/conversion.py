"""FFmpeg's sample conversion, through a filter graph.

`av.AudioResampler` does the same, but takes the filter's options only in releases of PyAV that have
no wheel for macOS 13.
"""

from contextlib import suppress
from typing import cast

import av.filter
import numpy as np


class Conversion:
    """Frames of one form in, interleaved float32 out. `options` are libswresample's."""

    def __init__(self, **options: str) -> None:
        self._options = options
        self._form: dict[str, str] = {}
        self._graph = av.filter.Graph()
        with suppress(AttributeError):  # Older releases always keep some idle threads.
            self._graph.threads = 1

    def push(self, frame: av.AudioFrame) -> list[np.ndarray]:
        """Flat arrays. Raises ValueError for a frame that is unlike the first."""
        form = {"sample_fmt": frame.format.name, "channel_layout": frame.layout.name}
        form["sample_rate"] = str(frame.rate)
        if not self._form:
            self._build(form)
        elif form != self._form:
            raise ValueError("The sample format has changed.")
        if frame.format.name == "flt" and not self._options:
            return [frame.to_ndarray()[0]]
        self._source.push(frame)
        pieces = []
        with suppress(av.BlockingIOError):
            while True:
                pieces.append(cast(av.AudioFrame, self._sink.pull()).to_ndarray()[0])
        return pieces

    def _build(self, form: dict[str, str]) -> None:
        add = self._graph.add
        self._source, self._sink = add("abuffer", None, **form), add("abuffersink")
        middle = add("aresample", None, out_sample_fmt="flt", **self._options)
        self._graph.link_nodes(self._source, middle, self._sink).configure()
        self._form = form
