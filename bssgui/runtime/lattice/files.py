"""The user's files as LatticeICA's input, and its signals as files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bssgui.audio.files import AudioReader
from bssgui.audio.output_file import PathLike, reporting
from bssgui.audio.pictures import is_picture, read_picture, shrunk, write_picture
from bssgui.audio.resampling import resample
from bssgui.audio.table import TABLE_SUFFIXES, read_table, write_table
from bssgui.audio.writer import AudioWriter
from bssgui.core.errors import InputError
from bssgui.core.lattice.components import mapped
from bssgui.core.lattice.edges import as_positives, pixel_points, stretched
from bssgui.core.lattice.options import MAX_SOURCES
from bssgui.scenes.gallery import SIDE
from bssgui.scenes.samples import SAMPLE_RATE
from bssgui.scenes.teaching import MAX_SAMPLES, Media, Mixture

MAX_FILE_VALUES = 200_000_000
_LEAST_SIDE = 8
_BLOCK = 1 << 18


def is_table(path: PathLike) -> bool:
    return Path(path).suffix.lower() in TABLE_SUFFIXES


def read_channels(
    paths: Sequence[PathLike],
    numbers: Sequence[int] | None = None,
    limit: int | None = None,
    most: int | None = None,
) -> tuple[Media, list[str]]:
    """A table, an audio file or several mono files, and what was wrong with them.

    `numbers` are channels or columns, from 1; the default is all, of which there may be `most`.
    With a `limit`, only so many samples are read.
    """
    path, origin = paths[0], str(Path(paths[0]).absolute()) if len(paths) == 1 else None
    if any(map(is_table, paths)):
        if len(paths) > 1:
            raise InputError("Give one table, with a column for each mixture.")
        table = read_table(path)
        chosen = _chosen(path, numbers, len(table.names), table.signals, most)
        samples, rate, messages = table.take(numbers), None, list[str]()
        columns = tuple(table.names[number - 1] for number in chosen)
    else:
        with AudioReader(paths) as reader:
            everything = range(1, reader.n_channels + 1)
            chosen = _chosen(path, numbers, reader.n_channels, everything, most)
            if len(chosen) < 2:
                raise InputError(f"{path} has one channel, but LatticeICA needs two or more.")
            longest = MAX_FILE_VALUES // len(chosen)
            too_long = InputError(f"{path} is longer than the limit of {longest:,} samples.")
            if not limit and (reader.n_samples or 0) > longest:
                raise too_long
            samples = _read(reader, (limit or longest) + 1, [number - 1 for number in chosen])
            if len(samples) > longest:
                raise too_long
            rate, messages, columns = reader.rate, reader.messages, ()
    abridged = len(samples) > (limit or len(samples))
    kept = samples[:limit].copy() if abridged else samples
    return Media(Path(path).name, kept, rate, columns, origin, chosen, abridged), messages


def read_pictures(paths: Sequence[PathLike]) -> np.ndarray:
    """Mixed pictures as integers, `(n_pictures, height, width[, 3])`."""
    if not (2 <= len(paths) <= MAX_SOURCES and all(map(is_picture, paths))):
        raise InputError(f"Give 2 to {MAX_SOURCES} pictures, one for each mixture, and only those.")
    pictures = [read_picture(path) for path in paths]
    sizes = [f"{each.shape[1]} × {each.shape[0]}" for each in pictures]
    for path, size in zip(paths, sizes, strict=True):
        if size != sizes[0]:
            raise InputError(
                f"{paths[0]} has {sizes[0]} pixels and {path} has {size}, "
                "but mixtures of the same pictures have the same size."
            )
    if min(pictures[0].shape[:2]) < _LEAST_SIDE:
        raise InputError(f"{paths[0]} has only {sizes[0]} pixels, which is too few.")
    if len({each.dtype for each in pictures}) > 1:
        pictures = [each * np.uint16(257) if each.itemsize == 1 else each for each in pictures]
    if len({each.ndim for each in pictures}) > 1:
        pictures = [each if each.ndim == 3 else np.dstack([each] * 3) for each in pictures]
    return np.array(pictures)


def picture_mixture(pictures: np.ndarray, edges: bool = True) -> Mixture:
    """Of pictures that were rounded to integers."""
    plain = pixel_points(pictures, edges)
    # Shaking would hide that a picture is blank, or the same as another.
    is_flat = np.linalg.matrix_rank(plain - plain[0], rtol=1e-5) < len(pictures)
    return Mixture(plain if is_flat else pixel_points(pictures, edges, 1.0), pictures=pictures)


def open_mixtures(paths: Sequence[PathLike]) -> tuple[list[Media], list[str]]:
    """As much of the files as the tab shows, and what to tell about them."""
    if any(map(is_picture, paths)):
        return [
            Media(
                Path(path).name, shrunk(picture, SIDE), path=str(Path(path).absolute()),
                abridged=max(picture.shape[:2]) > SIDE,
            )
            for path, picture in zip(paths, read_pictures(paths), strict=True)
        ], []  # fmt: skip
    media, messages = read_channels(paths, limit=MAX_SAMPLES)
    if media.abridged:
        messages.append(f"The tab shows the first {MAX_SAMPLES:,} samples of {media.name}.")
    return [media], messages


def open_source(path: PathLike, picture: bool) -> Media:
    """The middle of a picture in grey, or the beginning of a sound's loudest channel."""
    if picture:
        if not np.ptp(values := shrunk(read_picture(path), SIDE, grey_square=True)):
            raise InputError(f"{path} is blank, so it cannot be a source.")
        return Media(Path(path).name, values)
    with AudioReader(path) as reader:
        n_samples = MAX_SAMPLES * reader.rate // SAMPLE_RATE
        audio = _read(reader, n_samples, list(range(reader.n_channels)))
    levels = audio.std(axis=0)
    if not levels.any():
        raise InputError(f"{path} is silent, so it cannot be a source.")
    audio = resample(audio[:, [levels.argmax()]], reader.rate, SAMPLE_RATE)[:MAX_SAMPLES]
    if len(audio) < 16:
        raise InputError(f"{path} is only a few samples long, so it cannot be a source.")
    return Media(Path(path).name, audio, SAMPLE_RATE)


def write_signals(
    path: PathLike, mixture: Mixture, mean: np.ndarray, components: np.ndarray, noun: str = "source"
) -> list[str]:
    """Writes `components @ (samples - mean)` as a table or as audio, and gives warnings."""
    samples = mixture.samples
    if is_table(path):
        names = tuple(f"{noun} {number + 1}" for number in range(len(components)))
        write_table(path, mapped(samples, mean, components), names)
        return []
    if not mixture.rate:
        raise InputError("A table has no sample rate, so the output must end in .csv too.")
    with AudioWriter(path, mixture.rate, len(components)) as writer:
        for start in range(0, len(samples), _BLOCK):
            writer.write(mapped(samples[start : start + _BLOCK], mean, components))
    return writer.messages


def at_natural_level(components: np.ndarray) -> np.ndarray:
    """Unit variance would be deafening: each source keeps its level in its loudest channel."""
    return components * abs(np.linalg.pinv(components)).max(axis=0)[:, None]


def unmixed_picture(pictures: np.ndarray, row: np.ndarray) -> np.ndarray:
    """The result that this row of an unmixing matrix gives, from black to white."""
    result = pictures[0] * np.float32(row[0])
    for picture, gain in zip(pictures[1:], row[1:].astype(np.float32), strict=True):
        result += picture * gain
    return stretched(result)


def picture_rows(mixing: np.ndarray) -> np.ndarray:
    """The unmixing matrix whose results are not negatives."""
    return np.linalg.pinv(as_positives(mixing))


def picture_paths(folder: PathLike, count: int, noun: str = "source") -> list[Path]:
    return [Path(folder) / f"{noun}-{number + 1}.png" for number in range(count)]


def write_pictures(
    paths: Sequence[Path], pictures: np.ndarray, rows: np.ndarray, one_scale: bool = False
) -> None:
    """Mixtures need `one_scale`, which clips nothing, so that they can be unmixed again."""
    with reporting(paths[0].parent):
        paths[0].parent.mkdir(parents=True, exist_ok=True)
    if one_scale and pictures.dtype != np.uint8:
        low, high = float(pictures.min()), float(pictures.max())
        pictures = (
            ((pictures - np.float32(low)) * (255 / (high - low or 1))).round().astype(np.uint8)
        )
    for path, picture, row in zip(paths, pictures, rows, strict=True):
        write_picture(path, picture if one_scale else unmixed_picture(pictures, row))


def _read(reader: AudioReader, n_samples: int, channels: list[int]) -> np.ndarray:
    chunks, n_read = [], 0
    for chunk in reader.chunks():
        chunks.append(chunk[:, channels])
        if (n_read := n_read + len(chunk)) >= n_samples:
            break
    return np.concatenate(chunks)[:n_samples]


def _chosen(
    path: PathLike,
    numbers: Sequence[int] | None,
    count: int,
    usual: Sequence[int],
    most: int | None,
) -> tuple[int, ...]:
    if numbers is not None and not (
        2 <= len(numbers) == len({*numbers}) and all(1 <= each <= count for each in numbers)
    ):
        raise InputError(
            f"Choose two or more different ones of the channels 1 to {count} of {path}."
        )
    chosen = tuple(usual if numbers is None else numbers)
    if most and len(chosen) > most:
        raise InputError(
            f"{path} gives {len(chosen)} channels, but the limit is {most} sources: choose some "
            "with --channels, or say how many sources there are with --components."
        )
    return chosen
