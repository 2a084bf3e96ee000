"""However a call ends, its request is freed at once."""

from contextlib import suppress

import psutil
import pytest

from rowel.model.errors import RowelError
from rowel.proto import wire

from support.cluster import Cluster

LARGE = "x" * (3 << 20)
CALLS = 60


def job(**spec):
    return {"spec": {"batch": True, "work_dir": "/", **spec}, "script": f"#!{LARGE}".encode()}


ENDINGS = {
    "refused at the entrance": ("ListJobs", {"columns": [LARGE] + [""] * 2000}),
    "refused by a handler": ("SubmitJob", job(work_dir="relative")),
    "refused by the writer": ("SubmitJob", job(partitions=["none"])),
    "refused for one job": (
        "ControlJobs",
        {"filter": {"names": [LARGE, "wrap"]}, "action": {"verb": "RESUME"}},
    ),
    "refused in a thread": ("TestJob", job(partitions=["none"])),
    "refused in a stream": ("GetHistory", {"subject": "NODE", "name": LARGE}),
    "malformed": ("ControlJobs", {"filter": {"names": [LARGE]}, "action": {"verb": "?"}}),
    "answered": ("TestJob", job()),
    "listed": ("ListJobs", {"filter": {"names": [LARGE]}}),
    "hung up on": ("Watch", {"filter": {"names": [LARGE]}}),
}


@pytest.fixture(scope="module")
def cluster():
    with Cluster() as running:
        running.submit("-H --wrap true")
        yield running


@pytest.mark.parametrize(("name", "fields"), ENDINGS.values(), ids=ENDINGS)
def test_a_call_leaves_nothing_behind(cluster, name, fields):
    method, connection = wire.SERVICE.methods_by_name[name], cluster.client.connection
    request = wire.message_class(method.input_type)(**fields)
    controller = psutil.Process(cluster.pid("controller"))
    before = controller.memory_info().rss
    for _ in range(CALLS):
        with suppress(RowelError):
            if method.server_streaming:
                next(connection.stream(name, request))
            else:
                connection.call(name, request)
    assert controller.memory_info().rss - before < CALLS * len(LARGE) / 2
