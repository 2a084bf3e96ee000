"""A chart of nodes against time. It says all without colour, which only adds emphasis."""

import string
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import accumulate, chain, groupby, repeat
from typing import NamedTuple

from rich.text import Text

from rowel.formatting.style import Style, printable
from rowel.model import hostlist
from rowel.model.calendar import Kind, Span
from rowel.model.durations import DAY, HOUR, MINUTE, whole_minutes

_LOADS = "▁▂▃▄▅▆▇█"
_PLANNED, _UNAVAILABLE, _IDLE = "░", "x", "·"
_COLOURS = {
    Kind.RUNNING: "green",
    Kind.PLANNED: "yellow",
    Kind.RESERVATION: "cyan",
    Kind.MAINTENANCE: "magenta",
    Kind.UNAVAILABLE: "red",
}
_RESERVED = (Kind.RESERVATION, Kind.MAINTENANCE)
_LETTERS, _NO_LETTER = string.ascii_uppercase.replace("X", ""), "#"
_LONGEST_LABEL, _FEWEST_COLUMNS, _TICK_COLUMNS = 24, 20, 10
_ROUND_LENGTHS = (
    *(MINUTE * n for n in (1, 2, 5, 10, 15, 30)),
    *(HOUR * n for n in (1, 2, 3, 6, 12)),
    *(DAY * n for n in (1, 2, 7, 14)),
)


class _Cell(NamedTuple):
    glyph: str
    style: str


class _Row:
    """Some neighbouring nodes. Each list has an item for each column."""

    def __init__(self, nodes: Mapping[str, int], columns: int) -> None:
        self.label, self.size, self.cpus = hostlist.fold(nodes), len(nodes), sum(nodes.values())
        # How much more of each kind there is than in the column before: CPUs of jobs, else nodes.
        self.changes = {kind: [0.0] * (columns + 1) for kind in Kind}
        self.letters = [_NO_LETTER] * columns
        self.jobs: list[tuple[Span, range]] = []


class Chart:
    def __init__(
        self, cpus: Mapping[str, int], style: Style, length: int, width: int, most_rows: int
    ) -> None:
        """`cpus` has the nodes in order. More nodes than `most_rows` share rows."""
        self._style, names = style, list(cpus)
        size = -(-len(names) // most_rows)
        groups = [names[first : first + size] for first in range(0, len(names), size)]
        longest = max(len(hostlist.fold(group)) for group in groups)
        self._margin = min(longest, _LONGEST_LABEL) + 1
        self._width = max(width, self._margin + _FEWEST_COLUMNS)
        self._step = whole_minutes(-(-length // (self._width - self._margin)))
        self._columns = -(-length // self._step)
        self._rows = [_Row({name: cpus[name] for name in group}, self._columns) for group in groups]
        self._row_of = {
            name: row for row, group in zip(self._rows, groups, strict=True) for name in group
        }
        self._keys: dict[str, tuple[str, Kind]] = {}
        self._spare_letters = chain(_LETTERS, repeat(_NO_LETTER))
        self._kinds: set[Kind] = set()

    def add(self, span: Span) -> None:
        first = max((span.start - self._style.now) // self._step, 0)
        stop = min(-((self._style.now - span.end) // self._step), self._columns)
        rows = Counter(self._row_of[name] for name in span.nodes if name in self._row_of)
        if first >= stop or not rows:
            return
        self._kinds.add(span.kind)
        if span.kind in _RESERVED and span.name not in self._keys:
            self._keys[span.name] = next(self._spare_letters), span.kind
        each = span.cpus / len(span.nodes) if span.job else 1
        for row, count in rows.items():
            row.changes[span.kind][first] += count * each
            row.changes[span.kind][stop] -= count * each
            if span.kind in _RESERVED:
                row.letters[first:stop] = self._keys[span.name][0] * (stop - first)
            elif span.job and row.size == 1:
                row.jobs.append((span, range(first, stop)))

    def lines(self) -> Iterator[Text]:
        yield from self._axis()
        for row in self._rows:
            label = (
                row.label if len(row.label) < self._margin else f"{row.label[: self._margin - 2]}…"
            )
            line = Text(printable(label).ljust(self._margin), no_wrap=True)
            for style, cells in groupby(_with_job_names(row, _cells(row)), lambda cell: cell.style):
                line.append("".join(cell.glyph for cell in cells), style)
            yield line
        yield Text()
        yield from self._legend()

    def _axis(self) -> Iterator[Text]:
        days, clocks, rule, day = "", "", ["─"] * self._columns, None
        least = _TICK_COLUMNS * self._step
        interval = next((each for each in _ROUND_LENGTHS if each >= least), -(-least // DAY) * DAY)
        for column, tick in self._ticks(timedelta(seconds=interval)):
            rule[column] = "┬"
            if interval < DAY:
                clocks = f"{clocks.ljust(column)}{tick:%H:%M}"
            if tick.date() != day:
                days, day = f"{days.ljust(column)}{tick:%b %-d}", tick.date()
        for text in filter(None, (days, clocks, "".join(rule))):
            yield Text(" " * self._margin + text, "dim", no_wrap=True)

    def _ticks(self, interval: timedelta) -> Iterator[tuple[int, datetime]]:
        """Round times by the wall clock, for as long as their labels fit."""
        now = self._style.now
        tick = datetime.fromtimestamp(now, self._style.zone).replace(hour=0, minute=0, second=0)
        while (column := (int(tick.timestamp()) - now) // self._step) <= self._columns - len(
            "Dec 31"
        ):
            if column >= 0:
                yield column, tick
            tick += interval

    def _legend(self) -> Iterator[Text]:
        marks = {
            Kind.RUNNING: (f"{_LOADS[1]}{_LOADS[4]}{_LOADS[-1]}", "running"),
            Kind.PLANNED: (_PLANNED, "planned"),
            Kind.UNAVAILABLE: (_UNAVAILABLE, "out of service"),
        }
        items = [(*mark, kind) for kind, mark in marks.items() if kind in self._kinds]
        keys = list(self._keys.items())
        items += [
            (letter, f"{name} (maintenance)" if kind is Kind.MAINTENANCE else name, kind)
            for name, (letter, kind) in keys[: len(_LETTERS)]
        ]
        if others := len(keys[len(_LETTERS) :]):
            items.append((_NO_LETTER, f"{others} more reservations", Kind.RESERVATION))
        line = Text()
        for mark, meaning, kind in items:
            item = Text.assemble((mark, _COLOURS[kind]), f" {printable(meaning)}   ")
            if line and line.cell_len + item.cell_len > self._width:
                yield line
                line = Text()
            line += item
        if line:
            yield line
        small = (
            " A small letter: some of the row's nodes." if keys and self._rows[0].size > 1 else ""
        )
        yield Text(f"A column is {self._step // MINUTE} min.{small}", "dim")


def _cells(row: _Row) -> list[_Cell]:
    amounts = zip(*(accumulate(row.changes[kind]) for kind in Kind), strict=True)
    return [
        _cell(row, letter, {kind: round(n, 3) for kind, n in zip(Kind, each, strict=True)})
        for letter, each in zip(row.letters, amounts, strict=False)
    ]


def _cell(row: _Row, letter: str, amounts: Mapping[Kind, float]) -> _Cell:
    """Whatever has the greatest share of the row. Of equal shares, a job is the one to see."""
    shares = {kind: min(amount / row.size, 1) for kind, amount in amounts.items()}
    for kind in (Kind.RUNNING, Kind.PLANNED):
        load = min(amounts[kind] / row.cpus, 1)
        shares[kind] = max(load, float(load > 0 and row.size == 1))
    kind = max(shares, key=shares.__getitem__)
    if not shares[kind]:
        return _Cell(_IDLE, "dim")
    level = min(round(amounts[Kind.RUNNING] / row.cpus * len(_LOADS)), len(_LOADS))
    glyphs = {
        Kind.RUNNING: _LOADS[max(level, 1) - 1],
        Kind.PLANNED: _PLANNED,
        Kind.UNAVAILABLE: _UNAVAILABLE,
    }
    return _Cell(
        glyphs.get(kind) or (letter if shares[kind] == 1 else letter.lower()), _COLOURS[kind]
    )


def _with_job_names(row: _Row, cells: list[_Cell]) -> Sequence[_Cell]:
    """A job's bar bears its id, and its name if there is room, where no other job shares it."""
    crowd = Counter(column for _, columns in row.jobs for column in columns[1:-1])
    for span, columns in row.jobs:
        inside = columns[1:-1]
        labels = (f" {span.job} {printable(span.name)} ", f" {span.job} ")
        label = next((each for each in labels if len(each) <= len(inside) and each.isascii()), "")
        if all(crowd[column] == 1 for column in inside[: len(label)]):
            for column, glyph in zip(inside, label, strict=False):
                cells[column] = _Cell(glyph, f"reverse {_COLOURS[span.kind]}")
    return cells
