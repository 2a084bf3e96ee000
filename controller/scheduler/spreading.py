"""Spreading a job's tasks and GPUs over nodes, according to the room that each has."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice

from rowel.controller.scheduler.counts import indexes
from rowel.controller.scheduler.inventory import Resources
from rowel.controller.scheduler.needs import Load, Needs
from rowel.model.resources import blocks

Rooms = dict[int, Load]  # by node: the most that it can take


class Spread:
    """`whole` is to be spread, and each node takes from `least` to `most`.

    A zero in `whole` marks what is not spread. `tasks_per_gpu` ties the tasks to the GPUs.
    """

    def __init__(self, needs: Needs, whole: Load, least: Load, most: Load, tasks_per_gpu: int):
        self._needs, self._whole, self._least, self._most = needs, whole, least, most
        self._tasks_per_gpu = tasks_per_gpu if whole.gpus else 0

    def groups(self, free: Resources, nodes: int) -> list[tuple[Load, int]]:
        """Nodes that have room for the least, sorted out by how much room they have."""
        found = []
        with_gpus = partial(self._with_gpus, free)
        for gpus, alike in _levels(with_gpus, self._least.gpus, self._most.gpus, nodes):
            if self._tasks_per_gpu:
                found.append((Load(self._tasks_for(gpus), gpus), alike))
            else:
                with_tasks = partial(self._with_tasks, free)
                levels = _levels(with_tasks, self._least.tasks, self._most.tasks, alike)
                found += [(Load(tasks, gpus), same) for tasks, same in levels]
        return found

    def in_order(
        self, free: Resources, order: Iterable[int], least_nodes: int, most_nodes: int
    ) -> Rooms | None:
        """As many of the first nodes as it takes."""
        rooms = ((index, self.groups(free, 1 << index)[0][0]) for index in order)
        return self._enough(rooms, least_nodes, most_nodes)

    def holding_all(self, free: Resources, nodes: int) -> int:
        """The nodes that could each take the whole."""
        load = Load(self._whole.tasks or self._least.tasks, self._whole.gpus)
        return self._needs.with_room(free, load, nodes) if load.tasks <= self._most.tasks else 0

    def could_fit(self, free: Resources, required: int, others: int, most_nodes: int) -> bool:
        return bool(self._roomiest_first(free, required, others, most_nodes))

    def roomiest(
        self, free: Resources, required: int, others: int, least_nodes: int, most_nodes: int
    ) -> Rooms | None:
        """As few nodes as can be found."""
        groups = self._roomiest_first(free, required, others, most_nodes)
        rooms = ((index, room) for room, nodes in groups for index in indexes(nodes))
        return self._enough(rooms, least_nodes, most_nodes)

    def loads(self, rooms: Rooms) -> dict[int, Load]:
        """One of each for each node, and the rest in blocks."""
        order, whole = sorted(rooms), self._whole
        gpus, tasks = [self._least.gpus] * len(order), [rooms[index].tasks for index in order]
        if whole.gpus:
            gpus = blocks(whole.gpus, [rooms[index].gpus for index in order])
        if self._tasks_per_gpu:
            tasks = list(map(self._tasks_for, gpus))
        if whole.tasks:
            tasks = blocks(whole.tasks, tasks)
        return dict(zip(order, map(Load, tasks, gpus), strict=True))

    def _roomiest_first(
        self, free: Resources, required: int, others: int, most_nodes: int
    ) -> list[tuple[Load, int]]:
        """An order in which `most_nodes` hold the whole: by tasks, by GPUs or by both. Or none."""
        whole = self._whole
        first, rest = self.groups(free, required), self.groups(free, others)
        sizes: list[Callable[[Load], tuple[int, ...]]] = [lambda room: room]
        if whole.tasks and whole.gpus:
            sizes.append(lambda room: (room.gpus, room.tasks))
            sizes.append(lambda room: (min(room.tasks * whole.gpus, room.gpus * whole.tasks),))
        for size in sizes:
            groups = [*first, *sorted(rest, key=lambda group: size(group[0]), reverse=True)]
            if self._could_hold(groups, most_nodes):
                return groups
        return []

    def _enough(self, rooms: Iterable[tuple[int, Load]], least: int, most: int) -> Rooms | None:
        taken: Rooms = {}
        tasks, gpus = self._whole
        for index, room in islice(rooms, most):
            taken[index] = room
            tasks, gpus = tasks - room.tasks, gpus - room.gpus
            if len(taken) >= least and tasks <= 0 and gpus <= 0:
                return taken
        return None

    def _could_hold(self, groups: list[tuple[Load, int]], most_nodes: int) -> bool:
        tasks, gpus = self._whole
        for room, nodes in groups:
            count = min(nodes.bit_count(), most_nodes)
            tasks, gpus = tasks - count * room.tasks, gpus - count * room.gpus
            most_nodes -= count
        return tasks <= 0 and gpus <= 0

    def _tasks_for(self, gpus: int) -> int:
        if not self._tasks_per_gpu:
            return self._least.tasks
        return min(gpus * self._tasks_per_gpu, self._most.tasks)

    def _with_gpus(self, free: Resources, gpus: int, among: int) -> int:
        return self._needs.with_room(free, Load(self._tasks_for(gpus), gpus), among)

    def _with_tasks(self, free: Resources, tasks: int, among: int) -> int:
        return self._needs.with_room(free, Load(tasks, self._least.gpus), among)


def _levels(
    with_room: Callable[[int, int], int], least: int, most: int, nodes: int
) -> Iterator[tuple[int, int]]:
    """Each amount that is all that some of the nodes can take, with those nodes. Highest first.

    It is a bisection, made on all the nodes at once.
    """
    if nodes and least >= most:
        yield least, nodes
    elif nodes:
        middle = (least + most + 1) // 2
        roomier = with_room(middle, nodes)
        yield from _levels(with_room, middle, most, roomier)
        yield from _levels(with_room, least, middle - 1, nodes & ~roomier)
