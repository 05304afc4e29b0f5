"""The user's sounds and pictures: known by their contents, and stored beside what needs them."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import Struct, structs

from bssgui.audio.output_file import atomic_output, reporting
from bssgui.audio.pictures import write_picture
from bssgui.audio.writer import write_audio
from bssgui.core.errors import InputError
from bssgui.runtime.lattice.files import open_mixtures, open_source
from bssgui.runtime.lattice.state import LatticeState
from bssgui.runtime.storage.documents import decode
from bssgui.scenes.gallery import PICTURES
from bssgui.scenes.teaching import SOUNDS, Media

Library = dict[str, Media]
_MAX_VALUES = 100_000_000  # in all of one file's media together


class MediaNames(Struct, frozen=True):
    """What the user knows a stored file, and a table's columns, by."""

    name: str
    columns: tuple[str, ...] = ()


def shelve(library: Library, media: Media) -> str:
    """Adds `media`, and gives its key."""
    digest = hashlib.sha256(repr((media.name, media.rate, media.values.shape)).encode())
    digest.update(np.ascontiguousarray(media.values).data)
    library[key := digest.hexdigest()[:16]] = media
    return key


class MediaWriter:
    """Gives states that name files in a folder beside `document`, and writes those files."""

    def __init__(self, document: Path, library: Library) -> None:
        self.names: dict[str, MediaNames] = {}
        self._document, self._library = document, library

    def __call__(self, state: LatticeState) -> LatticeState:
        return _renamed(state, lambda _, keys: tuple(map(self._write, keys)))

    def _write(self, key: str) -> str:
        media = self._library[key]
        suffix = ".png" if media.is_picture else ".wav" if media.rate else ".csv"
        name = f"{self._document.stem}-files/{key}{suffix}"
        if name in self.names:
            return name
        path = self._document.parent / name
        with reporting(path.parent):
            path.parent.mkdir(exist_ok=True)
        if media.is_picture:
            write_picture(path, media.values)
        elif media.rate:
            write_audio(path, media.values, media.rate, raw=True)
        else:
            with atomic_output(path) as temporary:
                np.savetxt(temporary, media.values, "%.16e", ",")
        self.names[name] = MediaNames(media.name, media.columns)
        return name


class MediaReader:
    """Gives states that name keys of `library`, into which it reads the files beside `document`."""

    def __init__(self, document: Path, names: object) -> None:
        self.library: Library = {}
        self._document, self._names = document, decode(names, dict[str, MediaNames], document)
        self._read: dict[tuple[str, tuple[str, ...]], tuple[str, ...]] = {}

    def __call__(self, state: LatticeState) -> LatticeState:
        return _renamed(state, self._keys)

    def _keys(self, use: str, names: tuple[str, ...]) -> tuple[str, ...]:
        if (use, names) not in self._read:
            paths = [self._path(name) for name in names]
            if use in ("sounds", "pictures"):
                found = [open_source(paths[0], use == "pictures")]
            elif len(found := open_mixtures(paths)[0]) != len(names):
                raise InputError(f"{self._document} is damaged: a recording must be one file.")
            self._read[use, names] = tuple(map(self._shelve, found, names))
            if sum(each.values.size for each in self.library.values()) > _MAX_VALUES:
                raise InputError(f"{self._document} needs over {_MAX_VALUES:,} samples and pixels.")
        return self._read[use, names]

    def _shelve(self, media: Media, name: str) -> str:
        known = self._names.get(name, MediaNames(media.name))
        fits = len(known.columns) == len(media.columns)
        columns = known.columns if fits else media.columns
        return shelve(self.library, replace(media, name=known.name, columns=columns))

    def _path(self, name: str) -> Path:
        """A lesson that comes from somebody else must not reach the rest of the disk."""
        folder = self._document.absolute().parent.resolve()
        is_plain = not ({"\0", "\\", ":"} & {*name} or name.startswith("/"))
        if not (is_plain and (path := (folder / name).resolve()).is_relative_to(folder)):
            raise InputError(f"{self._document} names {name!r}, which is not in its own folder.")
        if not path.is_file():
            raise InputError(f"{self._document} needs {name} beside it, but that file is missing.")
        return path


def _renamed(
    state: LatticeState, rename: Callable[[str, tuple[str, ...]], tuple[str, ...]]
) -> LatticeState:
    """`rename` gets a field of the choice, and the names of what is read together for it."""
    choice, changes = state.choice, dict[str, object]()
    for use, built_in in ("sounds", SOUNDS), ("pictures", PICTURES):
        recipe = getattr(choice, use)
        sources = (each if each in built_in else rename(use, (each,))[0] for each in recipe.sources)
        changes[use] = replace(recipe, sources=tuple(sources))
    if choice.files:
        changes["files"] = rename("files", choice.files)
    if choice.frozen:
        changes["frozen"] = rename("frozen", (choice.frozen,))[0]
    return structs.replace(state, choice=structs.replace(choice, **changes))
