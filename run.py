"""Set up bssgui with nothing but Python, and run it.

python3 run.py [ARGUMENTS]         the window, or any bssgui command
python3 run.py test [ARGUMENTS]    the tests
python3 run.py lint                ruff, mypy and import-linter
python3 run.py benchmark [NAMES]   the benchmarks, with the peers
python3 run.py lowest [ARGUMENTS]  some tests, with the oldest dependencies that we allow
python3 run.py wheels              which systems and Pythons have wheels of all of them
python3 run.py windows [ARGUMENTS] the tests in Windows' Python, under Wine
"""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")

# Qt's and PortAudio's wheels bring these along on Windows and macOS, but not on Linux.
WINDOW_PACKAGES = """libegl1 libgl1 libdbus-1-3 libfontconfig1 libglib2.0-0 libxkbcommon0
libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxcb-image0
libxcb-render-util0 libxcb-xkb1 libportaudio2 fonts-dejavu-core"""
VIRTUAL_ARRAY_PACKAGES = "pulseaudio pulseaudio-utils libasound2-plugins sox"
JOBS = {
    "test": (VIRTUAL_ARRAY_PACKAGES, [["pytest", "-n", "auto", "--dist", "worksteal"]]),
    "lint": ("", [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]]),
    "benchmark": (f"{VIRTUAL_ARRAY_PACKAGES} xvfb xauth", [["python", "-m", "benchmarks"]]),
    "lowest": (VIRTUAL_ARRAY_PACKAGES, [["python", "-m", "tests.lowest"]]),
    "wheels": ("", [["python", "-m", "tests.wheels"]]),
    "windows": ("wine wine64", [["python", "-m", "tests.windows", "-m", "pytest"]]),
}


def call(*command: object, folder: Path | None = None) -> None:
    with subprocess.Popen(list(map(str, command)), cwd=folder) as process:
        while process.returncode is None:
            # Ctrl-C reaches the child too, which may have a recording to finish.
            with suppress(KeyboardInterrupt):
                process.wait()
    if process.returncode:
        sys.exit(process.returncode)


def install_system_packages(wanted: list[str]) -> None:
    if not shutil.which("apt-get"):
        return
    fields = "${db:Status-Status} ${Package} ${Provides}\n"
    listing = subprocess.run(["dpkg-query", "-W", "-f", fields], capture_output=True, text=True)
    lines = (line.replace(",", " ").split() for line in listing.stdout.splitlines())
    installed = {name for words in lines if words[:1] == ["installed"] for name in words}
    if missing := [name for name in wanted if name not in installed]:
        print("Installing system packages:", *missing, flush=True)
        apt = [*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive"]
        if not shutil.which(apt[0]):
            sys.exit(f"As root, run: apt-get install {' '.join(missing)}")
        subprocess.run([*apt, "apt-get", "update", "-qq"])  # One dead source must not stop us.
        call(*apt, "apt-get", "install", "-y", "-qq", "--no-install-recommends", *missing)


def install_project(extra: str) -> None:
    recipe = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = ENVIRONMENT / f"installed-{extra}-{recipe[:12]}"
    if not stamp.exists():
        print(f"Installing bssgui into {ENVIRONMENT}", flush=True)
        if not shutil.which("pip", path=str(PROGRAMS)):
            venv.create(ENVIRONMENT, with_pip=True)
        target = f".[{extra}]" if extra else "."
        call(PROGRAMS / "python", "-m", "pip", "install", "-q", "-e", target, folder=ROOT)
        stamp.touch()


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("bssgui needs Python 3.11 or later.")
    job = arguments[0] if arguments and arguments[0] in JOBS else ""
    packages, commands = JOBS.get(job, ("", []))
    if sys.executable.startswith("/usr/bin/"):
        packages += " python3-venv"
    install_system_packages(f"{WINDOW_PACKAGES} {packages}".split())
    install_project("test" if job in ("lowest", "wheels", "windows") else job)
    if not job:
        if os.name != "nt":  # Become the program, so that every signal reaches it.
            os.execv(PROGRAMS / "bssgui", [str(PROGRAMS / "bssgui"), *arguments])
        call(PROGRAMS / "bssgui", *arguments)
    for program, *options in commands:
        call(PROGRAMS / program, *options, *arguments[1:], folder=ROOT)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
