"""Small cocktail parties, made from the sample voices."""

from functools import cache

import numpy as np

from bssgui.core.separate.scoring import sdr_gains
from bssgui.scenes.layout import Layout, Talker, around, line_array
from bssgui.scenes.room import simulate

RATE = 16000
CENTRE = (2.9, 2.3, 1.3)


def talker(voice, degrees, *turns):
    return Talker(around(CENTRE, degrees, 1.0), voice, turns)


@cache
def party(*talkers, microphones=2, snr_db=35):
    """The mixture and each talker at microphone 1, both read-only. By default two talk for 8 s."""
    talkers = talkers or (talker("ljspeech", -35, (0, 8)), talker("norman", 30, (0, 8)))
    layout = Layout(
        microphones=line_array(CENTRE, microphones, 0.05),
        talkers=talkers,
        duration=max(each.turns[-1][1] for each in talkers),
        noise_sources=((5.3, 0.6, 2.2),),
        snr_db=snr_db,
    )
    scene = simulate(layout)
    parts = scene.mixture, np.array(scene.talkers)[:, :, 0].T
    for part in parts:
        part.flags.writeable = False
    return parts


def scores(tracks, mixture, talkers, start=0, end=None):
    """Between two times in seconds: the talker on each track, and each track's SDR gain."""
    part = slice(int(start * RATE), end and int(end * RATE))
    found, _, gains = np.array(sdr_gains(tracks[part], talkers[part], mixture[part, 0])).T
    return found.astype(int).tolist(), gains
