from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rowel.formatting.style import RELATIVE_TIME, STANDARD_TIME, Style, printable, state_colour
from rowel.model.durations import DAY, HOUR
from rowel.model.limits import LAST_TIME

NOW = 2064297909  # Friday, 1 June 2035, 13:35:09 in Kolkata
KOLKATA = ZoneInfo("Asia/Kolkata")


@pytest.mark.parametrize(
    ("spelling", "expected"),
    [
        (STANDARD_TIME, "2035-06-01T13:35:09"),
        ("%a %d %b %Y, %H:%M", "Fri 01 Jun 2035, 13:35"),
        ("%z %Z", "+0530 IST"),
        ("%-z %#Z", "+530 ist"),
        ("%s %-s %%s", f"{NOW} {NOW} %s"),
        ("%f %", "%f %"),
    ],
)
def test_time_formats_use_the_callers_zone(spelling, expected):
    assert Style(zone=KOLKATA, time_format=spelling).time(NOW) == expected


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (0, "13:35:09"),
        (11 * HOUR, "Tomorr 00:35"),
        (-DAY, "Ystday 13:35"),
        (6 * DAY, "Thu 13:35"),
        (7 * DAY, "8 Jun 13:35"),
        (-2 * DAY, "30 May 13:35"),
        (366 * DAY, "1 Jun 2036"),
    ],
)
def test_relative_times(later, expected):
    assert Style(NOW, KOLKATA, RELATIVE_TIME).time(NOW + later) == expected


def test_seconds_tell_apart_the_hour_that_is_repeated():
    style = Style(zone=ZoneInfo("America/New_York"), time_format="%R %Z %s")
    assert style.time(2077767000) == "01:30 EDT 2077767000"
    assert style.time(2077770600) == "01:30 EST 2077770600"


@pytest.mark.parametrize("instant", [0, -1, LAST_TIME, 1 << 62])
def test_a_time_that_is_not_set(instant):
    assert Style(time_format="%s").time(instant, "Unknown") == "Unknown"


def test_the_date_line():
    assert Style(NOW, KOLKATA).date_line() == "Fri Jun 01 13:35:09 2035"


def test_only_a_terminal_gets_escapes():
    text = "größe\x07\x9b\u202e"
    assert Style().safe(text) == text
    assert Style(terminal=True).safe(text) == r"größe\x07\x9b\u202e"


@given(st.binary(max_size=6))
def test_no_bytes_reach_a_terminal_as_control_codes(data):
    shown = printable(data.decode(errors="surrogateescape"))
    codes = {ord(each) - 0xDC00 if "\udc80" <= each <= "\udcff" else ord(each) for each in shown}
    assert codes.isdisjoint([*range(0x20), *range(0x7F, 0xA0)])


def test_a_states_marks_keep_its_colour_unless_the_node_is_silent():
    assert state_colour("idle$") == state_colour("idle") != state_colour("idle*")
    assert state_colour("idle*") == state_colour("down")
    assert state_colour("other") is None
