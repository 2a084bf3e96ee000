"""`rowel calendar`."""

from typing import Annotated

import typer

from rowel.commands import reports
from rowel.commands.invocation import Invocation
from rowel.commands.refusals import Exit
from rowel.commands.rowel.shared_options import Address, Conf, Json, aimed
from rowel.model import hostlist
from rowel.model.calendar import Series
from rowel.model.durations import DAY

_DAYS, _BANNER_DAYS, _MOST_DAYS = 365, 14, 36500


def calendar(
    context: typer.Context,
    days: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=_MOST_DAYS,
            metavar="N",
            help=f"Look this far ahead: by default {_DAYS} days, or {_BANNER_DAYS} with --motd.",
        ),
    ] = None,
    maintenance: Annotated[
        bool, typer.Option("--maintenance", help="Only reservations with the flag MAINT.")
    ] = False,
    motd: Annotated[bool, typer.Option("--motd", help="Write a login banner.")] = False,
    ics: Annotated[bool, typer.Option("--ics", help="Write iCalendar on a terminal too.")] = False,
    json: Json = False,
    config: Conf = None,
    controller: Address = None,
) -> None:
    """Write the reservations as iCalendar, or on a terminal as a table."""
    from rowel.formatting.calendar import as_banner, as_icalendar

    if motd + ics + json > 1:
        raise Exit("rowel: error: give one of --motd, --ics and --json")
    invocation = aimed(context.obj, config, controller)
    client, now = invocation.client, invocation.now
    end = now + DAY * (days or (_BANNER_DAYS if motd else _DAYS))
    found = [each for each in client.calendar(now, end) if each.is_maintenance or not maintenance]
    if json:
        reports.show_json(invocation, {"reservations": found})
    elif motd:
        for line in as_banner(client.describe().name, found, invocation.style()):
            invocation.say(line)
    elif invocation.on_terminal and not ics:
        _show_agenda(invocation, found)
    else:
        invocation.write(as_icalendar(client.describe().name, found, now))


def _show_agenda(invocation: Invocation, found: list[Series]) -> None:
    time = invocation.style().time
    rows = [
        (
            series.reservation.name,
            time(series.occurrences[0].start),
            time(series.occurrences[0].end),
            len(series.occurrences),
            hostlist.fold(series.reservation.nodes),
        )
        for series in sorted(found, key=lambda each: each.occurrences[0].start)
    ]
    reports.show_table(invocation, ("Reservation", "Next start", "End", "Times", "Nodes"), rows)
    invocation.hint("for iCalendar, send this to a file: rowel calendar > reservations.ics")
