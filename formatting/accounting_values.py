"""How sacct writes times, sizes, states and resources."""

from collections import Counter
from dataclasses import dataclass

from rowel.formatting import job_values
from rowel.formatting.style import Style
from rowel.model.accounting import BATCH, NO_EXIT, NO_TASK, NOBODY, WHOLE_JOB
from rowel.model.durations import HOUR, MINUTE, long_duration
from rowel.model.limits import UNLIMITED
from rowel.model.resources import parse_gres
from rowel.model.step import BATCH_STEP

UNITS = "KMGTP"


@dataclass(frozen=True)
class AccountingStyle(Style):
    unit: str = ""  # one of UNITS, in which all sizes are given

    def size(self, megabytes: int) -> str:
        return self.kilobytes(megabytes << 10) if self.unit else super().size(megabytes)

    def kilobytes(self, count: int) -> str:
        if not self.unit:
            return (
                super().size(count >> 10)
                if self.convert_units and not count % 1024
                else f"{count}K"
            )
        amount = count / 1024.0 ** UNITS.index(self.unit)
        return f"{amount:.{0 if amount.is_integer() else 2}f}{self.unit}" if count else "0"


def raw_label(job: object, step: int) -> str:
    return str(job) if step == WHOLE_JOB else f"{job}.{BATCH_STEP if step == BATCH else step}"


def label(
    style: Style, job_id: int, step: int, array_id: int, task: int, tasks: str, throttle: int
) -> str:
    name = job_values.job_label(style, array_id, task, tasks, throttle) if array_id else job_id
    return raw_label(name, step)


def state(name: str, cancelled_by: int) -> str:
    return f"{name} by {cancelled_by}" if name == "CANCELLED" and cancelled_by != NOBODY else name


def exit_code(code: int, signal: int) -> str:
    return "" if code == NO_EXIT else f"{code}:{signal}"


def start(style: Style, time: int, end: int) -> str:
    return style.time(time, "Unknown" if end == UNLIMITED else "None")


def instant(style: Style, time: int) -> str:
    return style.time(time, "Unknown")


def suspended(style: Style, seconds: int, since: int) -> int:
    return seconds + (max(style.now - since, 0) if since else 0)


def elapsed(style: Style, start: int, end: int, paused: int, since: int) -> int:
    until = since or (style.now if end == UNLIMITED else end)
    return max(until - start - paused, 0) if start else 0


def planned(style: Style, eligible: int, start: int, end: int) -> int:
    """How long the job waited once it was free to start."""
    return max((start or min(end, style.now)) - eligible, 0) if eligible else 0


def cpu_time(*milliseconds: int) -> str:
    seconds, rest = divmod(sum(milliseconds), 1000)
    if rest and seconds < HOUR:
        return f"{seconds // MINUTE:02}:{seconds % MINUTE:02}.{rest:03}"
    return long_duration(seconds)


def time_limit(seconds: int) -> str:
    return long_duration(seconds) if seconds else "Partition_Limit"


def time_limit_minutes(seconds: int) -> str:
    return str(-(-seconds // MINUTE)) if 0 < seconds < UNLIMITED else time_limit(seconds)


def tres(style: Style, step: int, cpus: int, memory: int, nodes: int, gres: str) -> str:
    """In the order of their names. A resource with a type counts under its kind as well."""
    counts = Counter(billing=cpus if step == WHOLE_JOB else 0, cpu=cpus, node=nodes)
    for item in parse_gres(gres):
        counts.update({f"gres/{name}": item.count for name in (item.kind, item.name)})
    amounts = {"mem": memory and style.size(memory), **counts}
    return ",".join(sorted(f"{name}={amount}" for name, amount in amounts.items() if amount))


def file_name(
    style: Style,
    pattern: str,
    directory: str,
    job_id: int,
    name: str,
    user: str,
    array_id: int,
    task: int,
    tasks: str,
) -> str:
    if not (pattern and style.expand_patterns):
        return pattern
    job = job_id, name, user, array_id or job_id, task if array_id else NO_TASK, tasks
    return job_values.file_name(pattern, directory, *job, "", expand=True)
