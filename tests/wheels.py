"""Which systems and Pythons can install bssgui with no compiler: `python3 run.py wheels`."""

import os
import re
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).parents[1] / "pyproject.toml"
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
SYSTEMS = {
    "Windows, x64": ("x86_64-pc-windows-msvc", ""),
    "Windows, Arm": ("aarch64-pc-windows-msvc", ""),
    "macOS 13, Intel": ("x86_64-apple-darwin", "13.0"),
    "macOS 14, Intel": ("x86_64-apple-darwin", "14.0"),
    "macOS 13, Apple silicon": ("aarch64-apple-darwin", "13.0"),
    "macOS 14, Apple silicon": ("aarch64-apple-darwin", "14.0"),
    "Linux, x64, glibc 2.28": ("x86_64-manylinux_2_28", ""),
    "Linux, Arm, glibc 2.31": ("aarch64-manylinux_2_31", ""),
}


def verdict(platform, macos, python):
    command = [sys.executable, "-m", "uv", "pip", "compile", "-q", "--only-binary", ":all:"]
    command += ["--python-platform", platform, "--python-version", python, PROJECT]
    environment = os.environ | ({"MACOSX_DEPLOYMENT_TARGET": macos} if macos else {})
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if not done.returncode:
        return "yes"
    if missing := re.search(r"bssgui\s+depends\s+on\s+([\w-]+)", done.stderr):
        return f"no {missing[1]}"
    sys.exit(done.stderr)


if __name__ == "__main__":
    print(f"| System | Python {' | '.join(PYTHONS)} |\n|---|{'---|' * len(PYTHONS)}")
    for system, target in SYSTEMS.items():
        print(
            f"| {system} | {' | '.join(verdict(*target, each) for each in PYTHONS)} |", flush=True
        )
