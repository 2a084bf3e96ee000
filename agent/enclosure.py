"""Holding one run of a job to its CPUs and memory, with whatever this host offers.

A run has a cgroup, and each of its steps has one inside that. Shepherds stay outside, where a job
that exhausts its memory cannot take them with it.
"""

import hashlib
import logging
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from rowel.agent import cgroups
from rowel.model.assignment import AssignedStep, Assignment
from rowel.model.containment import CPUSET, MEMORY, Containment, MemoryLimit

logger = logging.getLogger(__name__)

# In a step's spool folder, since the next agent may itself run in another cgroup.
_CGROUP_FILE = "cgroup"


def in_force(wanted: Containment) -> str:
    """How this host does what the site wants, for `rowel status`."""
    subtree = _subtree(wanted)
    had = subtree.controllers if subtree else ()
    cpus = "by cgroup" if CPUSET in had else "by affinity" if wanted.cpus else "not confined"
    memory = "by cgroup" if MEMORY in had else "by polling" if wanted.memory else "not limited"
    return f"processes by {'cgroup' if subtree else 'ancestry'}, CPUs {cpus}, memory {memory}"


class Enclosure:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._numbers: tuple[int, ...] | None = None
        self._cpus: tuple[int, ...] = ()

    def follow(self, assignment: Assignment) -> tuple[int, ...]:
        """The host's CPUs that the run may use. A job may be resumed on others than it had."""
        if assignment.cpus != self._numbers:
            host = _host_cpus()
            self._numbers = assignment.cpus
            self._cpus = tuple(sorted({host[number % len(host)] for number in assignment.cpus}))
            for record in self._folder.glob(f"*/{_CGROUP_FILE}"):
                with suppress(OSError):  # it has no such controller
                    self._confine_cpus(Path(record.read_text()).parent)
        return self._cpus

    def admit(
        self, assignment: Assignment, step: AssignedStep, wanted: Containment, folder: Path
    ) -> dict[str, Any]:
        """Make room for a step. Returns what its shepherd must know."""
        cgroup, subtree = "", _subtree(wanted)
        if subtree:
            try:
                cgroup = str(self._make(subtree, assignment, step, folder))
            except OSError as error:
                logger.error("no cgroup for %s, so it is polled: %s", folder, error)
        by_kernel = cgroup and subtree and MEMORY in subtree.controllers
        limits = [limit.resident for limit in (step.memory, assignment.memory) if limit]
        return {
            "step_id": f"{assignment.job_id}.{step.id}",
            "cgroup": cgroup,
            "polled_limit": 0 if by_kernel else min(limits, default=0),
        }

    def clear(self, folder: Path) -> None:
        """A step's shepherd has gone. If it was killed, its processes are still in the cgroup."""
        with suppress(OSError):
            record = folder / _CGROUP_FILE
            if (cgroup := Path(record.read_text())).is_absolute():
                cgroups.destroy(cgroup)
                record.unlink()
                cgroup.parent.rmdir()  # unless it has other steps

    def _make(
        self, subtree: cgroups.Subtree, assignment: Assignment, step: AssignedStep, folder: Path
    ) -> Path:
        # Other nodes, and other clusters, may run a job of the same number on this host.
        mark = hashlib.sha256(bytes(self._folder.resolve())).hexdigest()[:12]
        run = subtree.path / f"rowel-job{assignment.job_id}-{mark}"
        own = run / f"step-{step.id}"
        (folder / _CGROUP_FILE).write_text(str(own))
        own.mkdir(parents=True, exist_ok=True)
        if CPUSET in subtree.controllers:
            self._confine_cpus(run)
        if MEMORY in subtree.controllers:
            cgroups.hand_down(run, [MEMORY])
            _limit_memory(run, assignment.memory)
            _limit_memory(own, step.memory)
        return own

    def _confine_cpus(self, cgroup: Path) -> None:
        if self._cpus:
            (cgroup / "cpuset.cpus").write_text(",".join(map(str, self._cpus)))


def _subtree(wanted: Containment) -> cgroups.Subtree | None:
    return cgroups.claim(wanted.controllers) if wanted.cgroups else None


def _limit_memory(cgroup: Path, limit: MemoryLimit | None) -> None:
    if limit:
        (cgroup / "memory.max").write_text(str(limit.resident))
        swap = cgroup / "memory.swap.max"
        if limit.swap is not None and swap.exists():  # a kernel may not count swap
            swap.write_text(str(limit.swap))


@cache
def _host_cpus() -> list[int]:
    """Those that the agent may use, in the order of slurm.conf: a core's threads together."""

    def place(cpu: int) -> tuple[int, ...]:
        topology = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology")
        try:
            package = int((topology / "physical_package_id").read_text())
            siblings = (topology / "thread_siblings_list").read_text()
            return package, int(siblings.replace("-", ",").partition(",")[0]), cpu
        except (OSError, ValueError):
            return 0, cpu, cpu

    return sorted(os.sched_getaffinity(0), key=place)
