"""scontrol's own grammar: commands, entities and Key=Value pairs."""

from collections.abc import Sequence

from rowel.commands.completion.offers import NOTHING, Offer, matching
from rowel.commands.completion.values import complete_operand, complete_value
from rowel.commands.invocation import Invocation
from rowel.commands.jobs.values import MAIL_TYPES
from rowel.commands.scontrol import long_options, nodes, show
from rowel.commands.scontrol.changes import KEYS
from rowel.commands.scontrol.main import SUBCOMMANDS
from rowel.commands.scontrol.words import Pair, expand, spelling
from rowel.model.conf import partition_keys
from rowel.model.partition import PartitionState, PreemptMode
from rowel.model.values import parse_yes_no

# In the order in which scontrol looks for them: a job's keys include ReservationName.
_CHANGEABLE = {
    "create": ("Reservation", "Partition"),
    "update": ("Job", "Reservation", "Node", "Partition"),
    "delete": ("Reservation", "Partition"),
}
_SHORTEST_ENTITY = 3
_YES_OR_NO = "YES|NO"
# The kind of each key's value. A key after its entity's name holds for that entity alone.
_KINDS = {
    "JobId": "own-job",
    "ReservationName": "reservation",
    "Reservation StartTime": "now|earliest|today|tomorrow",
    "Users": "user",
    "Flags": "flag",
    "Licenses": "license",
    "WorkDir": "directory",
    "MailType": "|".join(("ALL", "NONE", *MAIL_TYPES)),
    "PreemptMode": "|".join(PreemptMode),
    "Node State": "|".join(map(spelling, nodes.STATES)),
    "Partition State": "|".join(PartitionState),
    "Partition OverSubscribe": "NO|EXCLUSIVE|YES|FORCE",
    **dict.fromkeys(("NodeName", "Nodes", "ReqNodeList", "ExcNodeList", "AllocNodes"), "node"),
    **dict.fromkeys(("PartitionName", "Partition", "Alternate", "AllowedPartitions"), "partition"),
    **dict.fromkeys(("Groups", "AllowGroups"), "group"),
    **dict.fromkeys(("StdIn", "StdOut", "StdErr"), "file"),
    **dict.fromkeys(("Requeue", "Contiguous", "OverSubscribe"), _YES_OR_NO),
    **{key.name: _YES_OR_NO for key in partition_keys.KEYS.values() if key.parse is parse_yes_no},
}
# An entity of `show` that is not here is the plural of its kind.
_SHOWN_KINDS = {
    "steps": "job",
    **dict.fromkeys(("hostnames", "hostlist", "hostlistsorted"), "node"),
}


def complete_command(invocation: Invocation, words: Sequence[str], typed: str) -> Offer:
    if not words:
        commands = {spelling(name): each.help for name, each in SUBCOMMANDS.items() if each.help}
        commands |= {name: each.summary for name, each in long_options.COMMANDS.items()}
        return matching(typed, commands, any_case=True)
    found, rest = expand(words[0], SUBCOMMANDS), words[1:]
    if found is None:
        return NOTHING
    if spelling(found) == "show":
        return _show(invocation, rest, typed)
    if spelling(found) in _CHANGEABLE:
        return _change(invocation, spelling(found), rest, typed)
    return complete_operand(invocation, SUBCOMMANDS[found].operands, len(rest), typed)


def _show(invocation: Invocation, words: Sequence[str], typed: str) -> Offer:
    entity, equals, name = typed.partition("=")
    if not words and equals:
        return _show(invocation, [entity], name).after(entity + equals)
    if not words:
        return matching(typed, map(spelling, show.ENTITIES), any_case=True)
    alias = words[0].lower().removesuffix("name").removesuffix("id")
    found = expand(words[0], show.ENTITIES) or expand(alias, show.ENTITIES)
    if found is None or len(words) > 1:
        return NOTHING
    plural = spelling(found)
    return complete_value(invocation, _SHOWN_KINDS.get(plural, plural.removesuffix("s")), typed)


def _change(invocation: Invocation, verb: str, words: Sequence[str], typed: str) -> Offer:
    given, last = [Pair.parse(word) for word in words], Pair.parse(typed)
    entity = _entity(verb, given if last.value is None else [*given, last])
    if entity is None:
        openers = [f"{KEYS[each][0]}=" for each in _CHANGEABLE[verb]]
        # A reservation needs no name to be created.
        return matching(typed, openers + ["reservation"] * (verb == "create"), any_case=True)
    naming_key = KEYS[entity][0]
    if last.value is not None:
        key = _key_meant(entity, last.key)
        kind = _KINDS.get(f"{entity} {key}") or _KINDS.get(key, "")
        if verb == "create" and key == naming_key:
            return NOTHING
        return complete_value(invocation, kind, last.value).after(f"{last.key}{last.sign}=")
    if verb != "create" and len(given) == 1 and given[0].value is None:  # `delete partition NAME`
        offer = complete_value(invocation, _KINDS[naming_key], typed)
        if offer.matches:
            return offer
    if verb == "delete":
        return NOTHING
    used = {_key_meant(entity, each.key) for each in given if each.value and not each.sign}
    keys = [f"{key}=" for key in KEYS[entity] if key not in (*used, "Skip")]
    bare = ["Skip"] if verb == "update" and "Skip" in KEYS[entity] else []
    return matching(typed, keys + bare, any_case=True)


def _entity(verb: str, pairs: Sequence[Pair]) -> str | None:
    keys = [pair.key.lower() for pair in pairs if len(pair.key) >= _SHORTEST_ENTITY]
    for entity in _CHANGEABLE[verb]:
        openers = [key.lower() for key in KEYS[entity] if key.startswith(entity)]
        if any(opener.startswith(key) for opener in openers for key in keys):
            return entity
    return None


def _key_meant(entity: str, typed: str) -> str:
    return spelling(expand(typed, [f"{key[0]}|{key[1:]}" for key in KEYS[entity]]) or "")
