"""Fits the model that judges whether a proposed place is a new talker."""

import argparse
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPClassifier

from bssgui.core.separate.census import WEIGHTS, Census, find_talkers
from bssgui.core.separate.glimpses import Glimpser
from bssgui.core.separate.options import MOST_FOUND, Sought
from bssgui.core.separate.places import Evidence, distances
from training import RATE
from training.parties import Gathering, gathering

_N_MODELS, _HIDDEN = 4, 24
_WHOLE_WEIGHT = 4  # A recording is judged a few times as a whole, and dozens of times live.
# A place is a talker's if it lies this near to them, against the gap to their nearest neighbour.
_NEAR, _CLEAR_LEAD = 0.3, 4.5

Row = tuple[np.ndarray, list[bool]]


def true_places(party: Gathering) -> np.ndarray:
    """As each talker, and then any clatter, is found when it is heard alone."""
    sounds = [*party.images, *[party.noise] * (party.about["noise"] == "clatter")]
    return np.concatenate([find_talkers(sound, RATE, Sought(1, True)) for sound in sounds])


class Teacher:
    """Judges by the truth, and notes what the model would have seen."""

    def __init__(self, party: Gathering) -> None:
        self._truth, self._hertz = true_places(party), Glimpser(RATE, 2).hertz
        self._n_talkers = len(party.images)
        self.rows: list[Row] = []

    def __call__(self, evidence: Evidence, places: np.ndarray) -> np.ndarray:
        gaps = np.array([distances(self._truth, place, self._hertz) for place in places])
        *owners, owner = gaps.argmin(axis=1)
        neighbours = np.delete(distances(self._truth, self._truth[owner], self._hertz), owner)
        is_near = gaps[-1, owner] < _NEAR * neighbours.min(initial=0.3)
        is_new = bool(is_near and owner not in owners)
        figures, labels = evidence.describe(places), [is_new and owner < self._n_talkers, is_new]
        if owner in owners or is_near:  # A poor guess at a missing talker is neither.
            self.rows.append((figures, labels))
        is_clear = figures[0] > _CLEAR_LEAD  # As the model will, wait for some evidence.
        return np.where(is_clear & np.array(labels), 9, -9 if owner in owners else -1.8)


def examples(party: Gathering, live: bool) -> list[Row]:
    teacher, n_channels = Teacher(party), party.mixture.shape[1]
    find_talkers(party.mixture, RATE, Sought(min(n_channels, MOST_FOUND) + 1, False), teacher)
    teacher.rows *= _WHOLE_WEIGHT
    if live:
        Census(RATE, n_channels, Sought(len(party.images) + 1, False), teacher).push(
            party.mixture[: 7 * RATE]
        )
    return teacher.rows


def fit(rows: list[Row]) -> dict[str, np.ndarray]:
    """Several small networks side by side, as one that gives their mean."""
    figures, labels = map(np.array, zip(*rows, strict=True))
    mean, spread = figures.mean(axis=0), figures.std(axis=0)
    models = [
        MLPClassifier([_HIDDEN], alpha=0.1, learning_rate_init=3e-3, max_iter=60, random_state=seed)
        .fit((figures - mean) / spread, labels)
        for seed in range(_N_MODELS)
    ]  # fmt: skip
    first = np.hstack([each.coefs_[0] for each in models]) / spread[:, None]
    return {
        "first": first,
        "offsets": np.hstack([each.intercepts_[0] for each in models]) - mean @ first,
        "second": np.vstack([each.coefs_[1] for each in models]) / _N_MODELS,
        "offset": np.mean([each.intercepts_[1] for each in models], axis=0),
    }


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.census", description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--scenes", type=int, default=1200)
    given = parser.parse_args()
    parties = (gathering(given.corpus, (10, index)) for index in range(given.scenes))
    rows = [row for index, each in enumerate(parties) for row in examples(each, index % 2 == 0)]
    np.savez(WEIGHTS, **{name: np.float32(layer) for name, layer in fit(rows).items()})


if __name__ == "__main__":
    main()
