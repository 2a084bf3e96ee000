"""Reservations as iCalendar, and as a banner for those who log in."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import icalendar

import rowel
from rowel.formatting.style import Style, printable
from rowel.model import hostlist
from rowel.model.calendar import Series
from rowel.model.durations import DAY, HOUR, MINUTE
from rowel.model.reservation import ReservationView, Window

_BANNER_WIDTH = 78
_LONGEST_NODE_LIST = 60


class _Text(icalendar.vText):
    """The library's own escaping turns a backslash and an N into a line break."""

    def to_ical(self) -> bytes:
        return re.sub(r"[\\;,]", r"\\\g<0>", self).replace("\n", "\\n").encode()


def as_icalendar(cluster: str, calendar: Sequence[Series], now: int) -> bytes:
    """An event for each occurrence, in UTC, so that no reader can take a rule or a zone amiss."""
    document = icalendar.Calendar()
    document.add("prodid", f"-//Rowel//Rowel {rowel.__version__}//EN")
    document.add("version", "2.0")
    document.add("x-wr-calname", f"Reservations on {cluster}")
    for series in calendar:
        summary, description = _title(series), "\n".join(_facts(series.reservation))
        for window in series.occurrences:
            event = icalendar.Event()
            event.add("uid", f"{series.serial}-{window.start}@{cluster}.rowel")
            for name, instant in {
                "dtstamp": now,
                "dtstart": window.start,
                "dtend": window.end,
            }.items():
                event.add(name, datetime.fromtimestamp(instant, UTC))
            event.add("summary", _Text(summary))
            event.add("description", _Text(description))
            event.add("transp", "TRANSPARENT")  # it is the nodes that are busy, not the reader
            document.add_component(event)
    return bytes(document.to_ical())


def as_banner(cluster: str, calendar: Sequence[Series], style: Style) -> Iterator[str]:
    """The next occurrence of each. With no reservation there is no banner."""
    if calendar:
        yield f"Reservations on {cluster}:"
    for series in sorted(calendar, key=lambda each: each.occurrences[0].start):
        window, reservation = series.occurrences[0], series.reservation
        again = ", recurring" if len(series.occurrences) > 1 else ""
        yield ""
        yield f"  {_title(series)}, {_distance(window.start - style.now)}{again}"
        yield f"    {_period(window, style)}, on {_extent(reservation)}"
        yield from textwrap.wrap(
            printable(reservation.comment),
            _BANNER_WIDTH,
            initial_indent="    ",
            subsequent_indent="    ",
        )


def _title(series: Series) -> str:
    kind = "Maintenance" if series.is_maintenance else "Reservation"
    return f"{kind} {printable(series.reservation.name)}"


def _facts(reservation: ReservationView) -> Iterator[str]:
    facts = {
        "Nodes": hostlist.fold(reservation.nodes),
        "Users": reservation.users,
        "Groups": reservation.groups,
        "Accounts": reservation.accounts,
        "Comment": reservation.comment,
    }
    return (f"{name}: {printable(value)}" for name, value in facts.items() if value)


def _extent(reservation: ReservationView) -> str:
    if "ALL_NODES" in reservation.flags:
        return "all nodes"
    nodes = hostlist.fold(reservation.nodes)
    return (
        f"{len(reservation.nodes)} nodes" if len(nodes) > _LONGEST_NODE_LIST else nodes or "no node"
    )


def _period(window: Window, style: Style) -> str:
    start, end = (datetime.fromtimestamp(each, style.zone) for each in (window.start, window.end))
    until = f"{end:%H:%M}" if end.date() == start.date() else f"{end:%a %Y-%m-%d %H:%M}"
    return f"{start:%a %Y-%m-%d %H:%M} to {until} {end:%Z}".rstrip()


def _distance(seconds: int) -> str:
    for unit, name in ((DAY, "days"), (HOUR, "hours"), (MINUTE, "minutes")):
        if seconds >= 2 * unit:
            return f"in {round(seconds / unit)} {name}"
    return "in a minute" if seconds > 0 else "now"
