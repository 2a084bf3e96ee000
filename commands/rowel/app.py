"""The rowel command's subcommands and options."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from rowel.commands import installed_scripts, launcher
from rowel.commands.command import VERSION
from rowel.commands.invocation import Invocation
from rowel.commands.refusals import Exit, report
from rowel.commands.rowel import (
    avail,
    backup,
    calendar,
    history,
    hosts,
    lifecycle,
    timeline,
    waiting,
    why,
)
from rowel.commands.rowel.shared_options import Address, Conf, aimed, conf_path
from rowel.model.errors import RowelError

MAX_LOCAL_NODES = 1024

app = typer.Typer(
    name="rowel",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _version(context: typer.Context, wanted: bool) -> None:
    if wanted:
        context.obj.say(VERSION)
        raise typer.Exit


@app.callback()
def rowel(
    version: Annotated[
        bool,
        typer.Option("--version", "-V", callback=_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Start, stop and look after a Rowel cluster."""


def up(
    context: typer.Context,
    config: Conf = None,
    nodes: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_LOCAL_NODES, metavar="N", help="Make N nodes on this host."),
    ] = None,
    foreground: Annotated[
        bool, typer.Option("--foreground", help="Stay, and stop on Ctrl-C or SIGTERM.")
    ] = False,
) -> None:
    """Start the controller and this host's agents.

    With no slurm.conf the cluster is this machine, and its state is under XDG_STATE_HOME.
    """
    lifecycle.up(context.obj, conf_path(context.obj, config), nodes, foreground=foreground)


def down(
    context: typer.Context,
    config: Conf = None,
    controller: Address = None,
    cancel_jobs: Annotated[
        bool, typer.Option("--cancel-jobs", help="Cancel every job first.")
    ] = False,
) -> None:
    """Stop the daemons. Running jobs go on, and the next `up` takes them back."""
    lifecycle.down(aimed(context.obj, config, controller), cancel_jobs=cancel_jobs)


def status(context: typer.Context, config: Conf = None, controller: Address = None) -> int:
    """Show how the cluster and its daemons are doing."""
    return lifecycle.status(aimed(context.obj, config, controller))


def check(context: typer.Context, config: Conf = None) -> None:
    """List the errors in slurm.conf, and what has no effect."""
    lifecycle.check(context.obj, conf_path(context.obj, config))


def demo(context: typer.Context) -> None:
    """Give a tour of reservations and jobs on a temporary cluster."""
    from rowel.commands.rowel import demo

    demo.demo(context.obj)


# In the order of --help: one machine's cluster, its users' questions, its care, and several hosts.
SUBCOMMANDS: tuple[Callable[..., int | None], ...] = (
    *(up, down, status, check, demo),
    *(why.why, avail.avail, waiting.wait, waiting.watch, timeline.timeline, calendar.calendar),
    *(history.history, backup.backup, backup.restore),
    *(hosts.init, hosts.invite, hosts.join, hosts.controller, hosts.agent),
    *(hosts.hosts, hosts.expel),
)
for subcommand in SUBCOMMANDS:
    # Left to itself, Typer cuts a long summary short.
    app.command(short_help=(subcommand.__doc__ or "").partition("\n")[0])(subcommand)


def run(invocation: Invocation) -> int:
    try:
        return app(list(invocation.arguments), "rowel", obj=invocation, standalone_mode=False) or 0
    except RowelError as error:
        return report(invocation, Exit(f"rowel: error: {error.detail}"))
    except Exit as ending:
        return report(invocation, ending)
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "rowel")
        lines = f"rowel: {error.format_message()}".split("\n")
        return report(invocation, Exit(*lines, f'Try "{command} --help" for more information'))
    finally:
        sys.stdout.flush()  # Typer prints its help there


def main() -> NoReturn:
    installed_scripts.finish(Path(sys.argv[0]).resolve().parent)
    launcher.run("rowel", sys.argv[1:] or ["--help"], run)


if __name__ == "__main__":
    main()
