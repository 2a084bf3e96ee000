"""What `rowel watch` shows: a line for each thing that differs from when it was last seen."""

from collections.abc import Iterator
from typing import NamedTuple

from rowel.client import watching
from rowel.client.records import Job
from rowel.commands import reports
from rowel.commands.invocation import Invocation
from rowel.formatting.style import Style, printable, state_colour
from rowel.model import hostlist
from rowel.model.errors import Cause, NotFound
from rowel.model.job_control import JobFilter
from rowel.model.node import Node
from rowel.model.reservation import ReservationView

_IN_SERVICE = "IN_SERVICE"


class Sighting(NamedTuple):
    kind: str
    name: str
    state: str
    detail: str = ""


def watch(invocation: Invocation, wanted: JobFilter, timeout: int | None, json: bool) -> None:
    def on_outage() -> None:
        invocation.complain("rowel: the controller is away; still watching")

    watching.check_whole_jobs(wanted.ids)
    for job_id in wanted.ids:
        listed = invocation.client.list_jobs(JobFilter((job_id,)), ["id"], include_hidden=True)
        if not any(chunk.rows for chunk in listed):
            raise NotFound(f"there is no job {job_id}", Cause.INVALID_JOB_ID)
    seen, everything = Seen(shows_past=bool(wanted.ids)), wanted == JobFilter()
    for news in watching.rounds(
        invocation.client, wanted, with_cluster=everything, seconds=timeout, on_outage=on_outage
    ):
        style = invocation.style()
        for each in seen.changes(news, style):
            if json:
                reports.show_json(invocation, {"time": style.now, **each._asdict()}, one_line=True)
            else:
                invocation.write(_line(each, style))
        invocation.stdout.flush()


class Seen:
    def __init__(self, *, shows_past: bool) -> None:
        self._shows_past = shows_past
        self._jobs: dict[int, Sighting] = {}
        self._nodes: dict[str, Sighting] = {}
        self._reservations: dict[str, Sighting] = {}

    def changes(self, news: watching.Round, style: Style) -> Iterator[Sighting]:
        if news.reservations is not None:
            present = {each.name: _reservation(each, style) for each in news.reservations}
            before, self._reservations = self._reservations, present
            yield from (Sighting("reservation", n, "GONE") for n in before if n not in present)
            yield from (new for name, new in present.items() if new != before.get(name))
        for new in map(_node, news.nodes):
            if new != self._nodes.get(new.name, Sighting("node", new.name, _IN_SERVICE)):
                self._nodes[new.name] = new
                yield new
        gone = self._jobs.keys() - {job.id for job in news.jobs} if news.afresh else news.gone_jobs
        for job_id in gone:
            self._jobs.pop(job_id, None)
        for job in news.jobs:
            old, self._jobs[job.id] = self._jobs.get(job.id), _job(job)
            if old != self._jobs[job.id] and (self._shows_past or not job.finished):
                yield self._jobs[job.id]
        self._shows_past = True  # what finishes from now on is news


def _job(job: Job) -> Sighting:
    if job.finished:
        more = f"exit {job.exit_code}:{job.exit_signal}"
    elif job.state == "PENDING":
        more = job.reason and f"({job.reason})"
    else:
        more = f"on {hostlist.fold(job.nodes)}"
    return Sighting("job", job.label, job.state, f"{job.user} {job.name} {more}".rstrip())


def _node(node: Node) -> Sighting:
    flags = {"DOWN": node.down, "DRAIN": node.drain, "FAIL": node.fail}
    state = "+".join(name for name, is_set in flags.items() if is_set)
    reason = node.outage.reason if state and node.outage else ""
    return Sighting("node", node.spec.name, state or _IN_SERVICE, reason)


def _reservation(view: ReservationView, style: Style) -> Sighting:
    words = (hostlist.fold(view.nodes), "from", style.time(view.start), "to", style.time(view.end))
    more = (view.users, view.groups, view.accounts, ",".join(view.flags))
    return Sighting("reservation", view.name, view.state, " ".join(filter(None, (*words, *more))))


def _line(sighting: Sighting, style: Style) -> str:
    kind, name, state, detail = map(printable, sighting)
    colour, padded = style.colour and state_colour(state), f"{state:<10}"
    shown = f"\x1b[{colour}m{padded}\x1b[0m" if colour else padded
    return f"{style.time(style.now)}  {kind:<11}  {name:<12}  {shown}  {detail}".rstrip() + "\n"
