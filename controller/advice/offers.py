"""`rowel avail`: the largest jobs that a user could start at once.

Size and length trade against each other, so a place may have several offers, none of which has
more of everything than another.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from rowel.controller.advice.edits import open_reservations, size_text
from rowel.controller.advice.probe import Probe, round_megabytes, round_minutes
from rowel.controller.advice.trial import Trial
from rowel.controller.state import admission, submission
from rowel.model.advice import Offer, Offers
from rowel.model.durations import MINUTE, planned_length, short_duration
from rowel.model.errors import Cause, InvalidArgument, RowelError
from rowel.model.gpus import GPU, gpu_count
from rowel.model.identity import User
from rowel.model.job import Job
from rowel.model.job_spec import JobSpec, Shape
from rowel.model.limits import UNLIMITED
from rowel.model.partition import Partition
from rowel.model.reasons import Reason
from rowel.model.record import replace
from rowel.model.values import unique

_NOTHING = {
    Reason.RESOURCES: "its CPUs are in use, or kept for waiting jobs",
    Reason.PRIORITY: "its CPUs are in use, or kept for waiting jobs",
    Reason.RESERVED_MAINTENANCE: "its nodes are reserved for maintenance",
    Reason.RESERVED_FOR_OTHERS: "its nodes are reserved",
    Reason.NODES_UNAVAILABLE: "its nodes are out of service",
    Reason.PARTITION_DOWN: "it is down",
    Reason.ACCOUNT_NOT_ALLOWED: "it does not admit the account",
    Reason.NONE: "what is free is needed within two minutes",
}


class _Size(NamedTuple):
    """All but the nodes and tasks are for each node. With `tasks`, the nodes are left open."""

    minutes: int = 1
    cpus: int = 1
    memory: int = 1
    gpus: int = 0
    nodes: int = 1
    tasks: int = 0


def available(trial: Trial, user: User, wanted: JobSpec) -> Offers:
    """`wanted` gives the account, the host, and the partitions if not all are meant."""
    state, found = trial.state, []
    if unknown := [name for name in wanted.partitions if name not in state.partitions]:
        raise InvalidArgument(f"there is no partition {unknown[0]}", Cause.INVALID_PARTITION)
    visible = [name for name, each in state.partitions.items() if state.is_visible(each, user)]
    chosen = [state.partitions[name] for name in unique(wanted.partitions or visible)]
    for partition in chosen:
        try:
            found += _offers_in(trial, user, wanted, partition, "")
        except RowelError as error:
            found.append(Offer(partition.name, note=error.detail))
    for reservation in open_reservations(state, user, wanted.account, trial.now):
        nodes = set(reservation.nodes)
        for partition in (each for each in chosen if not nodes.isdisjoint(each.nodes)):
            with suppress(RowelError):  # it is not open to the user
                found += _offers_in(trial, user, wanted, partition, reservation.name)
    return Offers(tuple(found), complete=not trial.out_of_time())


def _offers_in(
    trial: Trial, user: User, wanted: JobSpec, partition: Partition, reservation: str
) -> list[Offer]:
    spec = replace(wanted, partitions=(partition.name,), reservation=reservation, batch=True)
    place = _Place(trial, user, spec)
    blank = Offer(partition.name, reservation)
    if trial.out_of_time():
        return [replace(blank, note="there was no time to look")]
    offers = _best([place.offer(size, blank) for size in place.sizes()])
    return offers or [replace(blank, note=place.why_nothing())]


class _Place:
    """A partition, or a reservation in one, with the smallest job submitted to it."""

    def __init__(self, trial: Trial, user: User, spec: JobSpec) -> None:
        self._before, self._user, self._spec = trial, user, spec
        self._counts_memory = trial.state.settings.counts_memory
        partition = trial.state.partitions[spec.partitions[0]]
        self._least = _Size(nodes=max(1, partition.min_nodes))
        self._trial, self._job = self._submitted(self._least)
        partition = trial.state.partitions[self._job.spec.partitions[0]]  # it may be an alternate

        self._longest = partition.max_time
        inventory = trial.state.demands.inventory
        members = inventory.partitions[partition.name]
        kinds = [kind for kind, nodes in inventory.kinds if nodes & members]
        cpus = max((kind.cpus for kind in kinds), default=0)
        self._most = _Size(
            planned_length(self._longest) // MINUTE,
            cpus,
            max((kind.memory for kind in kinds), default=0) if self._counts_memory else 0,
            max((gpu_count(kind.gres) for kind in kinds), default=0),
            members.bit_count(),
            cpus * members.bit_count(),
        )

    def sizes(self) -> Iterator[_Size]:
        self._probe = Probe(self._trial, self._job.id)
        if self._most.minutes < 1 or not self._probe.slot(self._variant(self._least)):
            return
        orders = [("cpus", "gpus", "memory", "nodes", "minutes")]
        if self._most.gpus:
            orders.append(("gpus", "cpus", "memory", "nodes", "minutes"))
        longest = self._grown(self._least, ["minutes"])
        for order in orders:
            yield (widest := self._grown(self._least, order))
            if widest.minutes < longest.minutes:
                yield self._grown(longest, order[:-1])
        # Tasks may also be scattered over whatever CPUs are free.
        scattered = _Size(nodes=0, tasks=self._least.nodes)
        if self._most.nodes > 1 and self._probe.slot(self._variant(scattered)):
            yield self._grown(scattered, ["tasks", "minutes"])

    def offer(self, size: _Size, blank: Offer) -> Offer | None:
        """None if the rules refuse what the scheduler would have started."""
        try:
            _, job = self._submitted(size)
        except RowelError:
            return None
        if not (slot := self._probe.slot(job)):
            return None
        return replace(
            blank,
            nodes=len(slot.shares),
            cpus=sum(share.cpus for share in slot.shares),
            memory=sum(share.memory for share in slot.shares),
            gpus=sum(gpu_count(share.gres) for share in slot.shares),
            time_limit=slot.time_limit,
            options=tuple(_options(self._sized(self._spec, size))),
        )

    def why_nothing(self) -> str:
        wait = self._trial.new_pass().decide().waits.get(self._job.id)
        reason = wait.reason if wait else Reason.NONE
        return _NOTHING.get(reason, f"a job would wait because of: {reason}")

    def _grown(self, size: _Size, order: Sequence[str]) -> _Size:
        def variant(field: str, value: int) -> Job:
            return self._variant(size._replace(**{field: value}))

        for field in order:
            least, most = getattr(size, field), getattr(self._most, field)
            value = self._probe.greatest(least, most, partial(variant, field))
            if value < most and field in ("minutes", "memory"):
                value = (round_minutes if field == "minutes" else round_megabytes)(value)
            size = size._replace(**{field: max(least, value)})
        return size

    def _submitted(self, size: _Size) -> tuple[Trial, Job]:
        rule = partial(submission.submit, spec=self._sized(self._spec, size))
        trial, receipt = self._before.after(rule, self._user)
        return trial, trial.state.jobs[receipt.job_id]

    def _variant(self, size: _Size) -> Job:
        spec = self._sized(self._job.spec, size)
        if size.tasks:
            partition = self._trial.state.partitions[spec.partitions[0]]
            shape = admission.with_default_memory(self._trial.state, spec.shape, partition)
            spec = replace(spec, shape=shape)
        return replace(self._job, spec=spec)

    def _sized(self, spec: JobSpec, size: _Size) -> JobSpec:
        shape = Shape(tasks=size.tasks)
        if not size.tasks:
            shape = Shape(
                min_nodes=size.nodes,
                max_nodes=size.nodes,
                cpus_per_task=size.cpus,
                memory_per_node=size.memory if self._counts_memory else None,
                gres=f"{GPU}:{size.gpus}" if size.gpus else "",
            )
        endless = size.minutes * MINUTE == planned_length(UNLIMITED) and self._longest == UNLIMITED
        return replace(
            spec, shape=shape, time_limit=UNLIMITED if endless else size.minutes * MINUTE
        )


def _options(spec: JobSpec) -> Iterator[str]:
    shape = spec.shape
    pairs = {
        "-p": spec.partitions[0],
        "--reservation": spec.reservation,
        "-A": spec.account,
        "-N": shape.min_nodes,
        "-n": shape.tasks,
        "-c": shape.cpus_per_task,
        "--mem": shape.memory_per_node and size_text(shape.memory_per_node),
        "--gres": shape.gres,
        "-t": short_duration(spec.time_limit),
    }
    for option, value in pairs.items():
        if value:
            yield from [f"{option}={value}"] if option.startswith("--") else [option, str(value)]


def _best(offers: Sequence[Offer | None]) -> list[Offer]:
    def amounts(offer: Offer) -> tuple[int, ...]:
        return offer.cpus, offer.gpus, offer.time_limit, offer.cpus // offer.nodes

    kept: list[Offer] = []
    for offer in filter(None, offers):
        beaten = (all(map(int.__ge__, amounts(each), amounts(offer))) for each in kept)
        if not any(beaten):
            kept.append(offer)
    return kept
