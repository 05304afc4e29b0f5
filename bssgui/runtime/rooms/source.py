"""A simulated room that the user has laid out, as a source and as a scene file."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bssgui.runtime.storage.documents import (
    decode,
    encode,
    load_document,
    save_document,
    stored_name,
)
from bssgui.scenes.layout import Layout
from bssgui.scenes.samples import SAMPLE_RATE, SHORTEST_SECONDS, VOICES, load_file

if TYPE_CHECKING:
    from bssgui.runtime.inputs.recording import Recording
    from bssgui.scenes.room import Scene


@dataclass(frozen=True)
class RoomSource:
    """A talker's `voice` is a sample voice or the absolute path of an audio file.

    `noise` is the file that the loudspeakers play, or None for the layout's sample sound.
    """

    layout: Layout
    noise: Path | None = None

    @property
    def name(self) -> str:
        layout = self.layout
        return f"Own scene, RT60 {layout.rt60:g} s, SNR {layout.snr_db:g} dB"

    def open(self) -> "Recording":
        from bssgui.runtime.inputs.sources import scene_recording

        recording = scene_recording(self.name, self.simulate())
        recording.paths = tuple(self.files())
        return recording

    def simulate(self, rate: int = SAMPLE_RATE) -> "Scene":
        from bssgui.scenes.room import simulate

        layout = self.layout
        layout.check_size(rate)
        voices = {}
        for path in self._voice_files():
            turns = (turn for t in layout.talkers if t.voice == path for turn in t.turns)
            seconds = sum(end - start for start, end in turns)
            voices[path] = load_file(Path(path), rate, max(seconds, 2 * SHORTEST_SECONDS))
        noise = None
        if self.noise and layout.loudspeakers:
            # Each loudspeaker needs a second of its own.
            noise = load_file(self.noise, rate, max(layout.duration, len(layout.loudspeakers)) + 1)
        return simulate(layout, voices, noise, rate)

    def _voice_files(self) -> list[str]:
        return list(dict.fromkeys(t.voice for t in self.layout.talkers if t.voice not in VOICES))

    def files(self) -> list[Path]:
        """The user's audio that this scene needs."""
        noise = [self.noise] if self.noise and self.layout.loudspeakers else []
        return list(dict.fromkeys([*map(Path, self._voice_files()), *noise]))

    def with_file_moved(self, old: Path, new: Path) -> "RoomSource":
        new = Path(new).absolute()
        moved = self._with_voices(lambda voice: str(new) if Path(voice) == Path(old) else voice)
        return replace(moved, noise=new if self.noise == Path(old) else self.noise)

    def _with_voices(self, rename: Callable[[str], str]) -> "RoomSource":
        talkers = tuple(
            each if each.voice in VOICES else replace(each, voice=rename(each.voice))
            for each in self.layout.talkers
        )
        return replace(self, layout=replace(self.layout, talkers=talkers))

    def to_fields(self, path: Path) -> dict[str, Any]:
        """For a document at `path`. Files in its folder are named from there."""

        def stored(voice: str) -> str:
            name = stored_name(Path(voice), path)
            return f"./{name}" if name in VOICES else name

        return encode(self._with_voices(stored), path)

    @classmethod
    def from_fields(cls, fields: dict[str, Any], path: Path) -> "RoomSource":
        """The inverse of `to_fields`."""
        own = {"layout": fields.get("layout"), "noise": fields.get("noise") or None}
        return decode(own, cls, path)._with_voices(lambda voice: str(decode(voice, Path, path)))

    def save(self, path: Path) -> None:
        save_document(path, "scene", self.to_fields(path))

    @classmethod
    def load(cls, path: Path) -> "RoomSource":
        return cls.from_fields(load_document(path, "scene"), path)
