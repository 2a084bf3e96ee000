"""smd: the health of the nodes."""

import json
from datetime import datetime

from rowel.commands.command import Command, common_options
from rowel.commands.invocation import Invocation
from rowel.commands.options import Arguments, option
from rowel.commands.refusals import Exit, refusal, refusing, report
from rowel.formatting.layout import Layout
from rowel.formatting.small_tables import HEALTH_FIELDS
from rowel.model.errors import Unavailable
from rowel.model.node_view import NodeView
from rowel.model.values import parse_integer

OPTIONS = [
    option(
        "-u --unhealthy-only",
        "Only nodes that are down, drained, draining, failed or not responding.",
    ),
    option("-w --watch", "Repeat the report until interrupted."),
    option("-i --interval=SECONDS", "The interval of --watch (default 10). Implies --watch."),
    option("--check", "Exit with status 2 if a node is unhealthy."),
    option("--json", "Print the report as one line of JSON."),
    *common_options("h"),
]
LAYOUT = "%20N %10t %8O %12e %E"
UNHEALTHY_STATUS = 2
_CLEAR_SCREEN = "\x1b[H\x1b[J"


def run(invocation: Invocation, arguments: Arguments) -> int:
    if arguments.operands:
        raise Exit(f"smd: error: Unrecognized option: {arguments.operands[0]}")
    with refusing("smd: error: invalid --interval: {}"):
        seconds = parse_integer(arguments["interval"], 1) if "interval" in arguments else 10
    if not arguments.last_of("watch", "interval"):
        return _report(invocation, arguments, _nodes(invocation))
    invocation.settle_in()
    while True:
        try:
            nodes = _nodes(invocation)
        except Unavailable as error:  # the controller may be back by the next round
            report(invocation, refusal(error, "smd: error: {}"))
        else:
            invocation.write(
                _CLEAR_SCREEN if invocation.on_terminal and "json" not in arguments else ""
            )
            if status := _report(invocation, arguments, nodes):
                return status
        invocation.sleep(seconds)


def _nodes(invocation: Invocation) -> list[NodeView]:
    return [node for node in invocation.client.nodes() if not node.record.future]


def _report(invocation: Invocation, arguments: Arguments, nodes: list[NodeView]) -> int:
    unhealthy = [node for node in nodes if not node.healthy]
    shown = unhealthy if "unhealthy-only" in arguments else nodes
    time = datetime.fromtimestamp(invocation.now, invocation.zone)
    if "json" in arguments:
        document = {"time": time.isoformat(), "total": len(nodes), "unhealthy": len(unhealthy)}
        invocation.say(json.dumps(document | {"nodes": [_as_json(node) for node in shown]}))
        invocation.stdout.flush()
    else:
        layout = Layout.from_letters(LAYOUT, HEALTH_FIELDS)
        invocation.say(f"=== Node Health Report ({time:%Y-%m-%d %H:%M:%S}) ===")
        invocation.write(layout.header() + layout.rows_of(shown, invocation.style()))
        summary = f"{len(unhealthy)} unhealthy node(s) detected"
        invocation.complain("", summary if unhealthy else f"All {len(nodes)} node(s) healthy")
    return UNHEALTHY_STATUS if unhealthy and "check" in arguments else 0


def _as_json(node: NodeView) -> dict[str, object]:
    return {
        "name": node.name,
        "state": node.label(short=True),
        "healthy": node.healthy,
        "load": node.readings and round(node.readings.load, 2),
        "free_memory_mb": node.readings and node.readings.free_memory,
        "reason": node.record.outage and node.record.outage.reason,
        "reservation": node.active_reservation or None,
    }


COMMAND = Command(
    "smd",
    "Show the health of the nodes. Maintenance alone is healthy.",
    OPTIONS,
    run,
    examples=[
        ("smd -u", "The nodes that need attention."),
        ("smd -w -i 5", "Keep watch, every five seconds."),
        (
            "smd --check >/dev/null || page-someone",
            "Act when a node is unhealthy or the controller is away.",
        ),
    ],
)
