"""The options that several of rowel's subcommands take."""

from pathlib import Path
from typing import Annotated

import typer

from rowel.client import discovery
from rowel.commands.command import CONTROLLER
from rowel.commands.invocation import Invocation
from rowel.commands.refusals import Exit

Conf = Annotated[
    str | None,
    typer.Option("--config", "-f", metavar="FILE", help="The cluster's slurm.conf. [SLURM_CONF]"),
]
Address = Annotated[
    str | None, typer.Option("--controller", metavar="ADDRESS", help=CONTROLLER.help)
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def conf_path(invocation: Invocation, given: str | None) -> Path | None:
    if given == "":
        raise Exit("rowel: error: --config is empty")
    name = given or invocation.environment.get("SLURM_CONF")
    return invocation.path(name) if name else None


def aimed(invocation: Invocation, config: str | None, controller: str | None) -> Invocation:
    invocation.address = controller
    if controller is None and (conf := conf_path(invocation, config)):
        invocation.address = discovery.configured_address(conf)
    return invocation
