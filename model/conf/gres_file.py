"""gres.conf, which numbers the devices behind the `Gres=` of slurm.conf."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from rowel.model import hostlist
from rowel.model.conf.keys import Key, any_of, by_name, names
from rowel.model.conf.side_files import Unused, values_of
from rowel.model.conf.syntax import Line, blaming
from rowel.model.devices import MAX_DEVICES, NO_VARIABLES, VARIABLES
from rowel.model.errors import InvalidArgument
from rowel.model.gpus import GPU
from rowel.model.limits import UNLIMITED
from rowel.model.node import NodeSpec
from rowel.model.record import replace
from rowel.model.resources import Counted
from rowel.model.values import parse_choice, parse_count, split_list

FILE_NAME = "gres.conf"

_COUNT_ONLY = "CountOnly"
_INERT_FLAGS = ("explicit", "one_sharing", "all_sharing")
_SHARES_OF_A_GPU = ("mps", "shard")
_DETECTORS = ("nvml", "nvidia", "rsmi", "oneapi", "nrt")
_NVIDIA_FILE = re.compile(r"/dev/nvidia([0-9]{1,3})")


def _files(text: str) -> list[str]:
    files = hostlist.expand(text)
    if not files or not all(file.startswith("/") for file in files):
        raise InvalidArgument(f"{text!r} is not an absolute path, or a list of them")
    if len(files) > MAX_DEVICES:
        raise InvalidArgument(f"a node has at most {MAX_DEVICES} devices of a kind")
    return files


def _flags(text: str) -> tuple[str, ...]:
    known = (*VARIABLES, NO_VARIABLES, _COUNT_ONLY, *_INERT_FLAGS)
    flags = tuple(parse_choice(word, known) for word in split_list(text))
    if NO_VARIABLES in flags and VARIABLES.keys() & flags:
        raise InvalidArgument(f"{NO_VARIABLES} rules out the other _env flags")
    return flags


def _given(text: str) -> str:
    if not text:
        raise InvalidArgument("the value is missing")
    return text


def _refuse_partitioned_gpus(text: str) -> None:
    raise InvalidArgument("Rowel cannot hand out the parts of a partitioned GPU")


_KEYS = by_name(
    Key("NodeName", "nodes", lambda text: hostlist.expand(_given(text))),
    Key("Name", "kind", _given),
    Key("Type", "type", _given),
    Key("File", "files", _files),
    Key("Files", "files", _files),
    Key("Count", "count", lambda text: parse_count(text, 0, UNLIMITED - 1)),
    Key("Flags", "flags", _flags, unused=any_of(*_INERT_FLAGS)),
    Key(
        "AutoDetect",
        "detector",
        lambda text: parse_choice(text, (*_DETECTORS, "off")),
        unused=any_of(*_DETECTORS),
    ),
    Key("MultipleFiles", "files", _refuse_partitioned_gpus),
)
_INERT = names("Cores CPUs Links")


class _Declared(NamedTuple):
    place: str
    kind: str
    name: str  # with the type
    amount: int | None  # None for whatever slurm.conf says
    files: tuple[str, ...]
    flags: tuple[str, ...]


def with_devices(
    nodes: Mapping[str, NodeSpec], lines: Sequence[Line], unused: Unused
) -> dict[str, NodeSpec]:
    """A line without NodeName is for each node that has such a resource in slurm.conf."""
    declared: dict[str, list[_Declared]] = defaultdict(list)
    for line in lines:
        with blaming(line.place):
            values = values_of(line, _KEYS, _INERT, unused)
            if each := _declaration(line.place, values, unused):
                for node in _holders(nodes, values.get("nodes"), each, unused):
                    declared[node].append(each)

    @cache
    def fields(gres: tuple[Counted, ...], own: tuple[_Declared, ...]) -> dict[str, Any]:
        return {"gres": _numbered(gres, own, unused), "gpu_flags": _gpu_flags(own)}

    return {
        name: replace(spec, **fields(spec.gres, tuple(declared[name]))) if declared[name] else spec
        for name, spec in nodes.items()
    }


def _declaration(place: str, values: dict[str, Any], unused: Unused) -> _Declared | None:
    if "kind" not in values:
        if "detector" in values and values.keys() <= {"nodes", "detector"}:
            return None
        raise InvalidArgument("Name is missing")
    kind, files, count = values["kind"], tuple(values.get("files", ())), values.get("count")
    if kind in _SHARES_OF_A_GPU:
        unused(place, f"Name={kind} (it is counted, and tied to no GPU)")
        return None
    if files and count not in (None, len(files)):
        raise InvalidArgument(f"Count={count}, but File names {len(files)}")
    name = f"{kind}:{values['type']}" if "type" in values else kind
    return _Declared(place, kind, name, len(files) or count, files, values.get("flags", ()))


def _holders(
    nodes: Mapping[str, NodeSpec], named: Iterable[str] | None, each: _Declared, unused: Unused
) -> set[str]:
    meant = set(named or nodes)
    holders = {n for n in meant if n in nodes and any(i.kind == each.kind for i in nodes[n].gres)}
    others = hostlist.in_order(meant - holders) if named else ()
    if others or not holders:
        where = hostlist.fold(others) if named else "any node"
        unused(each.place, f"Name={each.kind} (slurm.conf gives none to {where})")
    return holders


def _numbered(
    gres: tuple[Counted, ...], own: tuple[_Declared, ...], unused: Unused
) -> tuple[Counted, ...]:
    """slurm.conf says how many there are. Those with a type have the first pick of the lines."""
    done = {item.name: item for item in gres}
    for kind in dict.fromkeys(each.kind for each in own):
        lines = [each for each in own if each.kind == kind]
        items = sorted((i for i in gres if i.kind == kind), key=lambda item: item.name == kind)
        spare = _devices(lines)
        for item in items:
            suitable = [each for each in lines if kind in (each.name, item.name)]
            suitable = [each for each in lines if each.name == item.name] or suitable
            with blaming((suitable or lines)[-1].place):
                _check_enough(item, suitable, spare)
            ids = tuple(index for index in spare if spare[index] in suitable)[: item.count]
            spare = {index: each for index, each in spare.items() if index not in ids}
            done[item.name] = replace(item, ids=ids)
        for each in dict.fromkeys(spare.values()):
            unused(each.place, "File (it names more than the Gres= of slurm.conf counts)")
    return tuple(done.values())


def _check_enough(item: Counted, lines: list[_Declared], spare: dict[int, _Declared]) -> None:
    if any(each.files for each in lines):
        found = sum(each in lines for each in spare.values())
    else:
        found = sum(item.count if each.amount is None else each.amount for each in lines)
    if found < item.count:
        raise InvalidArgument(
            f"slurm.conf has Gres={item.name}:{item.count}, and this file declares {found}"
        )


def _devices(lines: list[_Declared]) -> dict[int, _Declared]:
    """By number: NVIDIA's own where the files bear one, or else the place in the file."""
    files: dict[str, _Declared] = {}
    for each in lines:
        with blaming(each.place):
            if bool(each.files) != bool(lines[0].files):
                raise InvalidArgument(f"of a node's {each.kind} lines, all or none must have File")
            for file in each.files:
                if file in files:
                    raise InvalidArgument(f"{file} is declared twice for one node")
                files[file] = each
    numbers = [int(match[1]) for match in map(_NVIDIA_FILE.fullmatch, files) if match]
    all_bear_one = len(set(numbers)) == len(files)
    return dict(zip(numbers if all_bear_one else range(len(files)), files.values(), strict=True))


def _gpu_flags(own: tuple[_Declared, ...]) -> tuple[str, ...]:
    flags = {flag for each in own if each.kind == GPU for flag in each.flags}
    chosen = tuple(flag for flag in VARIABLES if flag in flags)
    return chosen or ((NO_VARIABLES,) if flags & {NO_VARIABLES, _COUNT_ONLY} else ())
