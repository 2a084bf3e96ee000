"""Countable resources: generic ones on a node, and licenses across the cluster."""

import re
from collections.abc import Iterable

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

    @property
    def kind(self) -> str:
        return self.name.partition(":")[0]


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
