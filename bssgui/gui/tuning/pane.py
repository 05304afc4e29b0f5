"""The workbench's pages."""

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QTabWidget

from bssgui.gui.theme import Theme
from bssgui.gui.tuning.block_page import BlockPage
from bssgui.gui.tuning.map_page import MapPage
from bssgui.gui.tuning.page import Bench, Page
from bssgui.gui.tuning.set_page import SetPage
from bssgui.gui.tuning.threshold_page import ThresholdPage
from bssgui.runtime.enhance.views import Shown


class Workbench(QTabWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._set = bench.set
        self.map_page, self.threshold_page = MapPage(bench), ThresholdPage(bench)
        self.block_page, self.set_page = BlockPage(bench), SetPage(bench)
        self._pages: dict[str, Page] = {
            "α and β": self.map_page,
            "Threshold": self.threshold_page,
            "Why this score": self.block_page,
            "Set": self.set_page,
        }
        for title, page in self._pages.items():
            self.addTab(page, title)
        self.setDocumentMode(True)
        self.tabBar().setAccessibleName("Workbench pages")
        self.apply_theme(bench.desk.theme)
        bench.set.changed.connect(self._offer_set)

    @property
    def page(self) -> Page:
        return list(self._pages.values())[self.currentIndex()]

    def _offer_set(self) -> None:
        has_set = self._set.folders is not None
        self.setTabVisible(self.indexOf(self.set_page), has_set)
        self.setFixedWidth((29 if has_set else 25) * self.fontMetrics().height())  # For the names.

    def apply_theme(self, theme: Theme) -> None:
        self._offer_set()
        for page in self._pages.values():
            page.apply_theme(theme)

    def explain(self, time: float) -> None:
        self.block_page.explain(time)
        self.setCurrentWidget(self.block_page)

    def refresh(self, present: Shown | None) -> None:
        for page in self._pages.values():
            page.refresh(present) if page is self.page else page.rest()

    def hideEvent(self, event: QHideEvent) -> None:
        for page in self._pages.values():
            page.rest()
