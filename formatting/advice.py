"""The words and tables of `rowel why`, `rowel avail` and `--dry-run`."""

from collections.abc import Iterator
from datetime import datetime

from rowel.formatting.style import STANDARD_TIME, Style
from rowel.model import hostlist
from rowel.model.advice import AffectedJob, Effect, Explanation, Kind, Obstacle
from rowel.model.durations import DAY, HOUR, MINUTE
from rowel.model.limits import LAST_TIME
from rowel.model.words import counted

OBSTACLE_HEADERS = ("WHAT", "NODES", "WHEN", "NOTE")
AFFECTED_HEADERS = ("JOB", "USER", "EFFECT", "START", "NAME")


def moment(style: Style, instant: int, *, since: int = 0) -> str:
    """As a person would say it on a terminal. The day is left out if it is that of `since`."""
    if not style.terminal or style.time_format != STANDARD_TIME or not 0 < instant < LAST_TIME:
        return style.time(instant)
    local, today, before = (
        datetime.fromtimestamp(each, style.zone) for each in (instant, style.now, since)
    )
    days = (local.date() - today.date()).days
    day = {-1: "yesterday", 0: "today", 1: "tomorrow"}.get(days, "%a %-d %b")
    if abs(days) > 300:
        day = "%-d %b %Y"
    return local.strftime("%H:%M" if local.date() == before.date() else f"{day} %H:%M")


def window(style: Style, start: int, end: int) -> str:
    if start <= style.now:
        return f"until {moment(style, end)}" if end else ""
    return f"{moment(style, start)} to {moment(style, end, since=start)}"


def rough_length(seconds: int) -> str:
    if seconds < MINUTE:
        return "under a minute"
    minutes = round(seconds / MINUTE)
    if minutes < 60:
        return counted(minutes, "minute")
    if seconds >= 2 * DAY:
        return counted(round(seconds / DAY), "day")
    hours, rest = divmod(minutes, HOUR // MINUTE)
    return counted(hours, "hour") + (f" {counted(rest, 'minute')}" if rest else "")


def timing(style: Style, answer: Explanation) -> str:
    """When and where the job is expected to start, runs or ran."""
    place = f"on {hostlist.fold(answer.nodes)} in partition {answer.partition}"
    start, end = moment(style, answer.start), moment(style, answer.end, since=answer.start)
    caveat = f" ({answer.caveat})" if answer.caveat else ""
    if answer.state in ("RUNNING", "STOPPED") and answer.end:
        return f"It started {start} {place}, and ends by {moment(style, answer.end)}{caveat}."
    if answer.expected:
        wait = rough_length(answer.start - style.now)
        return f"It should start {start}, in {wait}, {place}{caveat}."
    if answer.start:
        return (
            f"It ran from {start} to {end} {place}."
            if answer.end
            else f"It started {start} {place}."
        )
    return f"It ended {moment(style, answer.end)}." if answer.end else "No start is in sight."


def obstacle_row(style: Style, each: Obstacle) -> tuple[str, str, str, str]:
    what, when = f"{each.kind} {each.name}", window(style, each.start, each.end)
    if each.kind is Kind.OUTAGE:
        what = f"{each.name} node{'s' if each.nodes[1:] else ''}"
    elif each.kind is Kind.FINISHED:
        when = f"ended {moment(style, each.end)}"
    if each.user:
        what = f"{each.kind} job {each.name}"
    note = ": ".join(filter(None, (each.user, each.note)))
    return what, hostlist.fold(each.nodes) or "-", when or "-", note


def affected_row(style: Style, each: AffectedJob) -> tuple[str, str, str, str, str]:
    effect = str(each.effect)
    if each.before and each.after and each.effect in (Effect.DELAYED, Effect.SOONER):
        effect = f"{rough_length(abs(each.after - each.before))} "
        effect += "later" if each.effect is Effect.DELAYED else "sooner"
    start = "none in sight" if not each.after else moment(style, each.after)
    return (
        f"job {each.job}" if style.terminal else each.job,
        each.user,
        effect,
        "now" if 0 < each.after <= style.now else start,
        each.name,
    )


def effects(jobs: tuple[AffectedJob, ...]) -> Iterator[str]:
    verbs = {
        Effect.HELD: "be held",
        Effect.DELAYED: "be delayed",
        Effect.SOONER: "start sooner",
        Effect.FREED: "go on without the reservation",
    }
    for effect, verb in verbs.items():
        if count := sum(each.effect is effect for each in jobs):
            yield f"{counted(count, 'pending job')} would {verb}"
