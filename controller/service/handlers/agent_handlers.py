"""The calls that agents make."""

import logging
from collections.abc import AsyncIterator
from functools import partial

import msgspec

from rowel.controller.service.context import Context
from rowel.controller.service.handlers import orders
from rowel.controller.state import agent_reports, steps, strays
from rowel.controller.state.transaction import Operation
from rowel.model.assignment import Event, Report
from rowel.model.errors import Cause, NotFound, PermissionDenied
from rowel.model.identity import User
from rowel.model.job_spec import Payload
from rowel.model.node import Readings
from rowel.model.step import BATCH_STEP
from rowel.proto import agent_pb2 as pb
from rowel.proto.common_pb2 import Receipt
from rowel.proto.wire import from_wire, to_wire

logger = logging.getLogger(__name__)


async def watch_node(
    context: Context, request: pb.WatchNodeRequest, user: User
) -> AsyncIterator[pb.NodeOrders]:
    node, presence, sent = request.node, context.presence, None
    _check_agent(context, node, user)
    try:
        with presence.node_streams.following(node) as changed:
            await presence.hear_from(node, from_wire(request.readings, Readings))
            while await changed.wait():
                changed.clear()
                current = orders.node_orders(context.state, node, presence.heartbeat_interval)
                if current != sent:
                    yield to_wire(pb.NodeOrders, sent := current)
    finally:
        if node not in presence.node_streams:
            presence.part_from(node)


async def get_launch(context: Context, request: pb.GetLaunchRequest, user: User) -> pb.Launch:
    _check_agent(context, request.node, user)
    job = context.state.jobs.get(request.job_id)
    current = job and job.active and job.started.serial == request.run
    step = steps.find(job, request.step) if job and current else None
    if job is None or step is None or request.node not in step.nodes:
        raise NotFound(f"step {request.job_id}.{request.step} is over", Cause.INVALID_JOB_ID)
    script = await context.writer.blob(job.script) if step.id == BATCH_STEP else b""
    payload = msgspec.msgpack.decode(await context.writer.blob(step.payload), type=Payload)
    return to_wire(
        pb.Launch, orders.launch(context.state, job, step, request.node, script, payload)
    )


async def report_node(context: Context, request: pb.ReportNodeRequest, user: User) -> Receipt:
    _check_agent(context, request.node, user)
    await context.presence.hear_from(request.node, from_wire(request.readings, Readings))
    reports = tuple(from_wire(report, Report) for report in request.reports)
    for stray in (report for report in reports if report.event is Event.STRAYED):
        await _note_stray(context, request.node, stray)
    if reports:
        rule = partial(agent_reports.take_note, node=request.node, reports=reports)
        await context.writer.execute(Operation("report", rule))
    return Receipt()


async def _note_stray(context: Context, node: str, report: Report) -> None:
    if text := strays.account(context.state.jobs.get(report.job_id), node, report):
        logger.warning("job %d: %s", report.job_id, text)
        rule = partial(strays.note, node=node, report=report)
        await context.writer.execute(Operation("note stray run", rule))


def _check_agent(context: Context, node: str, user: User) -> None:
    if user.uid != context.state.settings.owner_uid:
        raise PermissionDenied("only an agent may speak for a node", Cause.ACCESS_DENIED)
    if node not in context.state.nodes:
        raise NotFound(f"there is no node {node}", Cause.INVALID_NODE_NAME)
