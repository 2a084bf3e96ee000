"""Users and groups, as the controller's host knows them."""

import asyncio
import grp
import os
import pwd
import time
from collections.abc import Iterable
from contextlib import suppress

from rowel.controller.state.reservations import Directory
from rowel.model.identity import User
from rowel.model.reservation import ReservationChanges

_USER_CACHE_SECONDS = 10.0


class Users:
    """Look-ups may go to a directory server, so they are made in a thread and kept a while."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int], tuple[float, User]] = {}

    async def describe(self, uid: int, gid: int) -> User:
        expiry, user = self._known.get((uid, gid), (0.0, None))
        if user is None or expiry < time.monotonic():
            user = await asyncio.to_thread(_describe, uid, gid)
            self._known[uid, gid] = time.monotonic() + _USER_CACHE_SECONDS, user
        return user


def look_up(changes: ReservationChanges) -> Directory:
    users, groups = (
        (*edit.add, *edit.remove) if edit else () for edit in (changes.users, changes.groups)
    )
    return Directory(dict(uids_of(users)), dict(_gids(groups)))


def uids_of(names: Iterable[str]) -> Iterable[tuple[str, int]]:
    for name in names:
        with suppress(KeyError, ValueError, OverflowError):
            yield name, (pwd.getpwuid(int(name)) if name.isdigit() else pwd.getpwnam(name)).pw_uid


def _gids(names: Iterable[str]) -> Iterable[tuple[str, int]]:
    for name in names:
        with suppress(KeyError, ValueError, OverflowError):
            yield name, (grp.getgrgid(int(name)) if name.isdigit() else grp.getgrnam(name)).gr_gid


def _describe(uid: int, gid: int) -> User:
    name, gids = str(uid), [gid]
    with suppress(KeyError):
        account = pwd.getpwuid(uid)
        name = account.pw_name
        gids += (each for each in os.getgrouplist(name, account.pw_gid) if each != gid)
    groups = tuple(map(_group_name, gids))
    return User(uid, gid, name, groups[0], tuple(gids), groups)


def _group_name(gid: int) -> str:
    try:
        return grp.getgrgid(gid).gr_name
    except KeyError:
        return str(gid)
