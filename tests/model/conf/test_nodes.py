import pytest

from rowel.model.conf.config import InitialState
from rowel.model.conf.syntax import ConfError
from rowel.model.node import NodeAction
from rowel.model.resources import format_counted


def test_defaults_add_up_and_reach_only_later_lines(load):
    config, _ = load(
        "NodeName=a",
        "nodename=default cpus=4 RealMemory=2k",
        "NodeName=b",
        "NodeName=DEFAULT CPUs=8",
        "NodeName=c RealMemory=100",
    )
    assert [(node.name, node.cpus, node.memory) for node in config.nodes[:3]] == [
        ("a", 1, 1),
        ("b", 4, 2048),
        ("c", 8, 100),
    ]


def test_hosts_addresses_and_ports_pair_up_with_the_names(load):
    config, _ = load("NodeName=a[10,9] NodeHostname=head NodeAddr=10.0.0.[1-2] Port=7001-7002")
    assert [(node.name, node.hostname, node.address, node.port) for node in config.nodes[:2]] == [
        ("a9", "head", "10.0.0.2", 7002),
        ("a10", "head", "10.0.0.1", 7001),
    ]


@pytest.mark.parametrize(
    ("keys", "cpus", "sockets"),
    [
        ("Procs=8", 8, 8),
        ("CPUs=16 CoresPerSocket=4 ThreadsPerCore=2", 16, 2),
        ("Sockets=2 CoresPerSocket=4 ThreadsPerCore=2", 16, 2),
        ("Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 CPUs=8", 8, 2),
        ("Boards=2 SocketsPerBoard=2 CoresPerSocket=4", 16, 4),
        ("Boards=2 Sockets=2 CoresPerSocket=4", 16, 4),
    ],
)
def test_processors(load, keys, cpus, sockets):
    config, ignored = load(f"NodeName=a {keys}")
    assert (config.nodes[0].cpus, config.nodes[0].sockets, ignored) == (cpus, sockets, [])


def test_a_lines_sockets_replace_the_default_under_either_name(load):
    config, _ = load("NodeName=DEFAULT Sockets=2", "NodeName=a SocketsPerBoard=4")
    assert config.nodes[0].sockets == 4


def test_cpus_that_fit_no_count_give_way_and_are_listed(load):
    config, ignored = load("NodeName=a Sockets=2 CoresPerSocket=2 CPUs=3")
    assert config.nodes[0].cpus == 4
    assert ignored == ["1: CPUs=3 (sockets, cores and threads make 4)"]


def test_generic_resources(load):
    config, ignored = load(
        "NodeName=a Gres=gpu:t4:2(S:0,1),net:lustre:no_consume:4K,vram:no_consume:2 CpuBind=core"
    )
    assert format_counted(config.nodes[0].gres) == "gpu:t4:2,net:lustre:4096,vram:2"
    assert ignored == ["1: CpuBind", "1: Gres=no_consume"]


def test_nodes_that_begin_out_of_service(load):
    config, ignored = load(
        'DownNodes=n1 Reason="bad fan"',
        "DownNodes=n2 State=drained",
        "NodeName=a State=CLOUD",
        "NodeName=b State=UNKNOWN",
    )
    assert set(config.initial_states) == {
        InitialState("n1", NodeAction.DOWN, "bad fan"),
        InitialState("n2", NodeAction.DRAIN, "Set in slurm.conf"),
        InitialState("a", NodeAction.FUTURE, "Set in slurm.conf"),
    }
    assert ignored == ["3: State=CLOUD"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("NodeName=a,a", "node a is defined twice"),
        ("NodeName=", "NodeName names no node"),
        ("NodeName=all", "a node cannot be called ALL"),
        ("NodeName=a[1-", "invalid host list"),
        ("NodeName=a[1-3] NodeAddr=x,y", "NodeAddr gives 2 values for 3 nodes"),
        ("NodeName=a RealMemory=64G", "RealMemory: '64G' is not a whole number"),
        ("NodeName=a Sockets=999 CoresPerSocket=999", "a node cannot have 998001 CPUs"),
        ("NodeName=a RealMemroy=1", "unknown setting RealMemroy; did you mean RealMemory?"),
        ("DownNodes=n5", "no NodeName line defines n5"),
        ("NodeSet=n1 Nodes=n2", "n1 is the name of a node or of another node set"),
    ],
)
def test_errors(load, line, cause):
    with pytest.raises(ConfError) as refusal:
        load(line)
    assert f"/slurm.conf:1: {cause}" in refusal.value.detail
