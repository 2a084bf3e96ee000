import pytest
from hypothesis import given
from hypothesis import strategies as st

from rowel.model.durations import (
    DAY,
    HOUR,
    MINUTE,
    long_duration,
    parse_duration,
    parse_time_limit,
    short_duration,
)
from rowel.model.errors import InvalidArgument
from rowel.model.limits import MAX_DURATION, UNLIMITED


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("0", 0),
        ("90", 90 * MINUTE),
        ("30:00", 30 * MINUTE),
        ("0:01", MINUTE),
        ("1:00:30", HOUR + MINUTE),
        ("100:00:00", 100 * HOUR),
        ("2-12", 2 * DAY + 12 * HOUR),
        ("1-02:03", DAY + 2 * HOUR + 3 * MINUTE),
        ("1-2:03:04", DAY + 2 * HOUR + 4 * MINUTE),
        ("0-1", HOUR),
        ("UNLIMITED", UNLIMITED),
        ("infinite", UNLIMITED),
        ("-1", UNLIMITED),
    ],
)
def test_every_form(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    "text", ["", "2h", "1:2:3:4", "1-2-3", "1:", ":30", "-5", "1.5", " 5", "5\n", "٣", "36601-0"]
)
def test_refused(text):
    with pytest.raises(InvalidArgument):
        parse_duration(text)


def test_a_time_limit_of_zero_is_no_limit():
    assert parse_time_limit("0:00") == UNLIMITED


@pytest.mark.parametrize(
    ("seconds", "short", "long"),
    [
        (0, "0:00", "00:00:00"),
        (HOUR - 1, "59:59", "00:59:59"),
        (HOUR, "1:00:00", "01:00:00"),
        (10 * HOUR, "10:00:00", "10:00:00"),
        (DAY + 1, "1-00:00:01", "1-00:00:01"),
        (UNLIMITED, "UNLIMITED", "UNLIMITED"),
        (-1, "INVALID", "INVALID"),
    ],
)
def test_printing(seconds, short, long):
    assert (short_duration(seconds), long_duration(seconds)) == (short, long)


@given(st.integers(0, MAX_DURATION // MINUTE), st.sampled_from([short_duration, long_duration]))
def test_what_is_printed_reads_back(minutes, show):
    assert parse_duration(show(minutes * MINUTE)) == minutes * MINUTE
