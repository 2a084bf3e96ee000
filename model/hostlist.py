"""Slurm's host lists: `n[01-04],big1`."""

import re
from collections.abc import Iterable
from itertools import groupby, product
from math import prod

from rowel.model.errors import Cause, InvalidArgument
from rowel.model.limits import MAX_HOSTS, MAX_NAME_LENGTH

_ITEM = re.compile(r"(?:[^\s,\[\]]+|\[[^\[\]]*\])+")
_BRACKET = re.compile(r"\[([^\]]*)\]")
_RANGE = re.compile(r"([0-9]{1,18})(?:-([0-9]{1,18}))?")
_DIGITS = re.compile(r"([0-9]{1,18})")
_MAX_EXPANDED_LENGTH = 64 * MAX_HOSTS

# A stretch of consecutive numbers, and the width that zeros pad them to.
_Span = tuple[range, int]


def expand(text: str) -> list[str]:
    """Every name, in the order written and with its repeats."""
    if _ITEM.sub("", text).replace(",", "").strip():
        raise _invalid(text, "its brackets do not pair up")
    names: list[str] = []
    length = 0
    for item in _ITEM.findall(text):
        pieces = _BRACKET.split(item)
        brackets = [[_span(part, text) for part in inner.split(",")] for inner in pieces[1::2]]
        name_length = sum(map(len, pieces[::2])) + sum(map(_most_digits, brackets))
        if name_length > MAX_NAME_LENGTH:
            raise _invalid(text, f"a name is longer than {MAX_NAME_LENGTH} characters")
        count = prod(sum(len(numbers) for numbers, _ in spans) for spans in brackets)
        length += count * name_length
        if len(names) + count > MAX_HOSTS:
            raise _invalid(text, f"it names more than {MAX_HOSTS} hosts")
        if length > _MAX_EXPANDED_LENGTH:
            raise _invalid(text, f"its names take more than {_MAX_EXPANDED_LENGTH} characters")
        choices = [[piece] for piece in pieces]
        choices[1::2] = [
            [f"{number:0{width}}" for numbers, width in spans for number in numbers]
            for spans in brackets
        ]
        names += map("".join, product(*choices))
    return names


def fold(names: Iterable[str]) -> str:
    """The shortest list that keeps the order given. Only a name's final number is folded."""
    if len(names := list(names)) == 1:
        return names[0]
    items: list[str] = []
    for (prefix, numbered), group in groupby(map(_split, names), lambda s: (s[0], bool(s[1]))):
        numbers = [digits for _, digits in group]
        if numbered and len(numbers) > 1:
            items.append(f"{prefix}[{_fold_numbers(numbers)}]")
        else:
            items += (prefix + digits for digits in numbers)
    return ",".join(items)


def sort_key(name: str) -> tuple[list[str | tuple[int, str]], int, str]:
    """Numbers sort by value, and a final number with less padding comes first."""
    prefix, digits = _split(name)
    pieces = _DIGITS.split(prefix)
    key = [(int(piece), piece) if i % 2 else piece for i, piece in enumerate(pieces)]
    return key, len(digits), digits


def in_order(names: Iterable[str]) -> tuple[str, ...]:
    """Each name once, in the order in which nodes are listed."""
    return tuple(sorted(set(names), key=sort_key))


def _span(part: str, text: str) -> _Span:
    match = _RANGE.fullmatch(part)
    if not match or int(match[2] or match[1]) < int(match[1]):
        raise _invalid(text, f"{part!r} is not a number or a rising range")
    return range(int(match[1]), int(match[2] or match[1]) + 1), len(match[1])


def _most_digits(spans: list[_Span]) -> int:
    return max(max(width, len(str(numbers[-1]))) for numbers, width in spans)


def _split(name: str) -> tuple[str, str]:
    prefix = name.rstrip("0123456789")
    return (prefix, name[len(prefix) :]) if len(name) - len(prefix) <= 18 else (name, "")


def _fold_numbers(numbers: list[str]) -> str:
    runs: list[list[str]] = []
    for digits in numbers:
        if runs and digits == f"{int(runs[-1][1]) + 1:0{len(runs[-1][0])}}":
            runs[-1][1] = digits
        else:
            runs.append([digits, digits])
    return ",".join(first if first == last else f"{first}-{last}" for first, last in runs)


def _invalid(text: str, why: str) -> InvalidArgument:
    return InvalidArgument(f"invalid host list {text[:200]!r}: {why}", Cause.INVALID_NODE_NAME)
