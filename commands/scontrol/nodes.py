"""`scontrol update NodeName=...`."""

from typing import Any

from rowel.commands.refusals import Exit, refusing
from rowel.commands.scontrol.words import Pair, Session, expand, spelling
from rowel.model.conf.node_keys import MAX_WEIGHT
from rowel.model.node import NodeAction, NodeChanges
from rowel.model.values import is_unlimited, parse_integer

KEYS = {
    "S|tate": "action",
    "R|eason": "reason",
    "ResumeA|fter": "resume_after",
    "W|eight": "weight",
    "Co|mment": "comment",
    "E|xtra": "extra",
    "Ava|ilableFeatures": "features",
    "F|eatures": "features",
    "Act|iveFeatures": "active_features",
}
REFUSED = (
    "CertToken",
    "CpuBind",
    "G|res",
    "InstanceId",
    "InstanceType",
    "NodeA|ddr",
    "NodeH|ostName",
    "Topology",
)
STATES = ("DOW|N", "DRA|IN", "FAI|L", "FUT|URE", "IDL|E", "RES|UME", "UND|RAIN")
_REFUSED_STATES = (
    "CANCEL_REBOOT",
    "NoR|esp",
    "POWER_DOWN",
    "POWER_DOWN_ASAP",
    "POWER_DOWN_FORCE",
    "POWER_UP",
)


def update(session: Session, nodes: str, pairs: list[Pair]) -> None:
    values: dict[str, Any] = {}
    for pair in pairs:
        key = expand(pair.key, [*KEYS, *REFUSED])
        if pair.value is None or pair.sign:
            raise Exit(f"scontrol: error: Invalid input: {pair.word}  Request aborted")
        if key is None or key in REFUSED:
            raise Exit(f"Update of this parameter is not supported: {pair.word}", "Request aborted")
        values[KEYS[key]] = _value(KEYS[key], spelling(key), pair.word, pair.value)
    if not values:
        raise Exit("No changes specified")
    changes = NodeChanges(**values)
    if changes.action and changes.action.needs_reason and not changes.reason:
        raise Exit("You must specify a reason when DOWNING or DRAINING a node. Request denied")
    with refusing("slurm_update error: {}"):
        session.invocation.client.update_nodes(nodes, changes)


def _value(field: str, key: str, word: str, text: str) -> Any:
    if field == "action":
        state = expand(text, [*STATES, *_REFUSED_STATES])
        if state in STATES:
            return NodeAction(spelling(state))
        if state:
            raise Exit(f"scontrol: error: State={spelling(state)} is not supported by Rowel")
        raise Exit(
            f"Invalid input: {word}",
            "Request aborted",
            f"Valid states are: {' '.join(NodeAction)}",
            "Not all states are valid given a node's prior state",
        )
    with refusing(f"scontrol: error: Invalid value {word} for {key}"):
        if field == "weight":
            return MAX_WEIGHT if is_unlimited(text) else parse_integer(text, 0, MAX_WEIGHT)
        if field == "resume_after":
            return 0 if is_unlimited(text) else parse_integer(text)
    return text.strip('"') if field in ("reason", "comment", "extra") else text
