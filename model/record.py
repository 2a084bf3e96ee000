"""The base of every value that is stored or sent."""

from msgspec import Struct
from msgspec.structs import replace

__all__ = ["Record", "replace"]


class Record(Struct, frozen=True, omit_defaults=True, gc=False):
    """An immutable value, so that a reader's snapshot is a copy of a dict.

    A field at its default is left out of the log. Defaults are therefore part of the stored
    format: a field may be added, but a name or a default changes only with a migration.
    """
