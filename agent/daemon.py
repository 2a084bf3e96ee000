"""An agent process, which serves one or more nodes of this host."""

import logging
import threading
from collections.abc import Callable, Mapping
from pathlib import Path

from rowel.agent.node_agent import NodeAgent
from rowel.client.client import Client
from rowel.client.connection import Connection

logger = logging.getLogger(__name__)


def serve(address: str, conf: str, spools: Mapping[str, Path], stop: threading.Event) -> None:
    """Runs until `stop` is set, which a fault in any of its threads does too."""
    client = Client(Connection(address, pings=False))

    def guarded(loop: Callable[[], None]) -> None:
        try:
            loop()
        except Exception:
            logger.exception("the agent met a fault")
        finally:
            stop.set()

    for node, spool in spools.items():
        agent = NodeAgent(client, node, spool, {"SLURM_CONF": conf})
        for loop in (agent.follow_orders, agent.work):
            threading.Thread(target=guarded, args=[loop], daemon=True).start()
    stop.wait()
