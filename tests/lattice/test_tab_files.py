"""The tab on the user's files, and what it saves and hands out."""

import re
import shutil

import av
import numpy as np
import pytest
import soundfile
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from bssgui.audio.table import read_table
from bssgui.cli import main
from bssgui.core.lattice.scores import crosstalk
from bssgui.gui.lattice.authoring import StepDialog
from bssgui.runtime.inputs.sources import FileSource
from bssgui.runtime.lattice.sketch import RESULTS
from bssgui.scenes.gallery import built_in_picture
from tests.driver import run_until
from tests.lattice.hands import chord, click, drag_along, go_to, menu, pick
from tests.shell import commands_in, legal

A = np.array([[1, 0.7], [-0.3, 1], [0.2, -1]])
SOURCES = np.random.default_rng(0).uniform(-0.4, 0.4, (20_000, 2))
X = SOURCES @ A.T


def likeness(results, sources):
    return abs(np.corrcoef(results.T, sources.T)[:2, 2:]).max(axis=0).min()


def open_mixtures(page, answers, settle, *paths):
    pick(page.inputs.kind, "files")
    answers.give(list(paths))
    click(page.inputs.channels.open)
    return settle()


def own_tone(page, answers, settle, folder):
    path = folder / legal("<b>tone & é.wav")
    soundfile.write(path, np.sin(2 * np.pi * 1000 * np.arange(48_000) / 48_000) / 2, 48_000)
    answers.give([path])
    pick(page.inputs.mixer.lists[0], None)
    settle()
    return path


def add_step(window, page, title, text):
    menu(page, "Add this view")
    dialog = next(each for each in window.findChildren(StepDialog) if each.isVisible())
    dialog.title.setText(title)
    dialog.text.setPlainText(text)
    dialog.accept()


@pytest.mark.parametrize("name", ["three & é.wav", "three.csv"])
def test_ctrl_s_and_the_copied_command_give_the_same_sources(
    window, page, settle, answers, tmp_path, monkeypatch, name
):
    monkeypatch.setattr("bssgui.runtime.lattice.files.MAX_SAMPLES", 9000)
    monkeypatch.chdir(tmp_path)
    path = tmp_path / name
    if path.suffix == ".csv":
        np.savetxt(path, np.c_[np.arange(len(X)), X], delimiter=",")
    else:
        soundfile.write(path, X, 8000)
    assert "only 2 independent" in open_mixtures(page, answers, settle, path).warning
    click(page.inputs.channels.boxes[1])
    assert crosstalk(settle().answer.mixing, A[::2]).max() < -40
    answers.give(saved := tmp_path / f"saved{path.suffix}")
    chord(window, "Ctrl+S")
    settle()
    chord(window, "Ctrl+Shift+C")
    assert main(commands_in(QApplication.clipboard().text())[0][1:]) == 0
    for each in saved, tmp_path / f"sources{path.suffix}":
        results = read_table(each).take() if path.suffix == ".csv" else soundfile.read(each)[0]
        assert likeness(results, SOURCES) > 0.9999
    before = path.read_bytes()
    answers.give(path)
    chord(window, "Ctrl+S")
    settle()
    assert path.read_bytes() == before


def test_exported_mixtures_can_be_opened_and_unmixed(page, settle, answers, tmp_path):
    sources = page.sketch.mixture.sources
    answers.give(tmp_path / "mix.wav")
    menu(page, "Export the mixtures")
    settle()
    assert abs(soundfile.read(tmp_path / "mix.wav")[0]).max() < 1
    sketch = open_mixtures(page, answers, settle, tmp_path / "mix.wav")
    assert likeness(sketch.signals(RESULTS).T, sources) > 0.9999
    pick(page.inputs.kind, "pictures")
    answers.give(tmp_path / "mix.png")
    menu(page, "Export the mixtures")
    settle()
    (dropped := QMimeData()).setUrls([*map(QUrl.fromLocalFile, tmp_path.glob("mix-?.png"))])
    for kind in QDragEnterEvent, QDropEvent:
        event = kind(QPoint(), Qt.CopyAction, dropped, Qt.LeftButton, Qt.NoModifier)
        QApplication.sendEvent(page, event)
    assert settle().state.choice.kind == "files"
    answers.give(tmp_path / "out.png")
    menu(page, "Save the results")
    settle()
    for number, name in enumerate(["mountains", "flower"], 1):
        result = np.asarray(Image.open(tmp_path / f"out-{number}.png"))
        assert np.corrcoef(result.ravel(), built_in_picture(name).ravel())[0, 1] > 0.99


def test_an_own_source_and_a_bad_one(window, page, settle, answers, tmp_path):
    path = own_tone(page, answers, settle, tmp_path)
    assert abs(np.fft.rfft(settle().signals(RESULTS)[0, :16_000])).argmax() == 1000
    told = []
    window.tabs.current.jobs.message.connect(told.append)
    soundfile.write(tmp_path / "silent.wav", np.zeros(4800), 48_000)
    answers.give([tmp_path / "silent.wav"])
    pick(page.inputs.mixer.lists[0], None)
    settle()
    assert "is silent" in told[0]
    assert page.inputs.mixer.lists[0].currentText() == path.name


def test_the_windows_source_can_be_watched_and_frozen(window, page, settle, tmp_path):
    pick(page.inputs.kind, "feed")
    assert "Open a file or a device" in settle().warning
    soundfile.write(tmp_path / "two.wav", np.tile(X[:, :2], (3, 1)), 16_000)
    window.sources.open(FileSource((tmp_path / "two.wav",)))
    run_until(lambda: window.studio.session and window.studio.session.n_channels)
    session = window.studio.session
    run_until(lambda: session.position > 0)
    session.pause()
    session.seek(2.5)
    # Until the tab looks again, it shows the first few samples, which fit badly.
    run_until(lambda: page.sketch.solution.fit and len(page.sketch.mixture.samples) > 16_000)
    assert crosstalk(settle().answer.mixing, A[:2]).max() < -40
    click(page.inputs.channels.freeze)
    held = settle().mixture.samples
    window.studio.session.seek(3.1)
    click(page.bar.next)
    assert np.array_equal(settle().mixture.samples, held)
    click(page.inputs.channels.freeze)
    run_until(lambda: not np.array_equal(settle().mixture.samples, held), timeout=20)


def test_a_workspace_holds_the_whole_tab(window, page, settle, answers, tmp_path, open_window):
    soundfile.write(tmp_path / "two.wav", X[:, :2], 16_000)
    window.sources.open(FileSource((tmp_path / "two.wav",)))
    run_until(lambda: window.studio.session)
    tone = own_tone(page, answers, settle, tmp_path)
    add_step(window, page, "Mine", "My words")
    go_to(page, "steps", 9)
    pick(page.inputs.mixer.lists[1], "uniform")
    own_tone(page, answers, settle, tmp_path)
    click(page.bar.by_hand)
    settle()
    drag_along(page, "hand", 0, (1, 2))
    before = settle()
    answers.give(tmp_path / "class.json")
    window.commands["Save workspace"].trigger()
    tone.unlink()
    other = open_window()
    other.documents.open([tmp_path / "class.json"])
    assert not other.studio.notices.take()
    run_until(lambda: other.tabs.name == "lattice")
    run_until(lambda: (p := other.tabs.current.page) and p.sketch)
    assert other.tabs.current.page.model.value == page.model.value
    assert np.array_equal(other.tabs.current.page.sketch.mixture.samples, before.mixture.samples)


def test_a_lesson_is_made_saved_moved_and_opened(window, page, settle, answers, tmp_path):
    tone = own_tone(page, answers, settle, tmp_path)
    add_step(window, page, "<i>One</i>", "<img src='x'> & **text**")
    pick(page.inputs.kind, "pictures")
    Image.fromarray((255 * built_in_picture("spheres")[:300]).astype(np.uint8)).save(
        tmp_path / "p.jpg"
    )
    answers.give([tmp_path / "p.jpg"])
    pick(page.inputs.mixer.lists[1], None)
    pictures = settle().mixture.pictures
    add_step(window, page, "Two", "")
    menu(page, "Move the step earlier")
    assert not window.close()
    assert "not saved" in answers.questions[-1]
    (tmp_path / "a").mkdir()
    answers.give(tmp_path / "a" / "lesson.json")
    menu(page, "Save your lesson")
    made = page.model.value.own
    shutil.move(tmp_path / "a", tmp_path / "b")
    for _ in range(2):
        menu(page, "Delete the step")
    assert page.model.value.own is None
    window.documents.open([tmp_path / "b" / "lesson.json"])
    assert page.model.value.own == made
    assert np.array_equal(settle().mixture.pictures, pictures)
    click(page.bar.next)
    assert page.inputs.mixer.lists[0].currentText() == tone.name
    assert page.caption.text() == "<img src='x'> & **text**"
    assert page.caption.textFormat().name == "PlainText"


def test_slides_and_animations(page, settle, answers, tmp_path, monkeypatch):
    monkeypatch.setattr("bssgui.gui.lattice.slides.MOVE_SECONDS", 0.12)
    go_to(page, "why", 1)
    add_step(page.window(), page, "PCA", "First")
    go_to(page, "why", 2)
    add_step(page.window(), page, "Whitening", "Second")
    for words, name in [
        ("Export all steps", "slides.pdf"),
        ("Export all steps", "slide.png"),
        ("Export the animation", "film.mp4"),
        ("Export the animation", "film.gif"),
        ("Export this step", "step.svg"),
    ]:
        answers.give(tmp_path / name)
        menu(page, words)
    assert len(re.findall(rb"/Type /Page\b", (tmp_path / "slides.pdf").read_bytes())) == 2
    assert {"Whitening", "Second"} <= {
        *re.findall(r">([^<]+)<", (tmp_path / "step.svg").read_text("utf-8"))
    }
    slides = [Image.open(tmp_path / f"slide-0{k}.png").convert("L").reduce(2) for k in (1, 2)]
    for name in "film.mp4", "film.gif":
        with av.open(str(tmp_path / name)) as movie:
            seconds = movie.duration / av.time_base
            shots = [each.to_image().convert("L") for each in movie.decode(video=0)]
        assert seconds == pytest.approx(8.08, abs=0.1)
        gaps = [[abs(np.int16(a) - np.int16(b)).mean() for b in slides] for a in shots]
        assert np.argmin(gaps[0]) == 0 and np.argmin(gaps[-1]) == 1
        assert len({round(each[0]) for each in gaps}) > 2
