from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rowel.model.errors import Cause, InvalidArgument
from rowel.model.limits import LAST_TIME
from rowel.model.times import parse_time

NEW_YORK = ZoneInfo("America/New_York")


def read(text, now="2035-06-15T13:00:00", zone=UTC):
    instant = parse_time(
        text, int(datetime.fromisoformat(now).replace(tzinfo=zone).timestamp()), zone
    )
    return datetime.fromtimestamp(instant, zone).isoformat().removesuffix("+00:00")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("now", "2035-06-15T13:00:00"),
        ("now+60", "2035-06-15T13:01:00"),
        ("now+1minute", "2035-06-15T13:01:00"),
        ("now+2hours", "2035-06-15T15:00:00"),
        ("NOW + 2 Days", "2035-06-17T13:00:00"),
        ("now+1week", "2035-06-22T13:00:00"),
        ("now-5seconds", "2035-06-15T12:59:55"),
        ("16:00", "2035-06-15T16:00:00"),
        ("13:00:01", "2035-06-15T13:00:01"),
        ("13:00", "2035-06-16T13:00:00"),
        ("4:30 PM", "2035-06-15T16:30:00"),
        ("4pm", "2035-06-15T16:00:00"),
        ("12:00AM", "2035-06-16T00:00:00"),
        ("0:30 AM", "2035-06-16T00:30:00"),
        ("12:30PM", "2035-06-16T12:30:00"),
        ("midnight", "2035-06-16T00:00:00"),
        ("elevenses", "2035-06-16T11:00:00"),
        ("noon", "2035-06-16T12:00:00"),
        ("fika", "2035-06-15T15:00:00"),
        ("teatime", "2035-06-15T16:00:00"),
        ("today", "2035-06-15T00:00:00"),
        ("tomorrow", "2035-06-16T00:00:00"),
        ("tomorrowT10:00", "2035-06-16T10:00:00"),
        ("tomorrowTteatime", "2035-06-16T16:00:00"),
        ("teatime tomorrow", "2035-06-16T16:00:00"),
        ("100435", "2035-10-04T00:00:00"),
        ("1004", "2035-10-04T00:00:00"),
        ("10/04/36", "2036-10-04T00:00:00"),
        ("1.2.36", "2036-01-02T00:00:00"),
        ("10/04-17:45:10", "2035-10-04T17:45:10"),
        ("2036-02-29", "2036-02-29T00:00:00"),
        ("2035-10-05T17:45", "2035-10-05T17:45:00"),
        ("2035-10-05 17:45:10", "2035-10-05T17:45:10"),
        ("2035-10-05T17:45:10Z", "2035-10-05T17:45:10"),
        ("2035-10-05T17:45:10.5+05:30", "2035-10-05T12:15:10"),
        ("uts2064297909", "2035-06-01T08:05:09"),
    ],
)
def test_every_form(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("06/14", "2036-06-14T00:00:00"),
        ("06/15", "2036-06-15T00:00:00"),
        ("06/15-12:00", "2036-06-15T12:00:00"),
        ("06/15-14:00", "2035-06-15T14:00:00"),
        ("02/29", "2036-02-29T00:00:00"),
    ],
)
def test_a_date_without_a_year_is_never_in_the_past(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("2035-02-30", "2035-02-29", "02/30", "2035-13-01", "2035-02-30T00:00:00Z"),
        *("24:00", "12:60", "13:00PM", "2035-06-01T23:59:60", "2035-06-01T08:00+05:99"),
        *("", "soon", "now+", "now+2months", "noon noon", "today tomorrow", "2035-06"),
        *("12345", "1/235", "10/03/2035", "2035-06-011:00", "08:0012/25", "2035-06-01T08"),
        *("now+999999999999999999weeks", "now-9999weeks", "9999-12-31", "0000-01-01", "uts0"),
    ],
)
def test_refused(text):
    with pytest.raises(InvalidArgument) as refusal:
        read(text)
    assert refusal.value.cause is Cause.INVALID_TIME


def test_the_note_is_slurms():
    with pytest.raises(InvalidArgument) as refusal:
        read("someday")
    assert refusal.value.note == "Invalid time specification (pos=0): someday"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("now+1day", "2035-03-11T14:00:00-04:00"),
        ("noon", "2035-03-11T12:00:00-04:00"),
        ("2035-03-11T02:30", "2035-03-11T03:30:00-04:00"),  # skipped: moved forward
        ("2035-11-04T01:30", "2035-11-04T01:30:00-04:00"),  # repeated: the first
        ("2035-11-04T06:30:00Z", "2035-11-04T01:30:00-05:00"),
    ],
)
def test_daylight_saving(text, expected):
    assert read(text, "2035-03-10T13:00:00", NEW_YORK) == expected


def test_today_is_the_callers():
    assert read("today", "2035-06-15T23:30:00", NEW_YORK) == "2035-06-15T00:00:00-04:00"


@given(
    st.integers(86400, LAST_TIME - 1),
    st.sampled_from([UTC, NEW_YORK, ZoneInfo("Australia/Lord_Howe")]),
)
def test_a_printed_time_reads_back_as_the_same_clock_face(instant, zone):
    text = datetime.fromtimestamp(instant, zone).isoformat()[:19]
    assert read(text, zone=zone)[:19] == text
