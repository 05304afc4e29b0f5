"""The room of Fujihara et al.'s section 5, and what may be varied. Imports nothing heavy."""

from dataclasses import dataclass, replace

from bssgui.core.settings import Knob, check_fields
from bssgui.scenes.builtin import CENTRE
from bssgui.scenes.layout import LAYOUT_KNOBS, Layout, Talker, around, line_array

RATE = 8000
DURATION = 210
TURN_SECONDS = 15
PERIOD_SECONDS = 3
N_PERIODS = TURN_SECONDS // PERIOD_SECONDS
N_TALKERS = 4
# The paper's text gives neither. Both turns start with a block.
TURN_STARTS = 60, 135
ANGLES = -40, 30

CONDITION_KNOBS = {
    "rt60": LAYOUT_KNOBS["rt60"],
    "snr_db": LAYOUT_KNOBS["snr_db"],
    "ring": replace(
        LAYOUT_KNOBS["ring"], low=1, help="36 give diffuse noise; 1 is a point, at −90° and 2 m."
    ),
    "spacing": Knob("Spacing", "m", 0.01, 0.5, 0.005, "Between the two microphones."),
    "late_start": Knob("Late start", "s", 0, 2.9, 0.1, "How far into a 3 s block a turn begins."),
    "pairs": Knob("Talker pairs", "", 1, 12, 1, "Fewer are quicker, but less certain."),
    "seed": LAYOUT_KNOBS["seed"],
}


@dataclass(frozen=True)
class Conditions:
    """The defaults are the paper's, where it states them."""

    rt60: float = 0.2
    snr_db: float = 6.0
    ring: int = 36
    spacing: float = 0.04
    late_start: float = 0.0
    pairs: int = N_TALKERS * (N_TALKERS - 1)
    seed: int = 0

    def __post_init__(self) -> None:
        check_fields(self, CONDITION_KNOBS)

    @property
    def starts(self) -> tuple[float, ...]:
        return tuple(start + self.late_start for start in TURN_STARTS)

    def layout(self, pair: int) -> Layout:
        """Its voices are "0" and "1". Pairs differ only in the take of the noise."""
        talkers = tuple(
            Talker(around(CENTRE, angle, 1.0), str(turn), ((start, start + TURN_SECONDS),))
            for turn, (angle, start) in enumerate(zip(ANGLES, self.starts, strict=True))
        )
        # A ring starts straight ahead, where a lone loudspeaker would hide behind the talkers.
        alone = self.ring == 1
        return Layout(
            microphones=line_array(CENTRE, 2, self.spacing),
            talkers=talkers,
            duration=DURATION,
            rt60=self.rt60,
            ring=0 if alone else self.ring,
            noise_sources=(around(CENTRE, -90, 2.0),) if alone else (),
            snr_db=self.snr_db,
            seed=(self.seed * Conditions.pairs + pair) % 2**31,
        )
