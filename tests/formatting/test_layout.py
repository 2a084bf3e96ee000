import re
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rowel.formatting.fields import Cut, Field, Table, constant
from rowel.formatting.layout import Layout
from rowel.formatting.style import Style
from rowel.model.errors import InvalidArgument
from rowel.model.ordering import SortKey

TABLE = Table(
    [
        Field("i", "JobID", "JOBID", "id", cut=Cut.NEVER),
        Field("j", "Name", "NAME", "name"),
        Field("l", "Limit", "LIMIT", "", constant("1-02:03:00"), cut=Cut.UNLESS_RIGHT),
        Field("m", "Memory", "MEMORY", "style memory", Style.size),
        Field("T", "State", "STATE", "state", order="rank id", is_state=True),
    ]
)
PIPE, TERMINAL, COLOUR = Style(), Style(terminal=True), Style(terminal=True, colour=True)


def job(name="genome", state="RUNNING"):
    return SimpleNamespace(id=123, name=name, state=state, memory=2048)


def letters(text):
    return Layout.from_letters(text, TABLE)


@pytest.mark.parametrize(
    ("text", "header", "row"),
    [
        ("%8j|%.8j|", "NAME    |    NAME|", "genome  |  genome|"),
        ("%3j|%.3j|", "NAM|NAM|", "gen|gen|"),
        ("%4l|%.4l|%2i|", "LIMI|LIMI|JO|", "1-02|1-02:03:00|123|"),
        ("%0j|%.j|%05i|", "NAME|NAME|JOBID|", "genome|genome|123  |"),
        (r"job %i\t(%m)", r"job JOBID\t(MEMORY)", r"job 123\t(2G)"),
        ("%i%%%j%", "JOBIDNAME", "123genome"),
        ("%-6i %s", "%-6i %s", "%-6i %s"),
        ("text", "text", "text"),
        ("", "", ""),
        ("%all", "JOBID|NAME|LIMIT|MEMORY|STATE", "123|genome|1-02:03:00|2G|RUNNING"),
    ],
)
def test_letters(text, header, row):
    assert letters(text).header().decode() == header + "\n"
    assert letters(text).rows_of([job(), job()], PIPE).decode() == (row + "\n") * 2


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("jobid", "123" + " " * 17),
        ("JobID:.5 | ,Name:3,", "  123 | gen"),
        ("JobID:%s,,Name:", "123%sgenome"),
        ("Nam:4,Name:0", "genome"),
    ],
)
def test_names(text, row):
    assert Layout.from_names(text, TABLE).rows_of([job()], PIPE).decode() == row + "\n"


def test_unknown_fields_are_collected():
    assert letters("%i %! %-6i").unknown == ["!", "-"]
    assert Layout.from_names("Colour:4,Name", TABLE).unknown == ["Colour"]


def test_only_the_columns_that_are_printed_are_fetched():
    assert letters("%m %j %j %l").columns == ["memory", "name"]


def test_no_records_print_nothing():
    assert letters("%l text").rows_of([], COLOUR) == b""


def test_widths_count_bytes():
    row = letters("[%10j][%4j][%3j]").rows_of([job("größe")], PIPE)
    assert row == "[größe   ][grö]".encode() + b"[gr\xc3]\n"


def test_control_characters_are_escaped_on_a_terminal_only():
    jobs = [job("a\x1b[2J\n\udc9b")]
    assert letters("%j\t|").rows_of(jobs, PIPE) == b"a\x1b[2J\n\x9b\t|\n"
    assert letters("%j\t|").rows_of(jobs, TERMINAL) == rb"a\x1b[2J\n\udc9b" + b"\t|\n"


def test_colour_goes_around_the_padding():
    row = letters("%9T|%j").rows_of([job()], COLOUR)
    assert row == b"\x1b[32mRUNNING  \x1b[0m|genome\n"


@given(st.integers(0, 12), st.sampled_from(["", "."]), st.text(max_size=8))
def test_colour_moves_no_column(width, dot, name):
    layout = letters(f"%{dot}{width}T|%{width}j|%T")
    jobs = [job(name, state) for state in ("RUNNING", "down*", "other")]
    assert re.sub(rb"\x1b\[\d+m", b"", layout.rows_of(jobs, COLOUR)) == layout.rows_of(
        jobs, TERMINAL
    )


@given(st.text("%.:,05jTs(\n\udc80é", max_size=6))
def test_any_format_prints_whole_lines(text):
    for layout in letters(text), Layout.from_names(f"Name:{text}", TABLE):
        assert layout.header().endswith(b"\n")
        assert layout.rows_of([job()], COLOUR).endswith(b"\n")


@pytest.mark.parametrize("text", ["%131073j", "%" + "9" * 5000 + "j", "%131072j" * 9], ids=len)
def test_enormous_widths_are_refused(text):
    with pytest.raises(InvalidArgument, match="is at most"):
        letters(text)


def test_wide_rows_come_in_pieces():
    layout, names = letters("%131072j" * 8), [str(number) for number in range(20)]
    pieces = list(layout.pieces(len(names), lambda _: names, TERMINAL))
    assert [piece.count(b"\n") for piece in pieces] == [8, 8, 4]
    assert b"".join(pieces).split()[::8] == [name.encode() for name in names]


def test_sort_keys():
    assert TABLE.sort_keys("-T,+name") == [
        SortKey("rank", True),
        SortKey("id", True),
        SortKey("name"),
    ]
    with pytest.raises(InvalidArgument, match="Invalid sort specification: z"):
        TABLE.sort_keys("-z")


def test_sort_letters_need_no_commas():
    assert TABLE.sort_keys("j-i") == TABLE.sort_keys("j,-i")
    for text in ("jz", "j-", "-"):
        with pytest.raises(InvalidArgument, match="Invalid sort specification"):
            TABLE.sort_keys(text)
