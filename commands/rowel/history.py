"""`rowel history`."""

import pwd
from collections.abc import Iterator
from functools import cache
from typing import Annotated

import typer

from rowel.commands import reports
from rowel.commands.invocation import Invocation
from rowel.commands.rowel.shared_options import Address, Conf, Json, aimed
from rowel.formatting.style import Style
from rowel.model.accounting import Difference, Event, ReservationUse, Subject
from rowel.model.durations import HOUR
from rowel.model.errors import InvalidArgument, NotFound
from rowel.model.values import parse_choice

_OPERANDS = f"[{'|'.join(Subject)}] NAME"


def history(
    context: typer.Context,
    words: Annotated[
        list[str],
        typer.Argument(metavar=_OPERANDS, help="The kind is needed only if a name is of two."),
    ],
    json: Json = False,
    config: Conf = None,
    controller: Address = None,
) -> None:
    """Show who changed a reservation, node or job, and when, also after it has gone.

    For a reservation, also show how much of it was used.
    """
    invocation = aimed(context.obj, config, controller)
    events, uses = _find(invocation, words)
    user = cache(_user_name)
    if json:
        documents = [_document(event, user(event.uid)) for event in events]
        reports.show_json(invocation, {"events": documents, "uses": uses})
        return
    style = invocation.style()
    several = len({event.name for event in events}) > 1  # the tasks of an array
    rows = (
        [style.time(event.time), *[event.name] * several, user(event.uid), event.action, changes]
        for event in events
        for changes in [", ".join(_change(style, each) for each in event.differences)]
    )
    reports.show_table(invocation, ["TIME", *["JOB"] * several, "BY", "ACTION", "CHANGES"], rows)
    for line in _use_lines(style, uses):
        invocation.say(line)


def _find(invocation: Invocation, words: list[str]) -> tuple[list[Event], list[ReservationUse]]:
    """A name alone is of whichever kind has had it."""
    *kind, name = words
    if len(kind) > 1:
        raise InvalidArgument(f"history takes {_OPERANDS}")
    if kind:
        return invocation.client.history(Subject(parse_choice(kind[0], Subject)), name)
    found = {}
    for subject in Subject:
        try:
            found[subject] = invocation.client.history(subject, name)
        except (NotFound, InvalidArgument):  # it need not be a job's id
            continue
    if len(found) > 1:
        raise InvalidArgument(f"{name} is a {' and a '.join(found)}: put one of these before it")
    if not found:
        raise NotFound(f"there has been no reservation, node or job {name}")
    return found.popitem()[1]


def _user_name(uid: int | None) -> str:
    try:
        return "(rowel)" if uid is None else pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)


def _document(event: Event, user: str) -> dict[str, object]:
    def value(change: Difference, text: str) -> object:
        return (int(text) if change.is_time else text) if text else None

    return {
        **{name: getattr(event, name) for name in ("subject", "name", "time", "uid", "action")},
        "user": None if event.uid is None else user,
        "changes": [
            {"field": each.field, "old": value(each, each.old), "new": value(each, each.new)}
            for each in event.differences
        ],
    }


def _change(style: Style, change: Difference) -> str:
    old, new = (
        style.time(int(text), "never") if text and change.is_time else text
        for text in (change.old, change.new)
    )
    return f"{change.field}: {old} -> {new or '(none)'}" if old else f"{change.field}: {new}"


def _use_lines(style: Style, uses: list[ReservationUse]) -> Iterator[str]:
    if uses:
        yield ""
    for use in uses:
        lead = f"Made {style.time(use.created)}: " if len(uses) > 1 else ""
        reserved, used = use.reserved_cpu_seconds, use.used_cpu_seconds
        jobs = f"{use.jobs} job{'s' * (use.jobs != 1)}"
        if reserved:
            hours = f"{used / HOUR:.2f} of {reserved / HOUR:.2f} reserved CPU-hours"
            yield f"{lead}{jobs} used {hours} ({used / reserved:.0%})."
        else:
            yield f"{lead}It has held no CPU yet; {jobs} used {used / HOUR:.2f} CPU-hours."
