"""Writing a silent animation as MP4 or GIF."""

import math
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import numpy as np

from bssgui.audio.output_file import PathLike, atomic_output, cannot_write
from bssgui.core.errors import InputError

MOVIE_RATE = 25
_LONGEST_HOLD = 12  # ticks; some players lose a picture that stands for longer

Shots = Iterable[tuple[np.ndarray, int]]


def write_movie(path: PathLike, shots: Shots) -> None:
    """A shot is uint8 `(height, width, 3)`, and the ticks of `MOVIE_RATE` for which it stands."""
    write = {".mp4": _write_mp4, ".gif": _write_gif}.get(Path(path).suffix.lower())
    if not write:
        raise InputError(f"An animation's name must end in .mp4 or .gif, unlike {Path(path).name}.")
    with atomic_output(path) as temporary:
        write(temporary, shots)


def _write_mp4(path: Path, shots: Shots) -> None:
    import av

    try:
        with av.open(str(path), "w", options={"movflags": "faststart"}) as movie:
            options = {"crf": "18", "preset": "veryfast", "bf": "0"}
            stream = movie.add_stream("libx264", MOVIE_RATE, options)
            assert isinstance(stream, av.VideoStream)
            stream.pix_fmt, clock = "yuv420p", 0
            for picture, ticks in shots:
                if not clock:
                    stream.height, stream.width = picture.shape[:2]
                frame = av.VideoFrame.from_ndarray(picture, "rgb24").reformat(format="yuv420p")
                frame.time_base = Fraction(1, MOVIE_RATE)
                for tick in np.linspace(0, ticks - 1, math.ceil((ticks - 1) / _LONGEST_HOLD) + 1):
                    frame.pts = clock + round(tick)
                    movie.mux(stream.encode(frame))
                clock += ticks
            movie.mux(stream.encode())
    except av.FFmpegError as error:
        raise cannot_write(path, str(error.strerror).lower()) from None


def _write_gif(path: Path, shots: Shots) -> None:
    from PIL import Image

    def convert(picture: np.ndarray, ticks: int) -> Image.Image:
        image = Image.fromarray(picture).quantize(method=Image.Quantize.MAXCOVERAGE)
        image.info["duration"] = 1000 * ticks // MOVIE_RATE
        return image

    images = (convert(*shot) for shot in shots)
    next(images).save(path, "GIF", save_all=True, append_images=images, loop=0)
