"""A stretch of one recording and its outputs, as pictures and sounds for the report."""

import io
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from bssgui.audio.resampling import resample
from bssgui.audio.writer import flac_bytes
from bssgui.core.enhance.settings import Settings
from bssgui.core.errors import InputError
from bssgui.core.tuning.activity import STEP_SECONDS, step_powers
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.session.tiles import DB_PER_STEP, WaveformPainter
from bssgui.runtime.sets.pairing import Entry
from bssgui.runtime.sets.report import RANGE_DB, SHADES, Sample, Specimen
from bssgui.runtime.sets.scoring import OPENING_SECONDS, opened

_SECONDS = 8
_HIGHEST_RATE = 24000


def exhibit(entry: Entry, wiring: Wiring, wanted: Mapping[str, Settings | Path | None]) -> Specimen:
    """The opening's seconds with most speech. All share one gain and one scale of colours."""
    with opened(entry, wiring, OPENING_SECONDS) as example:
        rate, judge = example.rate, example.judge
        powers = step_powers(judge.heard if judge.clean is None else judge.clean, rate)
        sums, width = np.cumsum([0, *powers]), min(round(_SECONDS / STEP_SECONDS), len(powers))
        start = int((sums[width:] - sums[: len(sums) - width]).argmax()) * round(
            STEP_SECONDS * rate
        )
        stretch = slice(start, min(start + _SECONDS * rate, len(judge.heard)))
        heard = example.heard[stretch]
        sounds: dict[str | None, np.ndarray] = {}
        for method, what in wanted.items():
            if what is None:
                sounds[method] = heard
            elif isinstance(what, Path):
                with suppress(InputError):  # It has been named already.
                    sounds[method] = example.other(what).audio[stretch].copy()
            elif example.allows(what):
                sounds[method] = example.enhanced(what)[0][stretch].copy()
        if judge.clean is not None:
            clean = judge.clean[stretch]
            sounds[None] = clean * abs(clean @ heard) / (clean @ clean)  # As loud as it is heard.
    played = min(rate, _HIGHEST_RATE)
    audio = resample(np.column_stack(list(sounds.values())), rate, played)
    audio *= 0.9 / max(np.abs(audio).max(), 1e-30)
    tiles = WaveformPainter(played, len(sounds)).push(audio)
    top = int(np.percentile(tiles[0].pixels, 99.9))
    samples = {
        method: Sample(_png(tile.pixels, top), flac_bytes(sound, played))
        for method, tile, sound in zip(sounds, tiles, audio.T, strict=True)
    }
    return Specimen(stretch.start / rate, stretch.stop / rate, tiles[0].top_hz, samples)


def _png(pixels: np.ndarray, top: int) -> bytes:
    shares = ((np.arange(256) - top) * DB_PER_STEP / RANGE_DB + 1).clip(0, 1)
    shades = np.array([list(bytes.fromhex(shade[1:])) for shade in SHADES])
    places = np.linspace(0, 1, len(shades))
    palette = np.column_stack([np.interp(shares, places, part) for part in shades.T])
    image, file = Image.fromarray(np.ascontiguousarray(pixels.T[::-1])), io.BytesIO()
    image.putpalette(palette.astype(np.uint8).tobytes())
    image.save(file, "png")
    return file.getvalue()
