"""The values of job options that have a grammar of their own."""

import re
from collections.abc import Mapping
from typing import BinaryIO

from rowel.commands.invocation import as_bytes
from rowel.model import hostlist
from rowel.model.errors import InvalidArgument
from rowel.model.job import MAX_NICE
from rowel.model.job_spec import EndWarning
from rowel.model.signals import parse_signal
from rowel.model.values import parse_choice, parse_integer, split_list

# In the order in which they print.
MAIL_TYPES = (
    *("INVALID_DEPEND", "BEGIN", "END", "FAIL", "REQUEUE", "STAGE_OUT", "TIME_LIMIT"),
    *("TIME_LIMIT_90", "TIME_LIMIT_80", "TIME_LIMIT_50", "ARRAY_TASKS"),
)
DEFAULT_NICE = "100"
_MAX_HOST_FILE_BYTES = 32 << 20
_ALL_MAIL = MAIL_TYPES[:6]
_WARNING = re.compile(r"(?:([BR]{1,2}):)?([^@]+)(?:@(.+))?", re.IGNORECASE)
_EXPORT_ITEM = re.compile(r"""(?:[^,"']|"[^"]*"|'[^']*'|["'])+""")


def normal_hosts(text: str) -> str:
    return hostlist.fold(hostlist.in_order(hostlist.expand(text)))


def read_hosts(file: BinaryIO, errors: str) -> str:
    """The text of a host list. `errors` says how bytes that are not UTF-8 are decoded."""
    data = file.read(_MAX_HOST_FILE_BYTES + 1)
    if len(data) > _MAX_HOST_FILE_BYTES:
        raise InvalidArgument(f"the list is larger than {_MAX_HOST_FILE_BYTES >> 20} MiB")
    return data.decode("utf-8-sig", errors)


def parse_mail_types(text: str) -> tuple[str, ...]:
    words = {parse_choice(word, (*MAIL_TYPES, "ALL", "NONE")) for word in split_list(text)}
    words.update(_ALL_MAIL if "ALL" in words else ())
    return () if "NONE" in words else tuple(each for each in MAIL_TYPES if each in words)


def parse_nice(text: str) -> int:
    return parse_integer(text, -MAX_NICE, MAX_NICE)


def parse_warning(text: str) -> EndWarning:
    """`[B][R]:SIGNAL[@SECONDS]`"""
    match = _WARNING.fullmatch(text)
    if not match:
        raise InvalidArgument(f"{text!r} is not [B:]SIGNAL[@SECONDS]")
    seconds = parse_integer(match[3] or "60", 0, 65535)
    letters = (match[1] or "").upper()
    return EndWarning(parse_signal(match[2]), seconds, "B" in letters, "R" in letters)


def exported(text: str, environment: Mapping[str, str]) -> tuple[tuple[bytes, ...], bool]:
    """The variables that --export chooses, and whether they go on top of a login environment."""
    items = _EXPORT_ITEM.findall(text or "ALL")
    words = {item.upper() for item in items}
    chosen = {
        name: value
        for name, value in environment.items()
        if "ALL" in words or name.startswith("SLURM_")
    }
    for name, equals, value in (item.partition("=") for item in items):
        if equals:
            quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
            chosen[name] = value[1:-1] if quoted else value
        elif name in environment and name.upper() not in ("ALL", "NONE", "NIL"):
            chosen[name] = environment[name]
    if text:
        chosen["SLURM_EXPORT_ENV"] = text
    variables = tuple(as_bytes(f"{name}={value}") for name, value in chosen.items())
    return variables, not words & {"ALL", "NIL"}
