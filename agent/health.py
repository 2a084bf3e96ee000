"""How the host is doing."""

import logging
import os
import signal
import subprocess
import threading
import time

import psutil

import rowel
from rowel.agent.descriptions import SCRIPT_PATH
from rowel.agent.enclosure import in_force
from rowel.model.assignment import NodeOrders
from rowel.model.node import Readings

logger = logging.getLogger(__name__)

_HEALTH_CHECK_SECONDS = 60


def readings(agent_start_time: int, orders: NodeOrders | None = None) -> Readings:
    system = os.uname()
    return Readings(
        os.getloadavg()[1],
        psutil.virtual_memory().available >> 20,
        int(psutil.boot_time()),
        agent_start_time,
        system.machine,
        f"{system.sysname} {system.release} {system.version}",
        rowel.SLURM_RELEASE,
        containment=in_force(orders.containment) if orders else "",
    )


class HealthCheck:
    """Runs HealthCheckProgram at the start and then at its interval. It drains nodes itself."""

    def __init__(self, variables: dict[str, str]) -> None:
        self._environment = variables | {"PATH": os.environ.get("PATH", SCRIPT_PATH)}
        self._last: float | None = None
        self._thread = threading.Thread()

    def run_if_due(self, orders: NodeOrders) -> float:
        """Returns the seconds until it is next due."""
        interval, now = orders.health_check_interval, time.monotonic()
        if not (orders.health_check_program and interval):
            return float("inf")
        if self._last is None or now >= self._last + interval:
            self._last = now
            if not self._thread.is_alive():
                self._thread = threading.Thread(
                    target=self._run, args=[orders.health_check_program], daemon=True
                )
                self._thread.start()
        return self._last + interval - now

    def _run(self, program: str) -> None:
        try:
            process = subprocess.Popen(
                [program],
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )
            try:
                if status := process.wait(_HEALTH_CHECK_SECONDS):
                    logger.warning("HealthCheckProgram ended with status %d", status)
            except subprocess.TimeoutExpired:
                logger.warning("HealthCheckProgram ran for too long, and was killed")
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        except OSError as error:
            logger.error("cannot run HealthCheckProgram: %s", error)
