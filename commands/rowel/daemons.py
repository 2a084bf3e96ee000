"""The processes that the supervisor starts: `python -m rowel.commands.rowel.daemons KIND ...`.

Each runs until its standard input closes, so none outlives the supervisor. The controller tells
the supervisor of each configuration, or of why it cannot start, by a line on standard output.
"""

import asyncio
import logging
import os
import sys
from pathlib import Path
from typing import NoReturn

import msgspec

from rowel.client.machine import ThisMachine
from rowel.commands.rowel import logs
from rowel.model.conf.config import Config, read_config
from rowel.model.errors import RowelError

os.environ.setdefault("GRPC_VERBOSITY", "ERROR")


async def run_controller(conf: str, state_dir: str, start: str) -> None:
    """After a crash the file is not read: someone may be halfway through editing it."""
    from rowel.controller.service import daemon

    def load() -> Config:
        return read_config(conf, ThisMachine())[0]

    try:
        await daemon.serve(load() if start == "first" else None, Path(state_dir), load, _tell)
    except RowelError as error:
        _tell(error.detail)


async def run_agent(conf: str, address: str, *nodes_and_spools: str) -> None:
    from rowel.agent import daemon

    spools = dict(zip(nodes_and_spools[::2], map(Path, nodes_and_spools[1::2]), strict=True))
    await daemon.serve(address, conf, spools)


def _tell(news: Config | str) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(news) + b"\n")
    sys.stdout.buffer.flush()


async def _until_orphaned(kind: str, words: list[str]) -> NoReturn:
    loop = asyncio.get_running_loop()
    serving = loop.create_task((run_controller if kind == "controller" else run_agent)(*words))

    def stop() -> None:
        loop.remove_reader(sys.stdin)
        serving.cancel()

    loop.add_reader(sys.stdin, stop)
    try:
        await serving
    except asyncio.CancelledError:
        os._exit(0)
    except Exception:
        logging.exception("the %s met a fault", kind)
    os._exit(1)


if __name__ == "__main__":
    logs.configure(sys.argv[1])
    asyncio.run(_until_orphaned(sys.argv[1], sys.argv[2:]))
