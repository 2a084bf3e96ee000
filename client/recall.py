"""Remembering what files said, for a process that runs many commands. Reading them again is
cheap, and parsing them is not.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from rowel.client.machine import ThisMachine
from rowel.model.errors import InvalidArgument

Answer = TypeVar("Answer")

_MOST_KEPT = 16


class _Witness(ThisMachine):
    def __init__(self) -> None:
        self._seen: list[tuple[Callable[[Any, str], object], str, object]] = []

    def read(self, path: str) -> str:
        self._seen.append((ThisMachine.read, path, text := super().read(path)))
        return text

    def matching(self, pattern: str) -> list[str]:
        self._seen.append((ThisMachine.matching, pattern, found := super().matching(pattern)))
        return found

    def sees_the_same(self) -> bool:
        try:
            return all(look(self, name) == seen for look, name, seen in self._seen)
        except InvalidArgument:
            return False


def while_unchanged(work_out: Callable[[str, ThisMachine], Answer]) -> Callable[[str], Answer]:
    """For a function of a path that looks at nothing but files, and those through the machine."""
    kept: dict[str, tuple[_Witness, Answer]] = {}

    @wraps(work_out)
    def recalled(path: str) -> Answer:
        known = kept.get(path)
        if not (known and known[0].sees_the_same()):
            if len(kept) >= _MOST_KEPT:
                kept.clear()
            known = kept[path] = (witness := _Witness(), work_out(path, witness))
        return known[1]

    return recalled
