"""The subcommands that make a cluster of several hosts. They import their work when they run."""

from typing import Annotated

import typer

from rowel.commands import reports
from rowel.commands.invocation import Invocation
from rowel.commands.rowel.shared_options import Address, Conf, Json, aimed, conf_path
from rowel.model.durations import parse_duration
from rowel.model.errors import InvalidArgument
from rowel.model.host import HostRole, HostView, Ping

HostName = Annotated[str, typer.Argument(metavar="HOST", help="As slurm.conf spells it.")]
Alias = Annotated[
    str | None,
    typer.Option("--as", metavar="HOST", help="This host's name, where `hostname` gives another."),
]


def controller(context: typer.Context, config: Conf = None) -> None:
    """Run this host's controller, for a cluster of several hosts, until SIGTERM."""
    from rowel.commands.rowel import services

    services.run_controller(conf_path(context.obj, config))


def agent(context: typer.Context, config: Conf = None) -> None:
    """Run this host's nodes and pass on its users' commands, until SIGTERM.

    Every host needs it, also controllers and login hosts. Running jobs outlive it.
    """
    from rowel.commands.rowel import services

    services.run_agent(conf_path(context.obj, config))


def init(context: typer.Context, config: Conf = None, alias: Alias = None) -> None:
    """Make the cluster's certificate authority, once, on the first SlurmctldHost."""
    from rowel.commands.rowel import joining

    joining.found(context.obj, conf_path(context.obj, config), alias)


def invite(
    context: typer.Context,
    host: HostName,
    login: Annotated[
        bool, typer.Option("--login", help="It is a login host, which slurm.conf does not name.")
    ] = False,
    valid_for: Annotated[
        str, typer.Option(metavar="TIME", help="How long the token lasts, at most 30 days.")
    ] = "1:00:00",
    config: Conf = None,
    controller: Address = None,
    json: Json = False,
) -> None:
    """Print a token with which one host may join, once. Run it on a controller's host."""
    invocation = aimed(context.obj, config, controller)
    try:
        lifetime = parse_duration(valid_for)
    except InvalidArgument as error:
        raise InvalidArgument(f"--valid-for: {error.detail}") from None
    role = HostRole.LOGIN if login else ""
    made = invocation.client.call("InviteHost", name=host, role=role, lifetime=lifetime)
    if json:
        fields = {"host": host, "role": made.role, "expiry": made.expiry, "token": made.token}
        reports.show_json(invocation, fields)
        return
    invocation.say(made.token)
    invocation.hint(
        f"until {invocation.style().time(made.expiry)}, `rowel join` with this token makes"
        f" {host} a {made.role} host"
    )


def join(
    context: typer.Context,
    token: Annotated[
        str, typer.Argument(metavar="TOKEN", help="From `rowel invite`, or - for standard input.")
    ],
    config: Conf = None,
    alias: Alias = None,
) -> None:
    """Join this host to a cluster: make its key, and get its certificate."""
    from rowel.commands.rowel import joining

    joining.join(context.obj, conf_path(context.obj, config), token, alias)


def hosts(
    context: typer.Context, config: Conf = None, controller: Address = None, json: Json = False
) -> None:
    """List the hosts that have joined or are invited, and show which controller leads."""
    invocation = aimed(context.obj, config, controller)
    listed = invocation.client.hosts()
    pings = {ping.host: ping for ping in invocation.client.ping_controllers()}
    rows = [
        {
            "host": host.name,
            "role": host.role,
            "state": _state(invocation, host, pings.get(host.name)),
            "expiry": host.expiry,
            "nodes": host.nodes,
        }
        for host in listed
    ]
    if json:
        reports.show_json(invocation, rows)
        return
    time = invocation.style().time
    shown = (row | {"expiry": time(host.expiry)} for row, host in zip(rows, listed, strict=True))
    headers = ("HOST", "ROLE", "STATE", "EXPIRY", "NODES")
    reports.show_table(invocation, headers, (list(row.values()) for row in shown))


def expel(
    context: typer.Context, host: HostName, config: Conf = None, controller: Address = None
) -> None:
    """Remove a host, or withdraw its token. Its nodes must be empty, and are set down."""
    invocation = aimed(context.obj, config, controller)
    invocation.client.remove_host(host)
    invocation.say(f"Host {host} is removed.")


def _state(invocation: Invocation, host: HostView, ping: Ping | None) -> str:
    if host.joined and ping:
        return "leader" if ping.leading else "standby" if ping.responding else "down"
    if host.expiry <= invocation.now:
        return "expired"
    return "joined" if host.joined else "invited"
