import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bssgui import InputError
from bssgui.audio.labels import Label, joined, read_labels, speech_spans, write_labels
from bssgui.audio.output_file import is_expendable

TURNS = [Label(0.5, 2.25, "Zoë B."), Label(2, 3, "tab\there"), Label(61.125, 70, "")]


@pytest.mark.parametrize(
    ("name", "texts"),
    [("a.txt", ["Zoë B.", "tab here", ""]), ("a b.RTTM", ["Zoë_B.", "tab_here", "<NA>"])],
)
def test_labels_come_back_and_may_be_replaced(tmp_path, name, texts):
    write_labels(tmp_path / name, reversed(TURNS))
    assert read_labels(tmp_path / name) == [
        turn._replace(text=text) for turn, text in zip(TURNS, texts, strict=True)
    ]
    assert is_expendable(tmp_path / name)


def test_rttm_has_its_ten_fields(tmp_path):
    write_labels(tmp_path / "a.rttm", TURNS[:1], "my take")
    line = "SPEAKER my_take 1 0.5000000 1.7500000 <NA> <NA> Zoë_B. <NA> <NA>\n"
    assert (tmp_path / "a.rttm").read_text("utf-8") == line


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "1.500000\t3.000000\tJosé\n\\\t100.0\t4000.0\n4.000000\t4.000000\tclick\n",
        "1,5\t3\r\n\r\n3\t9\tNoise\r\n",
        '# Mine\n"2"\t"3"\t"b"\n1.5 2.5 a',
        ";; é\nSPKR-INFO x 1 <NA> <NA> <NA> unknown a <NA>\nSPEAKER x 1 1.5 1.5 <NA> <NA> a <NA>\n",
        "SPEAKER other 1 0 9 <NA> <NA> a\nSPEAKER my_take.wav 1 1.5 1.5 <NA> <NA> a\n",
    ],
)
def test_labels_as_people_save_them(tmp_path, text, encoding):
    path = tmp_path / "labels.txt"
    path.write_bytes(text.encode(encoding))
    assert speech_spans(read_labels(path, "my take")) == ((1.5, 3.0),)
    assert not is_expendable(path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0\t1\nPlease call Stella.\n", "line 2"),
        ("3\t1\tx", "ends before"),
        ("#N/A\t1\tx", "line 1"),
        ("0\tnan\tx", "line 1"),
        ("SPEAKER a 1 0", "line 1"),
        ("SPEAKER a 1 0 1\nSPEAKER b 1 0 1", "not for take"),
    ],
)
def test_other_text_is_refused(tmp_path, text, cause):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_labels(tmp_path / "a.txt", "take")


@given(st.lists(st.tuples(st.integers(-5, 30), st.integers(-5, 30))))
def test_joined_spans_cover_the_same_times_once(spans):
    times, result = np.arange(30) + 0.5, joined(spans)
    for time in times:
        assert sum(a < time < b for a, b in result) == any(a < time < b for a, b in spans)
    assert (np.diff(np.ravel(result)) > 0).all()
