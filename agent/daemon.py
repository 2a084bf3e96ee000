"""An agent process, which serves one or more nodes of this host."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rowel.agent.node_agent import NodeAgent
from rowel.client.client import Client
from rowel.client.connection import Connection


async def serve(address: str, conf: str, spools: Mapping[str, Path]) -> None:
    """Returns only by raising, upon a fault. The process must then end: its threads never do."""
    client = Client(Connection(address))
    agents = [
        NodeAgent(client, node, spool, {"SLURM_CONF": conf, "ROWEL_CONTROLLER": address})
        for node, spool in spools.items()
    ]
    threads = ThreadPoolExecutor(len(agents))
    working = (asyncio.wrap_future(threads.submit(agent.work)) for agent in agents)
    await asyncio.gather(*working, *(agent.follow_orders() for agent in agents))
