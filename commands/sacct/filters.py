"""sacct's filters, and the window of time that they imply."""

import grp
import re
from collections.abc import Callable
from datetime import datetime, time

from rowel.commands.invocation import Invocation
from rowel.commands.listing import uid_of
from rowel.commands.options import Arguments, option
from rowel.commands.refusals import Exit, refusing
from rowel.formatting.style import Style
from rowel.model import hostlist
from rowel.model.accounting import Bounds, JobSearch
from rowel.model.durations import parse_duration
from rowel.model.job import state_named
from rowel.model.job_ids import JobId, split_job_ids
from rowel.model.times import parse_time
from rowel.model.values import parse_count_range, parse_integer, split_list

OPTIONS = [
    option("-j --jobs=IDS", "Only these jobs, tasks or steps, however old.", completes="job"),
    option("-S --starttime=TIME", "Only jobs eligible or running since then. Midnight by default."),
    option("-E --endtime=TIME", "Only jobs eligible or running until then. Now by default."),
    option(
        "-s --state=LIST",
        "Only jobs in these states between -S and -E, or without those now.",
        completes="job-state",
    ),
    option("-u --user --uid=LIST", "These users' jobs, in place of your own.", completes="user"),
    option("-a --allusers", "Every user's jobs, as for root."),
    option("-g --group --gid=LIST", "Only these groups' jobs."),
    option("-A --accounts=LIST", "Only jobs of these accounts."),
    option("-x --associations=IDS", "Only jobs of these associations."),
    option("--name=LIST", "Only jobs of these names."),
    option("-r --partition=LIST", "Only jobs in these partitions.", completes="partition"),
    option("-q --qos=LIST", "Only jobs of these QOS."),
    option("-W --wckeys=LIST", "Only jobs with these keys."),
    option("-R --reason=LIST", "Only jobs that were last kept back for these reasons."),
    option("-N --nodelist=HOSTS", "Only jobs that had one of these nodes.", completes="node"),
    option("-C --constraints=LIST", "Only jobs that named all of these features."),
    option("-i --nnodes=MIN[-MAX]", "Only jobs that had so many nodes."),
    option("-I --ncpus=MIN[-MAX]", "Only jobs that had so many CPUs."),
    option("-k --timelimit-min=TIME", "Only jobs with this time limit, or with -K at least this."),
    option("-K --timelimit-max=TIME", "Only jobs with at most this time limit."),
    option("-X --allocations", "Leave out the steps."),
    option("-D --duplicates", "Show every run of a job that was requeued."),
]

_EVERYONE = "-1"
# Slurm has these steps and Rowel does not, so they are read as a number that no step reaches.
_ABSENT_STEP = re.compile(r"\.(extern|interactive)$")


def search(invocation: Invocation, arguments: Arguments) -> JobSearch:
    def words(name: str) -> tuple[str, ...]:
        """The lists of a repeated option add up. An empty one matches nothing."""
        found = split_list(",".join(text for given, text in arguments.history if given == name))
        return found or ("\n",) * (name in arguments)

    def lower(name: str) -> tuple[str, ...]:
        return tuple(map(str.lower, words(name)))

    ids = _ids(arguments)
    start, end = _window(invocation, arguments)
    return JobSearch(
        ids,
        start,
        end,
        tuple(map(_state, words("state"))),
        _uids(invocation, arguments, words("user")),
        _numbers("group", words("group"), _gid_of),
        words("name"),
        lower("accounts"),
        _numbers("association", words("associations"), _number),
        words("partition"),
        lower("qos"),
        words("wckeys"),
        words("reason"),
        tuple(hostlist.expand(",".join(words("nodelist")))) or words("nodelist"),
        words("constraints"),
        _counts(arguments, "nnodes"),
        _counts(arguments, "ncpus"),
        _time_limits(arguments),
        with_steps="allocations" not in arguments,
        every_run="duplicates" in arguments,
    )


def _ids(arguments: Arguments) -> tuple[JobId, ...]:
    ids = []
    for name, text in arguments.history:
        for word in split_job_ids(text) or [text] if name == "jobs" else ():
            with refusing(f"sacct: fatal: Bad job/step specified: {word}"):
                ids.append(JobId.parse(_ABSENT_STEP.sub(f".{(1 << 32) - 1}", word)))
    return tuple(ids)


def _window(invocation: Invocation, arguments: Arguments) -> tuple[int | None, int | None]:
    """None is left for the controller's clock to fill in, lest a job be missed by a skew."""
    now, zone = invocation.now, invocation.zone

    def given(name: str) -> int | None:
        if name not in arguments or arguments[name].lower() == "now":
            return None
        with refusing():
            return parse_time(arguments[name], now, zone, past=True)

    start, end = given("starttime"), given("endtime")
    if "starttime" in arguments:
        end = start if "state" in arguments and "endtime" not in arguments else end
    elif "jobs" in arguments:
        start = 0
    elif "state" not in arguments:
        today = datetime.fromtimestamp(now, zone).date()
        start = int(datetime.combine(today, time(), zone).timestamp())
    first, last = (now if each is None else each for each in (start, end))
    if first > last:
        style = Style(now, zone)
        raise Exit(
            f"sacct: error: Start time ({style.time(first)}) requested is after end time"
            f" ({style.time(last)})."
        )
    return start, end


def _state(word: str) -> str:
    with refusing(f"sacct: fatal: unrecognized job state value '{word.strip()}'"):
        return state_named(word)


def _uids(invocation: Invocation, arguments: Arguments, users: tuple[str, ...]) -> tuple[int, ...]:
    if "allusers" in arguments or _EVERYONE in users:
        return ()
    if users or invocation.uid == 0 or "jobs" in arguments:
        return _numbers("user", users, uid_of)
    return (invocation.uid,)


def _numbers(
    kind: str, words: tuple[str, ...], read: Callable[[str], int | None]
) -> tuple[int, ...]:
    numbers = []
    for word in words:
        if (number := read(word)) is None:
            raise Exit(f"sacct: error: Invalid {kind} id: {word.strip()}")
        numbers.append(number)
    return tuple(numbers)


def _gid_of(group: str) -> int | None:
    try:
        return grp.getgrnam(group).gr_gid
    except (KeyError, ValueError):
        return _number(group)


def _number(word: str) -> int | None:
    return parse_integer(word, most=(1 << 32) - 1) if word.isdigit() else None


def _counts(arguments: Arguments, name: str) -> Bounds | None:
    with refusing(f"sacct: error: --{name}: {{}}"):
        return Bounds(*parse_count_range(arguments[name])) if name in arguments else None


def _time_limits(arguments: Arguments) -> Bounds | None:
    least, most = (
        parse_duration(arguments[name]) if name in arguments else None
        for name in ("timelimit-min", "timelimit-max")
    )
    if least is None and most is None:
        return None
    return Bounds(least or 0, (least or 0) if most is None else most)
