"""The controls that take mixtures from the user's files, or from the window's source."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtWidgets import QCheckBox, QGridLayout, QVBoxLayout, QWidget

from bssgui.core.lattice.options import MAX_SOURCES
from bssgui.gui.asking import AUDIO_FILTER
from bssgui.gui.lattice.model import LatticeModel
from bssgui.gui.lattice.parts import paragraph, toggle
from bssgui.gui.widgets.controls import button, check_box
from bssgui.gui.widgets.slider import KnobSlider
from bssgui.runtime.lattice.files import open_mixtures
from bssgui.runtime.lattice.media import shelve
from bssgui.runtime.lattice.sketch import recent_media
from bssgui.runtime.lattice.state import KNOBS
from bssgui.runtime.session.base import Session
from bssgui.scenes.teaching import Media

_ENDINGS = AUDIO_FILTER.partition("(")[2][:-1]
_FILTER = f"Audio, tables and pictures ({_ENDINGS} *.csv *.tsv *.txt *.png *.jpg *.jpeg)"
_MOST_LISTED, _LONGEST_NAME = 64, 12


class Channels(QWidget):
    """The name of what is open, and a box for each of its channels."""

    def __init__(self, model: LatticeModel) -> None:
        super().__init__()
        self._model, self._newest = model, object()
        self._feed: Session | None = None
        self.name = paragraph()
        self.boxes: list[QCheckBox] = []
        self.open = button(
            "Open…",
            "Open a recording or a table of two or more channels, or a file for each mixture.",
            self._ask,
        )
        self.seconds = KnobSlider(KNOBS["seconds"], 2.0, curve=2)
        self.freeze = toggle("Freeze", "Hold these points while the sound goes on.", self._freeze)
        self._grid = QGridLayout()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.open)
        layout.addWidget(self.name)
        layout.addLayout(self._grid)
        layout.addWidget(self.seconds)
        layout.addWidget(self.freeze)
        self.seconds.changed.connect(lambda value: model.edit_choice(seconds=value, frozen=None))
        model.watch(lambda now: not (each := now.state.choice).recipe and each, self._show)

    def set_feed(self, feed: Session | None) -> None:
        self._feed = feed
        self._show()

    def open_files(self, paths: Sequence[Path]) -> None:
        self._newest = paths
        self.name.setText("Reading…")
        self._model.jobs.run(partial(open_mixtures, paths), partial(self._use, paths), self._show)

    def hold(self) -> None:
        """Freezes the window's source, if that is what moves on the plot."""
        model = self._model
        if model.choice.kind == "feed" and self._feed and not model.choice.frozen:
            media = recent_media(self._feed.recent, model.choice.seconds, self._feed.source_name)
            if len(media.values) and media.values.shape[1] > 1:
                model.edit_choice(frozen=shelve(model.library, media))

    def _ask(self) -> None:
        if paths := self._model.desk.ask.files("Open mixtures", _FILTER, many=True):
            self.open_files(sorted(paths))

    def _use(self, paths: Sequence[Path], opened: tuple[list[Media], list[str]]) -> None:
        if paths is self._newest:
            model = self._model
            keys = tuple(shelve(model.library, each) for each in opened[0])
            model.desk.studio.notices.tell(*opened[1])
            model.swap(replace(model.choice, kind="files", files=keys, channels=()))
            self._show()

    def _freeze(self) -> None:
        if self._model.choice.frozen:
            self._model.edit_choice(frozen=None)
        else:
            self.hold()
        self._show()

    def _show(self) -> None:
        choice, library = self._model.choice, self._model.library
        is_feed = choice.kind == "feed"
        self.open.setVisible(not is_feed)
        self.seconds.setVisible(is_feed)
        self.seconds.set_value(choice.seconds)
        self.freeze.setVisible(is_feed)
        self.freeze.setChecked(bool(choice.frozen))
        opened = [library[key] for key in ([choice.frozen] if is_feed else choice.files) if key]
        name, count = ", ".join(each.name for each in opened), 0
        if opened and not opened[0].is_picture:
            count = opened[0].values.shape[1]
        elif is_feed and self._feed:
            name, count = self._feed.source_name, self._feed.n_channels
        self.name.setText(name)
        columns = opened[0].columns if opened else ()
        self._list(columns or [f"Channel {k + 1}" for k in range(count)], choice.channels_of(count))

    def _list(self, names: Sequence[str], used: list[int]) -> None:
        while len(self.boxes) < min(len(names), _MOST_LISTED):
            index = len(self.boxes)
            effect = f"Use it as one of the 2 to {MAX_SOURCES} mixtures."
            self.boxes.append(check_box(f"Channel {index + 1}", effect, self._pick))
            self._grid.addWidget(self.boxes[-1], *divmod(index, 2))
        for index, box in enumerate(self.boxes):
            box.setVisible(index < len(names))
            box.setChecked(index in used)
            box.setEnabled(index in used or len(used) < MAX_SOURCES)
            if index < len(names):
                short = names[index][:_LONGEST_NAME] + "…" * (len(names[index]) > _LONGEST_NAME)
                box.setText(short.replace("&", "&&"))

    def _pick(self, _: bool) -> None:
        if chosen := tuple(index for index, box in enumerate(self.boxes) if box.isChecked()):
            self._model.swap(replace(self._model.choice, channels=chosen))
        self._show()
