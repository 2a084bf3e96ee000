"""Rowel's own reports: rich on a terminal, a plain table in a pipe, or JSON.

Slurm's output never passes through here. rich and tabulate are slow to import, so each is loaded
only when it is used.
"""

import io
import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

from rowel.commands.invocation import Invocation
from rowel.formatting.style import printable
from rowel.model.record import Record

if TYPE_CHECKING:
    from rich.console import RenderableType

_DEFAULT_WIDTH = 80
_WIDEST = 1000


def show_json(invocation: Invocation, value: object, *, one_line: bool = False) -> None:
    """Records keep every field, since a reader cannot know their defaults."""
    indent = None if one_line else 2
    text = json.dumps(value, default=_fields, indent=indent, ensure_ascii=invocation.on_terminal)
    invocation.write(text + "\n")


def show_table(
    invocation: Invocation, headers: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    if not invocation.on_terminal:
        from tabulate import tabulate

        invocation.write(tabulate(cells, headers, "plain", disable_numparse=True) + "\n")
        return
    from rich import box
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(header, overflow="fold") for header in headers)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in cells:
        table.add_row(*map(Text, row))
    show_rich(invocation, table)


def show_rich(invocation: Invocation, *parts: "RenderableType") -> None:
    """Strings are never read as markup. Users' text must have passed through `printable`."""
    from rich.console import Console

    drawn = io.StringIO()
    console = Console(
        file=drawn,
        width=width(invocation),
        color_system="standard" if invocation.style().colour else None,
        markup=False,
        emoji=False,
        highlight=False,
    )
    for part in parts:
        console.print(part)
    invocation.write(drawn.getvalue())


def width(invocation: Invocation) -> int:
    with suppress(ValueError):
        if (columns := int(invocation.environment.get("COLUMNS", ""))) > 0:
            return min(columns, _WIDEST)
    with suppress(OSError):
        return os.get_terminal_size(invocation.stdout.fileno()).columns or _DEFAULT_WIDTH
    return _DEFAULT_WIDTH


def _fields(record: Record) -> dict[str, object]:
    return msgspec.structs.asdict(record)
