"""A simulated room that the user has laid out, as a source and as a scene file."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bssgui.core.errors import InputError
from bssgui.runtime.storage.documents import load_document, save_document
from bssgui.scenes.layout import Layout
from bssgui.scenes.samples import SAMPLE_RATE, SHORTEST_SECONDS, VOICES, load_file

if TYPE_CHECKING:
    from bssgui.runtime.inputs.recording import Recording
    from bssgui.scenes.room import Scene


@dataclass(frozen=True)
class RoomSource:
    """A talker's `voice` is a sample voice or the absolute path of an audio file.

    `noise` is the file that the loudspeakers play, or None for the sample station.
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
        talkers = tuple(
            replace(talker, voice=str(new))
            if talker.voice not in VOICES and Path(talker.voice) == Path(old)
            else talker
            for talker in self.layout.talkers
        )
        noise = new if self.noise == Path(old) else self.noise
        return RoomSource(replace(self.layout, talkers=talkers), noise)

    def to_fields(self) -> dict[str, Any]:
        return {"layout": asdict(self.layout), "noise": self.noise and str(self.noise)}

    @classmethod
    def from_fields(cls, fields: object, path: Path) -> "RoomSource":
        """The inverse of `to_fields`. Relative file names start from the folder of `path`."""
        if not isinstance(fields, dict) or not isinstance(fields.get("layout"), dict):
            raise InputError(f"{path} is damaged: it holds no room.")
        noise = fields.get("noise")
        if not isinstance(noise, str | None):
            raise InputError(f"{path} is damaged: its noise must be a file name or null.")
        try:
            source = cls(Layout.from_dict(fields["layout"]), Path(noise) if noise else None)
        except InputError as error:
            raise InputError(f"In {path}: {error}") from None
        for file in (*source.files(), *filter(None, [source.noise])):
            if "\0" in str(file):
                raise InputError(f"{path} is damaged: {str(file)!r} is not a file name.")
            source = source.with_file_moved(file, path.parent / file)
        return source

    def save(self, path: Path) -> None:
        save_document(path, "scene", self.to_fields())

    @classmethod
    def load(cls, path: Path) -> "RoomSource":
        return cls.from_fields(load_document(path, "scene"), path)
