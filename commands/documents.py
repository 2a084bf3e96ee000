"""--json and --yaml, for every command that has them."""

from typing import Any

from rowel.commands.invocation import Invocation
from rowel.commands.options import Arguments, option
from rowel.formatting.node_fields import NODE_FIELDS

OPTIONS = [
    option("--json[=PARSER]", "Print JSON in Slurm's schema. Filters apply, and formats do not."),
    option("--yaml[=PARSER]", "Print the same document as YAML."),
]

# What keeps nodes apart in sinfo's document.
SINFO_FIELDS = NODE_FIELDS.fields


def wanted(arguments: Arguments) -> bool:
    return arguments.last_of("json", "yaml") is not None


def write(invocation: Invocation, arguments: Arguments, kind: str, records: Any) -> None:
    raise NotImplementedError
