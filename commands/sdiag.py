"""sdiag: the controller's counts of jobs and of scheduling passes."""

from dataclasses import replace

from rowel.commands.command import CLUSTERS, Command, chosen_cluster, common_options
from rowel.commands.invocation import Invocation
from rowel.commands.options import Arguments, option, refused, without_effect
from rowel.commands.refusals import Exit, refusing
from rowel.formatting.style import Style
from rowel.model.statistics import Cycles, Statistics

OPTIONS = [
    option("-r --reset", "Set the counters to zero. For administrators."),
    CLUSTERS,
    *without_effect("-a --all"),
    *refused("-i --sort-by-id", "-t --sort-by-time", "-T --sort-by-time2"),
    *refused("--json[=PARSER]", "--yaml[=PARSER]"),
    *common_options("h"),
]
_RULE = "*" * 55


def run(invocation: Invocation, arguments: Arguments) -> None:
    if arguments.operands:
        raise Exit(f"sdiag: error: Unrecognized option: {arguments.operands[0]}")
    chosen_cluster(invocation, arguments)
    if "reset" in arguments:
        with refusing("slurm_reset_statistics: {}", status=255):
            invocation.client.statistics(reset=True)
        invocation.say("Reset scheduling statistics")
        return
    with refusing("slurm_get_statistics: {}", status=255):
        invocation.write(_report(invocation.client.statistics(), invocation.style()))


def _report(counts: Statistics, style: Style) -> str:
    """Agents are sent what should run and not messages, so nothing ever queues for them."""

    def stamp(time: int) -> str:
        return f"{replace(style, now=time).date_line()} ({time})" if time else "N/A"

    main, backfill = counts.decisions, counts.forecasts
    per_minute = main.count * 60 // max(style.now - counts.since, 60)
    return f"""\
{_RULE}
sdiag output at {stamp(style.now)}
Data since      {stamp(counts.since)}
{_RULE}
Server thread count:  {counts.threads}
Agent queue size:     0
Agent count:          0
Agent thread count:   0
DBD Agent queue size: {counts.ledger_backlog}

Jobs submitted: {counts.submitted}
Jobs started:   {counts.started}
Jobs completed: {counts.completed}
Jobs canceled:  {counts.cancelled}
Jobs failed:    {counts.failed}

Job states ts:  {stamp(style.now)}
Jobs pending:   {counts.pending}
Jobs running:   {counts.running}

Main schedule statistics (microseconds):
\tLast cycle:   {main.last}
\tMax cycle:    {main.longest}
\tTotal cycles: {main.count}
\tMean cycle:   {_mean(main.total, main)}
\tMean depth cycle:  {_mean(main.total_depth, main)}
\tCycles per minute: {per_minute}
\tLast queue length: {main.last_depth}

Backfilling stats
\tTotal backfilled jobs (since last slurm start): {counts.backfilled_since_start}
\tTotal backfilled jobs (since last stats cycle start): {counts.backfilled}
\tTotal backfilled heterogeneous job components: 0
\tTotal cycles: {backfill.count}
\tLast cycle when: {stamp(backfill.last_time)}
\tLast cycle: {backfill.last}
\tMax cycle:  {backfill.longest}
\tMean cycle: {_mean(backfill.total, backfill)}
\tLast depth cycle: {backfill.last_depth}
\tDepth Mean: {_mean(backfill.total_depth, backfill)}
\tLast queue length: {main.last_depth}
"""


def _mean(total: int, cycles: Cycles) -> int:
    return total // (cycles.count or 1)


COMMAND = Command(
    "sdiag",
    "Show the controller's counts of jobs and scheduling passes.",
    OPTIONS,
    run,
    examples=[("sdiag | grep Jobs", "How many jobs have come and gone since the start.")],
)
