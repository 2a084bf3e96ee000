"""Countable resources: generic ones on a node, and licenses across the cluster."""

import re
from collections.abc import Iterable, Mapping

from rowel.model.errors import Cause, InvalidArgument
from rowel.model.limits import UNLIMITED
from rowel.model.record import Record
from rowel.model.values import parse_count, split_list

_COUNT = re.compile(r"[0-9]+[kmgtp]?", re.ASCII | re.IGNORECASE)
_NAME = re.compile(r"\w[\w.@+-]*")
_MAX_AMOUNT = UNLIMITED - 1


class Counted(Record, frozen=True):
    """So many of one thing. A generic resource's name may carry a type: `gpu:a100`."""

    name: str
    count: int = 1
    ids: tuple[int, ...] = ()  # of the devices, where they are numbered

    @property
    def kind(self) -> str:
        return self.name.partition(":")[0]

    def is_met_by(self, name: str) -> bool:
        """What is wanted without a type is met by any type."""
        return self.name in (name, name.partition(":")[0])


def parse_gres(text: str) -> tuple[Counted, ...]:
    """`name[:type][:count],...`"""
    if text.lower() == "none":
        return ()
    items = (item.removeprefix("gres/").removeprefix("gres:") for item in split_list(text))
    return _parse(items, 2, Cause.INVALID_GRES)


def parse_licenses(text: str) -> tuple[Counted, ...]:
    """`name[:count],...`"""
    return _parse(split_list(text.replace(";", ",").replace("*", ":")), 1, Cause.INVALID_LICENSE)


def format_counted(items: Iterable[Counted]) -> str:
    return ",".join(f"{item.name}:{item.count}" for item in items)


def summed(items: Iterable[Counted]) -> tuple[Counted, ...]:
    """One item for each name."""
    totals: dict[str, Counted] = {}
    for item in items:
        if earlier := totals.get(item.name):
            item = Counted(item.name, earlier.count + item.count, (*earlier.ids, *item.ids))
        totals[item.name] = item
    return tuple(totals.values())


def choose_types(wanted: Iterable[Counted], spare: Mapping[str, int]) -> tuple[Counted, ...] | None:
    """What is wanted without a type takes whichever types are spare. None if they are too few."""
    taken = dict.fromkeys(spare, 0)
    for item in sorted(wanted, key=lambda item: item.name == item.kind):
        missing = item.count
        for name in spare:
            if item.is_met_by(name):
                count = min(missing, spare[name] - taken[name])
                taken[name], missing = taken[name] + count, missing - count
        if missing:
            return None
    return tuple(Counted(name, count) for name, count in taken.items() if count)


def _parse(items: Iterable[str], name_parts: int, cause: Cause) -> tuple[Counted, ...]:
    totals: dict[str, int] = {}
    for item in items:
        parts = item.split(":")
        count = parts.pop() if len(parts) > 1 and _COUNT.fullmatch(parts[-1]) else "1"
        if len(parts) > name_parts or not all(map(_NAME.fullmatch, parts)):
            raise InvalidArgument(f"{item!r} is not a name with an optional count", cause)
        name = ":".join(parts)
        so_far = totals.get(name, 0)
        try:
            totals[name] = so_far + parse_count(count, 0, _MAX_AMOUNT - so_far)
        except InvalidArgument:
            raise InvalidArgument(f"{item!r} makes more than {_MAX_AMOUNT}", cause) from None
    return tuple(Counted(name, count) for name, count in totals.items())


def groups_of(count: int, size: int) -> int:
    """How many groups of a size it takes to hold so many."""
    return -(-count // size)


def blocks(count: int, rooms: Iterable[int]) -> list[int]:
    """Deals out `count` things: one to each place, and then filling the places in turn."""
    spare = [room - 1 for room in rooms]
    left, dealt = count - len(spare), []
    for room in spare:
        dealt.append(1 + max(0, min(left, room)))
        left -= room
    return dealt
