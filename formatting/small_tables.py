"""The fields of `sinfo -T` and of smd. Their columns are padded, and never cut."""

from functools import partial

from rowel.formatting.fields import Cut, Field, Table
from rowel.formatting.style import Style
from rowel.model import hostlist
from rowel.model.durations import long_duration

_field = partial(Field, cut=Cut.NEVER)

RESERVATION_FIELDS = Table([
    _field("n", "Name", "RESV_NAME", "name"),
    _field("t", "State", "STATE", "state", is_state=True),
    _field("S", "StartTime", "START_TIME", "style start", Style.time),
    _field("e", "EndTime", "END_TIME", "style end", Style.time),
    _field("d", "Duration", "DURATION", "start end", lambda start, end: long_duration(end - start)),
    _field("N", "NodeList", "NODELIST", "nodes", lambda nodes: hostlist.fold(nodes) or "(null)"),
])  # fmt: skip

HEALTH_FIELDS = Table([
    _field("N", "Node", "NODE", "name"),
    _field("t", "State", "STATE", "self", lambda node: node.label(short=True), is_state=True),
    _field("O", "Load", "LOAD", "readings", lambda r: f"{r.load:.2f}" if r else "N/A"),
    _field("e", "FreeMem", "FREE_MEM_MB", "readings", lambda r: str(r.free_memory) if r else "N/A"),
    _field("E", "Reason", "REASON", "record", lambda r: r.outage.reason if r.outage else "-"),
])  # fmt: skip
