"""gres.conf and cgroup.conf."""

import pytest

from rowel.model.conf.syntax import ConfError
from rowel.model.containment import CgroupSettings
from rowel.model.devices import device_ids, visibility

NODES = ("NodeName=g[1-2] Gres=gpu:a:2,gpu:b:1,fpga:3", "NodeName=h1 Gres=gpu:2")
TYPED = "NodeName=g[1-2] Name=gpu Type=a File=/dev/x[0-1]\n"


@pytest.fixture
def with_gres(load, tmp_path):
    def with_gres(text):
        (tmp_path / "gres.conf").write_text(text)
        config, ignored = load(*NODES)
        return {node.name: node for node in config.nodes}, ignored

    return with_gres


def test_gpus_are_numbered_without_the_file(load):
    node = load(*NODES)[0].nodes[0]
    assert device_ids(node) == {"gpu:a": (0, 1), "gpu:b": (2,)}
    assert visibility(node, [2])["ROCR_VISIBLE_DEVICES"] == "2"


def test_devices_go_by_their_place_or_by_nvidias_number(with_gres):
    nodes, ignored = with_gres(
        "NodeName=g[1-2] Name=gpu Type=b File=/dev/y Flags=amd_gpu_env\n"
        + TYPED
        + "nodename=h1 name=gpu type=c file=/dev/nvidia[2-3]\nName=fpga Count=3"
    )
    assert device_ids(nodes["g2"]) == {"gpu:a": (1, 2), "gpu:b": (0,)}
    assert device_ids(nodes["h1"]) == {"gpu": (2, 3)}
    assert visibility(nodes["g1"], [0, 1]) == {"ROCR_VISIBLE_DEVICES": "0,1"}
    assert (visibility(nodes["n1"], []), ignored) == ({}, [])


def test_what_has_no_effect_is_listed(with_gres):
    _, ignored = with_gres(
        "AutoDetect=nvml\nNodeName=h1,n1 Name=gpu File=/dev/x[0-2] Cores=0-3 Flags=explicit\n"
        "Name=shard Count=8\nName=nic\nNodeName=h1 AutoDetect=off"
    )
    assert [line.partition(" (")[0] for line in ignored] == [
        *("1: AutoDetect=nvml", "2: Cores", "2: Flags=explicit", "2: Name=gpu", "2: File"),
        *("3: Name=shard", "4: Name=nic"),
    ]


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("Name=gpu Flie=/dev/x", "unknown setting Flie; did you mean File"),
        ("File=/dev/x", "Name is missing"),
        ("Name=gpu File=x", "not an absolute path"),
        ("Name=gpu File=/dev/x[0-1] Count=3", "Count=3, but File names 2"),
        ("Name=gpu Count=many", "Count: 'many'"),
        ("Name=gpu Flags=fast", "Flags: 'fast'"),
        ("Name=gpu Name=fpga", "Name is given twice"),
        ("Name=gpu MultipleFiles=/dev/x,/dev/y", "MultipleFiles: Rowel cannot"),
        ("NodeName=g1 Name=gpu Type=b File=/dev/x1", "/dev/x1 is declared twice"),
        ("NodeName=g1 Name=gpu Type=b", "all or none must have File"),
        ("NodeName=g1 Name=gpu Type=c File=/dev/y", "Gres=gpu:b:1, and this file declares 0"),
    ],
)
def test_an_error_names_its_line(with_gres, line, why):
    with pytest.raises(ConfError, match=f"gres.conf:2: .*{why}"):
        with_gres(TYPED + line)


def test_cgroup_conf_needs_its_plugin(load, tmp_path):
    (tmp_path / "cgroup.conf").write_text(
        "ConstrainRAMSpace=yes\nAllowedRAMSpace=101.5\nConstrainDevices=yes\nConstrainCores=no"
    )
    config, ignored = load("TaskPlugin=task/affinity,task/cgroup")
    assert config.settings.cgroup == CgroupSettings(memory=True, memory_percent=101.5)
    assert ignored == ["3: ConstrainDevices"]
    assert load()[1][0] == "1: ConstrainRAMSpace (slurm.conf lacks TaskPlugin=task/cgroup)"
    (tmp_path / "cgroup.conf").write_text("\nConstrainCores=maybe")
    with pytest.raises(ConfError, match=r"cgroup\.conf:2: ConstrainCores"):
        load()
