"""Print every benchmark's tables, or those of the named ones."""

import argparse
import os
import platform
import shutil
import subprocess
import sys

QUICK = ("real_rooms", "paper", "enhancement", "separation", "lattice", "window", "interfaces")
SLOW = ("real_talkers", "bearings", "first_run", "experiment", "sets", "soak")
# Idle BLAS threads spin, which would count against the peers' CPU time.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
DRAWN = ("first_run", "lattice", "window", "soak")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(QUICK + SLOW))
    names = parser.parse_args().names or QUICK
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in names:
        print(f"\n# {name}\n", flush=True)
        command = [sys.executable, "-m", f"benchmarks.{name}"]
        if name in DRAWN and shutil.which("xvfb-run") and not os.environ.get("DISPLAY"):
            command = ["xvfb-run", "-a", "-s", "-screen 0 1920x1080x24", *command]
        subprocess.run(command, check=True, env=os.environ | ONE_THREAD)


if __name__ == "__main__":
    main()
