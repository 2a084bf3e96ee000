"""Runs that a node kept while it was out of reach, after the controller had given them up."""

from datetime import UTC, datetime

from rowel.controller.state.transaction import Transaction
from rowel.model.assignment import Report
from rowel.model.job import Ending, Job
from rowel.model.limits import LAST_TIME
from rowel.model.record import replace


def account(job: Job | None, node: str, report: Report) -> str:
    """What happened, or nothing if the run had ended in good order.

    An agent that restarts just after releasing a run cannot tell that from a stray.
    """
    run = job.run if job else None
    same = run and run.serial == report.run
    if run and same and run.ending is not Ending.NODE_FAILURE and report.time <= run.cleared_at:
        return ""
    when = datetime.fromtimestamp(min(report.time, LAST_TIME), UTC).strftime("%FT%TZ")
    twice = run and run.serial > report.run and report.time >= run.start
    sequel = ", while the job ran again" if twice else ""
    return f"a run that had been given up was alive on {node} at {when}{sequel}"


def note(tx: Transaction, node: str, report: Report) -> None:
    job = tx.state.jobs.get(report.job_id)
    # A spool may also hold what an earlier cluster left, under the same job id.
    if job and job.run and report.time >= job.submit_time and (text := account(job, node, report)):
        tx.put_job(replace(job, system_comment=text))
