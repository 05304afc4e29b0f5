"""A comparison as one page that needs no network, and holds no script."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bssgui.runtime.command import option_words, settings_options
from bssgui.runtime.sets.charts import colour, files_chart, gains_chart
from bssgui.runtime.sets.rows import INPUT, MeanEstimate, ScoreTable
from bssgui.runtime.tuning.measures import MEASURES, OF_FILES, allowance, figures_text
from bssgui.runtime.tuning.thresholds import error_rates, suggest_threshold

if TYPE_CHECKING:
    from bssgui.runtime.sets.comparison import Comparison

RANGE_DB = 60
SHADES = "#000004", "#3b0f70", "#8c2981", "#de4968", "#fe9f6d", "#fcfdbf"
_N_WORST = 5
_PLOTTED = "si_sdr", "stoi", "pause_depth"
_STYLE = """
:root { color-scheme: light dark; --muted: #737b86; --grid: #8884 }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 64em; margin: 2em auto; padding: 0 1em }
h1, h3, li, td, th, p, figcaption { overflow-wrap: break-word }
h2 { margin-top: 1.8em } small, dd, .scale { color: var(--muted) }
.wide { overflow-x: auto } table { border-collapse: collapse; font-variant-numeric: tabular-nums }
td, th { padding: .3em .9em .3em 0; border-bottom: 1px solid var(--grid); text-align: left;
  vertical-align: top } td small { display: block; white-space: nowrap }
.tiles { display: grid; grid-template-columns: repeat(auto-fill, minmax(18em, 1fr)); gap: 1em }
.plots { grid-template-columns: repeat(auto-fill, minmax(24em, 1fr)) }
svg text { font-size: 12px; fill: currentColor } .grid { stroke: var(--grid) }
.zero { stroke: var(--muted) } figure { margin: 0 } audio { width: 100%; margin-top: .3em }
img { display: block; width: 100%; height: 9em } .scale { display: flex; font-size: 12px;
  justify-content: space-between } dt { float: left; margin-right: .6em } dd { margin: 0 }
.picture { position: relative } .picture span { position: absolute; font-size: 12px; color: #fff;
  background: #0009; padding: 0 .3em } .picture span + span { bottom: 0 }
"""


class Sample(NamedTuple):
    png: bytes
    flac: bytes


class Specimen(NamedTuple):
    start: float
    end: float
    top_hz: float
    samples: dict[str | None, Sample]
    """By method. None is the clean speech."""


def worst_files(table: ScoreTable, methods: Iterable[str]) -> list[str]:
    """Those with the least gain in the first measure. The methods take turns to name one."""
    rankings = []
    for method in methods:
        gains = table.gains(method, table.measures[0])
        rankings.append([at for at in np.argsort(gains)[:_N_WORST] if np.isfinite(gains[at])])
    places = (at for at in chain(*zip_longest(*rankings)) if at is not None)
    return [table.files[at] for at in dict.fromkeys(places)][:_N_WORST]


def report_html(
    comparison: "Comparison",
    table: ScoreTable,
    exhibits: Mapping[str, Specimen],
    faults: Sequence[str],
    notes: Sequence[str],
) -> str:
    folders, count = comparison.folders, len(table.files)
    title = escape(f"{folders.noisy.absolute().name}: {count} recording{'s' * (count > 1)}")
    parts = [
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><title>{title}</title>',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<style>{_STYLE}</style></head><body><h1>{title}</h1>",
        f"<p>{escape(allowance(folders.known, OF_FILES))}</p>",
        *_means(table),
        *_plots(table),
        *_settings(comparison, table),
        *_worst(table, exhibits),
        *_list("Left out", faults),
        *_list("Notes", notes),
        "</body></html>\n",
    ]
    return "\n".join(parts)


def _table(rows: Sequence[Sequence[str]]) -> str:
    """The cells are HTML. The first row and the first column are headings."""
    lines = (
        "".join(
            f"<td>{cell}</td>" if number and place else f"<th>{cell}</th>"
            for place, cell in enumerate(row)
        )
        for number, row in enumerate(rows)
    )
    return f'<div class="wide"><table><tr>{"</tr><tr>".join(lines)}</tr></table></div>'


def _named(table: ScoreTable, method: str) -> str:
    dot = f'<span style="color: {colour(table, method)}">●</span> ' * (method != INPUT)
    return dot + escape(method)


def _means(table: ScoreTable) -> Iterator[str]:
    rows = [["", *(_named(table, method) for method in table.rows)]]
    rows.append(["Files", *(str(len(own)) for own in table.rows.values())])
    for name in table.measures:
        cells = []
        for method, own in table.rows.items():
            mean, gain = MeanEstimate.of(table.values(method, name)), table.gain(method, name)
            cell = MEASURES[name].number(mean.mean)
            cell += f"<small>{gain.text(name)}</small>" * (method != INPUT and gain.count > 0)
            cells.append(cell + f"<small>{mean.count} files</small>" * (0 < mean.count < len(own)))
        rows.append([escape(MEASURES[name].heading), *cells])
    yield "<h2>Means</h2><p>Beneath each mean is its gain over the input on the same files, with a"
    yield f"95 % confidence interval.</p>{_table(rows)}<dl>"
    for name in table.measures:
        yield f"<dt>{escape(MEASURES[name].label)}</dt><dd>{escape(MEASURES[name].help)}</dd>"
    yield "</dl>"


def _plots(table: ScoreTable) -> Iterator[str]:
    outputs = list(table.rows)[1:]
    yield f"<h2>Gains</h2><p>{' &nbsp; '.join(_named(table, method) for method in outputs)}</p>"
    yield '<div class="tiles plots">'
    for chart in (gains_chart, files_chart):
        for name in (name for name in table.measures if name in _PLOTTED):
            if methods := [method for method in outputs if table.gain(method, name).count]:
                yield chart(table, name, methods)
    yield "</div>"


def threshold_advice(table: ScoreTable, method: str) -> str:
    """The K_th that the whole set suggests, if its speech is known."""
    scores, _, truth = table.blocks(method)
    if truth is None or not (suggestion := suggest_threshold(scores, truth)):
        return ""
    threshold = round(suggestion[0], 1)
    misses, alarms = error_rates(scores, truth, np.array([threshold]))
    return (
        f"The best fixed K_th, {threshold:g}, would miss {misses[0]:.0%}, "
        f"with {alarms[0]:.0%} false alarms."
    )


def _settings(comparison: "Comparison", table: ScoreTable) -> Iterator[str]:
    folders, wiring = comparison.folders, comparison.wiring
    given = {
        "Recordings": folders.noisy,
        "Clean speech": folders.clean,
        "Labels": folders.labels,
        "Array": wiring.array,
        "Channels": ",".join(map(str, wiring.channels or ())),
    }
    rows = [[name, escape(str(value))] for name, value in given.items() if value]
    for method in list(table.rows)[1:]:
        if settings := comparison.ours.get(method):
            options = " ".join(option_words(settings_options(settings)))
            cell = f"<code>{escape(options)}</code><small>{threshold_advice(table, method)}</small>"
        else:
            cell = f"The files in {escape(str(comparison.others[method]))}"
        rows.append([_named(table, method), cell])
    yield f"<h2>Settings</h2>{_table([[], *rows])}"


def _worst(table: ScoreTable, exhibits: Mapping[str, Specimen]) -> Iterator[str]:
    if exhibits:
        lead = MEASURES[table.measures[0]].label
        yield f"<h2>The worst files</h2><p>Those with the least gain in {lead}."
        yield f"The figures are the whole file's. The colours span {RANGE_DB} dB.</p>"
    shown = [name for name in table.measures if name in _PLOTTED]
    for file, exhibit in exhibits.items():
        yield f'<h3>{escape(file)}</h3><div class="tiles">'
        for method, sample in exhibit.samples.items():
            row = table.rows.get(method or "", {}).get(file)
            figures = figures_text(row.figures, shown) if row else ""
            name = escape("clean speech" if method is None else method)
            png, flac = (b64encode(data).decode() for data in sample)
            yield (
                f"<figure><figcaption><b>{name}</b> <small>{figures}</small></figcaption>"
                f'<div class="picture"><span>{exhibit.top_hz / 1000:.0f} kHz</span><span>0</span>'
                f'<img alt="Spectrogram: {name}" src="data:image/png;base64,{png}"></div>'
                f'<div class="scale"><span>{exhibit.start:.1f} s</span>'
                f"<span>{exhibit.end:.1f} s</span></div>"
                f'<audio controls preload="metadata" src="data:audio/flac;base64,{flac}"></audio>'
                "</figure>"
            )
        yield "</div>"


def _list(heading: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield f"<h2>{heading}</h2><ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>"
