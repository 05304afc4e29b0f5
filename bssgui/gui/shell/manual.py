"""The manual, read from the pages that are installed with the program."""

from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QImageReader, QResizeEvent, QTextCursor
from PySide6.QtWidgets import QDialog, QHBoxLayout, QListWidget, QTextBrowser, QWidget

from bssgui.gui.widgets.controls import described

# The two folders lie side by side, in the source tree as in an installation.
FOLDER = Path(str(files("bssgui.resources"))).parent / "docs"


class ManualDialog(QDialog):
    def __init__(self, page: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("The bssgui manual")
        titles = {path: path.read_text("utf-8").partition("\n")[0] for path in FOLDER.glob("*.md")}
        self._paths = sorted(titles, key=lambda path: titles[path].lower())
        self.pages = described(QListWidget(), "Pages", "The pages of the manual.")
        self.pages.addItems([titles[path].lstrip("# ") for path in self._paths])
        self.text = QTextBrowser(openLinks=False)
        self.text.setAccessibleName("The page")
        layout = QHBoxLayout(self)
        layout.addWidget(self.pages, 1)
        layout.addWidget(self.text, 4)
        self.resize(parent.size() * 0.85)
        self.pages.currentRowChanged.connect(self._show)
        self.text.anchorClicked.connect(self.follow)
        self.pages.setCurrentRow(self._paths.index(FOLDER / page))

    def follow(self, link: QUrl) -> None:
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)
        elif (path := FOLDER / link.fileName()) in self._paths:
            self.pages.setCurrentRow(self._paths.index(path))
        # Qt gives Markdown's headings no anchors.
        block = self.text.document().begin()
        while block.isValid() and link.hasFragment():
            words = "".join(c for c in block.text().lower() if c.isalnum() or c in " -_")
            if block.blockFormat().headingLevel() and words.replace(" ", "-") == link.fragment():
                bar = self.text.verticalScrollBar()
                bar.setValue(bar.value() + self.text.cursorRect(QTextCursor(block)).top())
                break
            block = block.next()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_pictures()

    def _show(self, row: int) -> None:
        self.text.setSource(QUrl.fromLocalFile(self._paths[row]))
        self._fit_pictures()

    def _fit_pictures(self) -> None:
        document, room = self.text.document(), 0.72 * self.width()
        cursor = QTextCursor(document)
        while not (cursor := document.find("\ufffc", cursor)).isNull():
            if (picture := cursor.charFormat().toImageFormat()).isValid():
                size = QImageReader(str(FOLDER / picture.name())).size()
                picture.setWidth(min(size.width(), room))
                cursor.setCharFormat(picture)
