"""sacct's options and layouts."""

from collections.abc import Iterator
from itertools import chain

from rowel.commands import documents, tables
from rowel.commands.command import CLUSTERS, Command, chosen_cluster, common_options
from rowel.commands.invocation import Invocation
from rowel.commands.options import Arguments, option, refused, without_effect
from rowel.commands.refusals import Exit
from rowel.commands.sacct import filters, rows
from rowel.formatting.accounting_fields import ACCOUNTING_FIELDS
from rowel.formatting.accounting_values import UNITS, AccountingStyle
from rowel.formatting.ruled import Column, UnknownColumn
from rowel.model.accounting import JobRow, JobSearch
from rowel.model.record import replace
from rowel.model.values import unique

OPTIONS = [
    *filters.OPTIONS,
    option(
        "-o --format --fields=FIELDS",
        "Show these fields, each as name[%[-]width]; see --helpformat.",
        "SACCT_FORMAT",
        "|".join(each.name for each in ACCOUNTING_FIELDS.all),
    ),
    option("-e --helpformat", "List the fields."),
    option("-b --brief", "Show the id, state and exit code."),
    option("-l --long", "Show many fields."),
    *tables.OPTIONS,
    option("--delimiter=TEXT", "With -p or -P, use this in place of |."),
    option("--array", "A row for each pending task of an array."),
    option("-T --truncate", "Cut starts and ends to the window of -S and -E."),
    option("--units=UNIT", "Give sizes in K, M, G, T or P."),
    option("--noconvert", "Keep sizes in the unit in which they are stored."),
    option("--expand-patterns", "Expand patterns such as %j in the names of files."),
    *documents.OPTIONS,
    CLUSTERS,
    *without_effect("-L --allclusters", "--federation", "--local", "--use-local-uid"),
    *without_effect("-v --verbose", "--whole-hetjob[=YES|NO]"),
    *refused("-B --batch-script", "-c --completion", "--env-vars", "-f --file=FILE"),
    *refused("-F --flags=LIST"),
    *common_options("h"),
]

DEFAULT_FORMAT = "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode"
FORMATS = {
    "brief": "JobID,State,ExitCode",
    "long": "JobID,JobIDRaw,JobName,Partition,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,"
    "MaxRSS,MaxRSSNode,MaxRSSTask,AveRSS,MaxPages,MaxPagesNode,MaxPagesTask,AvePages,MinCPU,"
    "MinCPUNode,MinCPUTask,AveCPU,NTasks,AllocCPUS,Elapsed,State,ExitCode,AveCPUFreq,"
    "ReqCPUFreqMin,ReqCPUFreqMax,ReqCPUFreqGov,ReqMem,ConsumedEnergy,MaxDiskRead,"
    "MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,MaxDiskWrite,MaxDiskWriteNode,MaxDiskWriteTask,"
    "AveDiskWrite,ReqTRES,AllocTRES,TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,"
    "TRESUsageInMaxTask,TRESUsageInMin,TRESUsageInMinNode,TRESUsageInMinTask,TRESUsageInTot,"
    "TRESUsageOutMax,TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutAve,TRESUsageOutTot",
}
_REMOVED = {"allocgres": ("AllocGRES", "AllocTRES"), "reqgres": ("ReqGRES", "ReqTRES")}


def run(invocation: Invocation, arguments: Arguments) -> None:
    if "helpformat" in arguments:
        invocation.write(ACCOUNTING_FIELDS.listing(19))
        return
    if arguments.operands:
        lines = ("Unknown arguments:", *(f" {word}" for word in arguments.operands))
        raise Exit(*(f"sacct: error: {line}" for line in lines))
    search, columns = filters.search(invocation, arguments), _columns(arguments)
    style, manner = _style(invocation, arguments), tables.manner(invocation, arguments)
    layout = manner.layout(columns)
    documents.check_parser(invocation, arguments)
    chosen_cluster(invocation, arguments)
    if documents.wanted(arguments):
        whole = replace(search, ids=tuple(replace(each, step="") for each in search.ids))
        everything = _pages(invocation, arguments, whole, list(JobRow.__struct_fields__))
        documents.write(invocation, arguments, "jobs", rows.runs(everything))
        return
    pages = _pages(invocation, arguments, search, layout.columns)
    first = next(pages)  # no header is printed for a search that fails
    if "noheader" not in arguments:
        invocation.write(manner.header(columns))
    for page in chain([first], pages):
        for piece in layout.pieces(len(page["job_id"]), page.__getitem__, style):
            invocation.write(piece)


def _pages(
    invocation: Invocation, arguments: Arguments, search: JobSearch, sources: list[str]
) -> Iterator[rows.Page]:
    by_task = "array" in arguments or any(job_id.tasks for job_id in search.ids)
    cut = "truncate" in arguments
    names = unique(["job_id", *sources, *rows.TASK_COLUMNS * by_task, *rows.TIME_COLUMNS * cut])
    start, end = (invocation.now if each is None else each for each in (search.start, search.end))
    for page in invocation.client.search_jobs(search, [n for n in names if n != "cluster"]):
        shown = rows.truncated(page, start, end) if cut else page
        yield from rows.by_task(shown, search, apart="array" in arguments) if by_task else [shown]


def _columns(arguments: Arguments) -> list[Column]:
    """Formats add up, and any on the command line wins over SACCT_FORMAT."""
    ready_made = [text for name, text in FORMATS.items() if name in arguments]
    own = [text for name, text in arguments.history if name == "format"]
    if ready_made and "format" not in arguments.typed:
        own = []
    try:
        return ACCOUNTING_FIELDS.choose(",".join([*own, *ready_made] or [DEFAULT_FORMAT]))
    except UnknownColumn as error:
        if names := _REMOVED.get(error.name.lower()):
            raise Exit("sacct: fatal: {} has been removed, please use {}".format(*names)) from None
        raise


def _style(invocation: Invocation, arguments: Arguments) -> AccountingStyle:
    unit = arguments["units"].upper().removesuffix("B")
    if "units" in arguments and unit not in list(UNITS):
        raise Exit(
            f"sacct: error: Invalid unit type '{arguments['units']}'."
            f" Possible options are '{UNITS}'",
            "sacct: fatal: Invalid unit type",
        )
    style = invocation.style(
        convert_units="noconvert" not in arguments, expand_patterns="expand-patterns" in arguments
    )
    return AccountingStyle(**vars(style), unit=unit)


COMMAND = Command(
    "sacct",
    "Show jobs and their steps, also long after they have ended.",
    OPTIONS,
    run,
    examples=[
        ("sacct", "Your jobs since midnight."),
        ("sacct -j 42 -o JobID,State,Elapsed,TotalCPU,MaxRSS", "What one job's steps used."),
        ("sacct -X -s F,TO,OOM -S now-1weeks -E now", "The jobs that went wrong this week."),
        ("sacct -X -n -P -j 42 -o State", "One job's state, for a script."),
    ],
    suggests_help=False,
)
