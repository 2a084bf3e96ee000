"""Which cores and generic resources a reservation gets, when it does not have whole nodes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from rowel.controller.state import reservation_rivals as rivals
from rowel.controller.state.transaction import Transaction
from rowel.model.arrays import TaskSet
from rowel.model.errors import Cause, FailedPrecondition, InvalidArgument
from rowel.model.record import replace
from rowel.model.reservation import Flag, Reservation
from rowel.model.reservation_amounts import CORES, CPUS, Amounts, Portion, cpus_per_core
from rowel.model.resources import Counted, choose_types, groups_of, summed


class _Room:
    """What a reservation can have of one node."""

    def __init__(self, tx: Transaction, reservation: Reservation, node: str, held: list[Portion]):
        spec = tx.state.nodes[node].spec
        self.node, self._per_core = node, cpus_per_core(spec)
        taken = {core for portion in held for core in portion.cores}
        devices = [item for portion in held for item in portion.gres]
        if Flag.IGNORE_JOBS not in reservation.flags:
            for _, job in rivals.jobs_in_window(tx, reservation, [node]):
                if job.reservation_serial != reservation.serial:
                    share = job.share_on(node)
                    taken.update(cpu // self._per_core for cpu in share.cpu_ids)
                    devices += share.gres
        self._gres = _counter(spec.gres) - _counter(devices)
        self._cores = [core for core in range(spec.cpus // self._per_core) if core not in taken]

    def __getitem__(self, name: str) -> int:
        if name in (CORES, CPUS):
            return len(self._cores) * (self._per_core if name == CPUS else 1)
        return sum(spare for each, spare in self._gres.items() if Counted(name).is_met_by(each))

    def portion(self, wanted: Counter[str], before: TaskSet) -> Portion:
        """It keeps the cores that it had, where it can."""
        count = wanted[CORES] or groups_of(wanted[CPUS], self._per_core)
        devices = [Counted(*pair) for pair in wanted.items() if pair[0] not in (CORES, CPUS)]
        gres = choose_types(devices, self._gres)
        if gres is None or count > len(self._cores):
            asked = ",".join(f"{name}={amount}" for name, amount in wanted.items())
            raise _busy(f"node {self.node} cannot give {asked}")
        cores = TaskSet.of(sorted(self._cores, key=lambda core: core not in before)[:count])
        return Portion(self.node, cores, count * self._per_core, gres)


def kept(tx: Transaction, reservation: Reservation) -> Reservation:
    """As much of each node as it had."""
    rooms = list(_rooms(tx, reservation, reservation.nodes, named=True))
    wanted = [_counter((Counted(CORES, len(p.cores)), *p.gres)) for p in reservation.portions]
    return _with_portions(tx, reservation, rooms, wanted)


def on_named_nodes(tx: Transaction, reservation: Reservation, amounts: Amounts) -> Reservation:
    rooms = list(_rooms(tx, reservation, reservation.nodes, named=True))
    return _with_portions(tx, reservation, rooms, _spread(amounts, rooms))


def on_chosen_nodes(
    tx: Transaction, reservation: Reservation, amounts: Amounts, pool: Sequence[str], count: int
) -> Reservation:
    """On `count` nodes, or with zero on as many as it takes. The pool is in order of preference."""
    least = [*amounts.per_node, *(Counted(each.name) for each in amounts.totals)]
    rooms = _rooms(tx, reservation, pool, named=False)
    fitting = (room for room in rooms if all(room[each.name] >= each.count for each in least))
    if count or not amounts.totals:
        chosen = _roomiest(fitting, amounts, count or 1)
    else:
        chosen, lacking = [], _counter(amounts.totals)
        while lacking and (room := next(fitting, None)):
            chosen.append(room)
            lacking -= Counter({name: room[name] for name in lacking})
    if len(chosen) < (count or 1):
        raise _busy(f"{len(chosen)} of {count or 1} nodes have room for it")
    packed = not count and len(amounts.totals) == 1
    return _with_portions(tx, reservation, chosen, _spread(amounts, chosen, packed=packed))


def _roomiest(rooms: Iterator[_Room], amounts: Amounts, count: int) -> list[_Room]:
    """The first that can take an even share, and if they are too few those that come nearest."""

    def fullness(room: _Room) -> float:
        return min([1, *(room[each.name] * count / each.count for each in amounts.totals)])

    seen: list[_Room] = []
    enough = 0
    while enough < count and (room := next(rooms, None)):
        seen.append(room)
        enough += fullness(room) == 1
    return sorted(seen, key=fullness, reverse=True)[:count]


def _rooms(
    tx: Transaction, reservation: Reservation, nodes: Sequence[str], *, named: bool
) -> Iterator[_Room]:
    held: dict[str, list[Portion]] = defaultdict(list)
    gone: set[str] = set()
    for other in rivals.clashing(tx, reservation, nodes):
        if named and not other.portions:
            raise rivals.overlap(reservation, other)
        gone.update(() if other.portions else other.nodes)
        for portion in other.portions:
            held[portion.node].append(portion)
    return (_Room(tx, reservation, node, held[node]) for node in nodes if node not in gone)


def _spread(amounts: Amounts, rooms: list[_Room], *, packed: bool = False) -> list[Counter[str]]:
    """What it wants of each node. Totals are shared out evenly, unless they are `packed`."""
    wanted = [_counter(amounts.per_node) for _ in rooms]
    if amounts.cores_by_node:
        if len(amounts.cores_by_node) != len(rooms):
            detail = f"{len(amounts.cores_by_node)} core counts are given for {len(rooms)} nodes"
            raise InvalidArgument(detail, Cause.INVALID_CORE_COUNT)
        for counter, cores in zip(wanted, amounts.cores_by_node, strict=True):
            counter[CORES] = cores
    for total in amounts.totals:
        left, sizes = total.count, [room[total.name] for room in rooms]
        order = range(len(rooms)) if packed else sorted(range(len(rooms)), key=sizes.__getitem__)
        for place, index in enumerate(order):
            share = left if packed else groups_of(left, len(rooms) - place)
            wanted[index][total.name] = min(share, sizes[index])
            left -= wanted[index][total.name]
        if left:
            raise _busy(f"{total.count - left} of {total.count} {total.name} can be had")
    for room, counter in zip(rooms, wanted, strict=True):
        if not +counter:
            if not all(room[each.name] for each in amounts.totals):
                raise _busy(f"node {room.node} has nothing to give")
            raise InvalidArgument("there is too little for each node", Cause.INVALID_CORE_COUNT)
    return wanted


def _with_portions(
    tx: Transaction, reservation: Reservation, rooms: list[_Room], wanted: list[Counter[str]]
) -> Reservation:
    before = {each.node: each.cores for each in reservation.portions}
    index = tx.state.demands.inventory.index
    pairs = zip(rooms, wanted, strict=True)
    portions = [room.portion(each, before.get(room.node, TaskSet())) for room, each in pairs]
    portions.sort(key=lambda each: index[each.node])
    return replace(reservation, nodes=tuple(p.node for p in portions), portions=tuple(portions))


def _counter(items: Iterable[Counted]) -> Counter[str]:
    return Counter({each.name: each.count for each in summed(items)})


def _busy(detail: str) -> FailedPrecondition:
    return FailedPrecondition(f"the nodes are busy: {detail}", Cause.NODES_BUSY)
