"""sinfo: partitions and nodes."""

import re
from collections.abc import Callable

from rowel.commands import documents, listing
from rowel.commands.command import CLUSTERS, Command, chosen_cluster, common_options
from rowel.commands.invocation import Invocation
from rowel.commands.options import Arguments, option, without_effect
from rowel.commands.refusals import Exit, refusing
from rowel.formatting.layout import Layout
from rowel.formatting.node_fields import NODE_FIELDS, SORT_FIELDS
from rowel.formatting.node_groups import GroupField, merged, sort_groups
from rowel.formatting.small_tables import RESERVATION_FIELDS
from rowel.model import hostlist
from rowel.model.node_view import STATE_FILTERS, NodeView
from rowel.model.partition import PartitionView
from rowel.model.values import split_list

OPTIONS = [
    option("-p --partition=LIST", "Only these partitions.", "SINFO_PARTITION", "partition"),
    option("-n --nodes=HOSTS", "Only these nodes.", completes="node"),
    option(
        "-t --states=LIST",
        "Only nodes in these states. `&` means and, and `~` not.",
        completes="node-state",
    ),
    option("-d --dead", "Only nodes that do not respond."),
    option("-r --responding", "Only nodes that respond."),
    option("-a --all", "Include hidden partitions, and those closed to you.", "SINFO_ALL"),
    option("--hide", "Undo an earlier --all."),
    option("-F --future", "Include nodes in the FUTURE state.", "SINFO_FUTURE"),
    option("-e --exact", "Merge nodes only if all their printed values are equal."),
    option("-N --Node", "A row for each node in each partition."),
    option("-s --summarize", "A row for each partition, with counts of nodes."),
    option("-R --list-reasons", "Show why nodes are down, drained or failing."),
    option("-T --reservation", "Show the reservations."),
    option(
        "-S --sort=KEYS", "Sort by these letters of -o; a minus reverses one.", "SINFO_SORT", "sort"
    ),
    *listing.layout_options("SINFO_FORMAT"),
    *documents.OPTIONS,
    CLUSTERS,
    *without_effect("--federation", "--local", "--noconvert", "-v --verbose"),
    *common_options(),
]

# The first of these options that is given decides the layout: the short one, then the long.
# {P} and {N} are the widths of the longest partition's and node's names.
LAYOUTS = {
    "summarize": ("%{P}P %.5a %.10l %.16F %N",) * 2,
    "Node": ("%{N}N %.6D %.{P}P %6t", "%{N}N %.6D %.{P}P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E"),
    "list-reasons": ("%20E %9u %19H %N", "%20E %12U %19H %6t %N"),
}
DEFAULT_LAYOUTS = (
    "%{P}P %.5a %.10l %.6D %.6t %N",
    "%{P}P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %.11i %N",
)
RESERVATION_LAYOUT = "%{width}n  %.8t  %.19S  %.19e  %.11d  %N"

# What keeps nodes apart in a document: the words of which a row has room for only one.
# Amounts never do, since a row gives their range.
DOCUMENT_FIELDS = [
    NODE_FIELDS.by_name[name]
    for name in (
        *("partitionname", "statecomplete", "reservation", "reason", "user", "comment", "extra"),
        *("features", "features_act", "gres", "gresused"),
    )
]

_Test = Callable[[NodeView], bool]


def run(invocation: Invocation, arguments: Arguments) -> None:
    if text := listing.field_help(arguments, NODE_FIELDS):
        invocation.write(text)
        return
    if arguments.operands:
        raise Exit(f"sinfo: error: Unrecognized option: {arguments.operands[0]}")
    if {"all", "partition"} <= arguments.typed:
        raise Exit(
            "sinfo: error: Conflicting options, -a and -p, specified. Please choose one or the"
            " other."
        )
    seconds = listing.interval(
        arguments, f"sinfo: error: Error: invalid entry for --iterate={arguments['iterate']}"
    )
    tests, chosen_layout = _node_tests(arguments), _chosen_layout(invocation, arguments)
    order = SORT_FIELDS.sort_fields(arguments["sort"] or ("N" if "Node" in arguments else "#P,-t"))
    cluster = chosen_cluster(invocation, arguments)
    documents.check_parser(invocation, arguments)

    def report() -> None:
        if cluster and "noheader" not in arguments and not documents.wanted(arguments):
            invocation.say(f"CLUSTER: {cluster}")
        if "reservation" in arguments:
            _report_reservations(invocation, arguments)
            return
        with refusing("slurm_load_partitions: {}"):
            partitions, nodes = invocation.client.partitions_and_nodes()
        partitions = _partitions(partitions, arguments)
        nodes = [node for node in nodes if all(test(node) for test in tests)]
        layout = chosen_layout or _built_in_layout(arguments, partitions, nodes)
        fields = DOCUMENT_FIELDS if documents.wanted(arguments) else layout.fields
        exact = "exact" in arguments or documents.wanted(arguments)
        groups = merged(partitions, nodes, fields, exact=exact, by_node="Node" in arguments)
        sort_groups(groups, order)
        if documents.wanted(arguments):
            documents.write(invocation, arguments, "sinfo", groups)
            return
        if "noheader" not in arguments:
            invocation.write(layout.header())
        invocation.write(layout.rows_of(groups, invocation.style()))

    listing.repeat(invocation, arguments, seconds, report)


def _report_reservations(invocation: Invocation, arguments: Arguments) -> None:
    with refusing("slurm_load_reservations: {}"):
        if documents.wanted(arguments):
            documents.write(invocation, arguments, "reservations", invocation.client.reservations())
            return
        # The table needs few of the fields, so the messages serve as they are.
        reservations = list(invocation.client.call("ListReservations").reservations)
    if reservations:
        width = _width("RESV_NAME", [each.name for each in reservations])
        layout = Layout.from_letters(RESERVATION_LAYOUT.format(width=width), RESERVATION_FIELDS)
        invocation.write(b"" if "noheader" in arguments else layout.header())
        invocation.write(layout.rows_of(reservations, invocation.style()))
    else:
        invocation.say("No reservations in the system")


def _chosen_layout(invocation: Invocation, arguments: Arguments) -> Layout[GroupField] | None:
    kind = listing.format_option(invocation, arguments)
    if kind is None:
        return None
    text = arguments[kind]
    if text.lower() == ("%all" if kind == "format" else "all"):
        # Slurm puts a space after each field whose letter is a capital.
        kind, text = (
            "format",
            "|".join(f"%{f.letter}{' ' * f.letter.isupper()}" for f in NODE_FIELDS.lettered),
        )
    layout = listing.compile_layout(kind, text, NODE_FIELDS)
    lead = "Invalid node" if kind == "format" else "sinfo: error: Invalid job"
    invocation.complain(*(f"{lead} format specification: {name}" for name in layout.unknown))
    return layout


def _built_in_layout(
    arguments: Arguments, partitions: list[PartitionView], nodes: list[NodeView]
) -> Layout[GroupField]:
    layouts = next((pair for name, pair in LAYOUTS.items() if name in arguments), DEFAULT_LAYOUTS)
    text = layouts["long" in arguments].format(
        P=_width(
            "PARTITION", [each.record.name + "*" * each.record.default for each in partitions]
        ),
        N=_width("NODELIST", [node.name for node in nodes]) + 1,
    )
    return Layout.from_letters(text, NODE_FIELDS)


def _width(header: str, values: list[str]) -> int:
    return max(len(text.encode()) for text in (header, *values))


def _partitions(partitions: list[PartitionView], arguments: Arguments) -> list[PartitionView]:
    shows_all = arguments.last_of("all", "hide") == "all"
    names = () if shows_all and "all" in arguments.typed else split_list(arguments["partition"])
    return [p for p in partitions if (p.record.name in names if names else p.visible or shows_all)]


def _node_tests(arguments: Arguments) -> list[_Test]:
    states = arguments["states"] or ("down,drain,fail" if "list-reasons" in arguments else "all")
    with refusing(f"sinfo: error: '--nodes' invalid entry {arguments['nodes']}"):
        names = set(hostlist.expand(arguments["nodes"]))
    tests = [_state_test(states)]
    if listing.has_empty_list(arguments, "nodes", "states", "partition"):
        tests.append(lambda node: False)
    if names:
        tests.append(lambda node: node.name in names)
    if "dead" in arguments:
        tests.append(STATE_FILTERS["no_respond"])
    if "responding" in arguments:
        tests.append(_state_test("~no_respond"))
    if "future" not in arguments and not re.search(r"(?<!~)fut", states.lower()):
        tests.append(_state_test("~future"))
    return tests


def _state_test(text: str) -> _Test:
    """A comma means "or", an ampersand or a plus "and", and a tilde "not"."""
    alternatives = [
        [_one_state(word) for word in re.split("[&+]", item) if word] for item in split_list(text)
    ]
    return lambda node: any(all(test(node) for test in tests) for tests in alternatives if tests)


def _one_state(word: str) -> _Test:
    name = word.removeprefix("~").lower()
    completions = [each for each in STATE_FILTERS if each.startswith(name)]
    found = [name] if name in completions else completions
    if not name or not found:
        raise Exit(
            f'sinfo: error: Bad state string: "{word}"',
            f"sinfo: error: valid states: {','.join(STATE_FILTERS)}",
        )
    test, negated = STATE_FILTERS[found[0]], word.startswith("~")
    return lambda node: test(node) != negated


COMMAND = Command(
    "sinfo",
    "Show partitions and nodes. Nodes share a row when the printed fields agree.",
    OPTIONS,
    run,
    examples=[
        ("sinfo -N -l", "Each node, with its state and hardware."),
        ("sinfo -T", "The reservations."),
        ("sinfo -R", "Why nodes are out of service."),
        (
            "sinfo -h -t 'idle&~drain' -o %N",
            "The nodes that are idle and not drained, for a script.",
        ),
    ],
)
