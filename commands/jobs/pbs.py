"""`#PBS` lines, which Slurm's sbatch reads too, as sbatch's own options."""

import re
from collections.abc import Callable, Iterator

from rowel.commands.options import UsageError, option, parse
from rowel.model.errors import InvalidArgument
from rowel.model.values import parse_count, split_list

_PLAIN = {
    "A": "account",
    "J": "array",
    "M": "mail-user",
    "N": "job-name",
    "a": "begin",
    "e": "error",
    "o": "output",
    "p": "nice",
    "q": "partition",
    "t": "array",
}
_PASSED_OVER = "CScjkru"  # by Slurm too
_OPTIONS = [
    *(option(f"-{letter} --{letter}=X") for letter in (*_PLAIN, *_PASSED_OVER, *"Wlmv")),
    *(option(f"-{letter} --{letter}") for letter in "IVhz"),
]
_MAIL = {"a": "FAIL", "b": "BEGIN", "e": "END", "n": "NONE"}
_RESOURCES = {
    "cput": "time",
    "pcput": "time",
    "walltime": "time",
    "file": "tmp",
    "mem": "mem",
    "ncpus": "mincpus",
    "nice": "nice",
    "proc": "constraint",
}
# A comma or a colon parts two resources only before a name: times have colons too.
_BETWEEN_RESOURCES = re.compile(r",|:(?=(?:ncpus|mpiprocs|mem|ngpus|ompthreads)=)")


def as_sbatch_words(words: list[str]) -> list[str]:
    try:
        given = parse(_OPTIONS, words)
    except UsageError as error:
        raise InvalidArgument(str(error)) from None
    if given.operands:
        raise InvalidArgument(f"Invalid argument: {given.operands[0]}")
    return [word for letter, value in given.history for word in _translated(letter, value)]


def _translated(letter: str, value: str) -> Iterator[str]:
    if letter in _PLAIN:
        yield f"--{_PLAIN[letter]}={value}"
    elif letter in _SPECIAL:
        yield from _SPECIAL[letter](value)


def _mail(letters: str) -> Iterator[str]:
    if not letters or set(letters) - _MAIL.keys():
        raise InvalidArgument(f"-m takes the letters a, b, e or n, and not {letters!r}")
    yield f"--mail-type={','.join(_MAIL[each] for each in letters)}"


def _attributes(text: str) -> Iterator[str]:
    if text.startswith("depend="):
        yield f"--dependency={text.removeprefix('depend=')}"


def _resources(text: str) -> Iterator[str]:
    pairs = (item.partition("=") for item in _BETWEEN_RESOURCES.split(text))
    wanted = {name: value for name, _, value in pairs}
    for name, value in wanted.items():
        if name in _RESOURCES:
            yield f"--{_RESOURCES[name]}={value}"
    if "nodes" in wanted:
        yield from _nodes(wanted["nodes"])
    if "select" in wanted:
        yield f"--nodes={wanted['select']}"
    if "mpiprocs" in wanted:
        tasks = parse_count(wanted["mpiprocs"], 1)
        yield f"--ntasks-per-node={tasks}"
        each, rest = divmod(parse_count(wanted.get("ncpus", "0")), tasks)
        if each and not rest:
            yield f"--cpus-per-task={each}"


def _nodes(text: str) -> Iterator[str]:
    """`2:ppn=4`, or `n01+n02:ppn=2`."""
    count, names, per_node = 0, [], []
    for word in split_list(re.sub("[+:]", ",", text)):
        if word.startswith("ppn="):
            per_node.append(parse_count(word.removeprefix("ppn="), 1))
        elif word[0].isdigit():
            count += parse_count(word, 1)
        else:
            names.append(word)
    if count:
        yield f"--nodes={count}"
    if names:
        yield f"--nodelist={','.join(names)}"
    if per_node:
        yield f"--ntasks={sum(per_node) * (count or len(names) or 1) // len(per_node)}"


_SPECIAL: dict[str, Callable[[str], Iterator[str]]] = {
    "W": _attributes,
    "h": lambda _: iter(["--hold"]),
    "l": _resources,
    "m": _mail,
    "v": lambda names: iter([f"--export=ALL,{names}"]),
}
