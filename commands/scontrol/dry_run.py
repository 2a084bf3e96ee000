"""`--dry-run`: a command is read as ever, and its change to a reservation is only tried."""

import io
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NoReturn

from rowel.client.client import Client
from rowel.commands import prose, reports
from rowel.commands.invocation import Invocation
from rowel.commands.refusals import Exit
from rowel.commands.scontrol.rehearsal import NO_DRY_RUN
from rowel.formatting import advice
from rowel.model import hostlist
from rowel.model.advice import Impact
from rowel.model.errors import RowelError
from rowel.model.reservation import ReservationView
from rowel.model.resources import format_counted
from rowel.model.words import counted, listed
from rowel.proto.wire import from_wire

_VERBS = {
    "CreateReservation": "created",
    "UpdateReservation": "updated",
    "DeleteReservation": "deleted",
}


def rehearse(invocation: Invocation, run: Callable[[Invocation], object], json: bool) -> NoReturn:
    """`run` is given a client that can change nothing, and what it prints is thrown away."""
    muted = replace(invocation, stdout=io.BytesIO())
    muted.client = _Rehearsal(invocation, json)
    run(muted)
    raise Exit(NO_DRY_RUN)


class _Rehearsal(Client):
    def __init__(self, invocation: Invocation, json: bool) -> None:
        super().__init__(invocation.client.connection)
        self._invocation, self._json = invocation, json

    def _change(self, method: str, /, **fields: Any) -> NoReturn:
        """A refusal is raised as the real one would be, so its words and status are the same."""
        if method not in _VERBS:
            raise Exit(NO_DRY_RUN)
        impact = from_wire(self.call(f"Try{method}", **fields), Impact)
        if self._json:
            reports.show_json(self._invocation, impact)
        else:
            _show(prose.Page(self._invocation), impact, _VERBS[method])
        if impact.refusal:
            raise RowelError(impact.refusal.detail, impact.refusal.known_cause)
        raise Exit(status=0)


def _show(page: prose.Page, impact: Impact, verb: str) -> None:
    shown, style = impact.reservation, page.style
    subject = f"Reservation {shown.name}" if shown else "The reservation"
    if impact.refusal:
        page.text(f"{subject} would not be {verb}: {impact.refusal.detail}.", prose.RED)
    else:
        page.text(f"{subject} would be {verb}.", prose.GREEN)
    if shown:
        _show_reservation(page, impact, shown, verb)
    for heading, found, more in (
        ("Other reservations on those nodes", impact.conflicts, 0),
        ("Running jobs in the way", impact.running, impact.more_running),
    ):
        if found:
            page.heading(heading)
            page.table(
                advice.OBSTACLE_HEADERS, [advice.obstacle_row(style, o) for o in found], more
            )
    if not impact.refusal:
        _show_pending(page, impact)
    page.gap()
    page.text("This was a dry run. Nothing has changed.", prose.DIM)


def _show_reservation(page: prose.Page, impact: Impact, shown: ReservationView, verb: str) -> None:
    page.heading("The reservation")
    start = advice.moment(page.style, shown.start)
    end = advice.moment(page.style, shown.end, since=shown.start)
    held = [f"{counted(shown.cpus, 'CPU')} on {hostlist.fold(shown.nodes)}"] if shown.nodes else []
    held += filter(None, (format_counted(shown.gres), shown.licenses))
    page.text(f"It has {listed(held) or 'no node'} from {start} to {end}.")
    if shown.flags:
        page.text(f"Its flags are {','.join(shown.flags)}.")
    if shown.rule:
        page.text(f"It repeats by the rule {shown.rule}.")
    for change, names in (("gains", impact.added_nodes), ("loses", impact.removed_nodes)):
        if names and verb == "updated":
            page.text(f"It {change} {hostlist.fold(names)}.")
    if impact.reserved_cpu_hours:
        page.text(_cost(impact, verb))


def _cost(impact: Impact, verb: str) -> str:
    hours = f"{impact.reserved_cpu_hours:,.1f} CPU-hours"
    if verb == "deleted":
        return f"Deleting it gives back {hours}."
    idle = f", and leaves {impact.idle_cpu_hours:,.1f} more idle while its nodes drain"
    return f"It sets aside {hours}{idle if round(impact.idle_cpu_hours, 1) else ''}."


def _show_pending(page: prose.Page, impact: Impact) -> None:
    page.heading("Pending jobs")
    lead = "At least " if impact.more_pending else ""
    page.text(
        f"{lead}{listed(list(advice.effects(impact.pending))) or 'No planned start would move'}."
    )
    if impact.pending:
        rows = [advice.affected_row(page.style, each) for each in impact.pending]
        page.table(advice.AFFECTED_HEADERS, rows, impact.more_pending)
    if impact.unplanned:
        page.text(f"{counted(impact.unplanned, 'job')} would have no planned start either way.")
