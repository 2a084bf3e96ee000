"""A node as users see it: its record, its load and its place in reservations and plans."""

from collections.abc import Callable

from rowel.model.node import Node, Readings
from rowel.model.record import Record
from rowel.model.resources import Counted

# Flags in the order in which scontrol joins them to the base state.
FLAGS = ("COMPLETING", "DRAIN", "FAIL", "MAINTENANCE", "RESERVED", "NOT_RESPONDING", "PLANNED")

_SHORT_LABELS = {
    "allocated": "alloc",
    "allocated+": "alloc+",
    "completing": "comp",
    "drained": "drain",
    "draining": "drng",
    "failing": "failg",
    "future": "futr",
    "mixed": "mix",
    "planned": "plnd",
    "reserved": "resv",
    "unknown": "unk",
}


class NodeView(Record, frozen=True):
    record: Node
    base_state: str = "IDLE"
    flags: tuple[str, ...] = ()
    partitions: tuple[str, ...] = ()
    allocated_cpus: int = 0
    allocated_memory: int = 0
    allocated_gres: tuple[Counted, ...] = ()
    active_reservation: str = ""
    reservation_maint: bool = False
    readings: Readings | None = None

    @property
    def name(self) -> str:
        return self.record.spec.name

    @property
    def states(self) -> tuple[str, ...]:
        return (self.base_state, *self.flags)

    @property
    def busy(self) -> bool:
        return self.base_state in ("ALLOCATED", "MIXED") or "COMPLETING" in self.flags

    @property
    def healthy(self) -> bool:
        """Maintenance alone is healthy."""
        return not {"DOWN", "DRAIN", "FAIL", "NOT_RESPONDING"}.intersection(self.states)

    def label(self, short: bool = False) -> str:
        """sinfo's one word for the state, and its mark."""
        word, mark = self._word(), ""
        if word != "maint" and "MAINTENANCE" in self.flags:
            mark = "$"
        elif "NOT_RESPONDING" in self.flags:
            mark = "*"
        elif word == "mixed" and "PLANNED" in self.flags:
            mark = "-"
        return (_SHORT_LABELS.get(word, word) if short else word) + mark

    def _word(self) -> str:
        flags, base = self.flags, self.base_state
        if "DRAIN" in flags:
            return "draining" if self.busy else "drained"
        if "MAINTENANCE" in flags and base not in ("ALLOCATED", "MIXED", "DOWN"):
            return "maint"
        if "FAIL" in flags:
            return "failing" if base == "ALLOCATED" or "COMPLETING" in flags else "fail"
        if "COMPLETING" in flags and base != "DOWN":
            return "allocated+" if base == "ALLOCATED" else "completing"
        if base == "IDLE" and "NOT_RESPONDING" not in flags:
            return next((flag for flag in ("RESERVED", "PLANNED") if flag in flags), base).lower()
        return base.lower()


def _having(*states: str) -> Callable[[NodeView], bool]:
    return lambda node: any(state in node.states for state in states)


# What `sinfo -t` selects: a base state whatever the flags, or a flag whatever the label.
STATE_FILTERS: dict[str, Callable[[NodeView], bool]] = {
    "idle": _having("IDLE"),
    "allocated": _having("ALLOCATED", "MIXED"),
    "mixed": _having("MIXED"),
    "down": _having("DOWN"),
    "drain": _having("DRAIN"),
    "drained": lambda node: "DRAIN" in node.flags and not node.busy,
    **dict.fromkeys(("draining", "drng"), lambda node: "DRAIN" in node.flags and node.busy),
    "fail": _having("FAIL"),
    **dict.fromkeys(("failing", "failg"), lambda node: "FAIL" in node.flags and node.busy),
    "completing": _having("COMPLETING"),
    "maintenance": _having("MAINTENANCE"),
    **dict.fromkeys(("reserved", "resv"), _having("RESERVED")),
    **dict.fromkeys(("planned", "plnd"), _having("PLANNED")),
    **dict.fromkeys(("no_respond", "not_responding"), _having("NOT_RESPONDING")),
    **dict.fromkeys(("future", "futr"), _having("FUTURE")),
    "unknown": _having("UNKNOWN"),
    "all": lambda node: True,
    # States that no node of Rowel's is ever in.
    **dict.fromkeys(
        (
            *("blocked", "cloud", "dynamic", "error", "inval", "npc", "perfctrs", "power_down"),
            *("power_up", "powered_down", "powering_down", "powering_up", "reboot", "reboot^"),
            *("reboot_issued", "reboot_requested"),
        ),
        _having(),
    ),
}
