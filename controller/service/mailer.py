"""Hands letters to MailProg. Nothing that the program does can hold up the controller."""

import asyncio
import logging
import os
import pwd
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from rowel.controller.service.writer import Writer
from rowel.controller.state.correspondence import Correspondence
from rowel.controller.state.entry import Entry
from rowel.model.conf.settings import Settings
from rowel.model.mail import Letter, is_address

logger = logging.getLogger(__name__)

MOST_WAITING = 10_000
_LANES = 8
_PROGRAM_SECONDS = 120
_LONGEST_SLEEP = 60
_PATH = "/usr/local/bin:/usr/bin:/bin"


class Mailer:
    def __init__(self, writer: Writer, clock: Callable[[], int]) -> None:
        self._writer, self._clock = writer, clock
        self._correspondence = Correspondence(writer.state, clock())
        # A job's letters share a lane, and so arrive in order.
        self._lanes = [ThreadPoolExecutor(1, "mail") for _ in range(_LANES)]
        self._waiting: set[asyncio.Future[None]] = set()
        self._changed = asyncio.Event()
        writer.listeners.append(self._note)

    async def run(self) -> None:
        try:
            while True:
                self._changed.clear()
                now = self._clock()
                self._post(self._correspondence.due(now))
                await asyncio.sleep(1)  # however many jobs change
                sleep = self._correspondence.next_time(now) - self._clock()
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(sleep, _LONGEST_SLEEP)):
                        await self._changed.wait()
        finally:
            self._writer.listeners.remove(self._note)
            for lane in self._lanes:
                lane.shutdown(wait=False, cancel_futures=True)

    def _note(self, entry: Entry) -> None:
        self._post(self._correspondence.after(entry))
        if any(job.spec.mail_types for job in entry.jobs):
            self._changed.set()

    def _post(self, letters: list[Letter]) -> None:
        room = MOST_WAITING - len(self._waiting)
        if len(letters) > room:
            logger.error("MailProg is too slow: %d letters are dropped", len(letters) - room)
        for letter in letters[:room]:
            lane = self._lanes[letter.family % _LANES]
            sending = asyncio.wrap_future(lane.submit(send, letter, self._writer.state.settings))
            self._waiting.add(sending)
            sending.add_done_callback(self._waiting.discard)


def send(letter: Letter, settings: Settings) -> None:
    if not is_address(letter.recipient):
        logger.warning("no mail is sent to %r, which is not an address", letter.recipient)
        return
    try:
        subprocess.run(
            [settings.mail_program, "-s", letter.subject, letter.recipient],
            env=letter.variables | {"PATH": _PATH},
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            timeout=_PROGRAM_SECONDS,
            check=True,
            **_as_user(settings.slurm_uid),
        )
    except (OSError, KeyError, ValueError, subprocess.SubprocessError) as error:
        logger.error("MailProg did not send %r: %s", letter.subject, error)


def _as_user(uid: int) -> dict[str, Any]:
    """SlurmUser may own the program, and must not become root through it."""
    if os.geteuid() != 0 or uid == 0:
        return {}
    user = pwd.getpwuid(uid)
    groups = os.getgrouplist(user.pw_name, user.pw_gid)
    return {"user": uid, "group": user.pw_gid, "extra_groups": groups}
