"""Writing a simulated room's mixture and parts into a folder."""

import re
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from bssgui.audio.coordinates import save_coordinates
from bssgui.audio.output_file import atomic_output, check_outputs, is_expendable, make_folder
from bssgui.audio.writer import write_audio
from bssgui.core.errors import InputError
from bssgui.runtime.rooms.source import RoomSource
from bssgui.runtime.storage.documents import load_document, save_document
from bssgui.scenes.samples import SAMPLE_RATE

SCENE_FILE, ARRAY_FILE = "scene.json", "array.csv"
_OUTPUT_NAME = re.compile(r"(mix|speech|noise|talker\d)\.wav|array\.csv|scene\.json")


def _earlier_outputs(folder: Path) -> set[str]:
    """The files that an earlier export put here, which alone may be replaced."""
    with suppress(InputError):
        names = load_document(folder / SCENE_FILE, "scene").get("outputs")
        if isinstance(names, list):
            names = filter(_OUTPUT_NAME.fullmatch, map(str, names))
            return {n for n in names if not n.endswith(".wav") or is_expendable(folder / n)}
    return set()


def export_room(
    source: RoomSource,
    folder: Path,
    rate: int = SAMPLE_RATE,
    progress: Callable[[float], None] = lambda fraction: None,
    overwrite: bool = False,
) -> list[str]:
    """Returns the names written. All appear together, or none. `progress` may raise to cancel."""
    layout = source.layout
    layout.check_size(rate)
    parts = ["mix", "speech", "noise", *(f"talker{n + 1}" for n in range(len(layout.talkers)))]
    tables = [ARRAY_FILE] if len(layout.microphones) > 1 else []
    names = [*(f"{part}.wav" for part in parts), *tables, SCENE_FILE]
    earlier = _earlier_outputs(folder)
    make_folder(folder)
    check_outputs([folder / name for name in {*names, *earlier}], source.files(), overwrite=True)
    for name in () if overwrite else names:
        if name not in earlier and (folder / name).exists():
            raise InputError(
                f"{folder / name} exists and is not from a simulation, or has been changed: "
                "choose another folder."
            )
    with ExitStack() as stack:
        temporary = {name: stack.enter_context(atomic_output(folder / name)) for name in names}
        scene = source.simulate(rate)
        signals = scene.mixture, scene.speech, scene.noise, *scene.talkers
        for done, (part, audio) in enumerate(zip(parts, signals, strict=True)):
            progress(done / len(parts))
            write_audio(temporary[f"{part}.wav"], audio, rate)
        if tables:
            channels = tuple(range(len(layout.microphones)))
            save_coordinates(temporary[ARRAY_FILE], channels, scene.positions.round(9) + 0.0)
        fields = source.to_fields(folder / SCENE_FILE) | {"outputs": names}
        save_document(temporary[SCENE_FILE], "scene", fields)
    for name in earlier - set(names):  # A talker who has left would pass for part of this mixture.
        with suppress(OSError):
            (folder / name).unlink()
    return names
