"""The scatter plot's layers: their names, their colours and their signs in a legend."""

from dataclasses import dataclass

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from bssgui.gui.lattice.ink import DASHED, DOTTED, SOLID, pen, tint
from bssgui.gui.theme import Theme


@dataclass(frozen=True)
class Layer:
    label: str
    role: str  # the theme's name for its colour
    sign: str
    help: str

    def colour(self, theme: Theme) -> str:
        return str(getattr(theme, self.role))


LAYERS = {
    "points": Layer("Samples", "text", "dots", "one point for each instant"),
    "circle": Layer("Circle R", "yellow", "circle", "the circle inside which points are left out"),
    "cells": Layer("Cell counts", "blue", "shade", "the lattice, shaded by each cell's count"),
    "kept": Layer("Kept cells", "blue", "box", "the cells with more than TH points"),
    "prototypes": Layer("Prototypes", "blue", "dot", "each kept cell's centre of gravity"),
    "border": Layer("Border cells", "orange", "box", "the kept cells that have an empty neighbour"),
    "line": Layer("P1, P2, R1", "red", "dotted", "the two farthest prototypes and their line"),
    "corners": Layer("P3, P4", "red", "dot", "the prototypes farthest from R1"),
    "paper": Layer("Paper's axes", "red", "dashed", "the axes by the paper's method"),
    "strips": Layer("Strips", "green", "strips", "the refinement's strips and their centres"),
    "refined": Layer("Refined axes", "green", "line", "the axes after the refinement"),
    "truth": Layer("True axes", "purple", "handle", "the columns of A, which you can drag"),
}


def draw_sign(painter: QPainter, box: QRectF, layer: Layer, theme: Theme) -> None:
    colour, centre, unit = layer.colour(theme), box.center(), box.height() / 16
    square = QRectF(centre - QPointF(5.5, 5.5) * unit, centre + QPointF(5.5, 5.5) * unit)
    across = QLineF(box.left(), centre.y(), box.right(), centre.y())
    painter.setPen(pen(colour, 1.5 * unit))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    match layer.sign:
        case "dots":
            for x, y in (-5, 3), (-2, -3), (0, 1), (3, 4), (4, -4), (6, 0):
                painter.drawPoint(centre + QPointF(x, y) * unit)
        case "circle":
            painter.drawEllipse(square)
        case "shade":
            painter.fillRect(square, tint(colour, 0.4))
        case "box":
            painter.drawRect(square)
        case "dot":
            painter.setBrush(tint(colour, 1))
            painter.drawEllipse(centre, 2.5 * unit, 2.5 * unit)
        case "strips":
            painter.setPen(pen(colour, unit))
            for shift in (-5, -1.5, 1.5, 5):
                painter.drawLine(across.translated(0, shift * unit))
        case "handle":
            painter.setPen(pen(colour, 3 * unit))
            painter.drawLine(across.p1(), centre)
            painter.drawEllipse(centre + QPointF(3 * unit, 0), 3 * unit, 3 * unit)
        case _:
            style = {"dotted": DOTTED, "dashed": DASHED, "line": SOLID}[layer.sign]
            painter.setPen(pen(colour, 2 * unit, style))
            painter.drawLine(across)
