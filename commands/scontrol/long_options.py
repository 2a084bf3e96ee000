"""Reservations with long options: `scontrol create-reservation --name N --nodes LIST ...`.

No script expects Slurm's words here, so a refusal names its cause and the offending value.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rowel.commands.command import Command, common_options
from rowel.commands.invocation import Invocation
from rowel.commands.options import Arguments, option
from rowel.commands.refusals import Exit
from rowel.commands.scontrol.rehearsal import with_dry_run
from rowel.commands.scontrol.reservations import EARLIEST, read_time, say_start, zoned
from rowel.commands.scontrol.words import Session
from rowel.model.durations import parse_duration, parse_seconds
from rowel.model.edits import ListEdit
from rowel.model.errors import RowelError
from rowel.model.record import replace
from rowel.model.reservation import ReservationChanges
from rowel.model.reservation_amounts import parse_cores
from rowel.model.values import parse_count

Value = TypeVar("Value")

_NAME = option("--name=NAME", "The reservation's name.", completes="reservation")
_DURATION = option("--duration=MINUTES", "How long it lasts: minutes, H:M:S or D-H.")
_KINDS = {"nodes": "node", "users": "user", "accounts": "", "flags": "flag"}
_RESOURCES = ("nodes", "node-count", "cores", "tres", "tres-per-node", "licenses")
# What both a new reservation and a change may be given.
_SETTINGS = [
    _DURATION,
    option("--start-time=TIME", "When it starts: in Slurm's forms or RFC 3339, or `earliest`."),
    option("--node-count=COUNT", "That many nodes, of Rowel's choosing."),
    option("--partition=NAME", "Where counted nodes and cores come from.", completes="partition"),
    option("--cores=COUNT", "That many cores in all, or a count for each named node."),
    option("--tres=LIST", "Totals, such as cpu=8,gres/gpu=2."),
    option("--tres-per-node=LIST", "Amounts on each node, such as gres/gpu=1."),
    option("--licenses=LIST", "Licenses, such as solver:3.", completes="license"),
    option(
        "--allowed-partitions=LIST", "The partitions whose jobs may use it.", completes="partition"
    ),
    option("--max-start-delay=TIME", "How long a job with --signal=R: may keep its jobs waiting."),
    option("--recurrence=RULE", "Repeat by an RFC 5545 rule, which has a COUNT or an UNTIL."),
    option("--time-zone=ZONE", "The zone in which it repeats, and of --start-time (default TZ)."),
]


def run(session: Session, name: str, words: list[str]) -> int:
    return COMMANDS[name].main(session.invocation, words)


def _create(invocation: Invocation, arguments: Arguments) -> None:
    wanted = [name for name in _RESOURCES if name in arguments] or ["nodes"]
    _require(arguments, "name", *wanted, "duration")
    with _naming_causes():
        changes = replace(
            _settings(invocation, arguments, arguments.given.get("start-time", "now")),
            nodes=_if_given(arguments, "nodes", ListEdit.parse),
            users=_if_given(arguments, "users", ListEdit.parse),
            accounts=_if_given(arguments, "accounts", ListEdit.parse),
            flags=_if_given(arguments, "flags", ListEdit.parse),
        )
        name = invocation.client.create_reservation(arguments["name"], zoned(invocation, changes))
        invocation.say(f"Reservation {name} created")
        say_start(invocation, name, changes)


def _update(invocation: Invocation, arguments: Arguments) -> None:
    _require(arguments, "name")

    def edit(kind: str) -> ListEdit | None:
        add, remove = (
            ListEdit.parse(arguments[f"{verb}-{kind}"]).add for verb in ("add", "remove")
        )
        return ListEdit(add=add, remove=remove) if add or remove else None

    with _naming_causes():
        changes = replace(
            _settings(invocation, arguments, arguments.given.get("start-time")),
            skip="skip" in arguments,
            **{kind: edit(kind) for kind in _KINDS},
        )
        if changes == ReservationChanges():
            raise Exit("scontrol: error: no change is given")
        invocation.client.update_reservation(arguments["name"], zoned(invocation, changes))
        invocation.say(f"Reservation {arguments['name']} updated")
        say_start(invocation, arguments["name"], changes)


def _settings(
    invocation: Invocation, arguments: Arguments, start: str | None
) -> ReservationChanges:
    text, earliest = arguments.given.get, (start or "").lower() == EARLIEST
    zone = text("time-zone")
    return ReservationChanges(
        start=None if earliest or start is None else read_time(invocation, start, zone),
        earliest=earliest,
        duration=_if_given(arguments, "duration", parse_duration),
        node_count=_if_given(arguments, "node-count", lambda count: parse_count(count, 1)),
        partition=text("partition"),
        cores=_if_given(arguments, "cores", parse_cores) or (),
        tres=text("tres"),
        tres_per_node=text("tres-per-node"),
        licenses=text("licenses"),
        allowed_partitions=_if_given(arguments, "allowed-partitions", ListEdit.parse),
        max_start_delay=_if_given(arguments, "max-start-delay", parse_seconds),
        rule=text("recurrence"),
        zone=zone,
    )


def _delete(invocation: Invocation, arguments: Arguments) -> None:
    if len(arguments.operands) != 1:
        raise Exit("scontrol: error: delete-reservation takes the name of one reservation")
    with _naming_causes():
        invocation.client.delete_reservation(arguments.operands[0])
    invocation.say(f"Reservation {arguments.operands[0]} deleted")


def _require(arguments: Arguments, *names: str) -> None:
    if arguments.operands:
        raise Exit(f"scontrol: error: unexpected word {arguments.operands[0]}")
    # An empty variable in a script must not open the reservation to everyone.
    for name in (*names, *(each for each in ("users", "accounts") if each in arguments)):
        if not arguments[name].strip(", "):
            raise Exit(f"scontrol: error: --{name} needs a value")


def _if_given(arguments: Arguments, name: str, parse: Callable[[str], Value]) -> Value | None:
    return parse(arguments[name]) if name in arguments else None


@contextmanager
def _naming_causes() -> Iterator[None]:
    try:
        yield
    except RowelError as error:
        raise Exit(f"scontrol: error: {error.detail}") from None


_COMMANDS = {
    "create-reservation": Command(
        "scontrol create-reservation",
        "Create a reservation. It starts now, unless told otherwise.",
        [
            _NAME._replace(completes=""),
            option("--nodes=HOSTS", "Its nodes, or ALL.", completes="node"),
            option(
                "--users=LIST",
                "Who may use it. With no users or accounts, anyone may.",
                completes="user",
            ),
            option("--accounts=LIST", "The accounts that may use it."),
            option(
                "--flags=LIST",
                "Such as MAINT, IGNORE_JOBS, DAILY or PURGE_COMP=10, in any letter case.",
                completes="flag",
            ),
            *_SETTINGS,
            *common_options("h"),
        ],
        _create,
        examples=[
            (
                "scontrol create-reservation --name works --nodes ALL --duration 240 \\\n"
                "      --start-time 2035-06-01T08:00:00Z --users root --flags maint",
                "Book a maintenance.",
            ),
            (
                "scontrol create-reservation --name patches --nodes ALL --duration 120 \\\n"
                "      --start-time 08:00 --recurrence 'FREQ=MONTHLY;BYDAY=2TU;COUNT=12'",
                "On the second Tuesday of each of twelve months.",
            ),
        ],
    ),
    "update-reservation": Command(
        "scontrol update-reservation",
        "Change a reservation.",
        [
            _NAME,
            *(
                option(
                    f"--{verb}-{kind}=LIST",
                    f"{verb.capitalize()} these {kind}.",
                    completes=completes,
                )
                for kind, completes in _KINDS.items()
                for verb in ("add", "remove")
            ),
            option("--skip", "Leave out the occurrence that is open, or else the next."),
            *_SETTINGS,
            *common_options("h"),
        ],
        _update,
        examples=[
            ("scontrol update-reservation --name course --add-users carol", "Let one more user in.")
        ],
    ),
    "delete-reservation": Command(
        "scontrol delete-reservation",
        "Delete a reservation.",
        common_options("h"),
        _delete,
        "NAME",
        examples=[
            (
                "scontrol delete-reservation course",
                "Its pending jobs are held, or with NO_HOLD_JOBS freed.",
            )
        ],
    ),
}
COMMANDS = {name: with_dry_run(command) for name, command in _COMMANDS.items()}
