"""The loop that runs the scheduler."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from rowel.controller.accounting.ledger import Ledger
from rowel.controller.log.sqlite import SqliteLog
from rowel.controller.service.office import end_all
from rowel.controller.service.presence import Presence
from rowel.controller.service.scheduling import Scheduling
from rowel.controller.service.storage.replica import Replica
from rowel.controller.service.writer import Writer

from support.cluster import PATIENCE


def test_a_pass_runs_while_look_ups_hold_every_shared_thread(tmp_path):
    async def main(writer):
        loop, answered, passed = asyncio.get_running_loop(), threading.Event(), asyncio.Event()
        loop.set_default_executor(ThreadPoolExecutor(1))
        loop.run_in_executor(None, answered.wait)
        scheduling = Scheduling(writer, Presence(writer), lambda: 1000)
        scheduling.listeners.append(lambda news: passed.set())
        running = asyncio.create_task(scheduling.run())
        try:
            await asyncio.wait_for(passed.wait(), PATIENCE)
        finally:
            answered.set()
            await end_all([running])
        return scheduling.last_pass_time

    with closing(SqliteLog(tmp_path / "log")) as log, closing(Ledger(tmp_path)) as ledger:
        assert asyncio.run(main(Writer(log, Replica(ledger), lambda: 1000))) == 1000
