"""The command line that does what the window is doing."""

from collections.abc import Mapping
from pathlib import Path

from bssgui.core.enhance.settings import FLAGS, Settings
from bssgui.core.errors import InputError
from bssgui.core.separate.options import SeparationOptions
from bssgui.runtime.inputs.device import DeviceChoice
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.inputs.sources import FileSource, SceneSource, Source
from bssgui.runtime.quoting import shell_line

_ALWAYS_GIVEN = ("method", "kurtosis_threshold", "oversubtraction", "floor")


def enhance_command(source: Source, wiring: Wiring, settings: Settings) -> str:
    options: dict[str, object] = {}
    commands: list[list[str]] = []
    if isinstance(source, DeviceChoice):
        inputs = ["-o", "enhanced.wav"]
        options |= {"--device": source.name, "--seconds": 10}
        options |= {"--device-channels": source.n_channels, "--device-rate": source.rate}
    else:
        commands, files, wiring = _as_files(source, wiring)
        inputs = _inputs(files, "enhanced")
        options |= {"--speech": files.speech, "--noise": files.noise}
    options |= {"--array": wiring.array, "--channels": wiring.channels}
    options |= settings_options(settings)
    return shell_line(*commands, ["bssgui", "enhance", *inputs, *option_words(options)])


def settings_options(settings: Settings) -> dict[str, object]:
    options: dict[str, object] = {}
    for name, flag in FLAGS.items():
        value = getattr(settings, name)
        if name in _ALWAYS_GIVEN or value != getattr(Settings, name):
            options[flag] = "auto" if value is None else value
    return options


def separate_command(source: Source, wiring: Wiring, chosen: SeparationOptions) -> str:
    commands, files, wiring = _as_files(source, wiring)
    options: dict[str, object] = {"--sources": chosen.sources, "--method": chosen.method}
    options |= {"--online": chosen.online, "--array": wiring.array, "--channels": wiring.channels}
    options |= {"--dereverb": chosen.dereverb, "--enhance": chosen.enhance}
    inputs = _inputs(files, "talkers")
    return shell_line(*commands, ["bssgui", "separate", *inputs, *option_words(options)])


def _as_files(source: Source, wiring: Wiring) -> tuple[list[list[str]], FileSource, Wiring]:
    """A built-in scene takes one more command, which writes it."""
    if isinstance(source, FileSource):
        return [], source, wiring
    if not isinstance(source, SceneSource):
        raise InputError(
            "This command needs the audio in a file: record a live input, save a workspace of a "
            "frozen history, or export your scene from its editor, and open that audio."
        )
    folder = Path(f"scene-{source.key}")
    return (
        [["bssgui", "simulate", source.key, "-o", str(folder)]],
        FileSource((folder / "mix.wav",), folder / "speech.wav", folder / "noise.wav"),
        Wiring(wiring.array or folder / "array.csv", wiring.channels),
    )


def _inputs(files: FileSource, ending: str) -> list[str]:
    return [*map(str, files.paths), "-o", f"{files.paths[0].stem}-{ending}.wav".lstrip("-")]


def option_words(options: Mapping[str, object]) -> list[str]:
    """None and False leave an option out, and a tuple is a list with commas."""
    return [word for flag, value in options.items() for word in _option(flag, value)]


def _option(flag: str, value: object) -> list[str]:
    if value is None or isinstance(value, bool):
        return [flag] if value else []
    if isinstance(value, tuple):
        value = ",".join(map(str, value))
    return [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]
