"""`srun --multi-prog`: a file that gives each task its own program."""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rowel.model.errors import InvalidArgument
from rowel.model.values import parse_integer

# The choice is made by a script that is one argument of sh, and Linux limits those to 128 KiB.
MAX_SCRIPT_BYTES = 100_000

_WORD = re.compile(r"(?:'[^']*'|[^\s'])+|'", re.ASCII)
_PIECE = re.compile(r"'([^']*)'|(%[to])|[^'%]+|%")
_NO_PROGRAM = 'echo "No executable program specified for this task" >&2; exit 1'


class Rule(NamedTuple):
    ranks: tuple[range, ...]  # none for `*`
    words: tuple[str, ...]


def parse(text: str) -> list[Rule]:
    rules: list[Rule] = []
    for number, line in enumerate(text.replace("\\\n", "").splitlines(), 1):
        words = [] if line.startswith("#") else _WORD.findall(line)
        try:
            if len(words) == 1 or "'" in words or "\0" in line:
                raise InvalidArgument("it is not RANKS PROGRAM [ARGUMENT...]")
            if words and rules and not rules[-1].ranks:
                raise InvalidArgument("it follows the line for *")
            if words:
                ranks = () if words[0] == "*" else tuple(map(_range, words[0].split(",")))
                rules.append(Rule(ranks, tuple(words[1:])))
        except InvalidArgument as error:
            raise InvalidArgument(f"line {number}: {error.detail}") from None
    if not rules:
        raise InvalidArgument("it names no program")
    return rules


def task_count(rules: Sequence[Rule], given: int) -> int:
    """Without --ntasks there is a task for each rank. Zero leaves the count to the allocation."""
    end, open_ended = 0, not rules[-1].ranks
    for ranks in sorted((each for rule in rules for each in rule.ranks), key=lambda r: r.start):
        if ranks.start < end:
            raise InvalidArgument(f"duplicate record for task id {ranks.start}")
        if ranks.start > end and not open_ended:
            raise InvalidArgument(f"no record for task id {end}")
        end = ranks.stop
    if 0 < given < end:
        raise InvalidArgument(f"task id {end - 1} is not under --ntasks={given}")
    if given > end and not open_ended:
        raise InvalidArgument(f"no record for task id {end}")
    return given or (0 if open_ended else end)


def command(rules: Sequence[Rule], arguments: Sequence[str]) -> list[str]:
    """One command for all tasks, which becomes the program of the task that runs it."""
    script = "\n".join([*(line for rule in rules for line in _lines(rule)), _NO_PROGRAM])
    if len(script.encode(errors="surrogateescape")) > MAX_SCRIPT_BYTES:
        raise InvalidArgument("it is too long")
    return ["/bin/sh", "-c", script, "srun", *arguments]


def _range(text: str) -> range:
    first, dash, last = text.partition("-")
    start = parse_integer(first)
    return range(start, parse_integer(last if dash else first, start) + 1)


def _lines(rule: Rule) -> Iterator[str]:
    if not rule.ranks:
        yield _exec(rule.words, 0)
    before = 0
    for ranks in rule.ranks:
        test = f"[ $((SLURM_PROCID >= {ranks.start} && SLURM_PROCID < {ranks.stop})) = 1 ]"
        yield f"{test} && {_exec(rule.words, ranks.start - before)}"
        before += len(ranks)


def _exec(words: Sequence[str], shift: int) -> str:
    values = {"%t": "${SLURM_PROCID}", "%o": f"$((SLURM_PROCID - {shift}))"}

    def quoted(piece: re.Match[str]) -> str:
        in_quotes, placeholder = piece.groups()
        return values.get(placeholder) or shlex.quote(piece[0] if in_quotes is None else in_quotes)

    return " ".join(["exec", *(_PIECE.sub(quoted, word) for word in words), '"$@"'])
