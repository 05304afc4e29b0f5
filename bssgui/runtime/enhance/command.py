"""The command line that does what the window is doing."""

import os
import shlex
import subprocess
from pathlib import Path

from bssgui.core.enhance.settings import FLAGS, Settings
from bssgui.core.errors import InputError
from bssgui.runtime.inputs.device import DeviceChoice
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.inputs.sources import FileSource, SceneSource
from bssgui.runtime.studio import Source

_ALWAYS_GIVEN = ("method", "kurtosis_threshold", "oversubtraction", "floor")


def equivalent_command(source: Source, wiring: Wiring, settings: Settings) -> str:
    """A built-in scene takes two commands: one writes it, and one enhances it."""
    commands = []
    output = "enhanced.wav"
    if isinstance(source, SceneSource):
        folder = Path(f"scene-{source.key}")
        commands.append(["bssgui", "simulate", source.key, "-o", str(folder)])
        source = FileSource((folder / "mix.wav",), folder / "speech.wav", folder / "noise.wav")
        wiring = Wiring(wiring.array or folder / "array.csv", wiring.channels)
    words: dict[str, object]
    if isinstance(source, FileSource):
        inputs = list(map(str, source.paths))
        output = f"{source.paths[0].stem}-enhanced.wav".lstrip("-")
        words = {"--speech": source.speech, "--noise": source.noise}
    elif isinstance(source, DeviceChoice):
        inputs = []
        words = {"--device": source.name, "--seconds": 10}
        words |= {"--device-channels": source.n_channels, "--device-rate": source.rate}
    else:
        raise InputError(
            "A command needs the audio in a file: save a workspace of a frozen history, or export "
            "your scene from its editor, and open that audio."
        )
    words["--array"] = wiring.array
    words["--channels"] = wiring.channels and ",".join(map(str, wiring.channels))
    for name, flag in FLAGS.items():
        value = getattr(settings, name)
        if name in _ALWAYS_GIVEN or value != getattr(Settings, name):
            words[flag] = "auto" if value is None else value
    options = [word for flag, value in words.items() for word in _option(flag, value)]
    commands.append(["bssgui", "enhance", *inputs, "-o", output, *options])
    return " && ".join(map(subprocess.list2cmdline if os.name == "nt" else shlex.join, commands))


def _option(flag: str, value: object) -> list[str]:
    if value is None or value is True:
        return [flag] if value else []
    return [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]
