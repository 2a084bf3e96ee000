"""The checks on what a job asks for, at submission and on every update."""

from itertools import chain
from operator import itemgetter

from msgspec.structs import asdict

from rowel.controller.scheduler import membership
from rowel.controller.scheduler.demand import Demand
from rowel.controller.scheduler.eligibility import partition_limit_reason
from rowel.controller.state.state import State
from rowel.model import limits
from rowel.model.errors import (
    Cause,
    FailedPrecondition,
    InvalidArgument,
    PermissionDenied,
    RowelError,
)
from rowel.model.gpus import gres_wanted
from rowel.model.identity import User
from rowel.model.job import MAX_NICE, MAX_PRIORITY, Job
from rowel.model.job_spec import JobSpec, Shape
from rowel.model.partition import Partition
from rowel.model.reasons import Reason
from rowel.model.record import replace
from rowel.model.reservation import Reservation
from rowel.model.resources import parse_gres, parse_licenses
from rowel.model.values import unique

_MAX_SIGNAL = 64
_LIMIT_CAUSES = {
    Reason.ACCOUNT_NOT_ALLOWED: Cause.INVALID_ACCOUNT,
    Reason.PARTITION_TIME_LIMIT: Cause.INVALID_TIME_LIMIT,
    Reason.PARTITION_NODE_LIMIT: Cause.INVALID_NODE_COUNT,
    Reason.PARTITION_CONFIG: Cause.PARTITION_CONFIGURATION,
}


def check_values(spec: JobSpec) -> None:
    """What is wrong in any cluster. Commands refuse these too, but any program may call."""
    shape = spec.shape
    for name, value in filter(itemgetter(1), chain(asdict(spec).items(), asdict(shape).items())):
        for text in value if isinstance(value, tuple) else [value]:
            if isinstance(text, str):
                limits.check_text(f"the job's {name.replace('_', ' ')}", text)
    limits.check_text("the job's name", spec.name, limits.MAX_NAME_LENGTH)
    for limit in (spec.time_limit, spec.time_min):
        if limit > limits.MAX_DURATION and limit != limits.UNLIMITED:
            raise InvalidArgument("a time limit is at most 100 years", Cause.INVALID_TIME_LIMIT)
    if spec.time_limit and spec.time_min > spec.time_limit:
        raise InvalidArgument("the minimum time exceeds the time limit", Cause.INVALID_TIME_MIN)
    if max(spec.begin, spec.deadline) >= limits.LAST_TIME:
        raise InvalidArgument("the time is after the year 9998", Cause.INVALID_TIME)
    if abs(spec.nice) > MAX_NICE or (spec.priority or 0) > MAX_PRIORITY:
        raise InvalidArgument("the priority or nice value is out of range", Cause.INVALID_NICE)
    if shape.max_nodes and shape.min_nodes > shape.max_nodes:
        raise InvalidArgument("the range of node counts is empty", Cause.INVALID_NODE_COUNT)
    if shape.memory_per_node is not None and shape.memory_per_cpu is not None:
        raise InvalidArgument("memory is asked for both by the node and by the CPU")
    if spec.warning and not 0 < spec.warning.signal <= _MAX_SIGNAL:
        raise InvalidArgument(f"there is no signal {spec.warning.signal}")


def usable_reservations(state: State, spec: JobSpec, user: User, now: int) -> list[Reservation]:
    """Each that the job names must be open to it."""
    if not spec.reservation:
        return []
    names = unique(spec.reservations)
    if "" in names:
        raise InvalidArgument(f"{spec.reservation!r} lacks a name", Cause.INVALID_RESERVATION)
    each = (replace(spec, reservation=name) for name in names)
    return list(filter(None, (usable_reservation(state, one, user, now) for one in each)))


def usable_reservation(state: State, spec: JobSpec, user: User, now: int) -> Reservation | None:
    if not spec.reservation:
        return None
    reservation = state.reservations.get(spec.reservation)
    if reservation is None or reservation.upcoming(now) is None:
        why = "has ended" if reservation else "does not exist"
        raise InvalidArgument(f"reservation {spec.reservation} {why}", Cause.INVALID_RESERVATION)
    if not membership.admits(state, reservation, user, spec):
        where = f" in {','.join(spec.partitions)}" if reservation.allowed_partitions.names else ""
        detail = f"reservation {reservation.name} is not open to {user.name}{where}"
        raise PermissionDenied(detail, Cause.RESERVATION_ACCESS)
    return reservation


def open_partitions(state: State, spec: JobSpec, user: User) -> tuple[str, ...]:
    """Those of the job's partitions that take it, from the highest tier down."""
    names = unique(spec.partitions)
    if not names:
        reservation = state.reservations.get(spec.reservation.partition(",")[0])
        default = state.partitions.get(reservation.partition) if reservation else None
        if not (default := default or state.default_partition()):
            raise InvalidArgument("no partition is the default", Cause.NO_DEFAULT_PARTITION)
        names = (default.name,)
    if unknown := [name for name in names if name not in state.partitions]:
        note = f"invalid partition specified: {unknown[0]}"
        raise InvalidArgument(f"there is no partition {unknown[0]}", Cause.INVALID_PARTITION, note)
    partitions = [_or_alternate(state, state.partitions[name]) for name in names]
    refusals = [_refusal(state, partition, spec, user) for partition in partitions]
    if refused := [refusal for refusal in refusals if refusal]:
        if len(refused) == len(names) or state.settings.enforce_partition_limits == "ALL":
            raise refused[0]
        partitions = [p for p, refusal in zip(partitions, refusals, strict=True) if not refusal]
    return unique(p.name for p in sorted(partitions, key=lambda p: -p.priority_tier))


def missing_reservation(partition: Partition, spec: JobSpec) -> RowelError | None:
    if spec.reservation or not partition.require_reservation:
        return None
    return PermissionDenied(f"partition {partition.name} needs a reservation", Cause.ACCESS_DENIED)


def with_default_memory(state: State, shape: Shape, partition: Partition) -> Shape:
    default = partition.default_memory or state.settings.default_memory
    given = shape.memory_per_node is not None or shape.memory_per_cpu is not None
    if not default or given or shape.gpus.memory_each:
        return shape
    if default.per_cpu:
        return replace(shape, memory_per_cpu=default.megabytes)
    return replace(shape, memory_per_node=default.megabytes)


def check_names(state: State, spec: JobSpec) -> list[Demand]:
    """Every node, feature, generic resource and license must exist."""
    inventory, shape = state.demands.inventory, spec.shape
    kinds = {item.kind for node, _ in inventory.kinds for item in node.gres}
    for item in (*parse_gres(shape.gres), *gres_wanted(shape.gres, shape.gpus).in_all(1, 1)):
        if item.kind not in kinds and item.kind not in state.settings.gres_types:
            raise InvalidArgument(f"no node has a {item.kind}", Cause.INVALID_GRES)
    licenses = {each.name: each.count for each in state.settings.licenses}
    for item in parse_licenses(shape.licenses):
        if item.count > licenses.get(item.name, -1):
            count = licenses.get(item.name, 0)
            raise InvalidArgument(f"there are {count} {item.name} licenses", Cause.INVALID_LICENSE)
    if both := inventory.listed(shape.required_nodes) & inventory.listed(shape.excluded_nodes):
        name = inventory.names(both)[0]
        raise InvalidArgument(f"{name} is both required and excluded", Cause.INVALID_NODE_NAME)
    return [state.demands.of(shape, name) for name in spec.partitions]


def check_can_run(state: State, job: Job, now: int) -> None:
    """Refuse a job that could never run, unless only a limit that may change is in its way."""
    demands = check_names(state, job.spec)
    own = state.reservation_of(job)
    # Until it opens, its nodes may change.
    active = own if own and own.confines and own.is_active(now) else None
    refusals = [_hardware_refusal(state, active, demand) for demand in demands]
    if (first := refusals[0]) and all(refusals):
        raise first
    enforce, lineage = state.settings.enforce_partition_limits, state.lineage(job.spec.account)
    broken = [(d, reason) for d in demands if (reason := partition_limit_reason(d, job, lineage))]
    if broken and (enforce == "ALL" or (enforce == "ANY" and len(broken) == len(demands))):
        demand, reason = broken[0]
        detail = f"the job breaks a limit of partition {demand.partition.name}: {reason}"
        raise InvalidArgument(detail, _LIMIT_CAUSES[reason])


def _or_alternate(state: State, partition: Partition) -> Partition:
    chosen = partition
    for _ in state.partitions:  # alternates may form a ring
        if chosen.state.takes_jobs:
            return chosen
        chosen = state.partitions.get(chosen.alternate, partition)
    return partition


def _refusal(state: State, partition: Partition, spec: JobSpec, user: User) -> RowelError | None:
    name, privileged = partition.name, state.is_administrator(user.uid)
    no_root = partition.disable_root_jobs
    if not partition.state.takes_jobs:
        return FailedPrecondition(
            f"partition {name} is {partition.state}", Cause.PARTITION_UNAVAILABLE
        )
    if partition.root_only and not privileged:
        return PermissionDenied(f"partition {name} is for root alone", Cause.ACCESS_DENIED)
    if user.uid == 0 and (state.settings.disable_root_jobs if no_root is None else no_root):
        return PermissionDenied(f"partition {name} takes no job of root's", Cause.INVALID_USER)
    if not privileged and not partition.admits_group(user.groups):
        return PermissionDenied(f"partition {name} is closed to {user.name}", Cause.PARTITION_GROUP)
    if partition.alloc_nodes and spec.submit_host not in partition.alloc_nodes:
        return PermissionDenied(f"partition {name} takes no job from here", Cause.ACCESS_DENIED)
    return missing_reservation(partition, spec)


def _hardware_refusal(state: State, own: Reservation | None, demand: Demand) -> RowelError | None:
    inventory, partition = demand.inventory, demand.partition
    reserved = inventory.mask(own.nodes) if own else inventory.everything
    if demand.can_ever_fit(demand.nodes & reserved, within_partition_limit=False):
        return None
    place = f"reservation {own.name}" if own else f"partition {partition.name}"
    detail = f"no set of nodes in {place} has what the job asks for"
    if own or not _needs_more_nodes(demand):
        note = "Problem using reservation" if demand.required & ~reserved else _shortfall(demand)
        return InvalidArgument(detail, Cause.NODE_CONFIGURATION, note)
    if state.settings.enforce_partition_limits == "NO":
        return None  # the partition may yet grow
    return InvalidArgument(detail, Cause.INVALID_NODE_COUNT)


def _needs_more_nodes(demand: Demand) -> bool:
    """Whether the partition has the right nodes, but too few."""
    inventory, shape = demand.inventory, demand.shape
    members = inventory.partitions[demand.partition.name]
    if (members and not demand.nodes) or demand.required & ~members:
        return False
    cpus = sum(kind.cpus * (nodes & members).bit_count() for kind, nodes in inventory.kinds)
    return demand.min_nodes > members.bit_count() or shape.tasks * (shape.cpus_per_task or 1) > cpus


def _shortfall(demand: Demand) -> str:
    """Slurm's note on what no node of the partition has enough of."""
    members, shape = demand.inventory.partitions[demand.partition.name], demand.shape
    kinds = [kind for kind, nodes in demand.inventory.kinds if nodes & members]
    if all(kind.cpus < shape.cpus_per_node for kind in kinds):
        return "CPU count per node can not be satisfied"
    if all(kind.memory < shape.least_memory for kind in kinds):
        return "Memory specification can not be satisfied"
    if all(kind.tmp_disk < shape.tmp_disk for kind in kinds):
        return "Temporary disk specification can not be satisfied"
    return ""
