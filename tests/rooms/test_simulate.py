import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import bssgui
from bssgui.cli import main
from bssgui.core.errors import InputError
from bssgui.runtime.rooms.source import RoomSource
from bssgui.scenes import editing
from bssgui.scenes.builtin import SCENES
from bssgui.scenes.samples import load_file

SHORT = editing.arrange_turns(SCENES["cocktail"].layout, 1, 1)
QUICK = ["cocktail", "--turn", "1", "--overlap", "1"]


def simulate(folder, *words):
    return main(["simulate", *map(str, words), "-o", str(folder)])


def read(folder, name):
    return soundfile.read(folder / f"{name}.wav", dtype="float32")[0]


def test_the_files_add_up_and_lead_the_enhancer_to_the_talker(tmp_path):
    words = "--array circular:0.05 --microphones 4 --angles 120 --turn 12 --snr 8 --rate 8000"
    assert simulate(tmp_path, *words.split()) == 0
    mix, speech, noise, talker = (read(tmp_path, n) for n in ("mix", "speech", "noise", "talker1"))
    np.testing.assert_array_equal(mix, speech + noise)
    np.testing.assert_array_equal(speech, talker)
    turn = slice(3 * 8000, 15 * 8000), 0
    assert 20 * np.log10(speech[turn].std() / noise[turn].std()) == pytest.approx(8, abs=0.05)
    array = tmp_path / "array.csv"
    blocks = bssgui.enhance(mix, 8000, "gated", array=array, speech=speech, noise=noise).blocks
    assert blocks[4].direction == pytest.approx(120, abs=10)
    assert blocks[4].nrr > 2


def test_own_files_are_heard_and_the_scene_file_repeats_the_result(tmp_path, tone_file, pitch_of):
    voice = tone_file("é {1}.wav", 440, rate=44100, gains=(0, 1))
    noise = tone_file("hum.flac", 1000, gains=(1, -1))
    first, second = tmp_path / "first", tmp_path / "second"
    assert simulate(first, *QUICK, "--speech", "john", voice, "--noise", noise) == 0
    assert (pitch_of(read(first, "talker2")), pitch_of(read(first, "noise"))) == (440, 1000)
    assert simulate(second, first / "scene.json") == 0
    np.testing.assert_array_equal(read(first, "mix"), read(second, "mix"))


def test_a_second_run_replaces_the_first_whole_but_never_the_users_files(tmp_path, capsys):
    assert simulate(tmp_path, *QUICK, "--angles", -40, 0, 40) == 0
    assert simulate(tmp_path, *QUICK) == 0
    assert not (tmp_path / "talker3.wav").exists()
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert simulate(tmp_path, *QUICK, "--noise", tmp_path / "noise.wav") == 1
    assert simulate(tmp_path, *QUICK, "--speech", tmp_path / "missing.wav") == 1
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    (tmp_path / "scene.json").unlink()
    assert simulate(tmp_path, *QUICK) == 1
    assert "is not from a simulation" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("beach", "no scene 'beach'"),
        ("lost.json", "Cannot read"),
        ("--rt60 nan", "RT60"),
        ("--rate 100", "Sample rate"),
        ("--array linear:4", "give metres"),
        ("--array ps-eye --microphones 3", "has 4 microphones"),
        ("--microphones 3", "goes with --array"),
        ("--speech john --angles 1 2", "1 voices but 2 angles"),
        ("--angles 1 2 3 4 5 6 7 8 9", "8 talkers at most"),
        ("--angles inf", "Direction"),
        ("--ring 0 --noise a.wav", "no loudspeaker"),
        ("--duration 5", "Talker 2 starts at 27 s"),
    ],
)
def test_bad_options_get_one_sentence_and_leave_nothing(tmp_path, capsys, words, cause):
    assert simulate(tmp_path / "out", *words.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not list(tmp_path.iterdir())


def test_a_file_is_read_from_its_first_sound_and_no_further_than_needed(tmp_path, tone_file):
    path, sound = tmp_path / "late.wav", soundfile.read(tone_file("tone.wav", 440, 5))[0][1:]
    soundfile.write(path, np.r_[np.zeros(50000), sound], 16000)
    np.testing.assert_allclose(load_file(path, 16000, 1), sound[:16000])
    with pytest.raises(InputError, match=r"quiet\.wav is silent"):
        load_file(tone_file("quiet.wav", 0), 16000, 1)
    with pytest.raises(InputError, match=r"less than 0\.1 s"):
        load_file(tone_file("click.wav", 440, 0.01), 16000, 1)


def test_a_source_survives_json_and_follows_its_files(tmp_path, tone_file, pitch_of):
    voice, noise, moved = tone_file("a.wav", 300), tone_file("n.wav", 900), tone_file("b.wav", 500)
    source = RoomSource(editing.with_talker(SHORT, 0, voice=str(voice)), noise)
    fields = json.loads(json.dumps(source.to_fields(Path("elsewhere/work.json"))))
    assert {RoomSource.from_fields(fields, Path("elsewhere/work.json"))} == {source}
    fields["noise"] = "n.wav"
    assert RoomSource.from_fields(fields, tmp_path / "work.json") == source
    assert source.files() == [voice, noise]
    recording = source.with_file_moved(voice, moved).open()
    assert recording.paths == (moved, noise)
    assert (recording.n_streams, pitch_of(recording.talkers[0])) == (3, 500)
    assert replace(source, layout=replace(source.layout, noise_sources=())).files() == [voice]


@pytest.mark.parametrize("name", ["own.wav", "cori"])
def test_a_scene_moves_with_its_folder(tmp_path, name):
    def scene_in(folder):
        return RoomSource(editing.with_talker(SHORT, 0, voice=str(folder / name)), folder / "n.wav")

    old, new = tmp_path / "old", tmp_path / "new"
    old.mkdir()
    scene_in(old).save(old / "scene.json")
    old.rename(new)
    assert RoomSource.load(new / "scene.json") == scene_in(new)


def test_a_whole_number_in_a_scene_may_be_typed_as_a_float():
    fields = json.loads(json.dumps(RoomSource(replace(SHORT, seed=1)).to_fields(Path())))
    fields["layout"] |= {"seed": 1.0, "ring": 0.0}
    typed = RoomSource.from_fields(fields, Path()).simulate().mixture
    assert np.array_equal(typed, RoomSource(replace(SHORT, seed=1, ring=0)).simulate().mixture)


@pytest.mark.parametrize("junk", [None, "x", "\0", [], [[]], {}, {"a": 1}, -1, 1e99, 10**400, True])
def test_damage_anywhere_in_a_stored_scene_is_named_or_harmless(junk):
    def damaged(value):
        yield junk
        keys = value if isinstance(value, dict) else range(isinstance(value, list) and len(value))
        for key in keys:
            for part in damaged(value[key]):
                copy = value.copy()
                copy[key] = part
                yield copy

    refused = 0
    for fields in damaged(json.loads(json.dumps(RoomSource(SHORT).to_fields(Path())))):
        try:
            hash(
                RoomSource.from_fields(
                    fields if isinstance(fields, dict) else {}, Path("work.json")
                )
            )
        except InputError as error:
            assert "work.json" in str(error)
            refused += 1
    assert refused > 15


def test_help_and_the_source_load_nothing_slow():
    script = (
        "import sys, bssgui.cli.simulate, bssgui.cli.reproduce\n"
        "assert 'numpy' not in sys.modules\n"
        "import bssgui.runtime.rooms.source\n"
        "assert not {'pyroomacoustics', 'scipy', 'numba', 'PySide6'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
