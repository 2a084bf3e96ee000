"""`rowel timeline`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from rowel.commands import reports
from rowel.commands.invocation import Invocation
from rowel.commands.rowel.shared_options import Address, Conf, Json, aimed
from rowel.model import hostlist
from rowel.model.calendar import Kind, Span
from rowel.model.durations import YEAR, parse_duration
from rowel.model.errors import InvalidArgument
from rowel.model.job_control import JobFilter
from rowel.model.node_view import NodeView
from rowel.model.values import split_list

_COLUMNS = (
    *("id", "array_id", "array_task", "name", "state"),
    *("start_time", "end_time", "nodes", "planned_nodes", "cpus"),
)


def timeline(
    context: typer.Context,
    span: Annotated[
        str, typer.Option("--span", "-t", metavar="TIME", help="Look this far ahead.")
    ] = "12:00:00",
    partition: Annotated[
        str | None,
        typer.Option("--partition", "-p", metavar="PARTITIONS", help="Only these partitions."),
    ] = None,
    nodelist: Annotated[
        str | None, typer.Option("--nodelist", "-w", metavar="HOSTS", help="Only these nodes.")
    ] = None,
    rows: Annotated[
        int, typer.Option(min=1, metavar="N", help="Draw at most N rows, which nodes then share.")
    ] = 24,
    chart: Annotated[bool, typer.Option("--chart", help="Draw the chart in a pipe too.")] = False,
    json: Json = False,
    config: Conf = None,
    controller: Address = None,
) -> None:
    """Show nodes against time, with running jobs, planned starts and reservations."""
    invocation = aimed(context.obj, config, controller)
    length = parse_duration(span)
    if not 0 < length <= YEAR:
        raise InvalidArgument(f"--span is from a minute to a year, and not {span}")
    if chart and json:
        raise InvalidArgument("give one of --chart and --json")
    style, nodes = invocation.style(), _chosen_nodes(invocation, partition, nodelist)
    start, end = style.now, style.now + length
    cpus = {node.name: node.record.spec.cpus for node in nodes}
    everything = (
        *_reservations(invocation, start, end),
        *_jobs(invocation),
        *_outages(nodes, start, end),
    )
    spans = [
        each
        for each in sorted(everything, key=lambda each: each.start)
        if each.start < end and any(name in cpus for name in each.nodes)
    ]
    if json:
        reports.show_json(invocation, {"start": start, "end": end, "spans": spans})
    elif chart or invocation.on_terminal:
        from rowel.formatting.timeline import Chart

        drawing = Chart(cpus, style, length, reports.width(invocation), rows)
        for each in spans:
            drawing.add(each)
        reports.show_rich(invocation, *drawing.lines())
    else:
        table = (
            (
                s.kind,
                s.job or "-",
                style.time(s.start),
                style.time(s.end),
                hostlist.fold(s.nodes),
                s.name,
            )
            for s in spans
        )
        reports.show_table(invocation, ("KIND", "JOB", "START", "END", "NODES", "NAME"), table)


def _chosen_nodes(
    invocation: Invocation, partitions: str | None, hosts: str | None
) -> list[NodeView]:
    nodes = everything = invocation.client.nodes()
    if hosts is not None:
        names = set(hostlist.expand(hosts))
        if unknown := names - {node.name for node in everything}:
            raise InvalidArgument(f"there is no node {min(unknown)}")
        nodes = [node for node in nodes if node.name in names]
    if partitions is not None:
        wanted = set(split_list(partitions))
        if unknown := wanted - {each.record.name for each in invocation.client.partitions()}:
            raise InvalidArgument(f"there is no partition {min(unknown)}")
        nodes = [node for node in nodes if wanted.intersection(node.partitions)]
    if not nodes:
        raise InvalidArgument("no node is chosen")
    return nodes


def _reservations(invocation: Invocation, start: int, end: int) -> Iterator[Span]:
    for series in invocation.client.calendar(start, end):
        kind = Kind.MAINTENANCE if series.is_maintenance else Kind.RESERVATION
        for window in series.occurrences:
            yield Span(
                kind, series.reservation.name, window.start, window.end, series.reservation.nodes
            )


def _jobs(invocation: Invocation) -> Iterator[Span]:
    wanted = JobFilter(states=("RUNNING", "PENDING"))
    for chunk in invocation.client.list_jobs(wanted, _COLUMNS, include_hidden=True):
        rows = zip(*(getattr(chunk, column) for column in _COLUMNS), strict=True)
        for job, array, task, name, state, start, end, nodes, planned, cpus in rows:
            kind, hosts = (Kind.PLANNED, planned) if state == "PENDING" else (Kind.RUNNING, nodes)
            if hosts:
                label = f"{array}_{task}" if task >= 0 else str(job)
                yield Span(kind, name, start, end, tuple(hostlist.expand(hosts)), label, cpus)


def _outages(nodes: list[NodeView], start: int, end: int) -> Iterator[Span]:
    """Unless its return is booked, a node is shown out of service throughout."""
    alike: dict[tuple[str, int], list[str]] = {}
    for node in nodes:
        if not (node.healthy and node.record.in_service):
            reason = node.record.outage.reason if node.record.outage else node.label()
            alike.setdefault((reason, node.record.resume_at or end), []).append(node.name)
    for (reason, until), names in alike.items():
        yield Span(Kind.UNAVAILABLE, reason, start, until, tuple(names))
