"""Reservations in Slurm's spelling: `scontrol create reservation Key=Value...`."""

from typing import Any

from rowel.commands.invocation import Invocation
from rowel.commands.refusals import Exit, refusal, refusing
from rowel.commands.scontrol.words import Pair, Session, expand, spelling
from rowel.model.durations import parse_duration, planned_length
from rowel.model.edits import ListEdit
from rowel.model.errors import Cause, InvalidArgument, RowelError
from rowel.model.reservation import ReservationChanges, parse_flag
from rowel.model.values import parse_count

# Each key, and the field that it sets.
KEYS = {
    "R|eservationName": "name",
    "S|tartTime": "start",
    "E|ndTime": "end",
    "D|uration": "duration",
    "Nodes": "nodes",
    "NodeC|nt": "node_count",
    "NodeCo|unt": "node_count",
    "P|artitionName": "partition",
    "Fe|atures": "features",
    "Fl|ags": "flags",
    "U|sers": "users",
    "G|roups": "groups",
    "A|ccounts": "accounts",
    "Com|ment": "comment",
}
REFUSED = (
    *("Allowed|Partitions", "B|urstBuffer", "CoreC|nt", "CoreCo|unt", "CPUC|nt", "L|icenses"),
    *("M|axStartDelay", "Q|OS", "Sk|ip", "T|RES", "TRESP|erNode", "W|atts"),
)
_LISTS = {
    "nodes": Cause.INVALID_NODE_NAME,
    "users": Cause.INVALID_USER,
    "groups": Cause.INVALID_GROUP,
    "accounts": Cause.INVALID_ACCOUNT,
}
_PARTITION_NOTE = (
    "Note, unless nodes are directly requested a reservation must exist in a single partition.\n"
    "If no partition is requested the default partition is assumed.\n"
)


def create(session: Session, pairs: list[Pair]) -> None:
    invocation, outcome = session.invocation, "No reservation created."
    try:
        values = _read(invocation, pairs, outcome)
        name, changes = values.pop("name", ""), ReservationChanges(**values)
        if lacking := _lacking(changes):
            raise _error(lacking, outcome)
        invocation.say(
            f"Reservation created: {invocation.client.create_reservation(name, changes)}"
        )
    except RowelError as error:
        chosen = not any(expand(pair.key, ["Nodes"]) for pair in pairs)
        if chosen and error.cause in (Cause.NODES_BUSY, Cause.NODE_CONFIGURATION):
            invocation.write(_PARTITION_NOTE)
        raise refusal(error, "Error creating the reservation: {}") from None


def update(session: Session, pairs: list[Pair]) -> None:
    invocation, outcome = session.invocation, "No reservation update."
    with refusing("slurm_update error: {}"):
        values = _read(invocation, pairs, outcome)
        if not (name := values.pop("name", "")):
            raise _error("Reservation must be given.", outcome)
        invocation.client.update_reservation(name, ReservationChanges(**values))
    invocation.say("Reservation updated.")


def _error(text: str, outcome: str) -> Exit:
    return Exit(f"scontrol: error: {text}  {outcome}")


def _read(invocation: Invocation, pairs: list[Pair], outcome: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for pair in pairs:
        key = expand(pair.key, [*KEYS, *REFUSED])
        if key in REFUSED:
            raise _error(f"{spelling(key)} is not supported by Rowel.", outcome)
        if pair.value is None:
            raise _error(
                f"Misformatted parameter '{pair.word}', most options have a parameter after '='.",
                outcome,
            )
        if key is None:
            raise _error(f"Unknown parameter {pair.word}.", outcome)
        field = KEYS[key]
        if pair.sign and field not in (*_LISTS, "flags", "duration"):
            raise _error(f"The +=/-= notation is not supported when updating {pair.key}.", outcome)
        value = _value(invocation, field, pair, outcome)
        if field == "duration" and (pair.sign or pair.value.startswith("+")):
            field, value = "duration_change", -value if pair.sign == "-" else value
        if field == "flags" and field in values:
            value = ListEdit(
                add=values[field].add + value.add, remove=values[field].remove + value.remove
            )
        elif field in values:
            raise Exit(f"scontrol: error: Parameter {pair.word} specified more than once")
        values[field] = value
    start, end, duration = (values.get(field) for field in ("start", "end", "duration"))
    if start and end and start > end:
        raise _error("Start time cannot be after end time.", outcome)
    if start and end and duration is not None and start + planned_length(duration) != end:
        raise _error("StartTime + Duration does not equal EndTime.", outcome)
    return values


def _value(invocation: Invocation, field: str, pair: Pair, outcome: str) -> Any:
    text = pair.value or ""
    if field in ("start", "end"):
        with refusing(f"scontrol: error: Invalid {field} time {pair.word}.  {outcome}"):
            return invocation.time(text)
    if field == "duration":
        with refusing(f"scontrol: error: Invalid duration {pair.word}.  {outcome}"):
            return parse_duration(text.removeprefix("+"))
    if field == "node_count":
        with refusing(f'scontrol: error: "{text}" is not a valid node count'):
            return parse_count(text, 1)
    if field == "flags":
        return _flags(text, pair.sign, outcome)
    if field in _LISTS:
        try:
            return ListEdit.parse(text, pair.sign)
        except InvalidArgument as error:
            raise InvalidArgument(error.detail, _LISTS[field]) from None
    return text


def _flags(text: str, sign: str, outcome: str) -> ListEdit:
    """Flags are never cleared, so each may have a sign or none."""
    edit = ListEdit.parse(text, sign or "+")
    for word in (*edit.add, *edit.remove):
        try:
            parse_flag(word)
        except InvalidArgument as error:
            if error.cause is Cause.NOT_SUPPORTED:
                raise _error(f"The flag {word} is not supported by Rowel.", outcome) from None
            signed = ",".join(sign + each for each in text.split(","))
            raise refusal(
                error, f"scontrol: error: Error parsing flags {signed}.  {outcome}"
            ) from None
    return edit


def _lacking(changes: ReservationChanges) -> str:
    lists = (changes.users, changes.groups, changes.accounts)
    users, groups, accounts = (bool(edit and (edit.add or edit.remove)) for edit in lists)
    if changes.start is None:
        return "A start time must be given."
    if changes.end is None and changes.duration is None:
        return "An end time or duration must be given."
    if not ((changes.nodes and changes.nodes.add) or changes.node_count or changes.partition):
        return "CoreCnt, Nodes, NodeCnt, TRES or Watts must be specified."
    if not (users or groups or accounts):
        return "Either Users/Groups, AllowedPartitions, QOS and/or Accounts must be specified."
    if users and groups:
        return (
            "Users and Groups are mutually exclusive.  You can have one or the other, but not both."
        )
    return ""
