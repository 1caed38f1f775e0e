import io

import openpyxl
import pytest

from bcvjax.errors import InputError

ROWS = [
    ["", "bee", "fly", "moth", "ant"],
    ["rose", 2, 0, 1.5, 1],
    ["lily", 1, 7, 0, 3],
    ["iris", 5, 2, 4, 0],
    ["fern", 1, 1, 2, 9],
]
EDGES = {
    (name, column): value
    for name, *values in ROWS[1:]
    for column, value in zip(ROWS[0][1:], values, strict=True)
    if value
}
TOTAL = ["Total", 9, 10, 7.5, 13]


def text(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def with_column(at, cells, rows=ROWS):
    return [[*row[:at], cell, *row[at:]] for row, cell in zip(rows, cells, strict=True)]


def with_cell(value):
    return [*ROWS[:2], ["lily", value, 7, 0, 3], *ROWS[3:]]


SAME = {
    "clean": ROWS,
    "corner": [["plant", *ROWS[0][1:]], *ROWS[1:]],
    "percent in the corner": [["% cover", *ROWS[0][1:]], *ROWS[1:]],
    "title": [["Garden survey"], [], *ROWS],
    "details": [["Site:", "Kew"], ["Year:", 2019], *ROWS],
    "group header": [["", "Insects", "", "", ""], *ROWS],
    "full group header": [["order", "Hym", "Dip", "Lep", "Hym"], *ROWS],
    "units": [ROWS[0], ["", "n", "n", "per hour", "-"], *ROWS[1:]],
    "offset": [[], *(["", *row] for row in ROWS)],
    "empty lines": [*ROWS[:2], [], [""] * 5, *ROWS[2:], [""] * 5],
    "blanks for zeros": [[cell or "" for cell in row] for row in ROWS],
    "totals row": [*ROWS, TOTAL],
    "unnamed totals row": [*ROWS, ["", *TOTAL[1:]]],
    "totals first": [ROWS[0], TOTAL, *ROWS[1:]],
    "subtotals": [
        *ROWS[:3],
        ["Subtotal", 3, 7, 1.5, 4],
        *ROWS[3:],
        ["Subtotal", 6, 3, 6, 9],
        TOTAL,
    ],
    "both totals": with_column(5, ["Sum", 4.5, 11, 11, 13, 39.5], [*ROWS, TOTAL]),
    "text beside": with_column(1, ["family", "Ros", "Lil", "Lil", "Pol"]),
    "remarks": with_column(5, ["Remarks", "", "wet day", "", ""]),
    "names last": [row[::-1] for row in ROWS],
    "footnote": [*ROWS, [], ["* counted twice"]],
}


@pytest.mark.parametrize("name", SAME)
@pytest.mark.parametrize("save", [text, lambda rows: workbook(data=rows)], ids=["csv", "xlsx"])
def test_variations_read_as_the_clean_table(read_text, edges, name, save):
    network = read_text(save(SAME[name]))
    assert edges(network) == EDGES
    assert network.shape == (4, 4)


@pytest.mark.parametrize("separator", [" ", "\t", ";"])
def test_a_header_one_short_as_r_writes_it(read_text, edges, separator):
    assert edges(read_text(text([ROWS[0][1:], *ROWS[1:]], separator))) == EDGES


@pytest.mark.parametrize(
    ("name", "note"),
    [("totals row", 'the row "Total"'), ("text beside", '"family"'), ("title", "Garden survey")],
)
def test_what_was_left_out_is_noted(read_text, name, note):
    assert note in " ".join(read_text(text(SAME[name])).notes)


@pytest.mark.parametrize(
    ("content", "rows", "columns"),
    [
        ("site,2001,2002,2003\nKew,1,0,2\nEly,0,3,1\n", ["Kew", "Ely"], [2001, 2002, 2003]),
        (",7,3\n5,1,0\n9,0,3\n", [5, 9], [7, 3]),
        ("plot,a,b,c,d,e\n5,1,0,2,0,0\n9,0,3,1,1,1\n", [5, 9], list("abcde")),
        ("Kew,1,0,1\nEly,0,3,1\n", ["Kew", "Ely"], [0, 1, 2]),
        ("a,b,c\n1,0,1\n0,1,1\n1,1,0\n", [0, 1, 2], list("abc")),
        ("1 0 1\n0 1 1\n", [0, 1], [0, 1, 2]),
        (",a,b\nKew,1,2\n", ["Kew"], ["a", "b"]),
        ("sp,a,b\nx,1,0\ny,0,1\n", ["x", "y"], ["a", "b"]),
        (",,p,p,q\n,,a,b,c\nRos,Kew,1,0,2\nRos,Ely,0,3,1\n", ["Kew", "Ely"], list("abc")),
        ("site,40,7,9\n5,1,0,2\n3,0,3,1\n", [5, 3], [40, 7, 9]),
        (",a\nKew,1\nEly,2\n", ["Kew", "Ely"], ["a"]),
        ("#OTU ID\ts1\ts2\nk\t1\t0\nm\t2\t5\n", ["k", "m"], ["s1", "s2"]),
    ],
)
def test_names_that_are_numbers_or_absent(read_text, content, rows, columns):
    network = read_text(content)
    assert (list(network.row_names), list(network.column_names)) == (rows, columns)


@pytest.mark.parametrize("cell", ["NA", "n/a", "NaN", "#N/A", ""])
@pytest.mark.parametrize("save", [text, lambda rows: workbook(data=rows)], ids=["csv", "xlsx"])
def test_unobserved_cells(read_text, edges, cell, save):
    assert edges(read_text(save(with_cell(cell)))) == EDGES | {("lily", "bee"): None}


def test_ticks_are_edges(read_text, edges):
    network = read_text(",a,b,c\nKew,x,,X\nEly,,x,\n")
    assert edges(network) == {("Kew", "a"): 1, ("Kew", "c"): 1, ("Ely", "b"): 1}


@pytest.mark.parametrize(
    ("content", "message", "options", "shape", "unobserved"),
    [
        (",a,b,c\nk,1,,0\nm,,2,1\n", "2 empty cells and 1 zeros", {"blank": "missing"}, (2, 3), 2),
        (",a,b,c\nk,1,,0\nm,,2,1\n", "blank=", {"blank": "zero"}, (2, 3), 0),
        (
            text([*ROWS, ["Everything", *TOTAL[1:]]]),
            "sum of the others",
            {"totals": "drop"},
            (4, 4),
            0,
        ),
        (text([*ROWS, ["Total", 1, 1, 1, 1]]), "totals=", {"totals": "keep"}, (5, 4), 0),
        (
            text(with_column(1, ["year", 2001, 2001, 2002, 2003])),
            "drop=",
            {"drop": "year"},
            (4, 4),
            0,
        ),
        ("Kew,17,4,9\nEly,1,3,1\n", "header=", {"header": True}, (1, 3), 0),
        (
            "q,a,b,c,d\n" + "".join(f"{i * i},1,0,2,0\n" for i in range(6)),
            "names=",
            {"names": 1},
            (6, 4),
            0,
        ),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(
    read_text, content, message, options, shape, unobserved
):
    with pytest.raises(InputError, match=message):
        read_text(content)
    network = read_text(content, **options)
    assert (network.shape, network.n_missing) == (shape, unobserved)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (text(with_cell("yes")), 'line 3, column "bee": "yes" is not a number'),
        (",a,b,c\nk,y,n,y\nm,n,n,y\n", 'line 2, column "a": "y" is not a number'),
        (text([*ROWS, ROWS[1]]), 'line 6.*"rose" is repeated'),
        (text(with_column(2, ["bee", 1, 1, 1, 1])), 'repeated: "bee"'),
        (text(with_column(2, ["", 1, 1, 1, 1])), "no name for column 3"),
        (text(ROWS[:1]), "only a header"),
        (workbook(data=with_cell("#DIV/0!")), 'sheet "data", row 3, column "bee": "#DIV/0!"'),
        (workbook(data=[]), "empty"),
        (workbook(data=ROWS)[:-40], "cannot be unpacked"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(read_text, content, message):
    with pytest.raises(InputError, match=message):
        read_text(content)


def test_skip_and_drop(read_text):
    content = "a,b,c,d,e\n" + text(ROWS)
    network = read_text(content, skip=1, drop=["fern", "ant"])
    assert (list(network.row_names), network.shape) == (["rose", "lily", "iris"], (3, 3))
    with pytest.raises(InputError, match='"oak"'):
        read_text(text(ROWS), drop="oak")


def test_sheets(read_text, edges):
    pairs = [["user", "item"], [1, "tea"], [2, "tea"]]
    content = workbook(
        README=[["by", "us"], ["at", "Kew"]], cover=[["Hi"]], counts=ROWS, sales=pairs
    )
    network = read_text(content)
    assert edges(network) == EDGES
    assert '"counts", and not "README", "cover", "sales"' in network.notes[0]
    for sheet in ("sales", 4, "4"):
        assert edges(read_text(content, sheet=sheet)) == {(1, "tea"): 1, (2, "tea"): 1}
    with pytest.raises(InputError, match='no sheet "other".*"counts"'):
        read_text(content, sheet="other")
