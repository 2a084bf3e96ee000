"""--json and --yaml, for every command that has them.

Every squeue imports this module, so it loads the schema only once a document is wanted.
"""

import pwd
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from rowel.commands.invocation import Invocation
from rowel.commands.options import Arguments, option
from rowel.commands.refusals import Exit
from rowel.model.values import split_list

if TYPE_CHECKING:
    from rowel.formatting.documents.values import Object
    from rowel.model.cluster_info import ClusterInfo

OPTIONS = [
    option(
        "--json[=PARSER]",
        "Print JSON in Slurm's schema, whose version `list` shows. Filters apply; formats do not.",
    ),
    option("--yaml[=PARSER]", "Print the same document as YAML."),
]


def wanted(arguments: Arguments) -> bool:
    return arguments.last_of("json", "yaml") is not None


def write(invocation: Invocation, arguments: Arguments, kind: str, records: Sequence[Any]) -> None:
    """`kind` is the key under which the document lists the records."""
    from rowel.formatting.documents.envelope import envelope

    if arguments.last_of("json", "yaml") == "yaml":
        from rowel.formatting.documents.yaml_text import pieces

        syntax = "yaml"
    else:
        from rowel.formatting.documents.json_text import pieces

        syntax = "json"
    compact = _is_compact(invocation, f"SLURM_{syntax.upper()}")
    schema = "job_states" if kind == "jobs" and "only-job-state" in arguments else kind
    if invocation.program == "sacct":
        schema = "past_jobs"
    if kind == "pings":
        from rowel.formatting.documents.cluster import ping_object

        cluster, pings = records[0]
        objects: Iterable[Object] = [ping_object(each, each is pings[0]) for each in pings]
    else:
        cluster = invocation.client.describe()
        objects = _objects(invocation, cluster, schema, records)
    # Slurm's scontrol reports its operands, and the other commands their whole line.
    is_scontrol = invocation.program == "scontrol"
    command = arguments.operands if is_scontrol else [invocation.program, *invocation.arguments]
    rest = envelope(schema, cluster, invocation.now, command, *_user_and_group(invocation.uid))
    # Escapes keep users' text from steering a terminal, and leave the values as they are.
    for piece in pieces(kind, objects, rest, compact=compact, ascii_only=invocation.on_terminal):
        invocation.write(piece)


def check_parser(invocation: Invocation, arguments: Arguments) -> None:
    """Answers `--json=list`, and refuses another version of the schema. Needs no controller."""
    syntax = arguments.last_of("json", "yaml")
    if syntax is None:
        return
    from rowel.formatting.documents.envelope import PARSER

    parser = arguments[syntax]
    version = PARSER.partition("/")[2]
    if parser.lower() == "list":
        invocation.complain("Possible data_parser plugins:")
        invocation.say(PARSER)
        raise Exit(status=0)
    if parser.lower() not in ("", "latest", version, PARSER):
        raise Exit(
            f"{invocation.program}: error: --{syntax}={parser} is not supported by Rowel, whose"
            f" only data parser is {version}"
        )


def _is_compact(invocation: Invocation, variable: str) -> bool:
    setting = invocation.environment.get(variable) or "pretty"
    if setting.lower() not in ("compact", "pretty"):
        raise Exit(f"{invocation.program}: error: {variable}={setting} is not compact or pretty")
    return setting.lower() == "compact"


def _objects(
    invocation: Invocation, cluster: "ClusterInfo", schema: str, records: Sequence[Any]
) -> Iterable["Object"]:
    from rowel.formatting.documents import jobs, node_groups, nodes, partitions, reservations, steps
    from rowel.formatting.documents.cluster import license_object

    if schema == "past_jobs":
        from rowel.formatting.documents.past_jobs import past_job_object

        name_of = cache(lambda uid: _user_and_group(uid)[0] or str(uid))
        return (past_job_object(rows, cluster.name, invocation.now, name_of) for rows in records)
    if schema == "jobs":
        names = sorted({share.node for job in records for share in job.shares.shares})
        views = invocation.client.nodes(names) if names else []
        specs = {node.name: node.record.spec for node in views}
        settings = {each.key: each.value for each in cluster.settings}
        select_type = split_list(settings["SelectTypeParameters"].replace("(null)", "NONE"))
        return (jobs.job_object(job, specs, select_type) for job in records)
    builders: dict[str, Callable[[Any], Object]] = {
        "job_states": jobs.job_state_object,
        "steps": steps.step_object,
        "nodes": nodes.node_object,
        "sinfo": node_groups.group_object,
        "partitions": partitions.partition_object,
        "reservations": reservations.reservation_object,
        "licenses": license_object,
    }
    return map(builders[schema], records)


def _user_and_group(uid: int) -> tuple[str, str]:
    import grp

    user = group = ""
    with suppress(KeyError):
        account = pwd.getpwuid(uid)
        user = account.pw_name
        group = grp.getgrgid(account.pw_gid).gr_name
    return user, group
