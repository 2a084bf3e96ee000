"""scancel: cancel or signal jobs and steps."""

from rowel.commands.command import CLUSTERS, Command, chosen_cluster, common_options
from rowel.commands.invocation import Invocation
from rowel.commands.listing import uid_of
from rowel.commands.options import Arguments, option, refused, without_effect
from rowel.commands.refusals import Exit, refusing
from rowel.formatting import job_values
from rowel.model import hostlist
from rowel.model.errors import Cause
from rowel.model.job import UNFINISHED_STATES, state_named
from rowel.model.job_control import Failure, JobAction, JobFilter, Verb
from rowel.model.job_ids import JobId, split_job_ids
from rowel.model.record import replace
from rowel.model.signals import parse_signal
from rowel.model.step import Reach
from rowel.model.values import split_list

OPTIONS = [
    option("-A --account=ACCOUNT", "Only jobs of this account.", "SCANCEL_ACCOUNT"),
    option("-n --name --jobname=NAME", "Only jobs of this name.", "SCANCEL_NAME"),
    option(
        "-p --partition=LIST", "Only jobs in these partitions.", "SCANCEL_PARTITION", "partition"
    ),
    option("-q --qos=QOS", "Only jobs that name this QOS.", "SCANCEL_QOS"),
    option("-R --reservation=NAME", "Only jobs in this reservation.", completes="reservation"),
    option(
        "-t --state=STATE", "Only PENDING, RUNNING or SUSPENDED jobs.", "SCANCEL_STATE", "job-state"
    ),
    option("-u --user=USER", "Only this user's jobs.", "SCANCEL_USER", "user"),
    option("-w --nodelist=HOSTS", "Only jobs that have one of these nodes.", completes="node"),
    option("--wckey=KEY", "Only jobs with this key.", "SCANCEL_WCKEY"),
    option("--me", "Only your own jobs."),
    option(
        "-s --signal=SIGNAL",
        "Send this signal to the steps instead of cancelling.",
        completes="signal",
    ),
    option("-b --batch", "Signal the batch shell alone.", "SCANCEL_BATCH"),
    option("-f --full", "Signal the batch shell, its children and the steps.", "SCANCEL_FULL"),
    option("-i --interactive", "Ask before each job.", "SCANCEL_INTERACTIVE"),
    option("-v --verbose", "Report jobs that are unknown or have finished.", "SCANCEL_VERBOSE"),
    option("-Q --quiet", "Undo an earlier --verbose."),
    CLUSTERS,
    *without_effect("--ctld", "-H --hurry"),
    *refused("-c --cron", "--sibling=CLUSTER"),
    *common_options(),
]

# Slurm exits with the low byte of its error's number.
_STATUSES = {Cause.ACCESS_DENIED: 210, Cause.TRY_LATER: 228}
_ALREADY_GONE = (Cause.ALREADY_DONE, Cause.INVALID_JOB_ID)


def run(invocation: Invocation, arguments: Arguments) -> int:
    action, wanted = _action(arguments), _filter(invocation, arguments)
    if wanted == JobFilter():
        raise Exit("scancel: error: No job identification provided")
    if not (wanted.ids or wanted.states):
        wanted = replace(wanted, states=UNFINISHED_STATES)
    chosen_cluster(invocation, arguments)
    with refusing("slurm_load_jobs error: {}"):
        if "interactive" in arguments:
            wanted = _confirmed(invocation, wanted, action)
        failures = (
            invocation.client.control_jobs(wanted, action).failures if wanted != JobFilter() else ()
        )
    verbose = arguments.last_of("verbose", "quiet") == "verbose"
    return max(
        (_report(invocation, each, verbose and bool(wanted.ids)) for each in failures), default=0
    )


def _report(invocation: Invocation, failure: Failure, verbose: bool) -> int:
    if verbose or failure.known_cause not in _ALREADY_GONE:
        noun = "job step" if "." in failure.job else "job"
        invocation.complain(
            f"scancel: error: Kill job error on {noun} id {failure.job}: {failure.slurm_text}"
        )
    return 0 if failure.known_cause in _ALREADY_GONE else _STATUSES.get(failure.known_cause, 1)


def _action(arguments: Arguments) -> JobAction:
    if "signal" not in arguments:
        return JobAction(Verb.CANCEL)
    with refusing(f"Unknown job signal: {arguments['signal']}"):
        number = parse_signal(arguments["signal"])
    reach = Reach.BATCH_SHELL if "batch" in arguments else Reach.STEPS
    return JobAction(Verb.SIGNAL, number, Reach.ALL if "full" in arguments else reach)


def _filter(invocation: Invocation, arguments: Arguments) -> JobFilter:
    def one(name: str) -> tuple[str, ...]:
        return (arguments[name],) if name in arguments else ()

    # An empty variable in a script must not widen the choice to everyone's jobs.
    if empty := [
        n
        for n, value in arguments.given.items()
        if arguments.options[n].value and not value.strip(", ")
    ]:
        raise Exit(f"scancel: error: --{empty[0]} is empty")
    ids = []
    for text in (
        text for operand in arguments.operands for text in split_job_ids(operand) or [operand]
    ):
        with refusing(f"scancel: error: Invalid job id {text}"):
            ids.append(JobId.parse(text))
    uid = invocation.uid if "me" in arguments else uid_of(arguments["user"])
    if uid is None and "user" in arguments:
        raise Exit(f"scancel: error: Invalid user name: {arguments['user']}")
    valid = "Valid job states are PENDING, RUNNING, and SUSPENDED"
    with refusing(f"Invalid job state specified: {arguments['state']}", valid):
        states = tuple(map(state_named, split_list(arguments["state"])))
    return JobFilter(
        ids=tuple(ids),
        states=states,
        uids=() if uid is None else (uid,),
        names=one("name"),
        partitions=split_list(arguments["partition"]),
        accounts=one("account"),
        qos=one("qos"),
        wckeys=one("wckey"),
        reservations=one("reservation"),
        nodes=tuple(hostlist.expand(arguments["nodelist"])),
    )


def _confirmed(invocation: Invocation, wanted: JobFilter, action: JobAction) -> JobFilter:
    if any(job_id.step for job_id in wanted.ids):
        raise Exit("scancel: error: --interactive asks about jobs, and not about steps")
    wanted = replace(wanted, states=wanted.states or UNFINISHED_STATES)
    chunks = invocation.client.list_jobs(wanted, job_values.ALL_COLUMNS, include_hidden=True)
    verb, style, ids = action.verb.capitalize(), invocation.style(), []
    for job in list(job_values.records(chunks)):
        job_id = JobId(
            job.array_id, job.array_tasks or ("" if job.array_task < 0 else str(job.array_task))
        )
        invocation.write(
            style.safe(f"{verb} job_id={job_id} name={job.name} partition={job.partition} [y/n]? ")
        )
        invocation.stdout.flush()
        if invocation.stdin.readline().lower().startswith(b"y"):
            ids.append(job_id)
    return JobFilter(tuple(ids))


COMMAND = Command(
    "scancel",
    "Cancel jobs and steps, or send them a signal. Filters combine with each other and with ids.",
    OPTIONS,
    run,
    "[JOB[_TASKS][.STEP]...]",
    examples=[
        ("scancel 42 43_[1-5]", "Cancel a job, and five tasks of an array."),
        ("scancel --me -t PENDING", "Cancel all your jobs that have not started."),
        ("scancel -b -s USR1 42", "Signal a job's batch shell."),
    ],
)
