import pytest

from rowel.model.conf.syntax import ConfError
from rowel.model.limits import UNLIMITED
from rowel.model.partition import Memory, Partition, PartitionState


def test_defaults_add_up_and_a_lines_own_values_win(load):
    config, ignored = load(
        "PartitionName=DEFAULT MaxTime=30:00 DefMemPerNode=9 Nodes=n[2,1]",
        "partitionname=default state=down",
        "PartitionName=short",
        "PartitionName=Long MaxTime=INFINITE DefMemPerCPU=1 Nodes= AllowAccounts=Phys",
    )
    short = {"max_time": 1800, "default_memory": Memory(9)}
    long = {"max_time": UNLIMITED, "default_memory": Memory(1, True), "allow_accounts": ("phys",)}
    assert config.partitions == (
        Partition("short", ("n1", "n2"), state=PartitionState.DOWN, **short),
        Partition("Long", (), state=PartitionState.DOWN, **long),
    )
    assert ignored == []


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [("all", "a b n1 n2 n3 n4"), ("fast,n1,a", "a b n1"), ("both", "b n4"), ('""', "")],
)
def test_members(load, nodes, expected):
    config, _ = load(
        f"PartitionName=p Nodes={nodes}",
        "NodeSet=fast Feature=ib",
        "NodeSet=both Feature=ib&gpu Nodes=n4",
        "NodeName=a Features=ib",
        "NodeName=b Features=gpu,ib",
    )
    assert config.partitions[0].nodes == tuple(expected.split())


def test_the_last_default_partition_wins(load):
    config, ignored = load("PartitionName=a Default=YES", "PartitionName=b Default=yes")
    assert [partition.default for partition in config.partitions] == [False, True]
    assert ignored == ["1: Default=YES (b is the default)"]


@pytest.mark.parametrize(("keys", "tier"), [("Priority=7", 7), ("PriorityTier=2 Priority=7", 2)])
def test_the_old_priority_fills_in_both_of_its_successors(load, keys, tier):
    partition = load(f"PartitionName=p {keys}")[0].partitions[0]
    assert (partition.priority_tier, partition.priority_job_factor) == (tier, 7)


@pytest.mark.parametrize(
    ("keys", "listed"),
    [
        ("OverSubscribe=EXCLUSIVE AllowQos=ALL", []),
        ("Shared=FORCE AllowQos=high", ["Shared=FORCE", "AllowQos=high"]),
        ("PreemptMode=GANG,SUSPEND", ["PreemptMode=GANG"]),
        ('TRESBillingWeights="CPU=1.0,Mem=0.25G"', ["TRESBillingWeights"]),
        ("MaxTime=1 MaxTime=2", ["MaxTime=1 (MaxTime=2 overrides it)"]),
    ],
)
def test_what_has_no_effect_is_listed(load, keys, listed):
    assert load(f"PartitionName=p {keys}")[1] == [f"1: {each}" for each in listed]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("PartitionName=p", "partition p is defined twice"),
        ("PartitionName=", "the partition name '' is empty"),
        ("PartitionName=q Nodes=n[1-5]", "no NodeName line defines n5"),
        ("PartitionName=q MaxTime=2h", "MaxTime: '2h' is not a duration"),
        ("PartitionName=q Default=maybe", "Default: 'maybe' is neither YES nor NO"),
        ("PartitionName=q OverSubscribe=NO:2", "OverSubscribe: NO takes no count"),
    ],
)
def test_errors(load, line, cause):
    with pytest.raises(ConfError) as refusal:
        load("PartitionName=p", line)
    assert f"/slurm.conf:2: {cause}" in refusal.value.detail
