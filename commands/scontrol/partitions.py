"""`scontrol create` and `update` of a partition, with the keys of slurm.conf."""

from rowel.commands.refusals import Exit, refusal, refusing
from rowel.commands.scontrol.words import Pair, Session
from rowel.model.conf import partition_keys
from rowel.model.edits import ListEdit
from rowel.model.errors import InvalidArgument
from rowel.model.partition import PartitionChanges, PartitionState, Setting

KEY_NAMES = [key.name for key in partition_keys.KEYS.values()]

_TIMES = ("MaxTime", "DefaultTime")
_ACCEPTABLE = {
    "State": "UP, DOWN, DRAIN and INACTIVE",
    "OverSubscribe": "NO, EXCLUSIVE, YES:#, and FORCE:#",
    **dict.fromkeys(
        ("Default", "DisableRootJobs", "Hidden", "LLN", "ReqResv", "RootOnly"), "YES and NO"
    ),
}


def change(session: Session, name: str, pairs: list[Pair], *, is_new: bool) -> None:
    settings, nodes = [], None
    for pair in pairs:
        key = _only_match(pair.key, KEY_NAMES)
        if pair.value is None or (pair.sign and key != "Nodes"):
            raise Exit(f"scontrol: error: Invalid input: {pair.word}  Request aborted")
        if not key:
            unsupported = f"scontrol: error: Update of this parameter is not supported: {pair.word}"
            raise Exit(unsupported, "", "scontrol: error: Request aborted")
        if key == "Nodes":
            nodes = ListEdit.parse(pair.value, pair.sign)
        else:
            state = _only_match(pair.value, list(PartitionState)) if key == "State" else ""
            settings.append(Setting(key, state or pair.value))
            _check(key, pair.word, settings[-1].value)
    changes = PartitionChanges(tuple(settings), nodes)
    if not is_new and not pairs:
        raise Exit("scontrol: error: No changes specified")
    if is_new and name.upper() == "DEFAULT":
        raise Exit('scontrol: error: PartitionName cannot be "DEFAULT".')
    with refusing("Error creating the partition: {}" if is_new else "slurm_update error: {}"):
        client = session.invocation.client
        (client.create_partition if is_new else client.update_partition)(name, changes)


def _only_match(typed: str, names: list[str]) -> str:
    """The name that a word spells, or else the only one that it begins."""
    found = [name for name in names if name.lower() == typed.lower()]
    found = found or [name for name in names if name.lower().startswith(typed.lower())]
    return found[0] if len(found) == 1 else ""


def _check(key: str, word: str, text: str) -> None:
    try:
        partition_keys.KEYS[key.lower()].read(text)
    except InvalidArgument as error:
        if key in _TIMES:
            lines = [f"Invalid input {word}"]
        elif key in _ACCEPTABLE:
            lines = [f"Invalid input: {word}", f"Acceptable {key} values are {_ACCEPTABLE[key]}"]
        else:
            lines = [f"Invalid input: {word}"]
        raise refusal(error, *(f"scontrol: error: {line}" for line in lines)) from None
