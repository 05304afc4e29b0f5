"""Light and dark colours. Most data colours are Okabe and Ito's (2008) colour-blind-safe set."""

from dataclasses import dataclass

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication


@dataclass(frozen=True)
class Theme:
    """Colours by role. Whatever paints for itself has an `apply_theme(theme)` method."""

    name: str
    window: str
    panel: str
    plot: str
    text: str
    muted: str
    grid: str
    warning: str
    good: str
    blue: str
    orange: str
    green: str
    purple: str
    red: str
    yellow: str
    lime: str
    violet: str

    def of_pin(self, name: str) -> str:
        """No method has these colours. What is not pinned has that of text."""
        return {"A": self.lime, "B": self.violet}.get(name, self.text)


LIGHT = Theme(
    "light", window="#f3f4f6", panel="#ffffff", plot="#ffffff", text="#1b1f24", muted="#5c6570",
    grid="#d3d7dd", warning="#fff1cc", blue="#0072b2", orange="#c27c00", green="#008a63",
    purple="#b85c92", red="#d55e00", yellow="#9a8f00", good="#d9f2e6", lime="#568203",
    violet="#5b3cc4",
)  # fmt: skip
DARK = Theme(
    "dark", window="#1d2127", panel="#2a2f37", plot="#14171b", text="#e8eaed", muted="#a0a8b3",
    grid="#3c434d", warning="#4a3b12", blue="#56b4e9", orange="#e69f00", green="#1fbf92",
    purple="#d98bb6", red="#f0762b", yellow="#f0e442", good="#17402f", lime="#b5e853",
    violet="#a493ff",
)  # fmt: skip
THEMES = {theme.name: theme for theme in (LIGHT, DARK)}


def apply_to_application(theme: Theme) -> None:
    """Colour the standard widgets."""
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.panel), QColor(theme.window))
    for colour, roles in (
        (theme.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (theme.panel, (role.Base, role.ToolTipBase)),
        (theme.window, (role.AlternateBase,)),
        (theme.blue, (role.Highlight, role.Link, role.Accent)),
        (theme.plot, (role.HighlightedText,)),
        (theme.muted, (role.PlaceholderText,)),
        (theme.grid, (role.Mid,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.muted).darker(115))
    QApplication.setStyle("Fusion")
    QApplication.setPalette(palette)
