"""Each parser of users' text, with what must hold of its result and the words of its grammar.

A reader returns, or raises one of `REFUSALS`. Anything else is a fault.
"""

import io
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC
from fnmatch import fnmatch
from types import SimpleNamespace
from typing import NamedTuple
from zoneinfo import ZoneInfo

from rowel.commands import launcher
from rowel.commands.completion.line import Line
from rowel.commands.invocation import Invocation, as_bytes
from rowel.commands.jobs import multi_prog, request, sbatch, scripts
from rowel.commands.refusals import Exit
from rowel.commands.resident.call import Request
from rowel.controller.state.entry import FORMAT_VERSION, Entry, decode, encode
from rowel.formatting.job_fields import JOB_FIELDS
from rowel.formatting.layout import Layout
from rowel.formatting.style import Style
from rowel.model import durations, frames, gpus, hostlist, reservation_amounts, values
from rowel.model.arrays import parse_array
from rowel.model.conf import node_keys, partition_keys, setting_keys
from rowel.model.conf.config import read_config
from rowel.model.dependencies import parse_dependency
from rowel.model.edits import ListEdit
from rowel.model.errors import InvalidArgument
from rowel.model.features import matching_sets
from rowel.model.filenames import FileContext, expand_path
from rowel.model.host import Endpoint
from rowel.model.job_ids import JobId, split_job_ids
from rowel.model.limits import LAST_TIME
from rowel.model.recurrence_rules import by_rule
from rowel.model.reservation_flags import parse_flag
from rowel.model.resources import parse_gres, parse_licenses
from rowel.model.signals import parse_signal
from rowel.model.sizes import parse_size
from rowel.model.times import parse_time
from rowel.model.zones import zone_of_rule

REFUSALS = (InvalidArgument, Exit)
NOW = 2_000_000_000
BERLIN = "CET-1CEST,M3.5.0,M10.5.0/3"

VALUE_READERS = [
    *(hostlist.expand, hostlist.sort_key, parse_array, parse_dependency, durations.parse_duration),
    *(ListEdit.parse, JobId.parse, split_job_ids, parse_gres, parse_licenses, parse_signal),
    *(parse_size, values.parse_integer, values.parse_limit, values.parse_count_range),
    *(gpus.parse_gpus, gpus.parse_binding, Endpoint.parse, parse_flag, multi_prog.parse),
    *(reservation_amounts.parse_cores, reservation_amounts.parse_tres, Line.split),
    lambda text: matching_sets(text, len),
    lambda text: expand_path(text, "/", FileContext(1, "name", "user")),
    lambda text: parse_time(text, NOW, UTC),
]
PIECES = [
    *"[](),-+:.%_*&|?/\\ \n\0T01aGk²٣İ\udc80",
    *("12", "2035", "9" * 19, "now", "noon", "pm", "after", "singleton", "batch", "gpu"),
]
NUMBERS = ["0", "1", "2", "60", "4G", "9" * 10, "9" * 20, "-1", "1.5", "UNLIMITED", "yes"]


class Parser(NamedTuple):
    read: Callable[[str], object]
    words: list[str]
    sample: str  # one that it accepts


class Files(dict):
    """A machine that has these files, and no others."""

    def read(self, path):
        if path not in self:
            raise InvalidArgument(f"cannot read {path}")
        return self[path]

    def matching(self, pattern):
        return [path for path in self if fnmatch(path, pattern)]

    def uid_of(self, user):
        return None

    def own_uid(self):
        return 0


def configuration(name):
    """What is read can be shown and logged, and what is refused is blamed on a file."""
    essentials = "\nStateSaveLocation=/state\nNodeName=n[1-2] Gres=gpu:a:2,gpu:b:1,fpga:3\n"

    def read(text):
        text = as_bytes(text).decode(errors="replace")
        files = Files({"/slurm.conf": "TaskPlugin=cgroup", name: text})
        files["/slurm.conf"] += "\n" + essentials
        try:
            config, _ = read_config("/slurm.conf", files)
        except InvalidArgument as error:
            assert error.detail.startswith(tuple(files)), error.detail
            raise
        assert setting_keys.shown_settings(config.settings)
        assert decode(encode(Entry(FORMAT_VERSION, 0, "", config=config))).config == config

    return read


def any_value(text):
    for read in VALUE_READERS:
        with suppress(InvalidArgument):
            read(text)


def hosts(text):
    names = hostlist.expand(text)
    assert hostlist.expand(hostlist.fold(names)) == names


def array(text):
    tasks, _ = parse_array(text)
    if len(tasks) < 10_000:
        assert list(parse_array(str(tasks))[0]) == list(tasks)


def time(text):
    for zone in (UTC, ZoneInfo("Pacific/Apia")):
        instant = parse_time(text, NOW, zone)
        assert 0 <= instant < LAST_TIME
        assert Style(NOW, zone).time(instant)


def duration(text):
    seconds = durations.parse_duration(text)
    assert durations.parse_duration(durations.long_duration(seconds)) == seconds


def recurrence(text):
    starts = by_rule(text, NOW, zone_of_rule(BERLIN)).starts
    assert list(starts) == sorted(set(starts)) and starts[0] >= NOW


def zone(text):
    if found := zone_of_rule(text):
        found.instant(found.wall_time(NOW))


def layout(text):
    for read in (Layout.from_letters, Layout.from_names):
        assert read(text, JOB_FIELDS).header().endswith(b"\n")


def directives(text):
    """As far as the job that sbatch would submit."""
    script = as_bytes(f"#!/bin/sh\n#SBATCH {text}\n")
    streams = io.BytesIO(script), io.BytesIO(), io.BytesIO()
    invocation = Invocation("sbatch", [], {}, "/nowhere", *streams, 0, clock=lambda: NOW)
    scripts.read_script(invocation, None)
    words = scripts.directives(script, "job") + scripts.pbs_directives(script, "job")
    arguments = sbatch.COMMAND.parse(words)
    if "nodefile" not in arguments and "/" not in arguments["nodelist"] + arguments["exclude"]:
        request.Reader(invocation, arguments).spec("job")


def launcher_frame(text):
    with suppress(ConnectionError):
        kind, body = launcher.read_frame(SimpleNamespace(recv=io.BytesIO(as_bytes(text)).read))
        assert as_bytes(text).startswith(launcher.frame(kind, body))
    with suppress(ValueError):
        assert Request.decode(as_bytes(text)).words


def task_frames(text):
    found = frames.take_frames(rest := bytearray(as_bytes(text)))
    assert b"".join(frames.frame(*each) for each in found) + rest == as_bytes(text)


def _keys(*tables):
    return [f" {key.name}=" for table in tables for key in table.values()]


_IN_FILES = [*PIECES, *NUMBERS, *'=#"', "n1", "n[1-2]", "\nInclude "]
_GRES = "NodeName= Name=gpu Name=fpga Type=a Type=b File=/dev/nvidia Count= Flags=CountOnly Cores="
_CGROUP = "ConstrainRAMSpace= ConstrainSwapSpace= AllowedRAMSpace= MaxSwapPercent= MinRAMSpace="
_RULE = "FREQ=HOURLY FREQ=MONTHLY FREQ=YEARLY COUNT=3 UNTIL=2035 BYDAY= BYMONTHDAY= BYSETPOS="

PARSERS = {
    "slurm.conf": Parser(
        configuration("/slurm.conf"),
        [
            *_IN_FILES,
            *("\nNodeName=x", "\nPartitionName=p", "\nNodeSet=s", "\nDownNodes=n1"),
            *_keys(setting_keys.KEYS, node_keys.KEYS, partition_keys.KEYS),
        ],
        "KillWait=1\nNodeName=x[1-2] CPUs=2 Gres=gpu:1\nPartitionName=p Nodes=x1 MaxTime=1-0\n",
    ),
    "gres.conf": Parser(
        configuration("/gres.conf"),
        [*_IN_FILES, "[0-1]", *(f" {each}" for each in _GRES.split())],
        "Name=gpu Type=a File=/dev/nvidia[0-1]\nName=gpu Type=b File=/dev/nvidia2\n",
    ),
    "cgroup.conf": Parser(
        configuration("/cgroup.conf"),
        [*_IN_FILES, *(f"\n{each}" for each in _CGROUP.split())],
        "ConstrainRAMSpace=yes\nAllowedRAMSpace=101.5\n",
    ),
    "directives": Parser(
        directives,
        [
            *(*PIECES, *NUMBERS, *"'\"#=", "\n#SBATCH ", "\n#PBS -l ", "nodes=", "select=", "mem="),
            *(f" --{each.name}=" for each in sbatch.OPTIONS),
        ],
        "-J 'a b' --time=1:00 -N 1-2 --mem=4G --gres=gpu:1 --signal=B:USR1@60\n#PBS -l nodes=2",
    ),
    "values": Parser(any_value, [*PIECES, "map_gpu:", "cpu=", "gres/gpu="], "afterok:1_2"),
    "hosts": Parser(hosts, [*"n[],-019 .", "[08-11]", "9" * 18], "r[1-2]n[08-11],big"),
    "array": Parser(array, [*"[],-:%0123", "99", "4000000"], "1,3,10-30:2%4"),
    "time": Parser(
        time,
        [
            *PIECES,
            *"Z9",
            "1970-01-01",
            "9998-12-31",
            "23:59",
            "+14:00",
            "days",
            "tomorrow",
            "12/31",
        ],
        "2035-03-01T08:00:00+01:00",
    ),
    "duration": Parser(duration, [*"-:", *NUMBERS, "36600"], "1-02:03:04"),
    "recurrence": Parser(
        recurrence,
        [*";,-15", "0101", "MO", "31", *(f";{each}" for each in _RULE.split())],
        "FREQ=MONTHLY;BYDAY=2TU;COUNT=3",
    ),
    "zone": Parser(zone, [*"<>+-:,./JM0139", "CET", "CEST", "366"], BERLIN),
    "layout": Parser(layout, [*PIECES, *"ijT", "%all", "Name", "131072"], "%.18i|%j,Name:.9"),
    "launcher-frame": Parser(
        launcher_frame,
        ["\0", "\0\0\0", "\1", "1", "010", "a=b", "-1", "\udcff"],
        "\0".join(["key", "seed", "010", "/", "18", "1", "1", "sinfo", "a=b"]),
    ),
    "task-frames": Parser(task_frames, ["\0", "\0\0\0", "\1", "\udcff"], "\1" + "\0" * 7 + "\1a"),
}
