"""Reservations in Slurm's spelling: `scontrol create reservation Key=Value...`."""

from typing import Any

from rowel.commands.invocation import Invocation
from rowel.commands.refusals import Exit, refusal, refusing
from rowel.commands.scontrol.words import Pair, Session, expand, spelling
from rowel.commands.scontrol.zone_names import zone_name
from rowel.commands.timezone import zone_of
from rowel.model.durations import parse_duration, parse_seconds, planned_length
from rowel.model.edits import ListEdit
from rowel.model.errors import Cause, InvalidArgument, RowelError
from rowel.model.record import replace
from rowel.model.reservation import Flag, ReservationChanges, parse_flag
from rowel.model.reservation_amounts import parse_cores
from rowel.model.reservation_flags import PERIODS
from rowel.model.times import parse_time
from rowel.model.values import parse_count

EARLIEST = "earliest"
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
    "Al|lowedPartitions": "allowed_partitions",
    "CoreC|nt": "cores",
    "CoreCo|unt": "cores",
    "CPUC|nt": "cores",
    "L|icenses": "licenses",
    "M|axStartDelay": "max_start_delay",
    "Sk|ip": "skip",
    "T|RES": "tres",
    "TRESP|erNode": "tres_per_node",
    "Rec|urrence": "rule",
    "TimeZ|one": "zone",
}
REFUSED = ("B|urstBuffer", "Q|OS", "W|atts")
_LISTS = {
    "nodes": Cause.INVALID_NODE_NAME,
    "users": Cause.INVALID_USER,
    "groups": Cause.INVALID_GROUP,
    "accounts": Cause.INVALID_ACCOUNT,
    "allowed_partitions": Cause.INVALID_PARTITION,
}
_NOTE = "scontrol: error: {}"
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
        name = invocation.client.create_reservation(name, zoned(invocation, changes))
        invocation.say(f"Reservation created: {name}")
        say_start(invocation, name, changes)
    except RowelError as error:
        chosen = not any(expand(pair.key, ["Nodes"]) for pair in pairs)
        if chosen and error.cause in (Cause.NODES_BUSY, Cause.NODE_CONFIGURATION):
            invocation.write(_PARTITION_NOTE)
        raise refusal(error, "Error creating the reservation: {}", note=_NOTE) from None


def update(session: Session, pairs: list[Pair]) -> None:
    invocation, outcome = session.invocation, "No reservation update."
    with refusing("slurm_update error: {}", note=_NOTE):
        values = _read(invocation, pairs, outcome)
        if not (name := values.pop("name", "")):
            raise _error("Reservation must be given.", outcome)
        changes = ReservationChanges(**values)
        invocation.client.update_reservation(name, zoned(invocation, changes))
        invocation.say("Reservation updated.")
        say_start(invocation, name, changes)


def zoned(invocation: Invocation, changes: ReservationChanges) -> ReservationChanges:
    """What begins to repeat keeps to the caller's clock."""
    if changes.rule or PERIODS.intersection(_added_flags(changes)):
        return replace(changes, caller_zone=zone_name(invocation.environment.get("TZ")))
    return changes


def read_time(invocation: Invocation, text: str, zone: str | None) -> int:
    """In the reservation's zone if it is given one, and else in the caller's."""
    if not zone or zone.startswith(("/", ":")):  # the controller refuses a file
        return invocation.time(text)
    return parse_time(text, invocation.now, zone_of(zone))


def say_start(invocation: Invocation, name: str, changes: ReservationChanges) -> None:
    """Where the controller has chosen it."""
    for each in invocation.client.reservations() if changes.earliest or changes.rule else ():
        if each.name == name:
            invocation.say(f"StartTime={invocation.style().time(each.start)}")


def _added_flags(changes: ReservationChanges) -> set[Flag]:
    return set(map(parse_flag, changes.flags.add)) if changes.flags else set()


def _error(text: str, outcome: str) -> Exit:
    return Exit(f"scontrol: error: {text}  {outcome}")


def _read(invocation: Invocation, pairs: list[Pair], outcome: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    keys = [expand(pair.key, [*KEYS, *REFUSED]) for pair in pairs]
    zone = next((p.value for p, key in zip(pairs, keys, strict=True) if key == "TimeZ|one"), None)
    for pair, key in zip(pairs, keys, strict=True):
        if key in REFUSED:
            raise _error(f"{spelling(key)} is not supported by Rowel.", outcome)
        if key == "Sk|ip":
            if pair.value is not None:
                raise _error(f"Skip takes no value, but is given as {pair.word}.", outcome)
            values["skip"] = True
            continue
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
        value = _value(invocation, field, pair, outcome, zone)
        if field == "duration" and (pair.sign or pair.value.startswith("+")):
            field, value = "duration_change", -value if pair.sign == "-" else value
        if field == "flags" and field in values:
            value = ListEdit(
                add=values[field].add + value.add, remove=values[field].remove + value.remove
            )
        elif field in values:
            raise Exit(f"scontrol: error: Parameter {pair.word} specified more than once")
        values[field] = value
    if values.get("start") == EARLIEST:
        values |= {"start": None, "earliest": True}
    start, end, duration = (values.get(field) for field in ("start", "end", "duration"))
    if start and end and start > end:
        raise _error("Start time cannot be after end time.", outcome)
    if start and end and duration is not None and start + planned_length(duration) != end:
        raise _error("StartTime + Duration does not equal EndTime.", outcome)
    return values


def _value(invocation: Invocation, field: str, pair: Pair, outcome: str, zone: str | None) -> Any:
    text = pair.value or ""
    if field == "start" and text.lower() == EARLIEST:
        return EARLIEST
    if field in ("start", "end"):
        with refusing(f"scontrol: error: Invalid {field} time {pair.word}.  {outcome}"):
            return read_time(invocation, text, zone)
    if field in ("duration", "max_start_delay"):
        with refusing(f"scontrol: error: Invalid duration {pair.word}.  {outcome}"):
            if field == "duration":
                return parse_duration(text.removeprefix("+"))
            return parse_seconds(text)
    if field == "cores":
        with refusing(f"scontrol: error: Invalid core count {text}"):
            return parse_cores(text)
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
            if parse_flag(word) is Flag.TIME_FLOAT and (sign or word not in text.split(",")):
                raise InvalidArgument("TIME_FLOAT is neither added nor removed")
        except InvalidArgument as error:
            signed = ",".join(sign + each for each in text.split(","))
            raise refusal(
                error, f"scontrol: error: Error parsing flags {signed}.  {outcome}"
            ) from None
    return edit


def _lacking(changes: ReservationChanges) -> str:
    lists = (changes.users, changes.groups, changes.accounts, changes.allowed_partitions)
    users, groups, accounts, partitions = (
        bool(edit and (edit.add or edit.remove)) for edit in lists
    )
    flags, named = _added_flags(changes), changes.nodes.add if changes.nodes else ()
    counts = (changes.node_count, changes.cores, changes.tres, changes.tres_per_node)
    if changes.start is None and not changes.earliest:
        return "A start time must be given."
    if changes.end is None and changes.duration is None:
        return "An end time or duration must be given."
    if Flag.PART_NODES in flags and not (changes.partition and ",".join(named).upper() == "ALL"):
        return "PART_NODES flag requires specifying a Partition and ALL nodes."
    if not (named or any(counts) or changes.partition or changes.licenses):
        return "CoreCnt, Nodes, NodeCnt, TRES or Watts must be specified."
    if not (users or groups or accounts or partitions):
        return "Either Users/Groups, AllowedPartitions, QOS and/or Accounts must be specified."
    if users and groups:
        return (
            "Users and Groups are mutually exclusive.  You can have one or the other, but not both."
        )
    return ""
