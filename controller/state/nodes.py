"""Administrators' changes to nodes."""

from msgspec.structs import asdict

from rowel.controller.state import lifecycle
from rowel.controller.state.transaction import Transaction
from rowel.model.errors import Cause, FailedPrecondition, InvalidArgument
from rowel.model.job import Ending, Job, JobState
from rowel.model.limits import check_texts
from rowel.model.node import Node, NodeAction, NodeChanges, NodeSpec, Outage
from rowel.model.reasons import Reason
from rowel.model.record import replace
from rowel.model.values import split_list


def update(tx: Transaction, pattern: str, changes: NodeChanges) -> None:
    tx.require_administrator("change a node")
    check_texts("the node", asdict(changes))
    action = changes.action
    if action and action.needs_reason and not changes.reason:
        raise InvalidArgument(f"State={action} needs a reason")
    if changes.resume_after is not None and action not in (NodeAction.DOWN, NodeAction.DRAIN):
        raise InvalidArgument("ResumeAfter goes with State=DOWN or State=DRAIN")
    inventory = tx.state.demands.inventory
    names = inventory.names(inventory.listed(pattern))
    if not names:
        raise InvalidArgument("no node is named", Cause.INVALID_NODE_NAME)
    if action is NodeAction.RESUME and all(tx.state.nodes[name].in_service for name in names):
        raise FailedPrecondition(f"{names[0]} is in service", Cause.INVALID_NODE_STATE)
    for name in names:
        node = _edited(tx.state.nodes[name], changes)
        if changes.reason:
            outage = Outage(changes.reason, tx.user.name, tx.user.uid, tx.now)
            node = replace(node, outage=outage)
        if action:
            resume_at = tx.now + changes.resume_after if changes.resume_after else 0
            node = replace(after(node, action), resume_at=resume_at)
        put_and_clear(tx, without_stale_reason(node))


def after(node: Node, action: NodeAction) -> Node:
    match action:
        case NodeAction.DOWN:
            return replace(node, down=True, future=False)
        case NodeAction.DRAIN:
            return replace(node, drain=True, fail=False)
        case NodeAction.FAIL:
            return replace(node, fail=True, drain=False)
        case NodeAction.FUTURE:
            return replace(node, future=True, down=False, drain=False, fail=False)
        case NodeAction.UNDRAIN:
            return replace(node, drain=False, fail=False)
        case NodeAction.RESUME | NodeAction.IDLE:
            return replace(node, down=False, drain=False, fail=False, future=False, lost=False)


def put_and_clear(tx: Transaction, node: Node) -> None:
    """A node that goes down takes its jobs with it, and lets go of those stuck in completing."""
    tx.put_node(node)
    if node.down or node.future:
        for job in tx.state.jobs_on(node.spec.name):
            if job.completing:
                lifecycle.release_node(tx, job, node.spec.name)
            else:
                fail_job(tx, job)


def fail_job(tx: Transaction, job: Job) -> None:
    if job.active:
        lifecycle.requeue_or_finish(
            tx, job, Ending.NODE_FAILURE, JobState.NODE_FAIL, Reason.NODE_DOWN
        )


def without_stale_reason(node: Node) -> Node:
    return node if node.down or node.drain or node.fail else replace(node, outage=None, resume_at=0)


def system_outage(tx: Transaction, reason: str) -> Outage:
    settings = tx.state.settings
    return Outage(reason, settings.slurm_user, settings.slurm_uid, tx.now)


def _edited(node: Node, changes: NodeChanges) -> Node:
    return replace(
        node,
        spec=_edited_spec(node.spec, changes),
        comment=node.comment if changes.comment is None else changes.comment,
        extra=node.extra if changes.extra is None else changes.extra,
    )


def _edited_spec(spec: NodeSpec, changes: NodeChanges) -> NodeSpec:
    if changes.weight is not None:
        spec = replace(spec, weight=changes.weight)
    if changes.features is not None:
        features = split_list(changes.features)
        spec = replace(spec, features=features, active_features=features)
    if changes.active_features is not None:
        active = split_list(changes.active_features)
        if missing := set(active) - set(spec.features):
            raise InvalidArgument(f"{spec.name} lacks {min(missing)}", Cause.ACTIVE_FEATURES)
        spec = replace(spec, active_features=active)
    return spec
