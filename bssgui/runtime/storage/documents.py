"""Readable JSON files with a kind and a format version: presets, workspaces, scenes, reports."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from bssgui.audio.output_file import PathLike, write_text
from bssgui.core.enhance.settings import Settings
from bssgui.core.errors import InputError

Record = TypeVar("Record")

VERSIONS = {"workspace": 2}
"""Every other kind is at version 1."""
_LARGEST_BYTES = 1 << 20


def document_text(kind: str, contents: dict[str, Any]) -> str:
    document = {"format": f"bssgui {kind}", "version": VERSIONS.get(kind, 1), **contents}
    return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def save_document(path: Path, kind: str, contents: dict[str, Any]) -> None:
    write_text(path, document_text(kind, contents))


def load_document(path: Path, *kinds: str) -> dict[str, Any]:
    """The contents of a file of one of these kinds. The file is only ever read."""
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_BYTES + 1)
        document = json.loads(data) if len(data) <= _LARGEST_BYTES else None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {str(error.strerror).lower()}.") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is damaged at line {error.lineno}: {error.msg}.") from None
    except (ValueError, RecursionError):
        document = None
    formats = [f"bssgui {kind}" for kind in kinds]
    if not isinstance(document, dict) or document.get("format") not in formats:
        raise InputError(f'{path} is not a bssgui {kinds[0]}: it lacks "format": "{formats[0]}".')
    version = document.get("version")
    if not isinstance(version, int | float) or not version >= 1:
        raise InputError(f"{path} is damaged: its format version must be a number, such as 1.")
    if version > VERSIONS.get(document["format"].removeprefix("bssgui "), 1):
        raise InputError(
            f"{path} comes from a newer bssgui (format {version}): upgrade to open it."
        )
    return document


def stored_name(file: Path, document: Path) -> str:
    """Files in a document's folder move with it."""
    file, folder = file.absolute(), document.absolute().parent
    return file.relative_to(folder).as_posix() if file.is_relative_to(folder) else str(file)


def encode(record: object, path: Path) -> Any:
    """Dataclasses, with any `Path` in them, as the JSON values of a document at `path`."""
    return msgspec.to_builtins(record, enc_hook=lambda file: stored_name(file, path))


def decode(stored: object, kind: type[Record], path: Path) -> Record:
    """The inverse of `encode`. It checks every type, and refuses a key that means nothing."""

    def file_from(_: type, name: object) -> Path:
        if not isinstance(name, str) or not name or "\0" in name:
            raise InputError(f"{name!r} is not a file name")
        return path.absolute().parent / name

    try:
        record = msgspec.convert(stored, kind, strict=False, dec_hook=file_from)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    for key in _unknown_keys(stored, encode(record, path)):
        raise InputError(f"{path} holds an unknown key, {key!r}.")
    return record


def _unknown_keys(stored: object, known: object) -> Iterator[str]:
    """msgspec passes over these in a dataclass, and a misspelt one would leave the default."""
    if isinstance(stored, dict) and isinstance(known, dict):
        for key, value in stored.items():
            yield from _unknown_keys(value, known[key]) if key in known else [key]
    elif isinstance(stored, list) and isinstance(known, list | tuple):
        for pair in zip(stored, known, strict=False):
            yield from _unknown_keys(*pair)


def settings_to_fields(settings: Settings) -> dict[str, Any]:
    automatic = settings.kurtosis_threshold is None
    return asdict(settings) | ({"kurtosis_threshold": "auto"} if automatic else {})


def settings_from_fields(stored: object, path: Path) -> Settings:
    if not isinstance(stored, dict):
        raise InputError(f"{path} is damaged: it holds no settings.")
    known = [field.name for field in fields(Settings)]
    if unknown := stored.keys() - known:
        raise InputError(
            f"{path} holds an unknown setting, {min(unknown)!r}: use {', '.join(known)}."
        )
    try:
        return Settings(**stored)
    except InputError as error:
        raise InputError(f"In {path}: {error}") from None


def save_preset(path: Path, settings: Settings) -> None:
    save_document(path, "preset", {"settings": settings_to_fields(settings)})


def load_preset(path: PathLike) -> Settings:
    """The settings in a preset, or in a workspace."""
    path = Path(path)
    stored: Any = load_document(path, "preset", "workspace")
    for key in ("tabs", "enhance") if "tabs" in stored else ():
        stored = stored[key] if isinstance(stored.get(key), dict) else {}
    return settings_from_fields(stored.get("settings"), path)


def named_presets(paths: Sequence[Path], taken: Collection[str] = ()) -> dict[str, Settings]:
    """By their file names without extension, or by their paths where that would be ambiguous."""
    paths = list(dict.fromkeys(paths))
    stems = [*taken, *(path.stem for path in paths)]
    return {
        path.stem if stems.count(path.stem) == 1 else path.as_posix(): load_preset(path)
        for path in paths
    }
