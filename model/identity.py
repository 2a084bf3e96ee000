"""Who is asking."""

from rowel.model.record import Record


class User(Record, frozen=True):
    """A user as the controller's host knew them when they called.

    The ids come from the kernel and the names from the user database, never from a request.
    """

    uid: int
    gid: int
    name: str
    group: str
    gids: tuple[int, ...] = ()
    groups: tuple[str, ...] = ()
