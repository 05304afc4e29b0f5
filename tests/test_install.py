"""The wheel holds everything, and runs with no checkout."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
PARTS = {
    "bssgui": "bssgui",
    "docs": "bssgui/docs",
    "resources": "bssgui/resources",
    "sample_data": "bssgui/sample_data",
}
PROGRAM = """
import bssgui
from bssgui.gui.shell.display import make_application
application = make_application()
from bssgui.gui.shell.launch import make_window
from bssgui.runtime.inputs.microphones import Wiring
window = make_window('..')
window.show()
window.documents.begin([], Wiring())
while not (window.tabs["enhance"].plots.spectrograms["input"].tiles or window.banner.notices):
    application.processEvents()
print(bssgui.__file__, window.windowIcon().isNull(), window.banner.notices, flush=True)
import os
os._exit(0)
"""


def test_the_wheel_is_complete_and_opens_its_scene(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in PARTS:
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    expected = {
        f"{packed}/{path.relative_to(source / folder).as_posix()}"
        for folder, packed in PARTS.items()
        for path in (source / folder).rglob("*.*")
    }
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('.')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("*.whl"))) as wheel:
        assert expected | {"bssgui/py.typed"} <= set(wheel.namelist())
        wheel.extractall(site)

    done = subprocess.run([sys.executable, "-c", PROGRAM], cwd=site, capture_output=True, text=True)
    assert done.stdout == f"{site / 'bssgui' / '__init__.py'} False []\n", done.stderr
