"""`scontrol show`."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

import rowel
from rowel.commands import documents
from rowel.commands.invocation import Invocation
from rowel.commands.jobs.values import read_hosts
from rowel.commands.refusals import Exit, refusing
from rowel.commands.scontrol import pings
from rowel.commands.scontrol.words import Session, expand, spelling
from rowel.formatting import config_values, job_values, records
from rowel.formatting.style import Style
from rowel.model import hostlist
from rowel.model.errors import Cause, InvalidArgument
from rowel.model.job_control import JobFilter
from rowel.model.job_ids import JobId

Shown = TypeVar("Shown")


def show(session: Session, words: list[str]) -> int | None:
    entity, equals, name = words[0].partition("=")
    names = [name] * bool(equals) + words[1:]
    found = expand(entity, [*ENTITIES, *_ALIASES, *REFUSED])
    if len(names) > 1:
        raise Exit("too many arguments for keyword:show")
    if found is None:
        raise Exit(f"invalid entity:{entity} for keyword:show")
    if found in REFUSED:
        raise Exit(f"scontrol: error: show {spelling(found)} is not supported by Rowel")
    try:
        return ENTITIES[_ALIASES.get(found, found)](session, names[0] if names else None)
    except Exit as ending:
        raise Exit(status=ending.status) if session.quiet else ending from None


def _print(
    session: Session,
    kind: str,
    found: Sequence[Shown],
    lines: Callable[[Shown, Style], Iterable[str]],
    nothing: str,
    missing: Iterable[str] = (),
) -> int:
    """`nothing` is printed for an empty cluster, and `missing` for names that are not found."""
    invocation, complaints = session.invocation, list(missing)
    if documents.wanted(session.arguments):
        if found or not complaints:
            documents.write(invocation, session.arguments, kind, found)
        invocation.complain(*complaints)
        return int(bool(complaints))
    style, one_line = invocation.style(), "oneliner" in session.arguments
    for each in found:
        invocation.write(
            records.joined(lines(each, style), style, one_line=one_line, spaced=kind != "licenses")
        )
    for line in () if session.quiet else complaints or [nothing] * bool(nothing and not found):
        invocation.say(line)
    return int(bool(complaints))


def _shows_all(session: Session) -> bool:
    return session.arguments.last_of("all", "hide") == "all"


def _job_rows(session: Session, name: str | None, *, steps: bool) -> list[Any]:
    with refusing("slurm_load_jobs error: {}"):
        ids = (JobId.parse(name),) if name else ()
        chunks = session.invocation.client.list_jobs(
            JobFilter(ids),
            job_values.ALL_COLUMNS,
            include_hidden=bool(ids) or _shows_all(session),
            row_per_step=steps,
            ids_must_exist=True,
        )
        rows = list(job_values.records(chunks))
        if name and not rows and not steps:
            raise InvalidArgument(f"there is no job {name}", Cause.INVALID_JOB_ID)
        return rows


def _jobs(session: Session, name: str | None) -> int:
    lines = partial(records.job_lines, details="details" in session.arguments)
    return _print(
        session, "jobs", _job_rows(session, name, steps=False), lines, "No jobs in the system"
    )


def _steps(session: Session, name: str | None) -> int:
    rows = _job_rows(session, name, steps=True)
    missing = [f"Job step {name} not found"] if name and not rows else []
    return _print(session, "steps", rows, records.step_lines, "No job steps in the system", missing)


def _nodes(session: Session, name: str | None) -> int:
    with refusing("slurm_load_node error: {}"):
        names = hostlist.expand(name) if name and name.upper() != "ALL" else []
        nodes = session.invocation.client.nodes(names)
    if not names and "future" not in session.arguments:
        nodes = [node for node in nodes if not node.record.future]
    known = {node.name for node in nodes}
    missing = (f"Node {each} not found" for each in names if each not in known)
    lines = partial(records.node_lines, details="details" in session.arguments)
    return _print(session, "nodes", nodes, lines, "No nodes in the system", missing)


def _partitions(session: Session, name: str | None) -> int:
    with refusing("slurm_load_partitions error: {}"):
        partitions = session.invocation.client.partitions()
    visible = (each for each in partitions if each.visible or _shows_all(session))
    found = [each for each in visible if not name or each.record.name == name]
    missing = [f"Partition {name} not found"] if name and not found else []
    return _print(
        session,
        "partitions",
        found,
        records.partition_lines,
        "No partitions in the system",
        missing,
    )


def _reservations(session: Session, name: str | None) -> int:
    with refusing("slurm_load_reservations error: {}"):
        found = [
            each
            for each in session.invocation.client.reservations()
            if not name or each.name == name
        ]
    missing = [f"Reservation {name} not found"] if name and not found else []
    return _print(
        session,
        "reservations",
        found,
        records.reservation_lines,
        "No reservations in the system",
        missing,
    )


def _licenses(session: Session, name: str | None) -> int:
    with refusing("slurm_load_licenses error: {}"):
        licenses = session.invocation.client.describe().licenses
    found = [each for each in licenses if not name or each.name == name]
    nothing = "" if licenses else "No licenses configured in Slurm."
    return _print(session, "licenses", found, lambda each, _: records.license_lines(each), nothing)


def _config(session: Session, name: str | None) -> None:
    invocation, style = session.invocation, session.invocation.style()
    _no_document(session, "config")
    with refusing("slurm_load_ctl_conf error: {}"):
        info = invocation.client.describe()
    settings = config_values.with_defaults(info.settings) | {
        "BOOT_TIME": style.time(info.start_time),
        "NEXT_JOB_ID": str(info.next_job_id),
        "SLURM_VERSION": rowel.SLURM_RELEASE,
    }
    invocation.say(f"Configuration data as of {style.time(invocation.now)}")
    for key in sorted(settings, key=str.lower):
        invocation.say(f"{key:<23} = {settings[key]}")
    for line in ("", *pings.lines_after_config(invocation, info)):
        invocation.say(line)


def _hostnames(session: Session, pattern: str | None) -> None:
    invocation = session.invocation
    _no_document(session, "hostnames")
    if pattern is None:
        pattern = invocation.environment.get("SLURM_JOB_NODELIST") or invocation.environment.get(
            "SLURM_NODELIST"
        )
    if pattern is None:
        raise Exit("scontrol: error: host list is empty")
    with refusing(f"Invalid hostlist: {pattern}"):
        for name in hostlist.expand(pattern):
            invocation.say(name)


def _hostlist(session: Session, names: str | None, *, ordered: bool) -> None:
    invocation = session.invocation
    _no_document(session, "hostlist")
    if names is None:
        raise Exit("invalid encode argument")
    with refusing(f"Invalid hostlist: {names}"):
        in_file = names == "-" or names.startswith("/")
        hosts = hostlist.expand(_host_file(invocation, names) if in_file else names)
    invocation.say(hostlist.fold(sorted(hosts, key=hostlist.sort_key) if ordered else hosts))


def _host_file(invocation: Invocation, name: str) -> str:
    try:
        if name == "-":
            return read_hosts(invocation.stdin, "surrogateescape")
        with invocation.path(name).open("rb") as file:
            return read_hosts(file, "surrogateescape")
    except OSError as error:
        raise Exit(f"Can not open {name}", hint=str(error.strerror)) from None


def _no_document(session: Session, entity: str) -> None:
    if documents.wanted(session.arguments):
        raise Exit(f"scontrol: error: show {entity} has no JSON or YAML form")


ENTITIES: dict[str, Callable[[Session, str | None], int | None]] = {
    "j|obs": _jobs,
    "n|odes": _nodes,
    "pa|rtitions": _partitions,
    "r|eservations": _reservations,
    "st|eps": _steps,
    "li|censes": _licenses,
    "c|onfig": _config,
    "hostn|ames": _hostnames,
    "hostl|ist": partial(_hostlist, ordered=False),
    "hostlists|orted": partial(_hostlist, ordered=True),
}
_ALIASES = {
    "jobi|d": "j|obs",
    "noden|ame": "n|odes",
    "partitionn|ame": "pa|rtitions",
    "reservationn|ame": "r|eservations",
}
REFUSED = (
    *("al|iases", "as|soc_mgr", "bbstat", "bu|rstbuffer", "d|aemons", "dwstat", "fe|deration"),
    *("fr|ontend", "resources", "sl|urmd", "top|ology"),
)
