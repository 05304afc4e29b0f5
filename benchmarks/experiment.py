"""Under which conditions gated leads conventional by the 6 dB that the paper reports.

Needs BSSGUI_RECORDINGS, with real speech in speech/ and real noise in noise/.
"""

import os
from pathlib import Path

import numpy as np

from bssgui.runtime.rooms.experiment import run_experiment
from bssgui.runtime.rooms.experiment_results import CLAIMED_DB, decibel_text, mean
from bssgui.scenes.paper import Conditions

SAMPLE_NOISE = "the sample station noise"
CASES = {
    "The paper's": Conditions(),
    "`--late-start 1.5`": Conditions(late_start=1.5),
    "`--snr 0`": Conditions(snr_db=0),
    "`--spacing 0.2`": Conditions(spacing=0.2),
    "`--rt60 0`": Conditions(rt60=0),
    "`--rt60 0.5`": Conditions(rt60=0.5),
    "`--ring 1`": Conditions(ring=1),
    "`--ring 1 --rt60 0`": Conditions(ring=1, rt60=0),
    f"`--ring 1`, {SAMPLE_NOISE}": Conditions(ring=1),
}


def main() -> None:
    if not (folder := os.environ.get("BSSGUI_RECORDINGS")):
        print("Skipped: BSSGUI_RECORDINGS does not name a folder of real recordings.")
        return
    print(
        "| Conditions | Output lead at 0–3, 3–6, 6–9 s | Turns over 6 dB "
        "| Reference lead at 0–3, 3–6, 6–9 s | Turns over 6 dB | Output NRR of gated at 9–15 s |"
    )
    print("|---|---|---|---|---|---|")
    for name, conditions in CASES.items():
        noise = None if SAMPLE_NOISE in name else Path(folder, "noise")
        results = run_experiment(
            conditions, Path(folder, "speech"), noise, ["gated", "conventional"]
        )
        cells = [name]
        for measure in "nrr", "reference_nrr":
            lead = results.lead(measure)
            over = np.any(lead > CLAIMED_DB, axis=-1)
            cells.append(", ".join(map(decibel_text, mean(lead, (0, 1)))))
            cells.append(f"{over.sum()} of {over.size}")
        cells.append(decibel_text(mean(results.of("gated", "nrr")[..., 3:])))
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
