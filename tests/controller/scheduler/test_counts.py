"""Arithmetic on all nodes at once agrees with arithmetic on plain integers."""

from itertools import groupby

from hypothesis import given
from hypothesis import strategies as st

from rowel.controller.scheduler import counts

NODES, DIGITS = 9, 5
LARGEST = 2**DIGITS - 1

values = st.lists(st.integers(0, LARGEST), min_size=NODES, max_size=NODES)
amounts = st.integers(0, 4 * LARGEST)
node_sets = st.sets(st.integers(0, NODES - 1))


def mask(nodes):
    return sum(1 << node for node in nodes)


def packed(numbers):
    """The first pair only sets the number of digits."""
    return counts.counts_of([(LARGEST, 0), *((n, 1 << i) for i, n in enumerate(numbers))])


def unpacked(planes):
    return [counts.value_at(planes, node) for node in range(NODES)]


@given(values)
def test_packing_loses_nothing(numbers):
    assert unpacked(packed(numbers)) == numbers


@given(values, node_sets)
def test_total_and_lowest(numbers, among):
    assert counts.total(packed(numbers), mask(among)) == sum(numbers[node] for node in among)
    least = sorted(among, key=lambda node: (numbers[node], node))[:1]
    assert counts.lowest(packed(numbers), mask(among)) == mask(least)


@given(values, amounts, node_sets)
def test_at_least(numbers, amount, among):
    enough = {node for node in among if numbers[node] >= amount}
    assert counts.at_least(packed(numbers), amount, mask(among)) == mask(enough)


@given(values, amounts, node_sets)
def test_subtract_stops_at_zero(numbers, amount, nodes):
    expected = [max(0, n - amount) if i in nodes else n for i, n in enumerate(numbers)]
    assert unpacked(counts.subtract(packed(numbers), amount, mask(nodes))) == expected


@given(values, st.integers(0, LARGEST), node_sets)
def test_add(numbers, amount, nodes):
    nodes = {node for node in nodes if numbers[node] + amount <= LARGEST}
    expected = [n + amount if i in nodes else n for i, n in enumerate(numbers)]
    assert unpacked(counts.add(packed(numbers), amount, mask(nodes))) == expected


@given(values, values)
def test_minimum(left, right):
    assert unpacked(counts.minimum(packed(left), packed(right))) == list(map(min, left, right))


@given(node_sets)
def test_indexes_rise(nodes):
    assert list(counts.indexes(mask(nodes))) == sorted(nodes)


@given(node_sets)
def test_stretches_are_the_runs_of_neighbours(nodes):
    runs = [mask(run) for inside, run in groupby(range(NODES), nodes.__contains__) if inside]
    assert list(counts.stretches(mask(nodes))) == runs
