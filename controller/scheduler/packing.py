"""The order in which a job takes nodes that would all do.

As Slurm does, it fills the tightest gap, which leaves whole nodes and long rows of neighbours to
the large jobs.
"""

from collections.abc import Iterator
from itertools import islice

from rowel.controller.scheduler.counts import Counts, at_least, indexes, lowest, stretches, total

# On a large and fragmented cluster, a good gap that is found at once beats the best one.
_MOST_STRETCHES = 32


def tightest_first(free_cpus: Counts, nodes: int, count: int, cpus: int) -> Iterator[int]:
    """All of `nodes`, for a job that needs `count` of them and `cpus` in all."""
    sized = [(total(free_cpus, each), each) for each in islice(stretches(nodes), _MOST_STRETCHES)]
    enough = [(size, each) for size, each in sized if size >= cpus and each.bit_count() >= count]
    for _, stretch in [min(enough)] if enough else sorted(sized, key=lambda pair: -pair[0]):
        alone = lowest(free_cpus, at_least(free_cpus, cpus, stretch)) if count == 1 else 0
        yield from indexes(alone)
        yield from indexes(stretch & ~alone)
        nodes &= ~stretch
    yield from indexes(nodes)


def beside(required: int, nodes: int) -> Iterator[int]:
    """All of `nodes`: first those in line with the required ones, upwards and then downwards."""
    first, line = required & -required, nodes | required
    above = line & ~(line + first)
    yield from indexes(above & nodes)
    nodes, below = nodes & ~above, first >> 1
    while nodes & below:
        yield below.bit_length() - 1
        nodes, below = nodes ^ below, below >> 1
    yield from indexes(nodes)
