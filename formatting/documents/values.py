"""The kinds of value that every part of the schema uses."""

from typing import Any

from rowel.formatting.style import Style
from rowel.model.durations import MINUTE, whole_minutes
from rowel.model.limits import UNLIMITED

Object = dict[str, Any]

# Programs read documents, so no setting of the caller's shortens or restyles a value.
STYLE = Style(max_task_text=0)


def number(value: float | None) -> Object:
    """A number that may be unset (None) or unlimited."""
    known = value is not None and value != UNLIMITED
    return {"set": known, "infinite": value == UNLIMITED, "number": value if known else 0}


def minutes(seconds: int | None) -> Object:
    if seconds is None or seconds == UNLIMITED:
        return number(seconds)
    return number(whole_minutes(seconds) // MINUTE)


def flags(**conditions: object) -> list[str]:
    return [name for name, holds in conditions.items() if holds]


UNSET, ZERO, INFINITE = number(None), number(0), number(UNLIMITED)
