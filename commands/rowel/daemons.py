"""The processes that the supervisor starts: `python -m rowel.commands.rowel.daemons KIND ...`.

Each runs until its standard input closes, so none outlives the supervisor. The controller tells
the supervisor of each configuration, or of why it cannot start, by a line on standard output.
"""

import logging
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path

import msgspec

from rowel.client.machine import ThisMachine
from rowel.model.conf.config import Config, read_config
from rowel.model.errors import RowelError

os.environ.setdefault("GRPC_VERBOSITY", "ERROR")


def run_controller(conf: str, state_dir: str, start: str) -> None:
    """After a crash the file is not read: someone may be halfway through editing it."""
    import asyncio

    from rowel.controller.service import daemon

    def load() -> Config:
        return read_config(conf, ThisMachine())[0]

    async def serve() -> None:
        loop = asyncio.get_running_loop()
        serving = loop.create_task(
            daemon.serve(load() if start == "first" else None, Path(state_dir), load, _tell)
        )
        _when_orphaned(lambda: loop.call_soon_threadsafe(serving.cancel))
        await asyncio.wait([serving])
        if not serving.cancelled():
            serving.result()

    try:
        asyncio.run(serve())
    except RowelError as error:
        _tell(error.detail)


def run_agent(conf: str, address: str, *nodes_and_spools: str) -> None:
    from rowel.agent import daemon

    stop = threading.Event()
    _when_orphaned(stop.set)
    spools = dict(zip(nodes_and_spools[::2], map(Path, nodes_and_spools[1::2]), strict=True))
    daemon.serve(address, conf, spools, stop)


def _tell(news: Config | str) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(news) + b"\n")
    sys.stdout.buffer.flush()


def _when_orphaned(act: Callable[[], object]) -> None:
    def wait() -> None:
        os.read(0, 1)
        act()

    threading.Thread(target=wait, daemon=True).start()


if __name__ == "__main__":
    kind, *words = sys.argv[1:]
    logging.basicConfig(level=logging.INFO, format=f"%(asctime)s {kind} %(levelname)s %(message)s")
    (run_controller if kind == "controller" else run_agent)(*words)
    os._exit(0)
