"""The ways to ask for GPUs, and the devices that jobs and steps get."""

from functools import partial
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rowel.controller.scheduler.demand import Demands
from rowel.controller.state import steps
from rowel.formatting.gres_values import detail
from rowel.model.errors import Cause, FailedPrecondition, InvalidArgument
from rowel.model.gpus import GpuRequest as Gpus
from rowel.model.gpus import gpu_count, gpu_ids
from rowel.model.job_control import Verb
from rowel.model.job_spec import Shape
from rowel.model.step import StepSpec

from support.core import ALICE, Core

NODES = """
NodeName=g[1-2] CPUs=8 Sockets=2 CoresPerSocket=4 RealMemory=8000 Gres=gpu:a:2,gpu:b:2,fpga:2
PartitionName=batch Nodes=ALL Default=YES DefaultTime=10
PartitionName=rich Nodes=ALL DefaultTime=10 DefCpuPerGPU=2 DefMemPerGPU=700
"""


@pytest.fixture
def core():
    return Core("DefMemPerCPU=100", cluster=NODES)


def holdings(core, job):
    """For each node: tasks, CPUs, memory and GPUs."""
    shares = core.job(job).started.shares
    return [(s.tasks, s.cpus, s.memory, gpu_ids(s.gres)) for s in shares]


def step(core, job, **fields):
    """The GPUs of a new step, by node."""
    core.do(partial(steps.create, job_id=job, spec=StepSpec(**fields), payload=""), ALICE)
    return {s.node: gpu_ids(s.gres) for s in core.job(job).started.steps[-1].shares}


# fmt: off
@pytest.mark.parametrize(("fields", "expected"), [
    ({"gres": "gpu:3"}, [(1, 1, 100, [0, 1, 2])]),
    ({"gpus": Gpus("0")}, [(1, 1, 100, [])]),
    ({"gpus": Gpus("6")}, [(1, 1, 100, [0, 1, 2, 3]), (1, 1, 100, [0, 1])]),
    ({"gpus": Gpus("3"), "nodes": 2}, [(1, 1, 100, [0, 1]), (1, 1, 100, [0])]),
    ({"gpus": Gpus("2"), "tasks": 10}, [(8, 8, 800, [0]), (2, 2, 200, [0])]),
    ({"gpus": Gpus("a:1,b:1")}, [(1, 1, 100, [0, 2])]),
    ({"gpus": Gpus("b:1", cpus_each=3, memory_each=1024)}, [(1, 3, 1024, [2])]),
    ({"gpus": Gpus("3", cpus_each=4)}, [(1, 8, 800, [0, 1]), (1, 4, 400, [0])]),
    ({"gpus": Gpus(per_node="a:1,b:2"), "nodes": 2}, [(1, 1, 100, [0, 2, 3])] * 2),
    ({"gpus": Gpus("4", per_node="2")}, [(1, 1, 100, [0, 1])] * 2),
    ({"gpus": Gpus(per_task="2"), "tasks": 3}, [(2, 2, 200, [0, 1, 2, 3]), (1, 1, 100, [0, 1])]),
    ({"gpus": Gpus("4", per_task="2")}, [(2, 2, 200, [0, 1, 2, 3])]),
    ({"gpus": Gpus(per_socket="1"), "sockets_per_node": 2}, [(1, 1, 100, [0, 1])]),
    ({"gpus": Gpus("2", tasks_each=3)}, [(6, 6, 600, [0, 1])]),
    ({"gpus": Gpus("3", tasks_each=3)}, [(6, 6, 600, [0, 1]), (3, 3, 300, [0])]),
    ({"gpus": Gpus(tasks_each=2), "tasks": 3}, [(3, 3, 300, [0, 1])]),
    ({"gpus": Gpus(tasks_each=2), "gres": "gpu:2"}, [(4, 4, 400, [0, 1])]),
    ({"exclusive": True}, [(1, 8, 800, [0, 1, 2, 3])]),
    ({"gpus": Gpus("2"), "partition": "rich"}, [(1, 4, 1400, [0, 1])]),
    ({"gpus": Gpus("2"), "partition": "rich", "cpus": 1, "memory": 10}, [(1, 1, 10, [0, 1])]),
    ({"partition": "rich"}, [(1, 1, 100, [])]),
])
def test_what_a_request_gets(core, fields, expected):
    assert holdings(core, core.submit(**fields)) == expected


@pytest.mark.parametrize(("fields", "why"), [
    ({"gpus": Gpus("1"), "nodes": 2}, "--gpus < -N"),
    ({"gpus": Gpus("3", per_node="2")}, "not multiple"),
    ({"gpus": Gpus("4", per_node="2"), "nodes": 1}, "make 2 nodes"),
    ({"gpus": Gpus("4", per_task="2"), "tasks": 3}, "make 2 tasks"),
    ({"gpus": Gpus(per_task="1")}, "without either"),
    ({"gpus": Gpus(per_socket="1")}, "--sockets-per-node"),
    ({"gpus": Gpus(tasks_each=2)}, "needs either"),
    ({"gpus": Gpus("1", tasks_each=2), "tasks": 3}, "more than"),
    ({"gpus": Gpus(memory_each=2)}, "did not request any GPU"),
    ({"gpus": Gpus("1", cpus_each=2), "cpus": 2}, "mutually exclusive"),
    ({"gpus": Gpus("a:b:c")}, "not a name"),
    ({"gpus": Gpus("1", binding="map_gpu:x")}, "is not none"),
    ({"gpus": Gpus("1p", tasks_each=2)}, "more than"),
    ({"gpus": Gpus("9")}, "no set of nodes"),
    ({"gpus": Gpus("5"), "tasks": 1}, "no set of nodes"),
    ({"gpus": Gpus("c:1")}, "no set of nodes"),
])
def test_a_request_that_is_at_odds_is_refused(core, fields, why):
    with pytest.raises(InvalidArgument, match=why):
        core.submit(**fields)
    assert not core.state.jobs
# fmt: on


def test_no_device_is_given_twice_and_a_suspended_job_keeps_its_own(core):
    first, second, third = (core.submit(on="g1", gres=f"gpu:{n}") for n in (1, 2, 2))
    core.act(Verb.SUSPEND, second)
    assert core.status(third) == "PD Resources"
    core.finish(first)
    assert detail(core.job(third).started.shares[0].gres) == "gpu:a:1(IDX:0),gpu:b:1(IDX:3)"


def test_one_node_with_all_the_gpus_is_preferred_to_a_tighter_one_with_a_part(core):
    core.submit(on="g1", gres="gpu:3")
    assert core.status(core.submit(gpus=Gpus("2"))) == "R g2"
    assert core.status(core.submit(gpus=Gpus("3"))) == "R g[1-2]"
    assert core.expected_start(core.submit(gpus=Gpus("8"))) == 10


def test_steps_take_their_own_gpus_and_wait_when_none_is_left(core):
    core.submit(on="g1", gres="gpu:1")
    job = core.submit(on="g1", gres="gpu:2", tasks=4)
    one = partial(step, core, job, tasks=1, exact=True)
    assert [one(gres="gpu:1"), one(gpus=Gpus("1"))] == [{"g1": [1]}, {"g1": [2]}]
    for fields in ({"gres": "gpu:1"}, {}):
        with pytest.raises(FailedPrecondition) as busy:
            one(**fields)
        assert busy.value.cause is Cause.NODES_BUSY
    assert [one(gres="none"), one(overlap=True)] == [{"g1": []}, {"g1": [1, 2]}]


def test_a_step_goes_where_its_gpus_are(core):
    job = core.submit(gpus=Gpus("6"), tasks=16)
    assert step(core, job, overlap=True) == {"g1": [0, 1, 2, 3], "g2": [0, 1]}
    assert step(core, job, tasks=1, exact=True, gpus=Gpus("3")) == {"g1": [0, 1, 2]}
    assert step(core, job, tasks=1, exact=True, gpus=Gpus("2")) == {"g2": [0, 1]}
    assert step(core, job, gpus=Gpus("1", cpus_each=3)) == {"g1": [3]}
    assert core.job(job).started.steps[-1].shares[0].cpus == 3


@pytest.mark.parametrize("fields", [{"gpus": Gpus("3")}, {"gres": "fpga"}, {"gres": "gpu:b"}])
def test_a_step_cannot_have_what_its_job_lacks(core, fields):
    with pytest.raises(InvalidArgument) as refusal:
        step(core, core.submit(gres="gpu:2"), **fields)
    assert refusal.value.cause is Cause.INVALID_GRES


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.integers(1, 4), min_size=1, max_size=5),
    st.integers(1, 12),
    st.integers(0, 12),
    st.integers(0, 4),
)
def test_a_total_is_placed_whenever_some_nodes_could_hold_it(have, gpus, tasks, nodes):
    lines = [f"NodeName=n{i} CPUs=4 Gres=gpu:{count}" for i, count in enumerate(have)]
    state = Core(cluster="\n".join([*lines, "PartitionName=p Nodes=ALL"])).state
    nodes = min(nodes, gpus, tasks or nodes)
    demand = Demands(state).of(Shape(nodes, nodes, tasks, gpus=Gpus(str(gpus))), "p")
    sizes = [nodes] if nodes else range(1, min(gpus, tasks or gpus) + 1)
    possible = any(
        sum(some) >= gpus and 4 * size >= tasks
        for size in sizes
        for some in combinations(have, size)
    )
    shares = demand.place(demand.inventory.capacity, demand.nodes)
    assert demand.can_ever_fit(demand.nodes) == bool(shares) == possible
    if shares:
        assert sum(gpu_count(share.gres) for share in shares) == gpus
        assert sum(share.tasks for share in shares) == (tasks or len(shares))
        assert all(0 < gpu_count(s.gres) <= have[int(s.node[1])] for s in shares)


@pytest.mark.parametrize(("gres", "count"), [("gpu:1", 1), ("gpu:0", 0), ("none", 0)])
def test_an_update_of_gres_replaces_gpus_per_node(core, gres, count):
    job = core.submit(gpus=Gpus(per_node="2"), begin=1)
    assert core.update_job(job, gres=gres) is None
    core.wait(1)
    assert gpu_count(core.job(job).started.shares[0].gres) == count
