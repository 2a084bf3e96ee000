"""The timeline against a table with a row for each second."""

from hypothesis import given
from hypothesis import strategies as st

from rowel.controller.scheduler.counts import value_at
from rowel.controller.scheduler.inventory import CPU, MEMORY, Inventory
from rowel.controller.scheduler.timeline import Claim, Timeline
from rowel.model.cluster import Cluster
from rowel.model.conf.settings import Settings
from rowel.model.node import Node, NodeSpec

NOW, END = 100, 112
SIZES = [{CPU: 4, MEMORY: 100}, {CPU: 4, MEMORY: 100}, {CPU: 9, MEMORY: 30}]
NODES = {
    f"n{i}": Node(NodeSpec(f"n{i}", cpus=s[CPU], memory=s[MEMORY])) for i, s in enumerate(SIZES)
}
INVENTORY = Inventory(Cluster(Settings(), NODES, {}, {}, {}))

amounts = st.fixed_dictionaries({CPU: st.integers(1, 5), MEMORY: st.integers(0, 60)})
stretches = st.lists(st.integers(NOW, END), min_size=2, max_size=2, unique=True).map(sorted)
claims = st.lists(st.tuples(st.integers(0, 2), amounts, stretches), max_size=8)


@given(claims, claims, st.integers(0, 8), amounts, stretches)
def test_it_agrees_with_plain_sums(held, taken, given_back, need, stretch):
    timeline = Timeline(NOW, INVENTORY, INVENTORY.capacity)
    held = [(node, load, [NOW, end]) for node, load, (_, end) in held]

    def claim(node, load, times):
        return Claim([(node, timeline.vectors.of(load.items()))], *times)

    timeline.begin_with(claim(*each) for each in held)
    assert timeline.free_now  # from here on it is kept up to date
    for each in taken:
        timeline.take(claim(*each))
    for each in taken[given_back:]:
        timeline.give(claim(*each))

    def least(node, name, start, end):
        def used(time):
            standing = held + taken[:given_back]
            return sum(load[name] for n, load, (a, b) in standing if n == node and a <= time < b)

        return max(0, SIZES[node][name] - max(map(used, range(start, end))))

    def fits(node, start, end):
        return all(least(node, name, start, end) >= amount for name, amount in need.items())

    start, end = stretch
    found, wanted = timeline.least(0b111, start, end, (CPU, MEMORY)), timeline.vectors.need(need)
    for node in range(len(SIZES)):
        for name in (CPU, MEMORY):
            assert value_at(found[name], node) == least(node, name, start, end)
            assert value_at(timeline.free_now[name], node) == least(node, name, NOW, NOW + 1)
        assert timeline.fits(node, wanted, start, end) == fits(node, start, end)
        if start > NOW and fits(node, start, end) and not fits(node, start - 1, end - 1):
            assert dict(timeline.openings(wanted, end - start, NOW, start))[start] >> node & 1
