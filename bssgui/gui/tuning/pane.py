"""The workbench's three pages."""

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QTabWidget

from bssgui.gui.theme import Theme
from bssgui.gui.tuning.block_page import BlockPage
from bssgui.gui.tuning.map_page import MapPage
from bssgui.gui.tuning.model import Tuning
from bssgui.gui.tuning.threshold_page import ThresholdPage
from bssgui.runtime.enhance.views import MAIN, Shown
from bssgui.runtime.studio import Studio


class Workbench(QTabWidget):
    def __init__(self, studio: Studio, tuning: Tuning, theme: Theme) -> None:
        super().__init__()
        self._studio, self._tuning = studio, tuning
        self._explained: tuple[object, float] | None = None
        self.map_page = MapPage(studio, tuning)
        self.threshold_page = ThresholdPage(studio, tuning)
        self.block_page = BlockPage()
        self.addTab(self.map_page, "α and β")
        self.addTab(self.threshold_page, "Threshold")
        self.addTab(self.block_page, "Why this score")
        self.setDocumentMode(True)
        self.tabBar().setAccessibleName("Workbench pages")
        self.apply_theme(theme)

    def apply_theme(self, theme: Theme) -> None:
        self.setFixedWidth(25 * self.fontMetrics().height())
        for page in (self.map_page, self.threshold_page, self.block_page):
            page.apply_theme(theme)

    def explain(self, time: float) -> None:
        """Show the block at `time`. On a recording, the click has put the cursor there anyway."""
        self._explained = (self._studio.session, time) if self._studio.live else None
        self.setCurrentWidget(self.block_page)

    def refresh(self, present: Shown | None) -> None:
        page, enhancement = self.currentWidget(), self._studio.enhancement
        if page is self.map_page:
            self.map_page.refresh()
            return
        self.map_page.rest()
        if page is self.threshold_page:
            self.threshold_page.refresh(present)
            return
        if enhancement and self._explained and self._explained[0] is self._studio.session:
            time = self._explained[1]
            present = next(iter(enhancement.blocks(MAIN, time, time)), present)
        self.block_page.show_block(present, self._tuning.settings.kurtosis_threshold)

    def hideEvent(self, event: QHideEvent) -> None:
        self.map_page.rest()
