"""The manual's examples run, and its links lead somewhere.

A page's examples run in order in one empty folder. A code block that follows "`name.ext`:" is saved
as that file. Any other input that an example names is made up, from its name.
"""

import re
import shlex
import subprocess
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile
from PIL import Image

from bssgui import Settings
from bssgui.audio.presets import presets
from bssgui.cli import COMMANDS, main
from bssgui.runtime.storage.documents import save_preset
from tests.core.plane_waves import scene
from tests.sets.recordings import write_set

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

RATE = 16000
BLOCK = re.compile(r"(?:`([\w.-]+\.\w+)`:\n\n)?^ *```(\w*)\n(.*?)^ *```", re.M | re.S)
# These install, test, benchmark or need a device.
NOT_RUN = re.compile(
    r"\b(pip|pipx|uv|venv|apt|git|cd|source|export|pytest|ruff|mypy|lint-imports|benchmarks|training)\b"
    r"|run\.py|\.ci/|--device|bssgui devices"
)
OUTPUT_OPTIONS = {"-o", "--output", "--report", "--plot"}
QUICKER = {"reproduce": ["--pairs", "1", "--jobs", "1", "--ring", "4", "--methods", "gated"]}
QUICKER |= {"compare": ["--jobs", "1"], "tune": ["--jobs", "1"]}


def make_up(name):
    """Create an input that the reader is expected to have. Files in folders come from examples."""
    path = Path(name)
    if path.exists() or len(path.parts) > 1:
        return
    mixture, speech, noise = scene(seconds=4, turn=(1, 4), rate=RATE)
    if path.suffix in (".wav", ".flac"):
        audio = {"speech": speech, "noise": noise}.get(path.stem, mixture)
        if microphone := re.fullmatch(r"(?:mic|ch)\D*(\d)", path.stem):
            audio = mixture[:, int(microphone[1]) % 2]
        soundfile.write(path, audio, RATE)
    elif path.suffix == ".csv":
        path.write_text("".join(f"{a + b},{a - b / 2}\n" for a, b in pairwise(speech[::9, 0])))
    elif path.suffix == ".png":
        pixels = np.random.default_rng(0).integers(0, 128, (64, 64, 2)) @ [1, ord(name[0]) % 4 / 4]
        Image.fromarray(pixels.astype(np.uint8)).save(path)
    elif path.suffix == ".json":
        save_preset(path, Settings())


def run_shell(line):
    words = shlex.split(line.removeprefix("$ "), comments=True)
    if not words or NOT_RUN.search(" ".join(words)):
        return
    if words[0] != "bssgui":
        subprocess.run(line, shell=True, check=True)
        return
    if "--help" in words:
        with pytest.raises(SystemExit, match="0"):
            main(words[1:])
    elif words[1:] and words[1] in COMMANDS:  # Anything else opens the window.
        for before, word in pairwise(words):
            if before in ("--speech", "--noise") and words[1] == "reproduce":
                make_folder(Path(word))
            elif word == "noisy/" and not Path(word).exists():
                write_set(Path(), ["a.wav", "b.wav"])
            elif before not in OUTPUT_OPTIONS:
                make_up(word)
        assert main([*words[1:], *QUICKER.get(words[1], [])]) == 0, line


def make_folder(path):
    if path.suffix:
        make_up(path)
        return
    path.mkdir(parents=True, exist_ok=True)
    for index, audio in enumerate(scene(seconds=4, turn=(1, 4), rate=RATE)[:2]):
        soundfile.write(path / f"{index}.wav", audio[:, 0], RATE)


@every_page
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for file_name, language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            for name in re.findall(r"[\"']([\w.-]+\.\w+)[\"']", code):
                make_up(name)
            exec(compile(code, str(page), "exec"), names)
        elif language in ("sh", "bash", "shell"):
            for line in code.replace("\\\n", " ").splitlines():
                run_shell(line.strip())
        elif file_name:
            Path(file_name).write_text(code, "utf-8")


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@every_page
def test_the_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^) ]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_in_the_manual(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    options = set(re.findall(r"--[a-z][\w-]*\w", capsys.readouterr().out))
    manual = " ".join(page.read_text("utf-8") for page in PAGES)
    assert {option for option in options if option not in manual} == set()


def test_every_array_preset_is_in_the_manual():
    manual = (ROOT / "docs" / "arrays.md").read_text("utf-8")
    for name, preset in presets().items():
        raw = f"{preset.channels[0] + 1}-{preset.channels[-1] + 1}"
        row = f"`{name}` | {preset.title} | {preset.n_channels} | {raw} | {preset.rate // 1000} |"
        assert row in manual
