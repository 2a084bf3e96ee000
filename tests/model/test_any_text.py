"""Whatever a user types gives a value or a refusal: no other error, no hang, no huge memory."""

import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rowel.model.errors import InvalidArgument

from support.parsers import PIECES, VALUE_READERS

# Long enough that a reader whose time is quadratic would take minutes.
LONG = 200_000


def verdict(read, text):
    try:
        return repr(read(text))
    except InvalidArgument as error:
        return error.detail


@settings(max_examples=500)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=9).map("".join))
def test_any_text_gets_a_verdict(text):
    assert all(verdict(read, text) for read in VALUE_READERS)


@pytest.mark.parametrize(
    ("start", "repeated", "end"),
    [
        *(("", each, "!") for each in ("a", "0", "9", "[", "(", "[1-999999999999999999]")),
        ("%", "0", "!"),
        ("now", " ", "!"),
        ("noon", "-", "!"),
        ("[", "aaaaaaaaa|", "a]"),
        ("1_[", "1", "!"),
        ("after:", "9", ""),
        ("gpu:", "9", ""),
    ],
)
def test_long_text_gets_a_verdict(start, repeated, end):
    text = start + repeated * (LONG // len(repeated)) + end
    assert all(verdict(read, text) for read in VALUE_READERS)


@pytest.mark.parametrize(
    "text",
    [
        "0-1999999,2000001-4000000",
        "0-3999999:3,1-3999999:3",
        "1_[0-4000000:2]",
        "n[1-9999999]",
        "[000000000000000001]" * 50 + "[1-200000]",
        "%999999999j",
    ],
    ids=lambda text: text[:25],
)
def test_short_text_takes_little_memory(text):
    tracemalloc.start()
    try:
        for read in VALUE_READERS:
            verdict(read, text)
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()
