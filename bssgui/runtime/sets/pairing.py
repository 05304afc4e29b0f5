"""Finding a set's recordings, and the files that go with each."""

import os
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from bssgui.audio.labels import (
    LABEL_SUFFIXES,
    Label,
    read_label_sets,
    read_labels,
    speech_spans,
)
from bssgui.audio.output_file import file_identity
from bssgui.core.errors import InputError
from bssgui.core.tuning.activity import Span
from bssgui.runtime.tuning.measures import Known

AUDIO_SUFFIXES = (
    ".wav", ".wave", ".bwf", ".rf64", ".w64", ".flac", ".aif", ".aiff", ".aifc", ".caf", ".au",
    ".sph", ".ogg", ".oga", ".opus", ".mp3", ".m4a", ".aac", ".ac3", ".amr", ".ape", ".wma", ".wv",
    ".mka", ".mp4", ".mov", ".mkv", ".webm",
)  # fmt: skip
_MOST_NAMED = 20


@dataclass(frozen=True)
class Entry:
    """One recording of a set."""

    name: str
    """Its path in the set's folder, with forward slashes."""
    path: Path
    clean: Path | None = None
    marks: tuple[Span, ...] | None = None
    others: dict[str, Path] = field(default_factory=dict)
    """Other tools' outputs, by the tool's name."""


@dataclass(frozen=True)
class Folders:
    """Where a set lies. Each may also be one file."""

    noisy: Path
    clean: Path | None = None
    labels: Path | None = None

    @property
    def known(self) -> Known:
        return Known.CLEAN if self.clean else Known.MARKS if self.labels else Known.NOTHING

    @classmethod
    def around(cls, folder: Path) -> "Folders":
        """`folder` or its one noisy sub-folder, with a neighbour that has "clean" for "noisy"."""
        inner = [each for each in folder.glob("*[nN][oO][iI][sS][yY]*") if each.is_dir()]
        for noisy in [folder, *inner] if len(inner) == 1 else [folder]:
            wanted = noisy.name.lower().replace("noisy", "clean")
            near = noisy.parent.glob("*") if wanted != noisy.name.lower() else ()
            if clean := next((e for e in near if e.name.lower() == wanted and e.is_dir()), None):
                return cls(noisy, clean)
        return cls(folder)


@dataclass(frozen=True)
class Pairing:
    entries: list[Entry]
    faults: list[str]
    """What is missing for a recording."""
    notes: list[str]


def _find_files(
    folder: Path, suffixes: Collection[str], but: Collection[Path | None], faults: list[str]
) -> dict[str, Path]:
    """By their names in `folder`, at any depth, without hidden ones and those in `but`."""
    if folder.is_file():
        return {folder.name: folder}
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")

    def pass_over(error: OSError) -> None:
        faults.append(f"Cannot read {error.filename}: {str(error.strerror).lower()}.")
        if Path(error.filename) == folder:
            raise InputError(faults[-1])

    # Data sets are often put together from links, and a link may lead in a circle.
    seen = {file_identity(path) for path in (folder, *but) if path}
    left_out = {path.absolute() for path in but if path}
    found = {}
    for parent, folders, files in os.walk(folder, onerror=pass_over, followlinks=True):
        for name in sorted(folders):
            identity = file_identity(Path(parent, name))
            if name.startswith((".", "__MACOSX")) or identity in seen:
                folders.remove(name)
            seen.add(identity)
        for path in (Path(parent, name) for name in files if not name.startswith(".")):
            if path.suffix.lower() in suffixes and path.absolute() not in left_out:
                found[path.relative_to(folder).as_posix()] = path
    return dict(sorted(found.items()))


def find_recordings(
    folder: Path, but: Collection[Path | None], faults: list[str]
) -> dict[str, Path]:
    if not (found := _find_files(folder, AUDIO_SUFFIXES, but, faults)):
        raise InputError(f"{folder} holds no audio files.")
    return found


def _parts(name: str) -> tuple[str, ...]:
    """Alike for names that differ only by case, by how macOS spells accents, or as in RTTM."""
    return tuple("_".join(unicodedata.normalize("NFC", name).casefold().split()).split("/"))


def _stem(name: str) -> str:
    return str(PurePosixPath(name).with_suffix(""))


class Partners:
    """The files of another folder, to be looked up by a recording's name."""

    def __init__(self, what: str, names: Iterable[str], is_for_one: bool = False) -> None:
        """`is_for_one`: a single file was given for a single recording, so names do not matter."""
        self._what, self._is_for_one = what, is_for_one
        self.unused = dict.fromkeys(names)
        self._by_stem: dict[str, list[str]] = {}
        for name in self.unused:
            self._by_stem.setdefault(_parts(_stem(name))[-1], []).append(name)

    def of(self, name: str, anywhere: bool = True) -> str:
        """The one in the same sub-folder; or, `anywhere`, in one whose path ends as this one's."""
        if self._is_for_one and len(self.unused) == 1:
            return self.unused.popitem()[0]
        for wanted in (name, _stem(name)):  # Some tools turn a.flac into a.flac.wav.
            own = _parts(wanted)
            near = {each: _parts(_stem(each)) for each in self._by_stem.get(own[-1], ())}
            found = [each for each, parts in near.items() if parts == own]
            if anywhere and not found:
                found = [e for e, parts in near.items() if parts[-len(own) :] == own[-len(parts) :]]
            found = [each for each in found if each == name] or found
            found = [each for each in found if _stem(each) == wanted] or found
            for each in found:
                self.unused.pop(each, None)
            if len(found) > 1:
                raise InputError(f"{name} has more than one {self._what}: {', '.join(found)}.")
            if found:
                return found[0]
        raise InputError(f"{name} has no {self._what}.")

    def notes(self) -> Iterator[str]:
        if names := list(self.unused):
            more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
            listed = ", ".join(names[:_MOST_NAMED]) + more
            yield f"No recording has this {self._what}: {listed}."


def _pair(
    entries: Sequence[Entry], partners: Partners, faults: list[str], shared: bool = True
) -> dict[str, str]:
    """Each entry's partner by name. Unless they can be `shared`, each serves one stem."""
    stems = Counter(_parts(_stem(entry.name))[-1] for entry in entries)
    found, missing = {}, []
    for entry in entries:
        try:
            is_unique = stems[_parts(_stem(entry.name))[-1]] == 1
            found[entry.name] = partners.of(entry.name, anywhere=shared or is_unique)
        except InputError as error:
            missing.append(str(error))
    if not found:
        nor = " Nor has any other recording: files pair by name without extension."
        raise InputError(missing[0] + nor * (len(missing) > 1))
    faults += missing
    return found


def with_clean(
    entries: Sequence[Entry],
    folder: Path,
    apart: Collection[Path | None],
    faults: list[str],
    notes: list[str],
) -> list[Entry]:
    """The entries, with their clean speech where `folder` has it. Adds to `faults` and `notes`."""
    files = find_recordings(folder, apart, faults)
    partners = Partners(f"clean speech in {folder}", files, len(entries) == 1 and folder.is_file())
    found = _pair(entries, partners, faults)
    notes += partners.notes() if len(entries) > 1 else []
    return [replace(e, clean=files[found[e.name]]) if e.name in found else e for e in entries]


def pair_up(
    folders: Folders, others: Mapping[str, Path] | None = None, output: Path | None = None
) -> Pairing:
    """A recording without its clean speech is left out. One that lacks anything else stays."""
    others = others or {}
    apart = [folders.noisy, folders.clean, *others.values(), output]
    faults: list[str] = []
    notes: list[str] = []
    entries = [Entry(*item) for item in find_recordings(folders.noisy, apart, faults).items()]
    is_one = len(entries) == 1
    if folders.clean:
        entries = [e for e in with_clean(entries, folders.clean, apart, faults, notes) if e.clean]
    for tool, folder in others.items():
        files = find_recordings(folder, apart, faults)
        partners = Partners(f"output in {folder}", files, is_one and folder.is_file())
        found = _pair(entries, partners, faults, shared=False)
        for entry in (entry for entry in entries if entry.name in found):
            entry.others[tool] = files[found[entry.name]]
    if folder_of_labels := folders.labels:
        sources = _label_sources(folder_of_labels, faults)
        is_for_one = is_one and folder_of_labels.is_file()
        partners = Partners(f"labels file in {folder_of_labels}", sources, is_for_one)
        found = _pair(entries, partners, faults)
        for index, entry in ((i, e) for i, e in enumerate(entries) if e.name in found):
            try:
                source = sources[found[entry.name]]
                labels = read_labels(source) if isinstance(source, Path) else source
                entries[index] = replace(entry, marks=speech_spans(labels))
            except InputError as error:
                faults.append(str(error))
    return Pairing(entries, faults, notes)


def _label_sources(folder: Path, faults: list[str]) -> dict[str, Path | list[Label]]:
    """Each file, and each recording of an RTTM file that covers several, as if it were a file."""
    sources: dict[str, Path | list[Label]] = {}
    for name, path in _find_files(folder, LABEL_SUFFIXES, (), faults).items():
        try:
            sets = read_label_sets(path) if path.suffix.lower() == ".rttm" else {}
        except InputError as error:
            faults.append(str(error))
            continue
        if len(sets) > 1:
            sources |= {f"{recording}.rttm": labels for recording, labels in sets.items()}
        else:
            sources[name] = path
    return sources
