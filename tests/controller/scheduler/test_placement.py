"""Which nodes a job gets, and what it takes of them."""

import pytest

from rowel.model.errors import Cause, InvalidArgument
from rowel.model.resources import format_counted

from support.core import ONE_NODE, Core

MIXED = """
GresTypes=gpu
NodeName=a1 CPUs=4 RealMemory=8000 Features=intel,ib Weight=5
NodeName=a2 CPUs=4 RealMemory=8000 Features=intel Weight=1
NodeName=b[1-2] CPUs=8 RealMemory=64000 Features=amd,ib Weight=9 Gres=gpu:a100:2,gpu:t4:1
PartitionName=batch Nodes=ALL Default=YES DefaultTime=10
"""
THREADED = """
SelectTypeParameters=CR_Core_Memory
NodeName=n1 Sockets=1 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=8000
PartitionName=batch Nodes=ALL Default=YES DefaultTime=10
"""


def shares(core, job):
    return {share.node: share.cpus for share in core.job(job).started.shares}


@pytest.mark.parametrize(
    ("fields", "nodes"),
    [
        ({}, "a2"),
        ({"nodes": 3}, "a[1-2],b1"),
        ({"on": "b2"}, "b2"),
        ({"on": "b2", "nodes": 2}, "a2,b2"),
        ({"excluded_nodes": "a[1-2]"}, "b1"),
        ({"cpus": 5}, "b1"),
        ({"memory": 8001}, "b1"),
        ({"features": "ib"}, "a1"),
        ({"features": "amd&ib"}, "b1"),
        ({"features": "amd|intel", "nodes": 4}, "a[1-2],b[1-2]"),
        ({"features": "[amd|intel]&ib", "nodes": 2}, "b[1-2]"),
        ({"prefer": "amd"}, "b1"),
        ({"prefer": "amd", "nodes": 3}, "a[1-2],b1"),
        ({"min_nodes": 2, "max_nodes": 9}, "a[1-2],b[1-2]"),
        ({"gres": "gpu:1"}, "b1"),
    ],
    ids=str,
)
def test_a_job_gets_the_lightest_nodes_that_suit_it(fields, nodes):
    core = Core(cluster=MIXED)
    assert core.status(core.submit(**fields)) == f"R {nodes}"


@pytest.mark.parametrize(
    ("in_use", "fields", "nodes"),
    [
        ({"n3": 1}, {}, "n3"),
        ({"n2": 1, "n3": 2, "n4": 3}, {"cpus": 2}, "n3"),
        ({"n1": 3}, {"tasks": 2}, "n2"),
        ({"n3": 1}, {"nodes": 2}, "n[1-2]"),
        ({"n3": 4}, {}, "n4"),
        ({"n3": 2}, {"exclusive": True}, "n4"),
        ({"n2": 4, "n3": 3, "n4": 3}, {}, "n3"),
        ({"n2": 4, "n3": 1, "n4": 3}, {}, "n1"),
        ({"n2": 4}, {"nodes": 2}, "n[3-4]"),
        ({"n2": 4}, {"tasks": 6}, "n[3-4]"),
        ({"n2": 4}, {"tasks": 10}, "n[1,3-4]"),
        ({}, {"on": "n2", "nodes": 3}, "n[2-4]"),
        ({}, {"on": "n4", "nodes": 2}, "n[3-4]"),
        ({"n2": 4}, {"on": "n1", "nodes": 2}, "n[1,3]"),
    ],
    ids=str,
)
def test_among_equal_nodes_a_job_fills_the_gap_that_slurm_would(in_use, fields, nodes):
    core = Core()
    for node, cpus in in_use.items():
        core.submit(on=node, cpus=cpus)
    assert core.status(core.submit(**fields)) == f"R {nodes}"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"on": "z1"}, Cause.INVALID_NODE_NAME),
        ({"on": "a1", "excluded_nodes": "a1"}, Cause.INVALID_NODE_NAME),
        ({"features": "arm"}, Cause.INVALID_FEATURE),
        ({"features": "amd&intel"}, Cause.NODE_CONFIGURATION),
        ({"cpus": 9}, Cause.NODE_CONFIGURATION),
        ({"memory": 64001}, Cause.NODE_CONFIGURATION),
        ({"gres": "gpu:4"}, Cause.NODE_CONFIGURATION),
        ({"gres": "fpga"}, Cause.INVALID_GRES),
        ({"licenses": "matlab"}, Cause.INVALID_LICENSE),
    ],
    ids=str,
)
def test_a_job_that_no_nodes_suit_is_refused(fields, cause):
    with pytest.raises(InvalidArgument) as refusal:
        Core(cluster=MIXED).submit(**fields)
    assert refusal.value.cause is cause


def test_jobs_share_a_node_but_no_cpu():
    core = Core(cluster=ONE_NODE)
    jobs = [core.submit(cpus=cpus) for cpus in (1, 3, 1)]
    assert core.states(*jobs) == "R R PD"
    assert [list(core.job(job).share_on("n1").cpu_ids) for job in jobs[:2]] == [[0], [1, 2, 3]]


@pytest.mark.parametrize(("counted", "states"), [("CR_CPU_Memory", "R PD"), ("CR_CPU", "R R")])
def test_memory_is_shared_out_only_where_it_is_counted(counted, states):
    core = Core(f"SelectTypeParameters={counted}", cluster=ONE_NODE)
    assert core.states(core.submit(memory=5000), core.submit(memory=5000)) == states


def test_a_memory_of_zero_takes_all_of_it():
    core = Core(cluster=ONE_NODE)
    assert core.states(core.submit(memory=0), core.submit(memory=1)) == "R PD"


def test_an_exclusive_job_takes_an_empty_node_and_keeps_it_to_itself():
    core = Core()
    core.submit()
    assert shares(core, core.submit(exclusive=True)) == {"n2": 4}
    assert core.status(core.submit(on="n2")) == "PD Resources"


def test_tasks_spread_over_what_is_free():
    core = Core()
    core.submit(cpus=3)
    assert shares(core, core.submit(tasks=7)) == {"n1": 1, "n2": 4, "n3": 2}


def test_tasks_on_a_fixed_number_of_nodes_find_the_ones_with_room():
    core = Core()
    core.submit(cpus=3)
    assert shares(core, core.submit(tasks=8, nodes=2)) == {"n2": 4, "n3": 4}


def test_contiguous_nodes_are_neighbours():
    core = Core()
    core.submit(on="n2", exclusive=True)
    assert core.status(core.submit(nodes=2, contiguous=True)) == "R n[3-4]"


def test_lln_takes_the_least_loaded_node():
    core = Core()
    core.update_partition("batch", LLN="YES")
    assert [core.status(core.submit()) for _ in range(2)] == ["R n1", "R n2"]


def test_max_cpus_per_node_leaves_the_rest_to_other_partitions():
    core = Core(cluster=ONE_NODE)
    core.update_partition("batch", MaxCPUsPerNode=2)
    jobs = [core.submit(cpus=2), core.submit(), core.submit(partition="urgent", cpus=2)]
    assert core.states(*jobs) == "R PD R"


def test_under_cr_core_a_job_takes_whole_cores():
    core = Core(cluster=THREADED)
    jobs = [core.submit(cpus=cpus) for cpus in (1, 3, 1, 1)]
    assert core.states(*jobs) == "R R R PD"
    assert [shares(core, job)["n1"] for job in jobs[:3]] == [2, 4, 2]


@pytest.mark.parametrize(("cluster", "cpus"), [(ONE_NODE, 3), (THREADED, 4)], ids=["cpus", "cores"])
def test_memory_beyond_max_mem_per_cpu_is_paid_for_in_cpus(cluster, cpus):
    core = Core("MaxMemPerCPU=1000", cluster=cluster)
    assert shares(core, core.submit(memory=3000)) == {"n1": cpus}


def test_generic_resources_are_counted_by_type_and_in_all():
    core = Core(cluster=MIXED)
    jobs = [core.submit(on="b1", gres=gres) for gres in ("gpu:a100:1", "gpu:2", "gpu:1")]
    assert core.states(*jobs) == "R R PD"
    assert format_counted(core.job(jobs[1]).share_on("b1").gres) == "gpu:a100:1,gpu:t4:1"


def test_licenses_are_counted_across_the_cluster():
    core = Core("Licenses=matlab:3")
    first, second = core.submit(licenses="matlab:2"), core.submit(licenses="matlab:2")
    assert (core.status(second), core.expected_start(second)) == ("PD Licenses", 10)
    core.finish(first)
    assert core.status(second) == "R n1"


def test_licenses_are_kept_for_a_job_that_waits_for_them():
    core = Core("Licenses=matlab:3")
    core.submit(licenses="matlab:2")
    core.submit(licenses="matlab:3")
    long, short = (core.submit(licenses="matlab", minutes=minutes) for minutes in (11, 10))
    assert core.states(long, short) == "PD R"
