"""The changes that `rowel why` considers for a job, each with its spelling for scontrol."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from rowel.controller.advice.probe import round_megabytes, round_minutes
from rowel.controller.scheduler.fences import opening
from rowel.controller.state.state import State
from rowel.model.durations import MINUTE, planned_length, short_duration
from rowel.model.gpus import GpuRequest, gres_wanted
from rowel.model.identity import User
from rowel.model.job import Job
from rowel.model.record import replace
from rowel.model.reservation import Flag, Reservation
from rowel.model.resources import Counted, format_counted, parse_licenses
from rowel.model.words import counted


class Edit(NamedTuple):
    words: tuple[str, ...]
    fields: dict[str, Any]
    phrase: str  # a place begins with "in", and anything else follows "with"
    # How much the user gives up, from 0 to 1. It orders the suggestions.
    cost: float = 0.0


class Dial(NamedTuple):
    """A number in the request that may be turned down."""

    present: int
    least: int
    edit: Callable[[int], Edit]
    rounded: Callable[[int], int] = int
    weight: float = 1.0

    def set_to(self, value: int) -> list[Edit]:
        if value >= self.present:
            return []
        return [self.edit(value)._replace(cost=self.weight * (1 - value / self.present))]


def waivers(state: State, job: Job, now: int) -> Iterator[Edit]:
    """Without these the job does not get into line at all."""
    if job.dependency:
        yield Edit(("Dependency=",), {"dependency": ""}, "no dependency")
    if job.spec.begin > now:
        yield Edit(("StartTime=now",), {"begin": now}, "no begin time")
    if job.array and job.array.throttle:
        running = sum(bool(each.held_shares) for each in state.array_members(job.array.id))
        if running >= job.array.throttle:
            phrase = f"{running + 1} tasks at once"
            yield Edit(
                (f"ArrayTaskThrottle={running + 1}",), {"array_throttle": running + 1}, phrase
            )


def switches(state: State, job: Job, now: int) -> Iterator[Edit]:
    """Other places for the job. The rule for updates decides which of them are open to it."""
    spec, shape = job.spec, job.spec.shape
    if spec.reservation:
        yield Edit(("ReservationName=",), {"reservation": ""}, "no reservation", 0.1)
    for each in open_reservations(state, job.user, spec.account, now):
        if Flag.MAINT not in each.flags and (name := each.name) not in spec.reservations:
            yield Edit(
                (f"ReservationName={name}",), {"reservation": name}, f"in reservation {name}", 0.15
            )
    for key, field, phrase, cost in (
        ("Contiguous=no", "contiguous", "nodes that need not be neighbours", 0.2),
        ("ReqNodeList=", "required_nodes", "no list of required nodes", 0.3),
        ("ExcNodeList=", "excluded_nodes", "no list of excluded nodes", 0.3),
        ("Features=", "features", "no constraint", 0.4),
    ):
        if value := getattr(shape, field):
            yield Edit((key,), {field: type(value)()}, phrase, cost)
    for name, partition in state.partitions.items():
        if name not in spec.partitions and not partition.hidden:
            yield Edit((f"Partition={name}",), {"partitions": (name,)}, f"in partition {name}", 0.2)


def open_reservations(state: State, user: User, account: str, now: int) -> list[Reservation]:
    """Root may name any reservation, but is pointed only to those that list it."""
    return [
        each
        for each in state.reservations.values()
        if opening(each, now) == now and (user.uid or each.lists(user, state.lineage(account)))
    ]


def dials(state: State, job: Job) -> Iterator[Dial]:
    """The time limit comes first. It is more often an overestimate than the rest."""
    shape = job.spec.shape
    minutes = planned_length(time_limit(state, job)) // MINUTE
    yield Dial(minutes, 1, lambda value: shorter(value * MINUTE), round_minutes, weight=0.5)
    per_node = gres_wanted(shape.gres, GpuRequest(per_node=shape.gpus.per_node)).per_node
    yield from _counted("Gres", "gres", per_node)
    if shape.min_nodes > 1:
        yield Dial(shape.min_nodes, 1, lambda count: _fewer_nodes(job, count))
    elif shape.tasks:
        yield _number(shape.tasks, "NumTasks", "tasks", "task")
    if not shape.tasks:
        yield _number(shape.tasks_per_node, "TasksPerNode", "tasks_per_node", "task", " a node")
    yield _number(shape.cpus_per_task, "CPUsPerTask", "cpus_per_task", "CPU", " a task")
    yield _number(shape.min_cpus, "MinCPUsNode", "min_cpus", "CPU", " a node")
    if shape.memory_per_cpu:
        yield _memory(shape.memory_per_cpu, "MinMemoryCPU", "memory_per_cpu", "CPU")
    elif state.settings.counts_memory and not shape.gpus.memory_each:
        whole = max((kind.memory for kind, _ in state.demands.inventory.kinds), default=0)
        yield _memory(shape.memory_per_node or whole, "MinMemoryNode", "memory_per_node", "node")
    yield from _counted("Licenses", "licenses", parse_licenses(shape.licenses))


def time_limit(state: State, job: Job) -> int:
    return state.partitions[job.spec.partitions[0]].time_limit_for(job.spec.time_limit)


def shorter(limit: int) -> Edit:
    text = short_duration(limit)
    return Edit((f"TimeLimit={text}",), {"time_limit": limit}, f"--time={text}")


def _fewer_nodes(job: Job, count: int) -> Edit:
    """Each node keeps its number of tasks."""
    shape = job.spec.shape
    words, fields = [f"NumNodes={count}"], {"min_nodes": count, "max_nodes": count}
    phrase = counted(count, "node")
    if shape.tasks:
        fields["tasks"] = tasks = max(count, shape.tasks * count // shape.min_nodes)
        words.append(f"NumTasks={tasks}")
        phrase = f"{counted(tasks, 'task')} on {phrase}"
    return Edit(tuple(words), fields, phrase)


def _number(present: int, key: str, field: str, noun: str, per: str = "") -> Dial:
    return Dial(present, 1, lambda n: Edit((f"{key}={n}",), {field: n}, counted(n, noun) + per))


def _memory(present: int, key: str, field: str, per: str) -> Dial:
    def edit(size: int) -> Edit:
        text = size_text(size)
        return Edit((f"{key}={text}",), {field: size}, f"{text} of memory a {per}")

    # A job with under a tenth of its memory would start only to be killed.
    return Dial(present, max(1, present // 10), edit, round_megabytes)


def size_text(megabytes: int) -> str:
    return f"{megabytes}M" if megabytes % 1024 else f"{megabytes // 1024}G"


def _counted(key: str, field: str, items: tuple[Counted, ...]) -> Iterator[Dial]:
    """Dials on one field would undo each other, so it is the largest count that is turned."""
    if not items:
        return
    largest = max(items, key=lambda item: item.count)

    def edit(count: int) -> Edit:
        text = format_counted(replace(i, count=count) if i is largest else i for i in items)
        return Edit((f"{key}={text}",), {field: text}, f"--{field}={text}")

    yield Dial(largest.count, 1, edit)
