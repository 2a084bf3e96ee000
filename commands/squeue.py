"""squeue: the jobs in the queue."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

from rowel.commands import documents, listing
from rowel.commands.command import CLUSTERS, Command, chosen_cluster, common_options
from rowel.commands.invocation import Invocation
from rowel.commands.options import Arguments, option, without_effect
from rowel.commands.refusals import Exit, refusal, refusing
from rowel.formatting import job_values
from rowel.formatting.fields import Field, Table
from rowel.formatting.job_fields import JOB_FIELDS, STEP_FIELDS
from rowel.formatting.layout import Layout
from rowel.model import hostlist
from rowel.model.durations import parse_duration
from rowel.model.errors import Cause, InvalidArgument, RowelError
from rowel.model.job import STATE_CODES, UNFINISHED_STATES, state_named
from rowel.model.job_control import JobFilter
from rowel.model.job_ids import JobId, split_job_ids
from rowel.model.ordering import SortKey
from rowel.model.values import split_list
from rowel.proto.job_pb2 import JobColumns

OPTIONS = [
    option("-A --account --accounts=LIST", "Only jobs of these accounts.", "SQUEUE_ACCOUNT"),
    option("-j --jobs[=IDS]", "Only these jobs. The list may be the next word.", completes="job"),
    option(
        "-L --licenses --license=LIST",
        "Only jobs that ask for one of these licenses.",
        "SQUEUE_LICENSES",
        "license",
    ),
    option("-n --name=LIST", "Only jobs of these names, in any letter case.", "SQUEUE_NAMES"),
    option(
        "-p --partition --partitions=LIST",
        "Only jobs in these partitions.",
        "SQUEUE_PARTITION",
        "partition",
    ),
    option("-q --qos=LIST", "Only jobs that name one of these QOS.", "SQUEUE_QOS"),
    option("-R --reservation=LIST", "Only jobs in these reservations.", completes="reservation"),
    option(
        "-t --states=LIST",
        "Only jobs in these states, or `all`. Unfinished ones by default.",
        "SQUEUE_STATES",
        "job-state",
    ),
    option(
        "-u --user --users=LIST",
        "Only these users' jobs, by name or number.",
        "SQUEUE_USERS",
        "user",
    ),
    option(
        "-w --nodelist --nodes=HOSTS", "Only jobs that have one of these nodes.", completes="node"
    ),
    option("--me", "Only your own jobs."),
    option("--notme", "Only other users' jobs."),
    option("--running-over=TIME", "Only jobs that have run for longer than this."),
    option("--running-under=TIME", "Only running jobs that have run for less than this."),
    option("-a --all", "Include hidden partitions, and those closed to you.", "SQUEUE_ALL"),
    option("--hide", "Undo an earlier --all."),
    option("-r --array", "A row for each pending task of an array.", "SQUEUE_ARRAY"),
    option("-P --priority", "A row for each partition of a pending job.", "SQUEUE_PRIORITY"),
    option("-s --steps[=IDS]", "Show steps, or these steps, instead of jobs.", completes="job"),
    option(
        "-S --sort=KEYS",
        "Sort by these letters of -o; a minus reverses one.",
        "SQUEUE_SORT",
        "sort",
    ),
    option("--start", "Show when and where pending jobs are expected to start."),
    option("--only-job-state", "Show ids and states alone."),
    option("--noconvert", "Keep sizes in megabytes."),
    option("--expand-patterns", "Expand patterns such as %j in the names of files."),
    *listing.layout_options("SQUEUE_FORMAT", "SQUEUE_FORMAT2"),
    *documents.OPTIONS,
    CLUSTERS,
    *without_effect("--array-unique", "--federation", "--local", "--sibling", "-v --verbose"),
    *common_options(),
]

# The first of these options that is given decides the layout.
LAYOUTS = {
    "steps": "%.15i %.8j %.9P %.8u %.9M %N",
    "only-job-state": "%.18i %.2t",
    "start": "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R",
    "long": "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R",
}
DEFAULT_LAYOUT = "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R"
_LISTS = (
    "account",
    "licenses",
    "name",
    "nodelist",
    "partition",
    "qos",
    "reservation",
    "states",
    "user",
)
_NOBODY = (1 << 32) - 1


def run(invocation: Invocation, arguments: Arguments) -> None:
    table = STEP_FIELDS if "steps" in arguments else JOB_FIELDS
    if text := listing.field_help(arguments, table):
        invocation.write(text)
        return
    seconds = listing.interval(arguments, f"squeue: error: --iterate={arguments['iterate']}", "")
    wanted, order = _filter(invocation, arguments), _order(arguments, table)
    layout = _layout(invocation, arguments, table)
    cluster = chosen_cluster(invocation, arguments)
    documents.check_parser(invocation, arguments)

    def report() -> None:
        if documents.wanted(arguments):
            chunks = _fetch(invocation, arguments, wanted, job_values.ALL_COLUMNS, order)
            kind = "steps" if "steps" in arguments else "jobs"
            documents.write(invocation, arguments, kind, list(job_values.records(chunks)))
            return
        chunks = _fetch(invocation, arguments, wanted, layout.columns, order)
        first = next(chunks)  # no header is printed for a listing that fails
        style = invocation.style(
            convert_units="noconvert" not in arguments,
            expand_patterns="expand-patterns" in arguments,
        )
        if "noheader" not in arguments:
            invocation.write(f"CLUSTER: {cluster}\n" if cluster else "")
            invocation.write(layout.header())
        for chunk in chain([first], chunks):
            for piece in layout.pieces(chunk.rows, partial(getattr, chunk), style):
                invocation.write(piece)

    listing.repeat(invocation, arguments, seconds, report)


def _fetch(
    invocation: Invocation,
    arguments: Arguments,
    wanted: JobFilter,
    columns: list[str],
    order: list[SortKey],
) -> Iterator[JobColumns]:
    named = bool(wanted.ids or wanted.partitions)
    try:
        yield from invocation.client.list_jobs(
            wanted,
            columns,
            order,
            include_hidden=named or arguments.last_of("all", "hide") == "all",
            row_per_task="array" in arguments,
            row_per_partition="priority" in arguments,
            row_per_step="steps" in arguments,
            # One unknown id is an error, while in a list unknown ids are passed over.
            ids_must_exist=len(wanted.ids) == 1 and "steps" not in arguments,
        )
    except RowelError as error:
        if error.cause is Cause.INVALID_NODE_NAME:
            raise Exit(f"squeue: error: {error.detail}") from None
        raise refusal(error, "slurm_load_jobs error: {}") from None


def _layout(invocation: Invocation, arguments: Arguments, table: Table[Field]) -> Layout[Field]:
    kind = listing.format_option(invocation, arguments, *LAYOUTS)
    built_in = next((text for name, text in LAYOUTS.items() if name in arguments), DEFAULT_LAYOUT)
    layout = listing.compile_layout(kind or "format", arguments[kind] if kind else built_in, table)
    noun = "job step" if table is STEP_FIELDS else "job"
    for name in layout.unknown:
        invocation.complain(f"squeue: error: Invalid {noun} format specification: {name}")
    return layout


def _order(arguments: Arguments, table: Table[Field]) -> list[SortKey]:
    default = "P,i" if "steps" in arguments else "S" if "start" in arguments else "P,t,-p"
    return table.sort_keys(arguments["sort"] or default)


def _filter(invocation: Invocation, arguments: Arguments) -> JobFilter:
    def duration(name: str) -> int | None:
        with refusing(f"squeue: error: Invalid time for --{name}: {arguments[name]}"):
            return parse_duration(arguments[name]) if name in arguments else None

    with refusing(f"squeue: error: '--nodelist' invalid entry {arguments['nodelist']}"):
        nodes = hostlist.expand(arguments["nodelist"])
    return JobFilter(
        ids=_ids(arguments),
        states=_states(arguments),
        uids=_uids(invocation, arguments),
        other_than_uid=invocation.uid if "notme" in arguments else None,
        names=split_list(arguments["name"]),
        names_in_any_case=True,
        partitions=split_list(arguments["partition"]),
        accounts=split_list(arguments["account"]),
        qos=split_list(arguments["qos"]),
        reservations=split_list(arguments["reservation"]),
        licenses=split_list(arguments["licenses"]),
        nodes=tuple(invocation.host if name == "localhost" else name for name in nodes),
        running_over=duration("running-over"),
        running_under=duration("running-under"),
    )


def _ids(arguments: Arguments) -> tuple[JobId, ...]:
    lists, operands = [arguments["jobs"], arguments["steps"]], list(arguments.operands)
    if operands and any(name in arguments and not arguments[name] for name in ("jobs", "steps")):
        lists.append(operands.pop(0))
    if operands:
        raise Exit(
            f"squeue: error: Unrecognized option: {operands[0]}",
            'Try "squeue --help" for more information',
        )
    ids = []
    for text in split_job_ids(",".join(lists)):
        with refusing(f"squeue: error: Invalid job id: {text}"):
            ids.append(JobId.parse(text))
    return tuple(ids)


def _states(arguments: Arguments) -> tuple[str, ...]:
    words = split_list(arguments["states"])
    if not words:
        return ("PENDING",) if "start" in arguments else UNFINISHED_STATES
    try:
        return () if "all" in map(str.lower, words) else tuple(map(state_named, words))
    except InvalidArgument as error:
        valid = f"squeue: error: Valid job states include: {','.join(STATE_CODES)}"
        raise Exit(f"squeue: error: {error.detail}", valid, "") from None


def _uids(invocation: Invocation, arguments: Arguments) -> tuple[int, ...]:
    if listing.has_empty_list(arguments, *_LISTS):
        return (_NOBODY,)
    if arguments.last_of("me", "user") == "me":
        return (invocation.uid,)
    uids = []
    for user in split_list(arguments["user"]):
        uid = listing.uid_of(user)
        if uid is None:  # as in Slurm, it is reported and matches nothing
            invocation.complain(f"squeue: error: Invalid user: {user}", "")
        uids.append(_NOBODY if uid is None else uid)
    return tuple(uids)


COMMAND = Command(
    "squeue",
    "Show the jobs in the queue, and why they wait.",
    OPTIONS,
    run,
    examples=[
        ("squeue --me", "Your own jobs."),
        ("squeue --start", "When the pending jobs are expected to start."),
        ("squeue -R course -o '%i %t %v %r'", "The jobs of one reservation, with their reasons."),
        ("squeue -h -t all -j 42 -O State", "One job's state, for a script."),
    ],
)
