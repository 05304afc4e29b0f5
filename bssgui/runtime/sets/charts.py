"""The report's plots, as SVG."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape

import numpy as np

from bssgui.runtime.sets.rows import INPUT, ScoreTable
from bssgui.runtime.ticks import tick_text, ticks
from bssgui.runtime.tuning.measures import MEASURES

_COLOURS = "#0072b2", "#e69f00", "#cc79a7", "#009e73", "#d55e00", "#56b4e9", "#8a8a00", "#777777"
_WIDTH, _HEIGHT, _MARGIN, _LINE = 460, 280, 44, 34
_MOST_DOTS = 1500
_LONGEST_NAME = 16


def colour(table: ScoreTable, method: str) -> str:
    return _COLOURS[(list(table.rows).index(method) - 1) % len(_COLOURS)]


class _Scale:
    """From values, which it makes room for, to pixels."""

    def __init__(self, values: Iterable[float], first: float, last: float) -> None:
        known = [value for value in values if np.isfinite(value)]
        room = 0.06 * (max(known) - min(known)) or 0.01
        self._limits, self.ends = (min(known) - room, max(known) + room), (first, last)

    def __call__(self, value: float) -> float:
        return round(float(np.interp(value, self._limits, self.ends)), 1)

    def ticks(self) -> Iterator[tuple[float, str]]:
        return ((self(value), tick_text(value)) for value in ticks(*self._limits, 7))


def _line(x1: float, y1: float, x2: float, y2: float, look: str = 'class="grid"') -> str:
    return f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" {look}/>'


def _text(x: float, y: float, text: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" {more}>{escape(text)}</text>'


def _across(scale: _Scale, bottom: float, label: str) -> Iterator[str]:
    for x, text in scale.ticks():
        yield _line(x, 6, x, bottom) + _text(x, bottom + 16, text)
    yield _text(sum(scale.ends) / 2, bottom + 36, label)


def _svg(title: str, height: float, parts: Iterable[str]) -> str:
    return (
        f'<svg viewBox="0 0 {_WIDTH} {height}" role="img" aria-label="{escape(title)}">'
        f"{''.join(parts)}</svg>"
    )


def gains_chart(table: ScoreTable, measure: str, methods: Sequence[str]) -> str:
    """Each method's mean gain, with its confidence interval."""
    gains = {method: table.gain(method, measure) for method in methods}
    scale = _Scale([0, *(each for gain in gains.values() for each in gain[:3])], 120, _WIDTH - 14)
    bottom, title = 6 + _LINE * len(methods), f"Mean gain in {MEASURES[measure].heading}"
    parts = [*_across(scale, bottom, title), _line(scale(0), 6, scale(0), bottom, 'class="zero"')]
    for number, (method, gain) in enumerate(gains.items()):
        y, ink = 6 + _LINE * (number + 0.5), colour(table, method)
        name = method if len(method) <= _LONGEST_NAME else f"{method[: _LONGEST_NAME - 1]}…"
        parts.append(_text(112, y + 4, name, "end"))
        if gain.count > 1:
            look = f'stroke="{ink}" stroke-width="3"'
            parts.append(_line(scale(gain.low), y, scale(gain.high), y, look))
        parts.append(f'<circle cx="{scale(gain.mean)}" cy="{y}" r="5" fill="{ink}"/>')
    return _svg(title, bottom + _MARGIN, parts)


def files_chart(table: ScoreTable, measure: str, methods: Sequence[str]) -> str:
    """Each file's gain against how it was before."""
    step, heading = len(table.files) // _MOST_DOTS + 1, MEASURES[measure].heading
    before, files = table.values(INPUT, measure)[::step], table.files[::step]
    gains = {method: table.gains(method, measure)[::step] for method in methods}
    bottom, left = _HEIGHT - _MARGIN, _MARGIN + 18
    across = _Scale(table.values(INPUT, measure), left, _WIDTH - 14)
    up = _Scale([0, *np.concatenate(list(gains.values()))], bottom, 6)
    parts = list(_across(across, bottom, f"The input's {heading}"))
    for y, text in up.ticks():
        parts.append(_line(left, y, _WIDTH - 14, y) + _text(left - 6, y + 4, text, "end"))
    parts.append(_line(left, up(0), _WIDTH - 14, up(0), 'class="zero"'))
    parts.append(_text(-bottom / 2, 14, "Each file's gain", more='transform="rotate(-90)"'))
    for method, own in gains.items():
        dots = (
            f'<circle cx="{across(x)}" cy="{up(y)}" r="3"><title>{escape(file)}</title></circle>'
            for file, x, y in zip(files, before, own, strict=True)
            if np.isfinite(y)
        )
        parts.append(f'<g fill="{colour(table, method)}" opacity="0.65">{"".join(dots)}</g>')
    return _svg(f"Each file's gain in {heading}", _HEIGHT, parts)
