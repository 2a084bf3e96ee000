"""Changes to a list of names: `Nodes=a`, `Nodes+=b`, `Nodes=+c,-d`."""

import re
from collections.abc import Iterable

from rowel.model.errors import InvalidArgument
from rowel.model.record import Record
from rowel.model.values import unique

_ITEM = re.compile(r"(?:[^,\[]+|\[[^\]]*\]?)+")


class ListEdit(Record, frozen=True):
    """Empty the list if `clear` is set, then add and remove."""

    clear: bool = False
    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str, sign: str = "") -> "ListEdit":
        """`sign` is the one before the equals sign, if there is one."""
        names: dict[str, list[str]] = {"": [], "+": [], "-": []}
        for item in _ITEM.findall(text):
            own = item[0] if item[0] in "+-" else ""
            if item == own:
                raise InvalidArgument(f"{text!r} has a {own} with no name after it")
            names[own or sign].append(item.removeprefix(own))
        if names[""] and (names["+"] or names["-"]):
            raise InvalidArgument(f"{text!r} mixes plain names with + and -")
        clear = not (sign or names["+"] or names["-"])
        return cls(clear, (*names[""], *names["+"]), tuple(names["-"]))

    def applied_to(self, names: Iterable[str]) -> tuple[str, ...]:
        removed = set(self.remove)
        kept = () if self.clear else names
        return unique(name for name in (*kept, *self.add) if name not in removed)
