"""A widget with plots as an SVG drawing that slide programs can show.

Qt's own needs two repairs. Its clips land in the wrong places, and it gives lines in the data's
units with a width in pixels, which few programs but browsers understand.
"""

import re
from xml.etree import ElementTree

import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QPoint, QPointF
from PySide6.QtGui import QPainter, QTransform
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsView, QWidget

from bssgui.audio.output_file import mark

_SVG = "http://www.w3.org/2000/svg"
_NUMBER = r"-?[\d.]+(?:e[-+]?\d+)?"


def as_svg(widget: QWidget) -> bytes:
    drawing, buffer = QSvgGenerator(), QBuffer()  # This is SVG Tiny, in which Qt writes no clips.
    drawing.setOutputDevice(buffer)
    drawing.setDescription(mark())
    drawing.setSize(widget.size())
    drawing.setViewBox(widget.rect())
    drawing.setResolution(widget.logicalDpiX())
    with QPainter(drawing) as painter:
        widget.render(painter, QPoint())
    ElementTree.register_namespace("", _SVG)
    ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")
    root = ElementTree.fromstring(buffer.data().data())
    root.attrib |= {"version": "1.1", "baseProfile": "full"}
    _add_clip(root, widget)
    for group in [each for each in root.iter() if each.get("transform") and len(each)]:
        matrix = QTransform(*map(float, re.findall(_NUMBER, group.attrib["transform"])))
        if matrix.determinant() < 0:  # Only the inside of a plot has its y pointing up.
            _flatten(group, matrix)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True)


def _add_clip(root: ElementTree.Element, widget: QWidget) -> None:
    """The insides of all plots together. A later plot covers what spills over from an earlier."""
    clip = ElementTree.SubElement(root, f"{{{_SVG}}}clipPath", id="plots")
    for view in filter(QWidget.isVisible, widget.findChildren(QGraphicsView)):
        for box in (each for each in view.items() if isinstance(each, pg.ViewBox)):
            area = box.mapRectToScene(box.rect()).translated(view.mapTo(widget, QPoint()))
            sides = zip(("x", "y", "width", "height"), map(str, area.getRect()), strict=True)
            ElementTree.SubElement(clip, f"{{{_SVG}}}rect", dict(sides))


def _flatten(group: ElementTree.Element, matrix: QTransform) -> None:
    def in_pixels(pair: re.Match[str]) -> str:
        place = matrix.map(QPointF(float(pair[1]), float(pair[2])))
        return f"{place.x():.2f},{place.y():.2f}"

    transform = group.attrib.pop("transform")
    group.set("clip-path", "url(#plots)")
    for shape in group:
        if name := next((each for each in ("d", "points") if each in shape.attrib), None):
            shape.set(name, re.sub(f"({_NUMBER}),({_NUMBER})", in_pixels, shape.attrib[name]))
        else:
            shape.set("transform", transform)
