"""Reports that are mostly sentences, with tables and commands between them."""

import shlex
import textwrap
from collections.abc import Sequence

from rowel.commands import reports
from rowel.commands.invocation import Invocation
from rowel.formatting.style import printable

BOLD, DIM, RED, GREEN, CYAN = 1, 2, 31, 32, 36
_INDENT = "  "
_ROWS_ON_A_TERMINAL = 8
_WIDEST_TEXT = 100


class Page:
    """On a terminal, sentences are wrapped and long tables cut. In a pipe, neither."""

    def __init__(self, invocation: Invocation, *, aimed: bool = False) -> None:
        """If an option `aimed` this command at a controller, those that it suggests are too."""
        self._aim = [f"--controller={invocation.address}"] if aimed else []
        self._invocation, self.style = invocation, invocation.style()
        self._indent = ""

    def line(self, *parts: tuple[str, int | None]) -> None:
        """Pairs of a text and its colour. The line is never broken."""
        self._invocation.write("".join(self._painted(*part) for part in parts) + "\n")

    def heading(self, text: str) -> None:
        self.gap()
        self.line((text, BOLD))
        self._indent = _INDENT

    def gap(self) -> None:
        self._invocation.write("\n")
        self._indent = ""

    def text(self, text: str, colour: int | None = None) -> None:
        lines = [printable(text)]
        if self.style.terminal:
            width = min(reports.width(self._invocation), _WIDEST_TEXT) - len(self._indent)
            lines = textwrap.wrap(lines[0], max(width, 1), break_on_hyphens=False)
        for line in lines:
            self.line((self._indent, None), (line, colour))

    def command(self, *commands: Sequence[str]) -> None:
        """On one line, so that it can be pasted."""
        self.line((2 * _INDENT, None), (self.shell_line(*commands), CYAN))

    def shell_line(self, *commands: Sequence[str]) -> str:
        return " && ".join(shlex.join([program, *self._aim, *rest]) for program, *rest in commands)

    def table(self, headers: Sequence[str], rows: Sequence[Sequence[str]], more: int = 0) -> None:
        """The last column is users' text, which gives way first."""
        if not self.style.terminal:
            reports.show_table(self._invocation, headers, rows)
        else:
            more += max(0, len(rows) - _ROWS_ON_A_TERMINAL)
            self._grid(rows[:_ROWS_ON_A_TERMINAL], len(headers))
        if more:
            self.text(f"and {more:,} more", DIM)

    def _grid(self, rows: Sequence[Sequence[str]], columns: int) -> None:
        from rich.padding import Padding
        from rich.table import Column, Table
        from rich.text import Text

        last = Column(style="dim", no_wrap=True, ratio=1)
        rest = (Column(overflow="fold") for _ in range(columns - 1))
        grid = Table.grid(*rest, last, padding=(0, 2), expand=True)
        for row in rows:
            grid.add_row(*(Text(printable(cell)) for cell in row))
        reports.show_rich(self._invocation, Padding.indent(grid, len(self._indent)))

    def _painted(self, text: str, colour: int | None) -> str:
        text = printable(text)
        return f"\x1b[{colour}m{text}\x1b[0m" if colour and self.style.colour else text
