"""A document as JSON, a record at a time: a long queue's objects would take gigabytes at once."""

import json
from collections.abc import Callable, Iterable, Iterator

import msgspec

from rowel.formatting.documents.values import Object


def pieces(
    key: str, records: Iterable[Object], envelope: Object, *, compact: bool, ascii_only: bool
) -> Iterator[str]:
    def dump(value: Object) -> str:
        text = json.dumps(value, ensure_ascii=ascii_only, separators=(",", ":"))
        # json's own `indent` turns its C encoder off.
        return text if compact else msgspec.json.format(text, indent=2)

    return bracketed(dump, key, records, envelope, "" if compact else "\n  ")


def bracketed(
    dump: Callable[[Object], str],
    key: str,
    records: Iterable[Object],
    envelope: Object,
    margin: str = "",
) -> Iterator[str]:
    """Dump the document with an empty list, and put the records between its brackets."""
    head, _, tail = dump({key: [], **envelope}).partition("[]")
    yield head + "["
    inner_margin, comma = margin and margin + "  ", ""
    for record in records:
        yield comma + inner_margin + dump(record).replace("\n", inner_margin)
        comma = ","
    yield f"{comma and margin}]{tail}\n"
