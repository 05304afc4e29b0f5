"""Windows' own Python, with the Windows wheels, under Wine: `python -m tests.windows ARGUMENTS`.

PortAudio then offers MME, DirectSound and WASAPI, paths have drive letters, open files are locked,
and redirected output is in cp1252. That shows faults in our code. It does not prove that real
Windows, with real drivers, works. Needs Wine, and micromamba to fetch that Python from conda-forge.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bssgui-windows"
PYTHON, VERSION = HOME / "python", "3.12"
VARIABLES = {
    "WINEPREFIX": str(HOME / "wine"),
    "WINEDEBUG": "-all",
    # NumPy needs Microsoft's C runtime, which comes with this Python.
    "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree=;mshtml=;winedbg.exe=d",
    # Qt's Windows plugin aborts under Wine 8. Wine passes these on without their prefix.
    "WINEQT_QPA_PLATFORM": "offscreen",
    "WINEQT_QPA_FONTDIR": "Z:/usr/share/fonts/truetype/dejavu",
}


def windows_path(path):
    return f"Z:{Path(path).resolve()}"


def install():
    def call(*command):
        subprocess.run(command, env=os.environ | VARIABLES, stdin=subprocess.DEVNULL, check=True)

    stamp, recipe = HOME / "installed", f"{ROOT}\n{(ROOT / 'pyproject.toml').read_text('utf-8')}"
    if not stamp.exists():
        if missing := [name for name in ("wine", "micromamba") if not shutil.which(name)]:
            sys.exit(f"Install {' and '.join(missing)} first.")
        source = "--platform", "win-64", "-c", "conda-forge"
        call("micromamba", "create", "-q", "-y", "-p", PYTHON, *source, f"python={VERSION}")
        (PYTHON / "DLLs" / "_wmi.pyd").unlink()  # It aborts under Wine 8, and is not needed.
        call("wine", "winecfg", "-v", "win10")
        stamp.touch()
    if stamp.read_text("utf-8") != recipe:
        site = PYTHON / "Lib" / "site-packages"
        call(
            sys.executable, "-m", "uv", "pip", "install", "-q", "--target", site,
            "--python-platform", "windows", "--python-version", VERSION,
            "--link-mode", "copy", "--reinstall-package", "bssgui", "-e", f"{ROOT}[test]",
            "PySide6-Essentials<6.9",  # Later ones need a system library that Wine 8 lacks.
        )  # fmt: skip
        (finder,) = site.glob("__editable___bssgui*.py")
        finder.write_text(finder.read_text().replace(f"'{ROOT}", f"'{windows_path(ROOT)}"))
        stamp.write_text(recipe, "utf-8")


def run(arguments):
    """Returns the exit status."""
    install()
    folders = {name for name in ("BSSGUI_RECORDINGS", "BSSGUI_CORPUS") if os.environ.get(name)}
    environment = os.environ | VARIABLES | {n: windows_path(os.environ[n]) for n in folders}
    with subprocess.Popen(
        ["wine", PYTHON / "python.exe", *arguments], env=environment,
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
    ) as process:  # fmt: skip
        for line in process.stdout:  # Wine's Python takes pipes, but not every kind of file.
            print(line.decode(errors="replace").rstrip("\r\n"), flush=True)
    return process.returncode


if __name__ == "__main__":
    sys.exit(run(sys.argv[1:]))
