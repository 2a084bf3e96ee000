"""One number for every node, with arithmetic on all nodes at once.

A set of nodes is an integer with a bit for each node. `Counts` holds one such integer for each
binary digit of the numbers, lowest first. To ask which of 10,000 nodes have 12 CPUs free is then
a handful of operations on big integers, however mixed the nodes' loads are.
"""

from collections.abc import Iterable, Iterator

Counts = tuple[int, ...]


def counts_of(amounts: Iterable[tuple[int, int]]) -> Counts:
    """From pairs of an amount and the nodes that have it."""
    planes: list[int] = []
    for amount, nodes in amounts:
        planes += [0] * (amount.bit_length() - len(planes))
        for digit in range(amount.bit_length()):
            if amount >> digit & 1:
                planes[digit] |= nodes
    return tuple(planes)


def value_at(counts: Counts, index: int) -> int:
    return sum((plane >> index & 1) << digit for digit, plane in enumerate(counts))


def at_least(counts: Counts, amount: int, among: int) -> int:
    """The nodes whose count is `amount` or more."""
    enough = among
    for plane in counts:
        enough = enough & plane if amount & 1 else enough | plane
        amount >>= 1
    return 0 if amount else enough & among


def subtract(counts: Counts, amount: int, nodes: int) -> Counts:
    """Stops at zero: a node that has shrunk under its jobs is full, not overdrawn."""
    planes, borrow = [], 0
    for plane in counts:
        if amount & 1:
            planes.append(plane ^ nodes ^ borrow)
            borrow = (nodes & ~plane) | (borrow & plane)
        else:
            planes.append(plane ^ borrow)
            borrow &= ~plane
        amount >>= 1
    overdrawn = nodes if amount else borrow
    return tuple(plane & ~overdrawn for plane in planes) if overdrawn else tuple(planes)


def add(counts: Counts, amount: int, nodes: int) -> Counts:
    planes, carry = [], 0
    for plane in counts:
        if amount & 1:
            planes.append(plane ^ nodes ^ carry)
            carry = (nodes & plane) | (carry & ~plane)
        else:
            planes.append(plane ^ carry)
            carry &= plane
        amount >>= 1
    return tuple(planes)


def minimum(left: Counts, right: Counts) -> Counts:
    if left is right:
        return left
    left_greater = 0
    for a, b in zip(left, right, strict=True):
        left_greater = (a & ~b) | (left_greater & ~(a ^ b))
    return tuple(a ^ ((a ^ b) & left_greater) for a, b in zip(left, right, strict=True))


def total(counts: Counts, among: int) -> int:
    return sum((plane & among).bit_count() << digit for digit, plane in enumerate(counts))


def lowest(counts: Counts, among: int) -> int:
    """The first of the nodes whose count is least."""
    for plane in reversed(counts):
        among = among & ~plane or among
    return among & -among


def indexes(nodes: int) -> Iterator[int]:
    while nodes:
        rest = nodes & (nodes - 1)  # on long integers, a negation costs more
        yield (nodes ^ rest).bit_length() - 1
        nodes = rest


def mask_of(nodes: Iterable[int]) -> int:
    mask = 0
    for index in nodes:
        mask |= 1 << index
    return mask


def stretches(nodes: int) -> Iterator[int]:
    """Each longest run of neighbouring nodes."""
    while nodes:
        stretch = nodes & ~(nodes + (nodes & -nodes))
        yield stretch
        nodes ^= stretch
