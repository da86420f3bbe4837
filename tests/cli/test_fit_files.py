"""Files as people save them: each is read to the right numbers, or refused with its row and column."""

import numpy as np
import pytest
from crosscheck import csv_files
from crosscheck.runner import outcomes
from hypothesis import given
from hypothesis import strategies as st

from rateaudit import InputError
from rateaudit.cli.fitting.layout import read_layout
from rateaudit.cli.fitting.models import USUAL_NAMES
from rateaudit.cli.fitting.table import Table


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "data.csv"

    def table(content, decimal=None, header_row=None, encoding=None):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Table(path, read_layout(path, USUAL_NAMES, header_row, encoding), decimal)

    return table


@given(
    st.lists(st.tuples(st.integers(-10**7, 10**7), st.booleans()), min_size=2, max_size=12),
    st.sampled_from([",.", ";,", ";.", "\t.", "\t,", "|.", " ."]),
    st.sampled_from([("0", "1"), ("no", "Yes"), ("FALSE", "TRUE"), ("FALSCH", "WAHR")]),
    st.sampled_from(["", "Étude 7\n", "Trial, arm 2; final\n\n", "Trial{0}\n{0}\n", "sep={0}\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "{0}"]),
    st.booleans(),
)  # fmt: skip
@pytest.mark.parametrize("header", [("time", "event"), (" Time ", "EVENT"), ('"time"', '"event"')])
def test_any_mix_of_habits_gives_the_same_numbers(read, header, rows, marks, words, title, encoding, end, tail, gaps):
    delimiter, mark = marks
    body = [(f"{time / 100:.2f}".replace(".", mark), words[event]) for time, event in rows]
    lines = [delimiter.join(cells) + tail.format(delimiter) + "\n" * (1 + gaps) for cells in (header, *body)]
    table = read((title.format(delimiter) + "".join(lines)).replace("\n", end).encode(encoding))
    assert table.numbers(table.column("time", None, ["time"])).tolist() == [time / 100 for time, _ in rows]
    assert table.events(table.column("event", None, ["event"]), None).tolist() == [event for _, event in rows]


@pytest.mark.parametrize(
    ("content", "name", "values"),
    [
        ("x\n3,6\n1,8\n4\n", "x", [3.6, 1.8, 4]),
        ("Größe\n3,6\n1,8\n".encode("cp1252"), "Größe", [3.6, 1.8]),
        ("x,\n3.6,\n1.8,\n", "x", [3.6, 1.8]),
        ("3.6\n1.8\n", "column1", [3.6, 1.8]),
        ("0.5,yes\n0.7,no\n0.9,yes\n", "column1", [0.5, 0.7, 0.9]),
        ("Old Faithful, 1985\neruption length\n3.6\n1.8\n", "eruption length", [3.6, 1.8]),
        ("Faithful\n\nlength\n3.6\n1.8\n", "length", [3.6, 1.8]),
        ("Faithful\nx\n3.6\n1.8\n", "x", [3.6, 1.8]),
        ('x,y\n"3,6",1\n"1,8",0\n', "x", [3.6, 1.8]),
        ('x,y\n"1,234.5",1\n2.5,0\n', "x", [1234.5, 2.5]),
        ("x;y\n1.234,5;1\n−2,5E-1;0\n", "x", [1234.5, -0.25]),
        ("x;y\n1,234;1\n2,500;0\n", "x", [1.234, 2.5]),
        ("x\n1 200\n3 400\n", "x", [1200, 3400]),
        ("y,900,902\nyes,0.1,0.2\nno,0.3,0.4\nyes,0.5,0.6\n", "y", None),
        ('Report\n""\nx\n3.6\n1.8\n', "x", [3.6, 1.8]),
        ("Study 7\nresult;;;\n0,4;;;\n-1,9;;;\n", "result", [0.4, -1.9]),
        ('"x",""\n"3.6",""\n"1.8",""\n', "x", [3.6, 1.8]),
        ("x,note\n3.6,a;b\n1.8,c;d\n", "x", [3.6, 1.8]),
        ("x,y\n3.6,1\n   \n1.8,0\n", "x", [3.6, 1.8]),
        ("Exported;2024\nx;y\n1;0\n2;1\n", "x", [1, 2]),
    ],
)
def test_layouts(read, content, name, values):
    table = read(content)
    assert table.names[0] == name
    assert table.numbers(0).tolist() == values if values else table.numbers(1).tolist() == [0.1, 0.3, 0.5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,y\n1,0\n,1\n3,0\n", 'row 3, column "x": the empty cell is a missing value'),
        ("Title\n\nx,y\n1,0\n\nNA,1\n3,0\n", 'row 6, column "x": "NA" is a missing value'),
        ('x\n1\n""\n2\n', 'row 3, column "x": the empty cell'),
        ("x,y\n1,0\n2\n3,1\n", 'row 3, column "y": the empty cell'),
        ("u,v\nabc,0\n2,1\n3,1\n", 'row 2, column "u": "abc" is not a finite number'),
        ("u,v\n1,abc\n2,1\n3,1\n", 'row 2, column "v": "abc"'),
        ("x,y\n1,\n2,0\n3,1\n", 'row 2, column "y": the empty cell'),
        ("dose (mg)\n<0.5\n2\n3\n", 'row 2, column "dose .mg.": "<0.5"'),
        ('x\n""\n2\n3\n', 'row 2, column "x": the empty cell'),
        ("size\nabc\n2\n3\n", 'row 2, column "size": "abc"'),
        ("Eruption length\nmissing\n2\n3\n", 'row 2, column "Eruption length": "missing"'),
        ("x,y\ns,kg\n2,1\n3,1\n", 'row 2, column "x": "s"'),
        ("x\n1\n1e999\n", "row 3.*not a finite number"),
        ("x\n1\n1_000\n", "row 3.*not a finite number"),
        ("x\n1\n2-3\n", "row 3.*not a finite number"),
        ("x;y\n1,5;0\n2.5;1\n", 'row 3, column "x": "2.5" is not a finite number in a column with decimal commas'),
        ("x\n1,234\n2,500\n", "row 2.*--decimal"),
        ("x;y\n1.234;1\n2.500;0\n", "row 2.*--decimal"),
        ("x,y\n1,0\n2,5,1\n3,1\n4,0\n", "row 3, column 3"),
        ('x,y\n1,0\n"2,1\n3,1\n4,0\n', "row 3"),
        ("x,y\n", "no rows of data"),
        ("", "is empty"),
        (b"PK\x03\x04\x00\x00\x08\x00\x81\x8d", "not text"),
    ],
)
def test_faults_are_named_with_their_place(read, content, message):
    with pytest.raises(InputError, match=message):
        table = read(content)
        table.matrix(range(len(table.names)))


def test_options_settle_what_is_ambiguous(read):
    assert read("x\n1,234\n", decimal=",").numbers(0).tolist() == [1.234]
    assert read("x\n1,234\n", decimal=".").numbers(0).tolist() == [1234]
    assert read("1,2\n3,4\n", header_row=1).names == ["1", "2"]
    assert read("доза\n1\n".encode("cp1251"), encoding="cp1251").names == ["доза"]
    assert read("t,status\n1,2\n2,1\n").events(1, "2").tolist() == [1, 0]


def test_every_skipped_row_is_reported(read):
    assert read("My trial\nx\n\n1\n\n2\n").notes == [
        'Row 1 is read as a title: "My trial".',
        "Empty rows are skipped: 3, 5.",
    ]


def test_labels_and_categories(read):
    table = read("arm,sex,dose\n" + "None,F,1.0\nDrug,M,2\n" * 3)
    assert table.labels(0)[:2] == ["None", "Drug"]
    assert table.labels(2)[:2] == [1, 2]
    assert np.array_equal(table.covariates([1, 2])[1], [[0, 1], [1, 2]] * 3)
    assert read("arm,x\nTh\u00e9,1\nThe\u0301,2\n").labels(0) == ["Thé", "Thé"]
    with pytest.raises(InputError, match=r'row 3.*"drug" may or may not be "Drug"'):
        read("arm,x\nDrug,1\ndrug,2\n").labels(0)
    with pytest.raises(InputError, match=r'row 2.*"12 kg" is not a finite number'):
        read("arm,x,z\nA,12 kg,1\nB,12 kg,2\n").covariates([1])


def test_columns_by_name_range_and_default(read):
    table = read(",ID,Dose_mg,x1,x2,x3,x1\n0,7,1,2,3,4,5\n")
    assert table.column("y", "dose mg", ["y"]) == 2
    assert table.several("x", "x2..x3") == [4, 5]
    assert table.spare() == [3, 6]
    for name, message in (("x1", "twice"), ("age", "no such column"), ("x2", "both take")):
        with pytest.raises(InputError, match=message):
            table.column("time", name, ["time"])


@pytest.mark.parametrize("trial", csv_files.TRIALS, ids=lambda trial: trial.__name__)
def test_a_seeded_slice_of_the_fuzzer(trial):
    found = [outcome for _, outcome, _ in outcomes(trial, 100)]
    assert not [outcome for outcome in found if outcome.startswith("wrong")]
    assert found.count("right") >= 97


def test_a_file_past_the_limits_is_refused(read):
    with pytest.raises(InputError, match="over 4,000,000 rows"):
        read("x\n" + "1\n" * 4_000_000)
