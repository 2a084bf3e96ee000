"""What MailProg is given: Slurm's subjects and variables, on which sites' mail scripts rely."""

import re
from collections.abc import Iterable
from enum import StrEnum

from rowel.model.conf.settings import Settings
from rowel.model.durations import long_duration
from rowel.model.job import Job, JobState
from rowel.model.job_environment import job_variables
from rowel.model.record import Record
from rowel.model.step import ExitStatus

# To mail(1), an address that begins with - is an option, and one with | or / a command or a file.
_ADDRESS = re.compile(r"[\w@][\w.+=@:#%'-]*")
_OF_RUN = ("SLURM_JOB_NODELIST", "SLURM_JOB_NUM_NODES", "SLURM_JOB_CPUS_PER_NODE", "SLURM_ARRAY_")


class Occasion(StrEnum):
    """Each is named by its --mail-type, and has the subject's words as its value."""

    BEGIN = "Began"
    END = "Ended"
    FAIL = "Failed"
    REQUEUE = "Requeued"
    INVALID_DEPEND = "Invalid dependency"
    TIME_LIMIT = "Reached time limit"
    TIME_LIMIT_90 = "Reached 90% of time limit"
    TIME_LIMIT_80 = "Reached 80% of time limit"
    TIME_LIMIT_50 = "Reached 50% of time limit"


ENDINGS = (Occasion.END, Occasion.FAIL)


class Outcomes(Record, frozen=True):
    """The different ways in which the tasks of an array have ended."""

    states: frozenset[JobState] = frozenset()
    exits: frozenset[ExitStatus] = frozenset()

    def including(self, jobs: Iterable[Job]) -> "Outcomes":
        ended = [job for job in jobs if job.ended]
        return Outcomes(
            self.states.union(job.state for job in ended),
            self.exits.union(job.exit for job in ended),
        )


class Letter(Record, frozen=True):
    family: int  # the id of the job, or of its array
    recipient: str
    subject: str
    variables: dict[str, str]


def is_address(text: str) -> bool:
    """One or more, with commas between them."""
    return all(map(_ADDRESS.fullmatch, text.split(",")))


def letter(
    job: Job, occasion: Occasion, settings: Settings, now: int, array: Outcomes | None = None
) -> Letter:
    """With `array`, the letter is about all of the job's array."""
    domain = settings.mail_domain and f"@{settings.mail_domain}"
    details = _details(job, occasion, now) if array is None else _summary(occasion, array)
    subject = ", ".join([f"Slurm {_title(job, array)} Name={job.spec.name} {occasion}", *details])
    variables = _variables(job, settings) | _occasion_variables(job, occasion, now, array)
    return Letter(
        job.place[0],
        job.spec.mail_user or job.user.name + domain,
        # A line break would begin a header of the user's choosing.
        "".join(each if each.isprintable() else " " for each in subject),
        {name: str(value) for name, value in variables.items() if value is not None},
    )


def _title(job: Job, array: Outcomes | None) -> str:
    if job.array and array is not None:
        return f"Array Summary Job_id={job.array.id}_* ({job.array.id})"
    if job.array and job.array.single:
        return f"Array Task Job_id={job.array.id}_{job.array.task} ({job.id})"
    return f"Job_id={job.id}"


def _details(job: Job, occasion: Occasion, now: int) -> list[str]:
    if occasion is Occasion.BEGIN:
        return [f"Queued time {_queued_time(job)}"]
    if occasion is Occasion.INVALID_DEPEND:
        return []
    words = [f"Run time {long_duration(job.time_used(now))}"]
    if occasion in ENDINGS:
        killed = job.exit.signal and job.state is JobState.FAILED
        words += [job.state] if killed else [job.state, f"ExitCode {job.exit.code}"]
    return words


def _summary(occasion: Occasion, array: Outcomes) -> list[str]:
    if occasion not in ENDINGS:
        return []
    state = next(iter(array.states)) if len(array.states) == 1 else "Mixed"
    if signal := max(each.signal for each in array.exits):
        return [state, f"MaxSignal [{signal}]"]
    codes = [each.code for each in array.exits]
    return [state, f"ExitCode [{min(codes)}-{max(codes)}]"]


def _queued_time(job: Job) -> str:
    return long_duration(max(job.started.start - job.submit_time, 0))


def _variables(job: Job, settings: Settings) -> dict[str, object]:
    spec = job.spec
    of_run = job_variables(job, settings) if job.shown_run else {}
    return {name: value for name, value in of_run.items() if name.startswith(_OF_RUN)} | {
        "SLURM_ARRAY_JOB_ID": job.array.id if job.array else None,
        "SLURM_CONF": settings.path,
        "SLURM_CLUSTER_NAME": settings.cluster_name,
        "SLURM_JOB_ID": job.id,
        "SLURM_JOBID": job.id,
        "SLURM_JOB_NAME": spec.name,
        "SLURM_JOB_USER": job.user.name,
        "SLURM_JOB_UID": job.user.uid,
        "SLURM_JOB_GROUP": job.user.group,
        "SLURM_JOB_GID": job.user.gid,
        "SLURM_JOB_ACCOUNT": spec.account or "(null)",
        "SLURM_JOB_COMMENT": spec.comment or None,
        "SLURM_JOB_PARTITION": ",".join(job.partitions),
        "SLURM_JOB_RESERVATION": spec.reservation or None,
        "SLURM_JOB_RESTART_COUNT": job.restarts,
        "SLURM_JOB_STATE": job.state,
        "SLURM_JOB_WORK_DIR": spec.work_dir,
        "SLURM_JOB_STDIN": spec.stdin or "/dev/null",
        "SLURM_JOB_STDOUT": spec.stdout or None,
        "SLURM_JOB_STDERR": spec.stderr or None,
    }


def _occasion_variables(
    job: Job, occasion: Occasion, now: int, array: Outcomes | None
) -> dict[str, object]:
    variables: dict[str, object] = {"SLURM_JOB_MAIL_TYPE": occasion}
    if occasion is Occasion.BEGIN:
        variables["SLURM_JOB_QUEUED_TIME"] = _queued_time(job)
    elif occasion is not Occasion.INVALID_DEPEND:
        variables["SLURM_JOB_RUN_TIME"] = long_duration(job.time_used(now))
    if occasion not in ENDINGS:
        return variables
    exits = array.exits if array else {job.exit}
    return variables | {
        "SLURM_JOB_EXIT_CODE": _wait_status(job.exit),
        "SLURM_JOB_EXIT_CODE2": job.exit,
        "SLURM_JOB_DERIVED_EC": _wait_status(job.worst_step_exit),
        "SLURM_JOB_EXIT_CODE_MAX": max(each.code for each in exits),
        "SLURM_JOB_EXIT_CODE_MIN": min(each.code for each in exits) if array else None,
        "SLURM_JOB_TERM_SIGNAL_MAX": max(each.signal for each in exits) or None,
    }


def _wait_status(status: ExitStatus) -> int:
    return status.code << 8 | status.signal
