"""`scontrol create`, `update` and `delete`: finding out what is meant, and handing over."""

from rowel.commands.refusals import Exit, refusing
from rowel.commands.scontrol import jobs, nodes, partitions, reservations
from rowel.commands.scontrol.words import Pair, Session, expand, spelling

_JOB = ("Job|Id", "JobN|ame")
_RESERVATION = ("Res|ervationName",)
_NODE = ("Nod|eName",)
_PARTITION = ("Par|titionName",)

# For the help and the completions.
KEYS = {
    "Job": ["JobId", *map(spelling, jobs.KEYS)],
    "Node": ["NodeName", *map(spelling, nodes.KEYS)],
    "Partition": ["PartitionName", *partitions.KEY_NAMES],
    "Reservation": [spelling(key) for key in reservations.KEYS],
}


def create(session: Session, words: list[str]) -> None:
    pairs = list(map(Pair.parse, words))
    if _find(pairs, _RESERVATION):
        reservations.create(session, _without_bare(pairs, _RESERVATION))
    elif _find(pairs, _PARTITION):
        partitions.change(
            session, *_named(_without_bare(pairs, _PARTITION), _PARTITION), is_new=True
        )
    elif _find(pairs, _NODE):
        raise Exit(
            "scontrol: error: create NodeName is not supported by Rowel; add the node to slurm.conf"
        )
    else:
        raise Exit(f"scontrol: error: Invalid creation entity: {words[0]}")


def update(session: Session, words: list[str]) -> int | None:
    if "=" not in words[0] and len(words) > 1 and "=" not in words[1]:  # `update job 2 ...`
        words = [f"{words[0]}={words[1]}", *words[2:]]
    pairs = list(map(Pair.parse, words))
    if _find(pairs, _JOB):
        return jobs.update(session, pairs)
    if _find(pairs, _RESERVATION):
        reservations.update(session, _without_bare(pairs, _RESERVATION))
    elif _find(pairs, _NODE):
        nodes.update(session, *_named(pairs, _NODE))
    elif _find(pairs, _PARTITION):
        partitions.change(session, *_named(pairs, _PARTITION), is_new=False)
    elif other := _find(
        pairs, ("step|id", "slurmctldd|ebug", "suspende|xcnodes", "suspendexcp|arts")
    ):
        raise Exit(f"scontrol: error: update {other.key} is not supported by Rowel")
    else:
        raise Exit(
            "No valid entity in update command",
            'Input line must include "NodeName", "PartitionName", "Reservation", "JobId",'
            ' or "SlurmctldDebug"',
        )
    return None


def delete(session: Session, words: list[str]) -> None:
    pair = Pair.parse("=".join(words))
    if pair.value is None or len(words) > 2 - ("=" in words[0]):
        raise Exit(
            "scontrol: error: Proper format is 'delete <ENTITY>=<ID>' or 'delete <ENTITY> <ID>'"
        )
    if _find([pair], _RESERVATION):
        with refusing(f"delete_reservation {words[0]}: {{}}"):
            session.invocation.client.delete_reservation(pair.value)
    elif _find([pair], _PARTITION):
        with refusing(f"delete_partition {words[0]}: {{}}"):
            session.invocation.client.delete_partition(pair.value)
    elif _find([pair], _NODE):
        raise Exit(
            "scontrol: error: delete NodeName is not supported by Rowel; take the node out of"
            " slurm.conf"
        )
    else:
        raise Exit(f"Invalid deletion entity: {words[0]}")


def _find(pairs: list[Pair], patterns: tuple[str, ...]) -> Pair | None:
    return next((pair for pair in pairs if expand(pair.key, patterns)), None)


def _without_bare(pairs: list[Pair], patterns: tuple[str, ...]) -> list[Pair]:
    return [pair for pair in pairs if pair.value is not None or not expand(pair.key, patterns)]


def _named(pairs: list[Pair], patterns: tuple[str, ...]) -> tuple[str, list[Pair]]:
    """The entity's name, and the other pairs."""
    naming = _find(pairs, patterns)
    if naming is None or not naming.value or naming.sign:
        raise Exit(f"scontrol: error: {spelling(patterns[0])} must be given")
    return naming.value, [pair for pair in pairs if pair is not naming]
