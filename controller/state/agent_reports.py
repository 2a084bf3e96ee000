"""What agents tell the controller about their nodes and jobs."""

from rowel.controller.state import lifecycle, nodes, steps
from rowel.controller.state.transaction import Transaction
from rowel.model.assignment import Event, Report
from rowel.model.job import Ending, Job, JobState
from rowel.model.node import NOT_RESPONDING, Readings
from rowel.model.reasons import Reason
from rowel.model.record import replace
from rowel.model.step import BATCH_STEP, ExitStatus


def register(tx: Transaction, name: str, readings: Readings) -> None:
    """The node's agent answers. ReturnToService decides whether a down node comes back."""
    node = tx.state.nodes.get(name)
    if node is None:
        return
    policy = tx.state.settings.return_to_service
    restarted = node.agent_start_time not in (0, readings.agent_start_time)
    silenced = node.outage is not None and node.outage.reason == NOT_RESPONDING
    if node.down and ((policy >= 1 and silenced) or (policy == 2 and (restarted or node.lost))):
        node = nodes.without_stale_reason(replace(node, down=False))
    tx.put_node(
        replace(
            node,
            lost=False,
            boot_time=readings.boot_time,
            agent_start_time=readings.agent_start_time,
            last_busy=node.last_busy or tx.now,
        )
    )


def lose(tx: Transaction, name: str) -> None:
    """The node's agent has been silent for SlurmdTimeout."""
    node = tx.state.nodes.get(name)
    if node is None or node.future:
        return
    outage = node.outage or nodes.system_outage(tx, NOT_RESPONDING)
    nodes.put_and_clear(tx, replace(node, down=True, lost=True, outage=outage))


def take_note(tx: Transaction, node: str, reports: tuple[Report, ...]) -> None:
    """Agents repeat themselves after a restart, so a report on a past run changes nothing."""
    for report in reports:
        job = tx.state.jobs.get(report.job_id)
        is_here = job and any(share.node == node for share in job.held_shares)
        if job and is_here and job.started.serial == report.run:
            _take_note(tx, node, job, report)


def _take_note(tx: Transaction, node: str, job: Job, report: Report) -> None:
    if report.failure:
        job = tx.put_job(replace(job, system_comment=f"step {report.step}: {report.failure}"))
    match report.event:
        case Event.STEP_LOST if report.step == BATCH_STEP and job.active:
            nodes.fail_job(tx, job)
        case Event.STEP_ENDED | Event.STEP_TIMED_OUT | Event.STEP_LOST:
            if step := steps.find(job, report.step):
                steps.ended_on(tx, job, step, node, report)
        case Event.LAUNCH_FAILED if job.active:
            job = replace(job, exit=report.exit)
            lifecycle.finish(tx, job, JobState.FAILED, Ending.FINISHED, Reason.LAUNCH_FAILURE)
        case Event.PROLOG_ENDED if job.awaits_prolog and node not in job.started.prepared:
            tx.put_job(lifecycle.with_run(job, prepared=(*job.started.prepared, node)))
        case Event.PROLOG_FAILED:
            _drain(tx, node, "Prolog error")
            if job.active:
                held = tx.state.settings.hold_on_prolog_failure
                lifecycle.requeue_or_finish(
                    tx,
                    replace(job, exit=ExitStatus(1)),
                    Ending.FINISHED,
                    JobState.FAILED,
                    Reason.LAUNCH_FAILURE,
                    Reason.LAUNCH_FAILED_HELD if held else None,
                )
        case Event.EPILOG_FAILED:
            _drain(tx, node, "Epilog error")
        case Event.RELEASED if job.completing:
            lifecycle.release_node(tx, job, node)


def _drain(tx: Transaction, name: str, reason: str) -> None:
    node = tx.state.nodes[name]
    tx.put_node(replace(node, drain=True, outage=node.outage or nodes.system_outage(tx, reason)))
