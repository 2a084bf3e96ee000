"""When repeating reservations are open, against dateutil's slow and plain answer."""

from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from dateutil.rrule import rrulestr
from hypothesis import given
from hypothesis import strategies as st

from rowel.controller.service.handlers.zones import find_zone
from rowel.model.durations import DAY, HOUR
from rowel.model.errors import InvalidArgument
from rowel.model.limits import LAST_TIME, UNLIMITED
from rowel.model.recurrence import Recurrence
from rowel.model.recurrence_rules import by_rule
from rowel.model.reservation import Flag, Reservation

BERLIN = "Europe/Berlin"
ZONES = [
    BERLIN,
    "UTC",
    "America/New_York",
    "Australia/Lord_Howe",
    "Pacific/Kiritimati",
    "Etc/GMT+12",
]
RULES = {
    Flag.DAILY: "FREQ=DAILY",
    Flag.WEEKLY: "FREQ=WEEKLY",
    Flag.WEEKDAY: "FREQ=DAILY;BYDAY=MO,TU,WE,TH,FR",
    Flag.WEEKEND: "FREQ=DAILY;BYDAY=SA,SU",
}


def instant(text, zone=BERLIN):
    return int(datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(zone)).timestamp())


def shown(times):
    return [datetime.fromtimestamp(t, ZoneInfo(BERLIN)).strftime("%F %H:%M") for t in times]


def repeating(period, first, zone=BERLIN, length=HOUR):
    recurrence = Recurrence.by_period(period, first, find_zone(zone))
    return Reservation("r", 1, first, first + length, recurrence=recurrence)


def starts(rule, start="2035-01-01T08:00"):
    return by_rule(rule, instant(start), find_zone(BERLIN)).starts


@given(
    st.sampled_from(list(RULES)),
    st.sampled_from(ZONES),
    st.integers(0, 48 * 365).map(lambda halves: instant("2035-01-01") + 1800 * halves),
    st.integers(0, 200 * DAY),
)
def test_a_period_keeps_to_the_wall_clock(period, zone, first, later):
    rule = rrulestr(RULES[period], dtstart=datetime.fromtimestamp(first, ZoneInfo(zone)))
    every = [first, *(t for each in islice(rule, 230) if (t := int(each.timestamp())) > first)]
    start, end = first + later, first + later + 20 * DAY
    found = repeating(period, first, zone).occurrences(start, end)
    assert [each.start for each in found] == [t for t in every if start - HOUR < t < end]


def test_a_time_that_the_clocks_skip_moves_for_that_day_alone():
    first = instant("2035-03-24T02:30")
    found = repeating(Flag.DAILY, first).occurrences(first, first + 2 * DAY)
    assert shown(each.start for each in found) == [
        *("2035-03-24 02:30", "2035-03-25 03:30", "2035-03-26 02:30")
    ]


def test_windows_that_are_longer_than_their_period_are_each_given():
    reservation = repeating(Flag.HOURLY, HOUR, length=2 * HOUR)
    assert [each.start // HOUR for each in reservation.occurrences(3 * HOUR, 5 * HOUR)] == [2, 3, 4]


def test_series_that_meet_only_between_two_changes_of_the_clocks_meet():
    berlin = repeating(Flag.DAILY, instant("2035-04-02T14:00"))
    for hour, meets in (("09", True), ("10", False)):
        first = instant(f"2035-04-02T{hour}:00", "America/New_York")
        assert berlin.meets(repeating(Flag.DAILY, first, "America/New_York")) is meets


def test_a_series_meets_a_window_a_century_on():
    daily = repeating(Flag.DAILY, instant("2035-01-01T08:00"))
    for clock, meets in (("08:59", True), ("09:00", False)):
        start = instant(f"2135-07-01T{clock}")
        once = Reservation("o", 2, start, start + 60)
        assert daily.meets(once) is once.meets(daily) is meets


def test_a_period_ends_with_the_last_year_that_can_be_printed():
    first = LAST_TIME - HOUR
    assert len(list(repeating(Flag.DAILY, first).occurrences(first, UNLIMITED))) == 1


def test_the_second_tuesday_of_each_month():
    assert shown(starts("rrule:freq=monthly;byday=2tu;until=20350410")) == [
        *("2035-01-09 08:00", "2035-02-13 08:00", "2035-03-13 08:00", "2035-04-10 08:00")
    ]


def test_an_end_in_utc_is_an_instant():
    assert len(starts("FREQ=DAILY;UNTIL=20350102T070000Z")) == 2
    assert len(starts("FREQ=DAILY;UNTIL=20350102T070000")) == 1


@pytest.mark.parametrize("year", [2027, 2036, 2088])
@pytest.mark.parametrize(
    "rule",
    [
        "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=29;COUNT=2",
        "FREQ=YEARLY;BYWEEKNO=1,53;BYDAY=MO;COUNT=9",
        "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1;COUNT=110",
        "FREQ=WEEKLY;INTERVAL=3;BYDAY=SU,WE;WKST=SU;BYHOUR=6,18;BYMINUTE=15;COUNT=600",
    ],
)
def test_a_rule_gives_what_dateutil_gives_in_the_real_years(rule, year):
    origin = datetime(year, 12, 30, 8, tzinfo=ZoneInfo(BERLIN))
    expected = tuple(int(each.timestamp()) for each in rrulestr(rule, dtstart=origin))
    assert starts(rule, f"{year}-12-30T08:00") == expected


@pytest.mark.parametrize(
    ("rule", "complaint"),
    [
        ("FREQ=SECONDLY;COUNT=5", "FREQ takes"),
        ("FREQ=DAILY", "needs one end"),
        ("FREQ=DAILY;COUNT=2;UNTIL=20360101", "needs one end"),
        ("COUNT=2", "needs a FREQ"),
        ("FREQ=DAILY;COUNT=99999999999", "at most 1000"),
        ("FREQ=HOURLY;UNTIL=20400101", "at most 1000"),
        ("FREQ=YEARLY;UNTIL=20990101", "within 10 years"),
        ("FREQ=YEARLY;COUNT=50", "matches 11 times"),
        ("FREQ=HOURLY;BYMONTH=2;BYMONTHDAY=30;COUNT=1", "matches no time"),
        ("FREQ=DAILY;UNTIL=20340101", "matches no time"),
        ("FREQ=DAILY;UNTIL=20350230", "no date"),
        ("FREQ=MONTHLY;BYDAY=53MO;COUNT=1", "never comes"),
        ("FREQ=HOURLY;INTERVAL=2;BYHOUR=9;COUNT=1", "never comes"),
        ("FREQ=DAILY;BYMINUTE=1,2;COUNT=1", "one minute"),
        ("FREQ=DAILY;INTERVAL=0;COUNT=1", "INTERVAL takes"),
        ("FREQ=WEEKLY;BYDAY=2TU;COUNT=1", "only in a month"),
        ("FREQ=DAILY;BYSETPOS=2;COUNT=1", "cannot have BYSETPOS"),
        ("FREQ=DAILY;COUNT=1;COUNT=2", "repeated part"),
        ("FREQ=DAILY;COUNT=1\nEXDATE:20350101", "COUNT takes"),
        ("FREQ=DAILY;COUNT=1;BYHOUR=" + "1," * 100, "longer than"),
    ],
)
def test_a_rule_that_is_wrong_or_past_a_limit_is_refused(rule, complaint):
    with pytest.raises(InvalidArgument, match=complaint):
        starts(rule)


@pytest.mark.parametrize(
    "name", ["Mars/Olympus", "../../etc/passwd", "/etc/localtime", "Europe", ""]
)
def test_only_zones_are_found(name):
    assert find_zone(name) is None
