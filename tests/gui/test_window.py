import gc
import os
import subprocess
import sys
import weakref

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QSlider,
    QTabBar,
)

import bssgui
from bssgui.runtime.enhance.views import MAIN
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.inputs.sources import FileSource, SceneSource
from tests.driver import LEFT, NO_KEYS, run_for, run_until, settle


def mean_level(row, start, end):
    tiles = [tile for tile, _ in row.tiles if start <= tile.start and tile.end <= end]
    return 0.75 * np.mean([tile.pixels.mean() for tile in tiles])


def test_it_opens_on_a_running_scene_in_which_the_noise_goes(window):
    window.documents.begin([], Wiring())
    settle(window)
    tab, studio = window.tabs["enhance"], window.studio
    assert studio.session.playing
    assert studio.live is None
    run_until(lambda: studio.session.position > 0.1)
    window.transport.seek(20)
    settle(window)
    rows = tab.plots.spectrograms
    assert mean_level(rows["output"], 18.5, 27) < mean_level(rows["input"], 18.5, 27) - 10
    assert tab.readout.texts[0] == "No talker"
    window.transport.seek(33)
    settle(window)
    assert tab.readout.texts[0] == "Talker present"
    assert tab.polar.directions == pytest.approx((40, 140), abs=10)
    assert [name for name, _ in tab.plots.output_nrr.legend] == [
        "━ tracking",
        "━ gated",
        "━ conventional",
    ]
    assert not window.banner.notices


def test_a_real_street_recording_is_enhanced(window, recordings):
    window.documents.open([recordings / "scenes" / "street2-mix.flac"])
    settle(window)
    blocks = [each.block for each in window.studio.enhancement.blocks(MAIN, 0, 99)]
    assert np.median([b.nrr_estimate for b in blocks if b.nrr_estimate is not None]) > 6


def test_dropped_mono_files_open_together_in_counting_order(window, station, tmp_path):
    audio, rate = soundfile.read(station["mix"], frames=64000)
    paths = [tmp_path / "mic10.wav", tmp_path / "mic9.wav"]
    for path, channel in zip(paths, audio.T, strict=True):
        soundfile.write(path, channel, rate)
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT, NO_KEYS))
    settle(window)
    assert window.studio.source.paths == (paths[1], paths[0])
    assert window.studio.session.n_channels == 2
    assert window.preferences.recent == [paths[::-1]]


@pytest.mark.skipif(sys.platform == "win32", reason="it forbids markup in a name")
def test_a_bad_file_is_named_as_text_and_loses_nothing(window, station, tmp_path):
    window.documents.open([station["mix"]])
    settle(window)
    session = window.studio.session
    for name, content in ("<b>x.wav", "not audio"), ("<b>y.json", '{"format": "bssgui workspace"'):
        (tmp_path / name).write_text(content)
        window.banner.clear()
        window.documents.open([tmp_path / name])
        run_until(lambda: window.banner.notices)
        assert name in window.banner.text.text()
        assert window.banner.text.textFormat() == Qt.TextFormat.PlainText
        assert (tmp_path / name).read_text() == content
    assert window.studio.session is session


def test_an_export_never_replaces_the_input(window, station, answers):
    before = station["mix"].read_bytes()
    window.documents.open([station["mix"]])
    settle(window)
    for command in ("Save the output", "Save workspace", "Save preset", "Export blocks as CSV"):
        answers.give(station["mix"])
        window.commands[command].trigger()
    settle(window)
    assert "would overwrite" in window.banner.text.text()
    assert station["mix"].read_bytes() == before


def test_a_mono_file_falls_back_to_tracking_and_says_why(window, station, tmp_path):
    audio, rate = soundfile.read(station["mix"], frames=96000)
    soundfile.write(tmp_path / "mono.wav", audio[:, 0], rate)
    window.tabs["enhance"].tuning.choose_method("gated")
    window.documents.open([tmp_path / "mono.wav"])
    settle(window)
    assert window.tabs["enhance"].tuning.settings.method == "tracking"
    assert "A second one would" in window.banner.text.text()
    window.tabs.show("separate")
    run_for(0.1)
    assert "two microphones" in window.tabs["separate"].map.note


def test_two_talkers_get_a_track_each(window, answers, tmp_path):
    window.sources.open(SceneSource("cocktail"))
    window.tabs.show("separate")
    tab, studio = window.tabs["separate"], window.studio
    run_until(lambda: studio.talkers and studio.talkers.scores)
    settle(window)
    assert {score[0] for score in studio.talkers.scores} == {0, 1}
    assert min(score[2] for score in studio.talkers.scores) > 10
    assert "SDR" in tab.controls.strips[0].score.text()
    assert all(row.tiles for row in tab.tracks[:2])

    answers.give(tmp_path / "talkers.wav")
    tab.save.click()
    settle(window)
    tracks, rate = soundfile.read(tmp_path / "talkers.wav", dtype="float32")
    mixture = np.concatenate(list(studio.session.recording.chunks()))[:, 0]
    same = bssgui.separate(mixture, rate, "auto", array=studio.session.microphones.positions)
    assert np.allclose(tracks, same.audio, atol=1e-4)
    left, right = np.abs(np.linalg.lstsq(tracks, studio.talkers.sound("output", 0, 99)[0])[0].T)
    a, b = np.argsort([score[0] for score in studio.talkers.scores])  # At −40° and 35°.
    assert left[a] > 4 * right[a] and right[b] > 4 * left[b], "they stand left and right"
    for control, heard in (tab.controls.strips[0].mute, 1), (tab.controls.strips[0].solo, 0):
        control.click()
        tab.refresh()
        sound = studio.talkers.sound("output", 8, 1)[0]
        assert np.allclose(sound, tracks[8 * rate : 9 * rate, [heard]], atol=1e-4)


def test_references_give_a_file_its_sdr(window, recordings):
    mix, *talkers = (
        recordings / "pairs" / f"room-a-{p}.flac" for p in ("mix", "talker1", "talker2")
    )
    window.sources.open(FileSource((mix,), talkers=tuple(talkers)))
    window.tabs.show("separate")
    run_until(
        lambda: window.banner.notices or (window.studio.talkers and window.studio.talkers.scores)
    )
    assert min(score[2] for score in window.studio.talkers.scores) > 6


def test_theme_and_layout_are_remembered_but_the_microphone_is_not_opened(open_window):
    first = open_window()
    first.commands["Light or dark"].trigger()
    first.tabs["enhance"].folds["more"].button.click()
    first.tabs["enhance"].layer_boxes["primary"].click()
    first.preferences.put("input", "default")
    first.close()
    second = open_window()
    second.documents.begin([], Wiring())
    run_until(lambda: second.studio.session)
    assert second.desk.theme is first.desk.theme
    assert second.tabs["enhance"].folds["more"].button.isChecked()
    assert "primary" in second.tabs["enhance"].layers
    assert second.studio.live is None


def test_presenter_mode_enlarges_the_type_and_escape_leaves_it(window):
    usual = window.tabs["enhance"].readout.height()
    QTest.keyClick(window, Qt.Key.Key_F11)
    assert window.isFullScreen()
    assert window.tabs["enhance"].readout.height() > 1.3 * usual
    QTest.keyClick(window, Qt.Key.Key_Escape)
    assert not window.isFullScreen()
    assert window.tabs["enhance"].readout.height() == usual


def test_an_audience_sees_before_and_after_and_a_clicker_switches_them(window, station):
    tab, monitor = window.tabs["enhance"], window.studio.monitor
    tab.show_layers(["primary"])
    window.documents.open([station["mix"]])
    QTest.keyClick(window, Qt.Key.Key_F5)
    settle(window)
    assert [(row.title, bool(row.tiles)) for row in tab.timeline.rows] == [
        ("Before", True),
        ("After", True),
    ]
    assert [name for name, each in tab.controls.sliders.items() if each.isVisible()] == [
        "oversubtraction",
        "floor",
    ]
    window.studio.session.pause()
    for key, sound in (Qt.Key.Key_PageDown, "output"), (Qt.Key.Key_PageUp, "input"):
        QTest.keyClick(tab.timeline, key)
        assert monitor.sound == sound
    QTest.keyClick(window, Qt.Key.Key_E)
    assert tab.plots.scores in tab.timeline.rows


def test_a_message_moves_nothing_and_good_news_is_no_warning(window):
    banner, pages, theme = window.banner, window.tabs.pages, window.desk.theme
    place = pages.geometry()
    for post, colour in (
        (window.studio.notices.done, theme.good),
        (window.studio.notices.fail, theme.warning),
    ):
        post(text := f"A long message on {colour}. " * 9)
        run_until(lambda text=text: text in banner.text.text())
        run_for(0.05)
        assert banner.palette().color(banner.backgroundRole()).name() == colour
        assert banner.text.height() >= banner.text.heightForWidth(banner.text.width())
        assert banner.isVisible() and pages.geometry() == place


@pytest.mark.parametrize("presenting", [False, True])
def test_no_curve_runs_under_its_caption(window, presenting):
    window.sources.open(SceneSource())
    settle(window)
    window.desk.present(presenting)
    QTest.keyClick(window, Qt.Key.Key_E)
    settle(window)
    for row in window.tabs["enhance"].plots.scores, window.tabs["enhance"].plots.output_nrr:
        tops = [row.to_pixels().map(line).y1() for _, lines in row.strokes for line in lines]
        assert row.caption_height < min(tops) < row.height() / 2 + row.caption_height


@pytest.mark.parametrize("tab", range(3))
def test_every_control_has_a_name_and_a_tooltip_and_is_reached_by_tab(window, tab):
    window.sources.open(SceneSource("cocktail"))
    window.tabs["enhance"].show_workbench(True)
    settle(window)
    window.tabs.bar.setCurrentIndex(tab)
    for fold in window.findChildren(type(window.tabs["enhance"].folds["more"])):
        fold.button.setChecked(True)
    run_until(lambda: tab < 2 or ((page := window.tabs["lattice"].page) and page.sketch))
    run_for(0.2)
    kinds = QAbstractButton, QAbstractSpinBox, QComboBox, QSlider
    controls = {
        control
        for kind in kinds
        for control in window.centralWidget().findChildren(kind)
        if control.isVisible() and control.isEnabled() and not isinstance(control.parent(), QTabBar)
    }
    reached = set()
    for _ in range(2 * len(controls) + 20):
        QTest.keyClick(QApplication.focusWidget() or window, Qt.Key.Key_Tab)
        reached.add(QApplication.focusWidget())
    assert len(controls) > 10
    for control in controls:
        name = control.accessibleName()
        assert name, control
        assert control.toolTip() or control.parent().toolTip(), name
        # Arrow keys, not Tab, move within a group of radio buttons.
        assert control in reached or getattr(control, "autoExclusive", bool)(), name
    assert window.minimumSizeHint().width() <= 1366
    assert window.minimumSizeHint().height() <= 740


def test_an_unexpected_error_is_logged_and_shown(tmp_path):
    program = """
import sys
from PySide6.QtCore import QTimer
from bssgui.gui.shell.display import make_application
application = make_application()
from bssgui.gui.shell.launch import make_window
window = make_window(sys.argv[1])
QTimer.singleShot(0, lambda: 1 / 0)
from tests.driver import run_until
run_until(lambda: window.banner.notices)
print(window.banner.text.text(), window.preferences.log.read_text())
window.shut_down()
"""
    done = subprocess.run([sys.executable, "-c", program, tmp_path], capture_output=True)
    assert b"Unexpected error, written to the log: ZeroDivisionError" in done.stdout
    assert b"Traceback" in done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_the_user_gets_a_sentence():
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "XDG_SESSION_TYPE")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    done = subprocess.run([sys.executable, "-m", "bssgui"], env=environment, capture_output=True)
    assert done.returncode == 1
    assert done.stderr.decode().count("\n") == 1
    assert b"needs a display" in done.stderr


@pytest.mark.parametrize("milliseconds", [0, 400, 2500])
def test_closing_at_any_moment_exits_cleanly(milliseconds, tmp_path):
    program = f"""
from PySide6.QtCore import QStandardPaths, QTimer
QStandardPaths.setTestModeEnabled({sys.platform != "linux"})  # Only Linux heeds the variable below.
from bssgui.gui.shell.display import make_application
application = make_application()
QTimer.singleShot({milliseconds}, application.closeAllWindows)
from bssgui.cli import main
raise SystemExit(main([]))
"""
    environment = os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True)
    assert done.returncode == 0
    assert b"Traceback" not in done.stderr


def test_the_window_shows_before_the_heavy_libraries_load():
    program = (
        "import sys, bssgui.gui.shell.launch; print({'numba', 'scipy.fft', 'av'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_a_closed_source_is_freed_without_the_collector(window, station):
    window.tabs["enhance"].show_workbench(True)
    window.sources.open(SceneSource("cocktail"))
    for tab in (1, 0):
        window.tabs.bar.setCurrentIndex(tab)
        settle(window)
    studio = window.studio
    held = [weakref.ref(each) for each in (studio.session, studio.enhancement, studio.talkers)]
    gc.disable()
    try:
        window.documents.open([station["mix"]])
        for tab in (0, 1):
            window.tabs.bar.setCurrentIndex(tab)
            settle(window)
        run_until(lambda: not any(each() for each in held), timeout=10)
    finally:
        gc.enable()
