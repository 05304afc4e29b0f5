import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from bssgui.audio.table import read_table, write_table
from bssgui.core.errors import InputError

ROWS = np.random.default_rng(0).laplace(size=(30000, 2)).round(5)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("1.5,-2\n1234.25,0.5\n-3,4e-2", "utf-8"),
        ("x1;x2\r\n1,5;-2\r\n1.234,25;0,5\r\n-3;0,04\r\n;\r\n", "utf-8-sig"),
        ("Größe\tHöhe\n1.5\t−2\n1234.25\t0.5\n-3\t0.04\n", "utf-16"),
        ('Größe 2024,\n\nx,y\n"1.5","-2"\n"1,234.25",0.5\n\n-3,0.04\nEnd,\n', "cp1252"),
        (",0,1\n0,1.5,-2\n1,1234.25,0.5\n2,-3,0.04\n", "utf-8"),
        ("sep=;\n;a;b\n;1.5;-2\n;1234.25;0.5\n;-3;0.04\n", "utf-8"),
        ("# two mixtures\n  1.5   -2\n1234.25  .5\n-3  +0.04\n", "utf-8"),
    ],
)
def test_tables_as_they_are_saved(tmp_path, text, encoding):
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    assert read_table(tmp_path / "t.csv").take().tolist() == [[1.5, -2], [1234.25, 0.5], [-3, 0.04]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no row with two numbers"),
        ("1,2\n3,\n5,6", "line 2: a number is missing"),
        ("1,2\n3,#DIV/0!\n5,6", 'line 2: "#DIV/0!" is not a number'),
        ("".join(f"{k / 10},{k % 7}\n" for k in range(30)), "only counts rows or time"),
        ("1,2\nnan,4\n5,6", "line 2"),
        ("1,234;2,345\n3,456;4,567", "decimal or a number of thousands"),
    ],
)
def test_a_spoilt_table_is_refused_by_line(tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / "t.csv").take()


@given(arrays(float, st.tuples(st.integers(1, 20), st.just(2)), elements=st.floats(-1e12, 1e12)))
def test_a_written_table_reads_back(tmp_path_factory, values):
    path = tmp_path_factory.getbasetemp() / "round.csv"
    write_table(path, values, ("source 1", "source 2"))
    assert read_table(path).take() == pytest.approx(values, rel=1e-8)


@pytest.mark.parametrize(
    ("header", "delimiter", "rate", "names"),
    [
        ("Run 3 of 10\nt a b", " ", 1000, ("t", "a", "b")),
        ("Sample rate,1000,1000\nRange,5,5\nTime,CH1,CH2", ",", 1000, ("Time", "CH1", "CH2")),
        ("30000\t3\t1\nx\tleft\tright\ns\tmV\tmV", "\t", 44100, ("x", "left", "right")),
        ("x;1;2", ";", 250000, ("x", "1", "2")),
        ("# x (s) a b", " ", 8000, ("x(s)", "a", "b")),
        ("Rate,8000", ",", 8000, ("column 1", "column 2", "column 3")),
    ],
)
def test_columns_count_and_are_named_as_the_file_shows(tmp_path, header, delimiter, rate, names):
    values = np.c_[np.arange(len(ROWS)) / rate, ROWS]
    np.savetxt(tmp_path / "t.csv", values, "%.5f", delimiter, header=header, comments="")
    table = read_table(tmp_path / "t.csv")
    assert (table.names, table.signals) == (names, (2, 3))
    assert np.array_equal(table.take(), ROWS)
    assert np.array_equal(table.take([3, 2]), ROWS[:, ::-1])


def test_text_columns_count_and_a_spoilt_one_matters_only_if_taken(tmp_path):
    lines = [f"1.2.2024;{a};{'' if k == 20000 else b};{b}" for k, (a, b) in enumerate(ROWS)]
    (tmp_path / "t.csv").write_text("\n".join(["Date;a;b;c", *lines, "Total;1;2;3"]))
    table = read_table(tmp_path / "t.csv")
    assert np.array_equal(table.take([2, 4]), ROWS)
    with pytest.raises(InputError, match="line 20002: a number is missing"):
        table.take([2, 3])
    with pytest.raises(InputError, match=r"no numbers in column 1: choose from 2 \(a\)"):
        table.take([1, 2])


def test_memory_stays_under_five_times_the_file(tmp_path):
    text = "".join(f"{a};{b}\n" for a, b in ROWS).replace(".", ",") * 4
    (tmp_path / "t.csv").write_text(text)
    tracemalloc.start()
    values = read_table(tmp_path / "t.csv").take()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(values, np.tile(ROWS, (4, 1))) and peak < 5 * len(text)
