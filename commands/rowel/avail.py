"""`rowel avail`."""

from itertools import groupby
from typing import Annotated

import typer

from rowel.commands import prose, reports
from rowel.commands.rowel.shared_options import Address, Conf, Json, aimed
from rowel.model.advice import Offer, Offers
from rowel.model.durations import short_duration
from rowel.model.errors import InvalidArgument
from rowel.model.limits import UNLIMITED
from rowel.model.sizes import format_size
from rowel.model.values import split_list
from rowel.model.words import counted, listed

_HEADERS = ("PARTITION", "RESERVATION", "NODES", "CPUS", "MEMORY", "GPUS", "TIME", "COMMAND")
_INCOMPLETE = "There was no time to try everything. Ask about one partition, with -p."


def avail(
    context: typer.Context,
    partition: Annotated[
        str | None,
        typer.Option("--partition", "-p", metavar="PARTITIONS", help="Only these partitions."),
    ] = None,
    account: Annotated[
        str | None,
        typer.Option("--account", "-A", metavar="NAME", help="For jobs of this account."),
    ] = None,
    json: Json = False,
    config: Conf = None,
    controller: Address = None,
) -> None:
    """Show the largest jobs that you could start right now, and the options that ask for them."""
    invocation = aimed(context.obj, config, controller)
    for name, value in (("partition", partition), ("account", account)):
        if value is not None and not split_list(value):
            raise InvalidArgument(f"--{name} is empty")
    answer = invocation.client.offers(split_list(partition or ""), account or "", invocation.host)
    page = prose.Page(invocation, aimed=bool(config or controller))
    if json:
        reports.show_json(invocation, answer)
    elif invocation.on_terminal:
        _show(page, answer)
    else:
        reports.show_table(invocation, _HEADERS, (_row(page, each) for each in answer.offers))
        if not answer.complete:
            invocation.complain(f"rowel: {_INCOMPLETE}")


def _show(page: prose.Page, answer: Offers) -> None:
    page.text(
        "You can start any one of these right now."
        if answer.offers
        else "No partition is open to you."
    )
    places = groupby(answer.offers, lambda each: (each.partition, each.reservation))
    for (partition, reservation), offers in places:
        page.heading(f"Partition {partition}" + (reservation and f", in reservation {reservation}"))
        for offer in offers:
            if offer.options:
                page.text(_in_words(offer))
                page.command(("sbatch", *offer.options))
            else:
                page.text(f"Nothing: {offer.note}.", prose.DIM)
    if not answer.complete:
        page.gap()
        page.text(_INCOMPLETE, prose.DIM)


def _in_words(offer: Offer) -> str:
    amounts = [counted(offer.cpus, "CPU")]
    amounts += [f"{format_size(offer.memory)} of memory"] if offer.memory else []
    amounts += [counted(offer.gpus, "GPU")] if offer.gpus else []
    endless = offer.time_limit == UNLIMITED
    length = "with no time limit" if endless else f"for up to {short_duration(offer.time_limit)}"
    return f"{listed(amounts)} on {counted(offer.nodes, 'node')}, {length}"


def _row(page: prose.Page, offer: Offer) -> tuple[object, ...]:
    command = page.shell_line(("sbatch", *offer.options))
    return (
        *(offer.partition, offer.reservation or "-", offer.nodes, offer.cpus),
        *(format_size(offer.memory), offer.gpus, short_duration(offer.time_limit)),
        command if offer.options else f"# {offer.note}",
    )
