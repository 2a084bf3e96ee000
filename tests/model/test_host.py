"""What slurm.conf says of hosts."""

import pytest

from rowel.model import host
from rowel.model.conf.settings import Settings
from rowel.model.errors import InvalidArgument
from rowel.model.node import NodeSpec


@pytest.mark.parametrize(
    ("text", "target", "on_loopback"),
    [
        ("head", "head:6817", False),
        ("head(head.lab.example.)", "head.lab.example.:6817", False),
        ("head(127.0.0.2)", "127.0.0.2:6817", True),
        ("head(::1)", "[::1]:6817", True),
        ("localhost", "localhost:6817", True),
    ],
)
def test_where_a_controller_is(text, target, on_loopback):
    settings = Settings(controller_hosts=(text,), controller_port="6817-6820")
    host.check_controllers(settings)
    [found] = host.controllers(settings)
    assert (found.target(host.controller_port(settings)), found.on_loopback) == (
        target,
        on_loopback,
    )


@pytest.mark.parametrize("line", ["", "a(", "a)", "a()", "(a)", "a(b..c)", "a(b/c)", "a a(b)"])
def test_a_controller_that_cannot_be_is_refused(line):
    with pytest.raises(InvalidArgument, match="SlurmctldHost"):
        host.check_controllers(Settings(controller_hosts=tuple(line.split())))


def test_nodes_on_localhost_are_the_first_controllers():
    settings = Settings(controller_hosts=("head(10.0.0.1)", "spare"))
    nodes = [NodeSpec("a", "localhost", "localhost"), NodeSpec("b", "box", "10.0.0.9")]
    assert [host.host_of(node, settings) for node in nodes] == ["head", "box"]
    assert host.configured("box", nodes, settings) == ("compute", ("box", "10.0.0.9"))
