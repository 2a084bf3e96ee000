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
from rowel.commands.scontrol.words import Session
from rowel.model.durations import parse_duration
from rowel.model.edits import ListEdit
from rowel.model.errors import RowelError
from rowel.model.reservation import ReservationChanges

Value = TypeVar("Value")

_NAME = option("--name=NAME", "The reservation's name.", completes="reservation")
_DURATION = option("--duration=MINUTES", "How long it lasts: minutes, H:M:S or D-H.")
_KINDS = {"nodes": "node", "users": "user", "accounts": ""}


def run(session: Session, name: str, words: list[str]) -> int:
    return COMMANDS[name].main(session.invocation, words)


def _create(invocation: Invocation, arguments: Arguments) -> None:
    _require(arguments, "name", "nodes", "duration")
    with _naming_causes():
        changes = ReservationChanges(
            start=invocation.time(arguments.given.get("start-time", "now")),
            duration=parse_duration(arguments["duration"]),
            nodes=ListEdit.parse(arguments["nodes"]),
            users=_if_given(arguments, "users", ListEdit.parse),
            accounts=_if_given(arguments, "accounts", ListEdit.parse),
            flags=_if_given(arguments, "flags", ListEdit.parse),
        )
        name = invocation.client.create_reservation(arguments["name"], changes)
    invocation.say(f"Reservation {name} created")


def _update(invocation: Invocation, arguments: Arguments) -> None:
    _require(arguments, "name")

    def edit(kind: str) -> ListEdit | None:
        add, remove = (
            ListEdit.parse(arguments[f"{verb}-{kind}"]).add for verb in ("add", "remove")
        )
        return ListEdit(add=add, remove=remove) if add or remove else None

    with _naming_causes():
        duration = _if_given(arguments, "duration", parse_duration)
        changes = ReservationChanges(
            duration=duration, nodes=edit("nodes"), users=edit("users"), accounts=edit("accounts")
        )
        if changes == ReservationChanges():
            raise Exit("scontrol: error: no change is given")
        invocation.client.update_reservation(arguments["name"], changes)
    invocation.say(f"Reservation {arguments['name']} updated")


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


COMMANDS = {
    "create-reservation": Command(
        "scontrol create-reservation",
        "Create a reservation.",
        [
            _NAME._replace(completes=""),
            _DURATION,
            option("--nodes=HOSTS", "Its nodes, or ALL.", completes="node"),
            option(
                "--start-time=TIME", "When it starts, in Slurm's forms or RFC 3339 (default now)."
            ),
            option(
                "--users=LIST",
                "Who may use it. With no users or accounts, anyone may.",
                completes="user",
            ),
            option("--accounts=LIST", "The accounts that may use it."),
            option(
                "--flags=LIST",
                "Of MAINT, IGNORE_JOBS, OVERLAP and NO_HOLD_JOBS, in any letter case.",
                completes="flag",
            ),
            *common_options("h"),
        ],
        _create,
        examples=[
            (
                "scontrol create-reservation --name works --nodes ALL --duration 240 \\\n"
                "      --start-time 2035-06-01T08:00:00Z --users root --flags maint",
                "Book a maintenance.",
            )
        ],
    ),
    "update-reservation": Command(
        "scontrol update-reservation",
        "Change a reservation.",
        [
            _NAME,
            _DURATION,
            *(
                option(
                    f"--{verb}-{kind}=LIST",
                    f"{verb.capitalize()} these {kind}.",
                    completes=completes,
                )
                for kind, completes in _KINDS.items()
                for verb in ("add", "remove")
            ),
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
