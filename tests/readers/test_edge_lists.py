import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bcvjax.errors import InputError
from bcvjax.inputs import as_network
from bcvjax.readers import bulk, read

BODY = "rose,bee,2\nrose,fly,1.5\nlily,bee,1200\niris,moth,4\n"
CLEAN = "plant,insect,visits\n" + BODY
EDGES = {("rose", "bee"): 2, ("rose", "fly"): 1.5, ("lily", "bee"): 1200, ("iris", "moth"): 4}
PAIRS = "rose,bee\nrose,fly\nlily,bee\niris,moth\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def zipped(*names):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, CLEAN)
    return buffer.getvalue()


def with_column(label, value, text=CLEAN):
    head, *lines = text.splitlines()
    return "\n".join([f"{head},{label}", *(f"{line},{value}" for line in lines)])


SAME = {
    "clean": CLEAN,
    "no header": BODY,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   ").replace("\n", " \n"),
    "spaces and decimal comma": EUROPEAN.replace(";", " "),
    "decimal comma": EUROPEAN,
    "thousands point": EUROPEAN.replace("1200", "1.200"),
    "thousands space": EUROPEAN.replace("1200", "1\xa0200"),
    "thousands comma": CLEAN.replace("1200", '"1,200"'),
    "padding": CLEAN.replace(",", " , "),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "empty lines": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator on data": "plant,insect,visits\n" + BODY.replace("\n", ",\n"),
    "offset": "\n" + "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "title": "Garden survey\n\n" + CLEAN,
    "title with comma": "Garden survey, 2019\n\n" + CLEAN,
    "title, no header": "Garden survey,,\n" + BODY,
    "details": "Site:,Kew\nYear:,2019\n" + CLEAN,
    "comments": "# Kew, 2019\n" + CLEAN.replace("lily", "# then, later, more\nlily"),
    "sep line": "sep=;\n" + EUROPEAN,
    "two header lines": "Details,,Values\n" + CLEAN,
    "units": "plant,insect,visits\n,,per hour\n" + BODY,
    "total": CLEAN + "Total,,1207.5\n",
    "total of all": CLEAN + "Total,all,1207.5\n",
    "footnote": CLEAN + "\nSource: our own counts\n",
    "joined files": CLEAN.replace("lily", "plant,insect,visits\nlily"),
    "remarks": with_column("Remarks", "checked"),
    "year": with_column("year", 2019),
    "date": with_column("when", "2019-05-01"),
    "index": ",a,b,c\n" + "".join(f"{i},{x}\n" for i, x in enumerate(BODY.split())),
    "R index": "a b c\n"
    + "".join(f"{i} {x}\n" for i, x in enumerate(BODY.split())).replace(",", " "),
    "reversed": "weight,target,source\n"
    + "\n".join(",".join(x.split(",")[::-1]) for x in BODY.split()),
    "a year as a heading": "plant,animal,2019\n" + BODY,
    "networkx": "".join("{} {} {{'weight': {}}}\n".format(*x.split(",")) for x in BODY.split()),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped("a.csv"),
}


@pytest.mark.parametrize("name", SAME)
def test_variations_read_as_the_clean_file(read_text, edges, name):
    network = read_text(SAME[name])
    assert edges(network) == EDGES
    assert list(network.row_names) == ["rose", "lily", "iris"]


@pytest.mark.parametrize(
    "top",
    ["", "row,column\n", "Flower Kind,Visitor Kind\n", "Survey\n", "Kew, May\n\nplant,animal\n"],
)
def test_a_header_is_told_from_an_edge_without_numbers(read_text, edges, top):
    assert edges(read_text(top + PAIRS)) == dict.fromkeys(EDGES, 1)


@pytest.mark.parametrize(
    ("text", "message", "options", "expected"),
    [
        ("oak,ant\n" + PAIRS, "line 1.*header=", {"header": False}, 5),
        ("a,x,2019\na,y,2020\nb,x,2020\n", "years or weights", {"weight": "none"}, 3),
        ('a,x,"1,234"\na,y,2\n', 'line 1.*"1,234".*decimal=', {"decimal": "."}, 1236),
        ("a;x;1.250\na;y;2\n", "decimal=", {"decimal": ","}, 1252),
        (CLEAN.replace("1200", ""), 'line 4, column "visits".*blank=', {"blank": "zero"}, 7.5),
        ("r,c,p,q\na,x,1,5\na,y,2,5\nb,x,3,5\n", '"p", "q".*weight=', {"weight": "q"}, 15),
        (
            "s,p,q\nk,a,x\nk,a,y\nm,b,x\n",
            "source=",
            {"source": 2, "target": "q", "header": True},
            3,
        ),
        ("a,1,1\nb,2,2\nc,2,1\n", "layout=", {"layout": "edges"}, 4),
        ("row,column,vote\na,x,yes\na,y,no\n", 'a no in column "vote"', {"weight": "none"}, 2),
        ("".join(f"a,x{i},{i}\n" for i in range(20)), "line numbers", {"weight": "none"}, 20),
        ("1,2,0\n2,3,5\n1,4,1\n", "layout=", {"layout": "edges"}, 6),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(read_text, text, message, options, expected):
    with pytest.raises(InputError, match=message):
        read_text(text, **{key: value for key, value in options.items() if value is True})
    assert read_text(text, **options).weight_sum == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (b"\xef\xbb\xbf", "empty"),
        ("plant,insect,visits\n", "only a header"),
        ("rose\nlily\n", "one column"),
        ("name\nRosa canina\nRosa alba\n", "one column"),
        ("insect,visits\nbee,2\nbee,3\n", "seems to hold weights"),
        (
            CLEAN.replace("1200", "many").replace("\n", "\n\n"),
            'data.csv, line 7, column "visits": "many"',
        ),
        (BODY.replace("bee,2", "bee,about 2"), 'line 1, column 3: "about 2"'),
        (CLEAN.replace("1200", "-3"), "line 4.*negative"),
        (CLEAN.replace("1200", "inf"), "line 4.*infinite"),
        (CLEAN.replace("lily", ""), "line 4.*name is empty"),
        (CLEAN.replace("lily", "lily, white"), "line 4.*4 cells where 3"),
        (CLEAN.replace("lily", '"lily'), "line 4.*quotation"),
        ('row,column\na,x\n"b,y\nc,z\n"d",x\n', "line 3.*quotation"),
        (CLEAN + "rose,bee,NA\n", '"rose" and "bee".*unobserved'),
        ("a,x,0\na,y,0\n", "no edges"),
        ("<!DOCTYPE html>\n<html>", "web page"),
        (b"PAR1\0\0\0", "not text"),
        (gzip.compress(CLEAN.encode())[:-9], "cannot be unpacked"),
        (zipped("a.csv", "b.csv"), "give one file"),
    ],
)
def test_bad_files_are_refused_with_the_cause(read_text, content, message):
    with pytest.raises(InputError, match=message):
        read_text(content)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layout": "long"}, "'edges' or 'table'"),
        ({"sheet": 2}, "does not apply"),
        ({"weight": "count"}, '"plant", "insect", "visits"'),
        ({"drop": "count"}, "not a column"),
        ({"source": 1, "target": "plant"}, "Give two columns"),
        ({"seperator": ";"}, "no option seperator="),
    ],
)
def test_bad_options_are_refused(write, options, message):
    with pytest.raises(InputError, match=message):
        as_network(write(CLEAN), **options)


def test_a_path_that_is_no_file_is_refused(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(InputError, match="Cannot open"):
            read(path)


def test_names_are_kept_as_written(read_text):
    names = ["NA", "null", "007", "7", "=SUM(A1)", "#tag", "1.10", "1.1", "Smith, J."]
    network = read_text("row,column\n" + "".join(f'"{name}","{name}"\n' for name in names))
    assert list(network.row_names) == list(network.column_names) == names


def test_hashtags_are_not_comments(read_text):
    assert read_text("#cats,ann\n#dogs,ann\n#cats,bob\n").n_edges == 3


def test_integer_names_are_names(read_text, edges):
    network = read_text("900 5\n900 900\n20 5\n")
    assert network.shape == (2, 2)
    assert edges(network) == {(900, 5): 1, (900, 900): 1, (20, 5): 1}


def test_ratings_with_timestamps(read_text, edges):
    body = "7,3,4,881250949\n7,5,1,891717742\n9,3,2,878887116\n"
    for text in (body, "userId,movieId,rating,timestamp\n" + body, body.replace(",", "::")):
        assert edges(read_text(text)) == {(7, 3): 4, (7, 5): 1, (9, 3): 2}


def test_invisible_differences_make_no_new_node(read_text):
    network = read_text(
        "row,column\ncaf\xe9 au lait,x\ncafe\u0301\xa0au lait ,y\nCaf\xe9 au lait,y\n"
    )
    assert network.shape == (2, 2)
    assert "as alike as" in network.notes[-1]


def test_other_encodings(read_text):
    text = CLEAN.replace("rose", "ros\xe9")
    network = read_text(text.encode("cp1252"))
    assert network.row_names[0] == "ros\xe9"
    assert "windows-1252" in network.notes[0]
    japanese = CLEAN.replace("rose", "薔薇").encode("shift_jis")
    assert read_text(japanese, encoding="shift_jis").row_names[0] == "薔薇"
    with pytest.raises(InputError, match="not in encoding"):
        read_text(text.encode("cp1252"), encoding="utf-8")


def test_repeats_add_up_and_na_is_unobserved(read_text, edges):
    text = CLEAN + "rose,bee,3\nlily,fly,NA\nfern,bee,0\n"
    network = read_text(text)
    assert edges(network) == EDGES | {("rose", "bee"): 5, ("lily", "fly"): None}
    assert "fern" in network.row_names
    assert "1 repeat(s)" in network.notes[-1]
    assert edges(read_text(text, binary=True)) == dict.fromkeys(EDGES, 1) | {("lily", "fly"): None}


def test_a_year_is_no_weight_and_the_notes_say_so(read_text):
    network = read_text("author,paper,year\na,x,2019\na,y,2020\nb,x,2019\n")
    assert network.weight_sum == 3
    assert 'Did not use column "year".' in network.notes


LINES = st.lists(
    st.tuples(st.sampled_from("abcd"), st.integers(0, 3), st.floats(0.01, 1e6)), min_size=1
)


@given(LINES, st.randoms())
def test_the_order_of_lines_changes_no_weight(lines, random):
    expected = {}
    for row, column, weight in sorted(lines):
        expected[row, column] = expected.get((row, column), 0) + weight
    random.shuffle(lines)
    network = as_network(lines)
    found = network.matrix.todok().items()
    assert {(network.row_names[i], network.column_names[j]): w for (i, j), w in found} == expected


class TestLongFiles:
    """Their numbers are parsed by pandas, in pieces, which must change nothing."""

    @pytest.fixture
    def body(self, monkeypatch):
        monkeypatch.setattr(bulk, "_LONG", 1000)
        monkeypatch.setattr(bulk, "_PIECE", 2000)
        rows, columns, weights = np.random.default_rng(0).integers(1, 40, (3, 600))
        return "".join(f"{i},{j},{w / 8}\n" for i, j, w in zip(rows, columns, weights, strict=True))

    @pytest.mark.parametrize(
        "last",
        [
            "",
            "007,1,1\n",
            "ann,1,1\n",
            "1.10,1,1\n",
            "99,1,NA\n",
            ",,\n",
            "Total,,5\n",
            '"9",1,1\n',
        ],
    )
    def test_they_read_as_short_ones_do(self, read_text, edges, monkeypatch, body, last):
        network = read_text(body + last)
        monkeypatch.undo()
        plain = read_text(body + last)
        assert edges(network) == edges(plain)
        assert list(network.row_names) == list(plain.row_names)

    @pytest.mark.parametrize("last", ["1,1,x2\n", "1,1,1,1\n", "1,1,-1\n", "1,,1\n"])
    def test_a_late_fault_has_its_line(self, read_text, body, last):
        with pytest.raises(InputError, match="line 602"):
            read_text(body + "\n" + last)
