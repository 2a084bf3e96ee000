"""`rowel up` pays nothing for the hosts that it does not have."""

import psutil


def test_it_opens_no_port_loads_no_cryptography_and_invites_nobody(cluster):
    controller = psutil.Process(cluster.pid("controller"))
    for daemon in (controller, controller.parent(), psutil.Process(cluster.pid("agent-n1"))):
        assert daemon.net_connections("inet") == []
        assert not [each.path for each in daemon.memory_maps() if "/cryptography/" in each.path]
    refused = cluster.shell("rowel invite n1")
    assert (refused.status, "they need `rowel controller`" in refused.err) == (1, True)
