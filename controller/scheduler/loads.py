"""What a job takes of each of its nodes, as the timeline counts it."""

from collections.abc import Sequence
from functools import cache, partial

from rowel.controller.scheduler.allotments import Allotments
from rowel.controller.scheduler.inventory import CLUSTER_WIDE, Inventory
from rowel.controller.scheduler.vectors import Vectors
from rowel.model.job import Share
from rowel.model.resources import Counted, parse_licenses


class Loads:
    def __init__(self, inventory: Inventory, allotments: Allotments, vectors: Vectors) -> None:
        self._index = inventory.index
        self._vector = cache(partial(_vector, inventory, allotments, vectors))

    def of(
        self,
        shares: Sequence[Share],
        partition: str,
        serial: int,
        licenses: str,
        cpus: bool = True,
        rest: bool = True,
    ) -> list[tuple[int, int]]:
        """Pairs of a node's index and a vector. `serial` is that of the job's reservation."""
        index, vector = self._index, self._vector
        loads = [
            (index[s.node], vector(s.cpus, s.memory, s.gres, "", partition, serial, cpus, rest))
            for s in shares
        ]
        if licenses and rest:
            loads.append((CLUSTER_WIDE.bit_length() - 1, vector(0, 0, (), licenses, "", serial)))
        return loads


def _vector(
    inventory: Inventory,
    allotments: Allotments,
    vectors: Vectors,
    cpu_count: int,
    memory: int,
    gres: tuple[Counted, ...],
    licenses: str,
    partition: str,
    serial: int,
    cpus: bool = True,
    rest: bool = True,
) -> int:
    share = Share(inventory.specs[0].name, 0, cpu_count, memory, gres)
    uses = inventory.uses([share], partition, parse_licenses(licenses), cpus=cpus, rest=rest)
    return vectors.of((use.resource, use.amount) for use in allotments.counted(uses, serial))
