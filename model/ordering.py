"""The one sorter, for the controller's jobs and for sinfo's rows alike."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from rowel.model.record import Record

Row = TypeVar("Row")


class SortKey(Record, frozen=True):
    column: str
    descending: bool = False


def sort_rows(
    rows: list[Row], keys: Sequence[SortKey], reader: Callable[[str], Callable[[Row], Any]]
) -> None:
    """Later keys break ties, each in its own direction."""
    for key in reversed(keys):
        rows.sort(key=reader(key.column), reverse=key.descending)
