"""Which of its job's generic resources a step takes."""

from collections import Counter
from collections.abc import Iterable, Sequence

from rowel.model import hostlist
from rowel.model.devices import with_ids
from rowel.model.errors import Cause, InvalidArgument
from rowel.model.gpus import GPU, GresWanted, gpu_count, gres_wanted
from rowel.model.job import Job
from rowel.model.limits import UNLIMITED
from rowel.model.record import replace
from rowel.model.resources import Counted, blocks, choose_types, format_counted, parse_gres
from rowel.model.step import BATCH_STEP, StepShare, StepSpec


def with_inherited(job: Job, spec: StepSpec) -> StepSpec:
    """A step that does not say has its job's CPUs and GPUs for each task, and its binding."""
    own, of_job = spec.gpus, job.spec.shape.gpus
    if GPU not in _kinds_mentioned(spec, {GPU}):
        own = replace(own, per_task=of_job.per_task)
        own = replace(own, binding=own.binding or of_job.effective_binding)
    most_nodes = _wanted(job, spec).most_nodes
    if most_nodes < (spec.max_nodes or len(job.started.shares)):
        spec = replace(spec, max_nodes=most_nodes)
    if own.cpus_each:
        return replace(spec, gpus=own, exact=True)
    return replace(spec, gpus=own, cpus_per_task=spec.cpus_per_task or job.spec.shape.cpus_per_task)


class StepGres:
    """What a step can have: in an idle job, or if `beside_others`, of what its other steps leave.

    As in Slurm, it takes all of each kind that the job asked for and that it does not mention.
    """

    def __init__(self, job: Job, spec: StepSpec, *, beside_others: bool) -> None:
        self._spec, self._wanted = spec, _wanted(job, spec)
        self._shares = {share.node: share for share in job.started.shares}
        shape = job.spec.shape
        self._inherited = {item.kind for item in gres_wanted(shape.gres, shape.gpus).in_all(1, 1)}
        self._inherited -= _kinds_mentioned(spec, self._inherited)
        self._in_use: dict[str, list[Counted]] = {node: [] for node in self._shares}
        for step in job.started.steps if beside_others and not spec.overlap else ():
            for part in step.shares if step.id != BATCH_STEP and not step.spec.overlap else ():
                if part.node not in step.finished_nodes:
                    self._in_use[part.node] += part.gres

    def most_tasks(self, node: str) -> int:
        """Zero if the node cannot serve at all."""
        if self._take(node, 1, 1) is None:
            return 0
        rooms = (self._spare(node, item) // item.count for item in self._wanted.per_task)
        return min(rooms, default=UNLIMITED)

    def best_first(self, nodes: Iterable[str]) -> list[str]:
        """After the required nodes, those that have all the GPUs, and then those with most."""
        required = set(hostlist.expand(self._spec.required_nodes))

        def missing(node: str) -> int:
            return sum(max(0, i.count - self._spare(node, i)) for i in self._wanted.total)

        return sorted(nodes, key=lambda node: (node not in required, missing(node)))

    def given_to(self, layout: Sequence[StepShare]) -> tuple[StepShare, ...]:
        """Empty if these nodes have too few."""
        parts = [0] * len(layout)
        if len(total := self._wanted.total) == 1:
            parts = blocks(total[0].count, [self._spare(part.node, total[0]) for part in layout])
            if sum(parts) != total[0].count:
                return ()
        given = []
        for part, gpus in zip(layout, parts, strict=True):
            if (gres := self._take(part.node, len(part.ranks), gpus)) is None:
                return ()
            cpus = max(part.cpus, gpu_count(gres) * self._spec.gpus.cpus_each)
            given.append(replace(part, gres=gres, cpus=cpus))
        return tuple(given)

    def refusal(self, job_id: int) -> InvalidArgument:
        asked = format_counted(item for items in self._wanted for item in items)
        note = "Step requested GRES but job doesn't have GRES"
        if any(share.gres for share in self._shares.values()):
            note = f"Step requested gres={asked} is more than the job has on the step's nodes"
        return InvalidArgument(f"job {job_id} cannot give a step {asked}", Cause.INVALID_GRES, note)

    def _take(self, node: str, tasks: int, gpus: int) -> tuple[Counted, ...] | None:
        held = self._shares[node].gres
        whole = (item for item in held if item.kind in self._inherited)
        chosen = choose_types((*self._wanted.on_node(tasks, gpus), *whole), self._unused(node))
        ids = {item.name: item.ids for item in held}
        return chosen and with_ids(chosen, ids, self._in_use[node])

    def _unused(self, node: str) -> Counter[str]:
        unused = Counter({item.name: item.count for item in self._shares[node].gres})
        for item in self._in_use[node]:
            unused[item.name] -= item.count
        return unused

    def _spare(self, node: str, wanted: Counted) -> int:
        return sum(count for name, count in self._unused(node).items() if wanted.is_met_by(name))


def _wanted(job: Job, spec: StepSpec) -> GresWanted:
    return gres_wanted(spec.gres, spec.gpus, job.spec.shape.sockets_per_node)


def _kinds_mentioned(spec: StepSpec, every_kind: set[str]) -> set[str]:
    """A count of zero mentions its kind, and `none` mentions them all."""
    if spec.gres.lower() == "none":
        return every_kind
    gpus = spec.gpus
    by_option = gpus.total or gpus.per_node or gpus.per_socket or gpus.per_task
    return {item.kind for item in parse_gres(spec.gres)} | ({GPU} if by_option else set())
