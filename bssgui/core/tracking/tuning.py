"""The tracking method's constants. Times are in seconds, widths in bins, powers in noise units."""

from typing import NamedTuple

import numpy as np


class Tuning(NamedTuple):
    """One set serves every array, room and rate."""

    noise_memory: float = 7.6
    pause_limit: float = 2.6
    turn_limit: float = 0.18
    turn_weight: float = 0.2
    floor_above: float = 4.5
    floor_below: float = 0.49
    talker_memory: float = 2.0
    talker_activity: float = 0.31
    talker_bin: float = 0.34
    talker_base: float = 0.07
    share_offset: float = 2.4
    share_leak: float = 0.015
    share_prior: float = 3.6
    share_bias: float = 1.7
    first_memory: float = 0.056
    echo_memory: float = 0.028
    surge_width: float = 4.9
    surge_growth: float = 0.076
    surge_prior: float = 0.41
    surge_top: float = 0.27
    surge_leak: float = 1.2
    surge_echo: float = 0.43
    surge_memory: float = 0.025
    near_width: float = 1.7
    near_growth: float = 0.15
    bias: float = -1.3
    w_own: float = 0.32
    e_own: float = 0.64
    w_last: float = 0.2
    e_last: float = 0.11
    w_near: float = 0.54
    e_near: float = 0.072
    w_usual: float = 0.18
    e_usual: float = 0.43
    w_activity: float = 0.022
    e_activity: float = 0.037
    w_echo: float = 0.15
    e_echo: float = 0.078
    w_surge: float = -0.34
    w_comb: float = 5.5
    w_side: float = -0.12
    w_rest: float = 0.28
    w_pitch: float = -0.077
    comb_reach: float = 150.0
    pitch_memory: float = 0.0072
    last_memory: float = 0.013
    minor_direct: float = 0.16
    minor_echo: float = 0.18
    minor_own: float = 0.28
    minor_flat: float = 0.0077
    minor_surge: float = 0.28
    least: float = 0.00059
    most: float = 48.0
    surge_cap: float = 2.7
    surge_cap_growth: float = 0.047
    talker_cap: float = 200.0
    share_mass: float = 1.3
    share_blind: float = 0.62
    usual_memory: float = 3.0
    w_low: float = -3.9
    low_edge: float = 3.9
    loud: float = 22.0
    w_tilt: float = 0.15
    away_memory: float = 0.4
    w_talker: float = -0.16
    talker_surge: float = 0.55


TUNING = Tuning(*map(np.float32, Tuning()))
