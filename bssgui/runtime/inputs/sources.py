"""What the window can open. A source only describes; opening it may take a while."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np

from bssgui.runtime.inputs.device import DeviceChoice
from bssgui.runtime.inputs.recording import FileRecording, MemoryRecording, Recording
from bssgui.scenes.builtin import SCENES, load_scene

if TYPE_CHECKING:
    from bssgui.scenes.room import Scene


def scene_recording(name: str, scene: "Scene") -> Recording:
    recording = MemoryRecording(name, scene.rate, [scene.mixture, scene.speech, scene.noise])
    recording.positions = scene.positions
    recording.talkers = scene.talkers
    return recording


@dataclass(frozen=True)
class SceneSource:
    key: str = next(iter(SCENES))

    @property
    def name(self) -> str:
        return SCENES[self.key].title

    def open(self) -> Recording:
        return scene_recording(self.name, load_scene(self.key))


@dataclass(frozen=True)
class FileSource:
    """`talkers` are references for separation, each as the microphones heard it."""

    paths: tuple[Path, ...]
    speech: Path | None = None
    noise: Path | None = None
    talkers: tuple[Path, ...] = ()

    @property
    def name(self) -> str:
        return self.paths[0].name

    def open(self) -> Recording:
        return FileRecording(self.paths, self.speech, self.noise, self.talkers)

    def files(self) -> list[Path]:
        return [*self.paths, *filter(None, (self.speech, self.noise)), *self.talkers]

    def with_file_moved(self, old: Path, new: Path) -> "FileSource":
        def moved(paths: tuple[Path, ...]) -> tuple[Path, ...]:
            return tuple(new if path == old else path for path in paths)

        speech, noise = (new if path == old else path for path in (self.speech, self.noise))
        return FileSource(moved(self.paths), speech, noise, moved(self.talkers))


@dataclass(frozen=True, eq=False)
class FrozenSource:
    """A live input's history, kept for tuning."""

    name: str
    audio: np.ndarray
    rate: int

    def open(self) -> Recording:
        return MemoryRecording(self.name, self.rate, [self.audio])


class RecordedSource(Protocol):
    @property
    def name(self) -> str: ...
    def open(self) -> Recording: ...


Source = RecordedSource | DeviceChoice
