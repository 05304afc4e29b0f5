"""Train the tracking method's network, and export it."""

import argparse
from functools import partial
from pathlib import Path

from bssgui.core.enhance.tracking.network import WEIGHTS
from training.corpus import load_shelves, write_credits
from training.fit import fit
from training.model import export


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m training",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("corpus", type=Path, help="a folder with credits.csv, and Opus files in speech/ and noise/")
    add("--soundfont", type=Path, default="/usr/share/sounds/sf2/FluidR3_GM.sf2", help="for music")
    add("--work", type=Path, default="build/training", help="for the cache and checkpoints")
    add("--start", type=Path, help="a checkpoint to go on from")
    add("--minutes", type=float, default=120, help="how long to train")
    add("--rates", type=float, nargs=2, default=(3e-3, 0), help="first and last learning rate")
    add("--seed", type=int, default=0, help="draws the scenes; give each round its own")
    add("-o", "--output", type=Path, default=WEIGHTS, help="the network for the product")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    load = partial(load_shelves, given.corpus, given.soundfont, given.work / "shelves.pickle")
    export(fit(load, given.work, given.minutes, given.rates, given.seed, given.start), given.output)
    write_credits(given.corpus, given.output.with_name("credits.csv"))


if __name__ == "__main__":
    main()
