import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bssgui import load_preset
from bssgui.cli import main
from bssgui.core.enhance.settings import Settings
from bssgui.core.errors import InputError
from bssgui.core.metrics import si_sdr
from bssgui.gui.shell.tabs import state_of
from bssgui.runtime.command import enhance_command
from bssgui.runtime.enhance.export import enhance_recording
from bssgui.runtime.enhance.views import EnhanceState
from bssgui.runtime.inputs.device import DeviceChoice
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.inputs.sources import FileSource, FrozenSource, SceneSource
from bssgui.runtime.rooms.source import RoomSource
from bssgui.runtime.separate.cast import SeparateState
from bssgui.runtime.storage import workspace as storage
from bssgui.runtime.storage.workspace import Viewpoint, Workspace, save_workspace
from bssgui.scenes.builtin import SCENES
from tests.shell import commands_in

VERSION_1 = Path(__file__).with_name("workspace-version-1.json")


def load_workspace(path):
    return storage.load_workspace(path, state_of)


def test_a_version_1_workspace_opens_whole():
    folder = VERSION_1.parent.absolute()
    assert load_workspace(VERSION_1) == Workspace(
        FileSource((folder / "audio/take.wav",), folder / "speech.wav", folder / "noise.wav"),
        Wiring("linear:0.04", (1, 3)),
        {
            "enhance": EnhanceState(
                Settings("gated", 18.5, 1.5, 0.1),
                {"A": Settings(floor=0.03)},
                {},
                ("input", "primary"),
                True,
            ),
            "separate": SeparateState(sources=None),
        },
        Viewpoint("separate", 4.0, 12.0, 7.5, (6.0, 9.0)),
    )


def test_a_workspace_of_either_version_serves_as_a_preset(tmp_path):
    old = load_workspace(VERSION_1)
    save_workspace(tmp_path / "w.json", old)
    assert load_workspace(tmp_path / "w.json") == old
    assert load_preset(tmp_path / "w.json") == load_preset(VERSION_1) != Settings()


@pytest.mark.parametrize(
    "source",
    [SceneSource("trio"), DeviceChoice('a "<b>', 6, 48000), RoomSource(SCENES["paper"].layout)],
)
def test_every_kind_of_source_comes_back(source, tmp_path):
    workspace = Workspace(source, tabs={"enhance": EnhanceState(thresholds={"paper": 3.5})})
    save_workspace(tmp_path / "w.json", workspace)
    assert load_workspace(tmp_path / "w.json") == workspace


def test_files_beside_a_workspace_move_with_it(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    old.mkdir()
    (old / "array.csv").touch()
    source = FileSource((old / "é & a.wav",), talkers=(tmp_path / "outside.wav",))
    save_workspace(old / "w.json", Workspace(source, Wiring(str(old / "array.csv"))))
    old.rename(new)
    files = load_workspace(new / "w.json").files()
    assert files == [new / "é & a.wav", tmp_path / "outside.wav", new / "array.csv"]


def test_frozen_audio_is_saved_beside_it_and_replaces_nothing(tmp_path):
    (tmp_path / "w-audio.wav").write_text("mine")
    audio = np.random.default_rng(0).uniform(-1, 1, (8000, 3)).astype(np.float32)
    save_workspace(tmp_path / "w.json", Workspace(FrozenSource("live", audio, 8000)))
    (path,) = load_workspace(tmp_path / "w.json").files()
    assert np.allclose(soundfile.read(path)[0], audio, atol=1e-6)
    assert (tmp_path / "w-audio.wav").read_text() == "mine"


def test_a_newer_workspace_is_refused_by_name(tmp_path):
    (tmp_path / "w.json").write_text(VERSION_1.read_text().replace('"version": 1', '"version": 3'))
    with pytest.raises(InputError, match="newer bssgui"):
        load_workspace(tmp_path / "w.json")


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data(), value=JSON)
def test_any_damage_is_named_or_harmless(tmp_path, data, value):
    save_workspace(tmp_path / "w.json", load_workspace(VERSION_1))
    document = json.loads(data.draw(st.sampled_from([VERSION_1, tmp_path / "w.json"])).read_text())
    tabs = filter(None, document.get("tabs", {}).values())
    part = data.draw(st.sampled_from([document, document["source"], document["view"], *tabs]))
    part[data.draw(st.sampled_from(sorted(part)))] = value
    (tmp_path / "w.json").write_text(json.dumps(document))
    try:
        workspace = load_workspace(tmp_path / "w.json")
    except InputError as error:
        assert "w.json" in str(error)
    else:
        assert all(isinstance(file, Path) for file in workspace.files())
        assert np.isfinite([workspace.view.start, workspace.view.span]).all()


def test_the_command_for_a_scene_gives_the_same_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source, wiring = SceneSource("cocktail"), Wiring(channels=(2, 1))
    chosen = Settings("gated", 12.5, 1.25, 0.2, hangover=2, iterations=4)
    for words in commands_in(enhance_command(source, wiring, chosen)):
        assert main(words[1:]) == 0
    enhance_recording(source.open(), wiring, chosen, tmp_path / "window.wav")
    outputs = [soundfile.read(name)[0] for name in ("mix-enhanced.wav", "window.wav")]
    assert si_sdr(*outputs) > 40


def test_names_stay_text_in_a_command():
    name = "-x; rm $(a) 'b'"
    (words,) = commands_in(enhance_command(DeviceChoice(name), Wiring(), Settings(low_delay=True)))
    assert f"--device={name}" in words
    assert "--low-delay" in words
