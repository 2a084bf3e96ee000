"""The patterns in the names of a job's input and output files: `slurm-%j.out`."""

import posixpath
import re

from rowel.model.record import Record

_PATTERN = re.compile(r"%0*([0-9]{0,9})([%A-Za-z])")
_ESCAPE = re.compile(r"\\(.?)", re.DOTALL)
_MAX_PADDING = 10
_NO_TASK = 4294967294  # what Slurm prints for %a outside an array


class FileContext(Record, frozen=True):
    """The values that patterns stand for. A value that is not known yet keeps its pattern."""

    job_id: int
    job_name: str
    user: str
    array_id: int = 0
    array_task: int | None = None
    node: str = ""
    node_index: int = 0
    step: str = "batch"
    rank: int = 0


def default_output(in_array: bool) -> str:
    return "slurm-%A_%a.out" if in_array else "slurm-%j.out"


def expand_path(pattern: str, directory: str, context: FileContext) -> str:
    """The absolute path. A backslash anywhere turns the patterns off, as in Slurm."""
    if "\\" in pattern:
        return posixpath.join(directory, _ESCAPE.sub(r"\1", pattern))
    task = _NO_TASK if context.array_task is None else context.array_task
    values: dict[str, int | str] = {
        "%": "%",
        "A": context.array_id or context.job_id,
        "a": task,
        "b": task % 10,
        "J": context.job_id,
        "j": context.job_id,
        "N": context.node or "%N",
        "n": context.node_index,
        "s": int(context.step) if context.step.isdigit() else context.step,
        "t": context.rank,
        "u": context.user,
        "x": context.job_name,
    }

    def substitute(match: re.Match[str]) -> str:
        value = values.get(match[2], match[0])
        width = min(int(match[1] or 0), _MAX_PADDING)
        text = f"{value:0{width}}" if isinstance(value, int) else value
        return f"{text}.{context.step}" if match[2] == "J" and context.step != "batch" else text

    # The pattern decides whether the path is absolute, and a job's name does not.
    folder = "" if pattern.startswith("/") else posixpath.join(directory, "")
    return folder + _PATTERN.sub(substitute, pattern)
