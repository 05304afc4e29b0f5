"""What the tab hands out apart from slides: its signals as files, and its command line."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from bssgui.audio.output_file import check_outputs
from bssgui.audio.pictures import is_picture
from bssgui.core.errors import InputError
from bssgui.core.lattice.options import MAX_SOURCES
from bssgui.runtime.lattice import files
from bssgui.runtime.lattice.sketch import MIXTURES, Sketch, result_rows
from bssgui.scenes.teaching import Media, Mixture

_PEAK = 0.9


def suffixes(sketch: Sketch) -> tuple[str, ...]:
    """The kinds of file that suit its signals, the most fitting first."""
    if sketch.mixture.pictures is not None:
        return (".png",)
    return (".wav", ".csv") if sketch.mixture.rate else (".csv",)


def save_signals(path: Path, sketch: Sketch, row: int) -> list[str]:
    """Writes the mixtures or the results, of the whole file, and gives what to tell the user.

    Pictures get a number each after the name, so nobody has been asked about replacing those.
    """
    fit, count = sketch.solution.fit, sketch.n_sources
    if not len(sketch.mixture.samples) or (row != MIXTURES and sketch.answer.mixing is None):
        raise InputError(f"There is nothing to save. {sketch.answer.doubt}")
    if is_picture(path) != (sketch.mixture.pictures is not None):
        raise InputError(
            f"The name must end in {' or '.join(suffixes(sketch))}, unlike {path.name}."
        )
    rows = np.eye(count) if row == MIXTURES else result_rows(sketch)
    inputs = [each.path for each in _opened(sketch)]
    if is_picture(path):
        paths = files.picture_paths(path.parent, count, path.stem)
        check_outputs(paths, inputs)
        pictures = _whole(sketch).pictures
        assert pictures is not None
        files.write_pictures(paths, pictures, rows, one_scale=row == MIXTURES)
        return [f"Saved {paths[0]} to {paths[-1].name}."]
    check_outputs([path], inputs, overwrite=True)
    mixture = _whole(sketch)
    mean = fit.cloud.mean if fit and row != MIXTURES else np.zeros(count)
    if not files.is_table(path):
        rows = files.at_natural_level(rows)
        if sketch.state.choice.recipe:  # Sources of unit variance are far too loud.
            rows *= _PEAK / (abs((mixture.samples - mean) @ rows.T).max() or 1)
    noun = "mixture" if row == MIXTURES else "source"
    return [*files.write_signals(path, mixture, mean, rows, noun), f"Saved {path}."]


def command_words(sketch: Sketch) -> tuple[list[str], str]:
    """The command that unmixes these mixtures, and what to say about it."""
    state, opened, suffix = sketch.state, _opened(sketch), suffixes(sketch)[0]
    notes, words = [], ["lattice"]
    if opened and all(each.path for each in opened) and not _is_one_bin(sketch):
        words += [str(each.path) for each in opened]
        numbers = opened[0].numbers
        if numbers and (state.choice.channels or len(numbers) > MAX_SOURCES):
            chosen = [numbers[k] for k in state.choice.channels_of(len(numbers))]
            words += ["--channels", ",".join(map(str, chosen))]
    else:
        pictures = map(str, files.picture_paths("", sketch.n_sources, "mixtures"))
        words += pictures if suffix == ".png" else [f"mixtures{suffix}"]
        notes.append("Export the mixtures first: the command reads them from a file.")
    words += ["-o", "sources/" if suffix == ".png" else f"sources{suffix}"]
    if sketch.method == "paper":
        words.append("--no-refine")
    elif sketch.method != "refined":
        notes.append("The command has only LatticeICA's own axes, so it gives the refined ones.")
    for name, value in asdict(state.options).items():
        words += [] if value is None else [f"--{name.replace('_', '-')}", str(value)]
    return words, " ".join(notes)


def _opened(sketch: Sketch) -> list[Media]:
    choice = sketch.state.choice
    return [sketch.request.library[key] for key in choice.files if choice.kind == "files"]


def _is_one_bin(sketch: Sketch) -> bool:
    return bool(sketch.state.choice.frequency and sketch.mixture.rate and sketch.n_sources == 2)


def _whole(sketch: Sketch) -> Mixture:
    """The tab holds only the beginning of a long file, and small copies of large pictures."""
    opened = _opened(sketch)
    if not any(each.abridged for each in opened) or _is_one_bin(sketch):
        return sketch.mixture
    paths, numbers = [each.path for each in opened if each.path], opened[0].numbers
    if not paths:
        return sketch.mixture
    if opened[0].is_picture:
        return Mixture(sketch.mixture.samples, pictures=files.read_pictures(paths))
    chosen = [numbers[k] for k in sketch.state.choice.channels_of(len(numbers))]
    media = files.read_channels(paths, chosen)[0]
    return Mixture(media.values, media.rate)
