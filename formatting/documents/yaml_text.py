"""A document as YAML, a record at a time."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import yaml

from rowel.formatting.documents.json_text import bracketed
from rowel.formatting.documents.values import Object

if TYPE_CHECKING or yaml.__with_libyaml__:
    from yaml import CSafeDumper as SafeDumper
else:
    from yaml import SafeDumper

_WORD = re.compile(r"[A-Za-z_]\w+", re.ASCII)
_NEVER_WRAP = (1 << 31) - 1


class _Dumper(SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    """PyYAML leaves `1e3`, `08` and `n` bare, which other readers take for numbers or a switch."""
    style = None if _WORD.fullmatch(text) else '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)


def pieces(
    key: str, records: Iterable[Object], envelope: Object, *, compact: bool, ascii_only: bool
) -> Iterator[str]:
    def dump(value: object) -> str:
        return yaml.dump(
            value,
            Dumper=_Dumper,
            default_flow_style=compact,
            allow_unicode=not ascii_only,
            sort_keys=False,
            width=_NEVER_WRAP,
        )

    # The marker keeps the reports of --iterate apart.
    if compact:
        yield "--- "
        yield from bracketed(lambda value: dump(value).rstrip("\n"), key, records, envelope)
        return
    items = (dump([record]) for record in records)
    first = next(items, "")
    yield f"---\n{key}:\n{first}" if first else f"---\n{key}: []\n"
    yield from items
    yield dump(envelope)
