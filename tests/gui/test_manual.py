from PySide6.QtCore import QUrl
from PySide6.QtGui import QTextDocument

from bssgui.gui.shell.manual import ManualDialog

FindFlag = QTextDocument.FindFlag


def test_help_opens_the_manual_whose_pictures_fit_and_links_lead_on(window):
    window.commands["Manual"].trigger()
    (manual,) = window.findChildren(ManualDialog)
    text = manual.text
    assert text.toPlainText().startswith("The window")
    manual.follow(QUrl("teaching.md"))
    assert text.document().size().height() > 2000
    assert text.horizontalScrollBar().maximum() < 50  # Its widest picture has 1,600 pixels.
    manual.follow(QUrl("lattice.md#the-papers-method"))
    assert manual.pages.currentItem().text() == "LatticeICA"
    heading = text.cursorRect(
        text.document().find("The paper's method", 0, FindFlag.FindCaseSensitively)
    )
    assert -5 < heading.top() < 40
