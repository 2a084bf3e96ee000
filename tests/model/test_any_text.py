"""Whatever a user types gives a value or a refusal: no other error, no hang, no huge memory."""

import tracemalloc
from datetime import UTC

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rowel.model import hostlist, values
from rowel.model.arrays import parse_array
from rowel.model.dependencies import parse_dependency
from rowel.model.durations import parse_duration
from rowel.model.edits import ListEdit
from rowel.model.errors import InvalidArgument
from rowel.model.features import matching_sets
from rowel.model.filenames import FileContext, expand_path
from rowel.model.job_ids import JobId, split_job_ids
from rowel.model.resources import parse_gres, parse_licenses
from rowel.model.signals import parse_signal
from rowel.model.sizes import parse_size
from rowel.model.times import parse_time

READERS = [
    *(hostlist.expand, hostlist.sort_key, parse_array, parse_dependency, parse_duration),
    *(ListEdit.parse, JobId.parse, split_job_ids, parse_gres, parse_licenses, parse_signal),
    *(parse_size, values.parse_integer, values.parse_limit, values.parse_count_range),
    lambda text: matching_sets(text, len),
    lambda text: expand_path(text, "/", FileContext(1, "name", "user")),
    lambda text: parse_time(text, 2_000_000_000, UTC),
]
PIECES = [
    *"[](),-+:.%_*&|?/\\ \n\0T01aGk²٣İ\udc80",
    *("12", "2035", "9" * 19, "now", "noon", "pm", "after", "singleton", "batch", "gpu"),
]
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
    assert all(verdict(read, text) for read in READERS)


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
    assert all(verdict(read, text) for read in READERS)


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
        for read in READERS:
            verdict(read, text)
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()
