"""`scontrol ping`. As in Slurm, a controller's title is its place in slurm.conf, whoever leads."""

from collections.abc import Iterator, Sequence

from rowel.commands import documents
from rowel.commands.invocation import Invocation
from rowel.commands.scontrol.words import Session
from rowel.model.cluster_info import ClusterInfo
from rowel.model.errors import RowelError, Unavailable
from rowel.model.host import Ping

_PLEA = "** RESTORE SLURMCTLD DAEMON TO SERVICE **"


def ping(session: Session, words: list[str]) -> int:
    invocation, info = session.invocation, None
    pings: list[Ping] = []
    try:
        pings = _of_several(invocation)
        if any(each.responding for each in pings) or not pings:
            asked = invocation.clock()
            info = invocation.client.describe()
            pings = pings or [Ping(info.controller_host, True, True, invocation.clock() - asked)]
        fault = info.scheduler_fault if info else "no controller answers"
    except Unavailable as error:
        pings, fault = pings or [Ping(invocation.host)], error.detail
    if documents.wanted(session.arguments):
        documents.write(invocation, session.arguments, "pings", [(info, pings)])
    else:
        for line in _lines(invocation, pings):
            invocation.say(line)
    if fault and any(each.responding for each in pings):
        invocation.complain(f"scontrol: error: no job is being started: {fault}")
    else:
        invocation.hint(fault)
    return 1 if fault else 0


def lines_after_config(invocation: Invocation, info: ClusterInfo) -> Iterator[str]:
    return _lines(invocation, _of_several(invocation) or [Ping(info.controller_host, True)])


def _of_several(invocation: Invocation) -> list[Ping]:
    """None under `rowel up`, whose controller may also be of a release without this call."""
    try:
        return invocation.client.ping_controllers()
    except Unavailable:
        raise
    except RowelError:
        return []


def _lines(invocation: Invocation, pings: Sequence[Ping]) -> Iterator[str]:
    for place, each in enumerate(pings):
        title = f"backup{place if len(pings) > 2 else ''}" if place else "primary"
        yield f"Slurmctld({title}) at {each.host} is {'UP' if each.responding else 'DOWN'}"
    if len(pings) > 1 and invocation.uid == 0 and not all(each.responding for each in pings):
        yield from ("*" * len(_PLEA), _PLEA, "*" * len(_PLEA))
