"""One user's flood of calls waits in a line of its own. Order and counts show it, and no clock."""

import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from rowel.controller.service.entrance import allowances
from rowel.controller.service.entrance.allowances import CALLS_AT_WORK, LISTINGS_AT_WORK, Allowance
from rowel.controller.service.handlers.table import HANDLERS
from rowel.controller.state import job_actions
from rowel.model.errors import ResourceExhausted
from rowel.model.job_control import JobAction, JobFilter, Verb
from rowel.model.job_spec import JobSpec
from rowel.proto import wire
from rowel.transport import minting

from support.cluster import eventually
from support.controller import Controller

GREEDY, MODEST, ROOT = 2001, 2002, 0
HELD = JobSpec(hold=True, work_dir="/")
FIELDS = {
    "SubmitJob": {"spec": HELD},
    "DescribeCluster": {},
    "ListJobs": {"columns": ["id"]},
    "SearchJobs": {},
    "ListAssociations": {"consumption_seconds": 60},
    "ExplainJob": {"job": {"id": 1}},
    "ReportNode": {"node": "n1"},
}


def call(client, name):
    if wire.SERVICE.methods_by_name[name].server_streaming:
        return list(client.stream(name, **FIELDS[name]))
    return client.call(name, **FIELDS[name])


class Flood:
    """Many calls of one user's, of which those that are let in stay at work until released."""

    def __init__(self, monkeypatch, name, uid):
        self.name, self.uid = name, uid
        self.arrived, self.let_in, self.release = [], [], threading.Event()
        handle, holding = HANDLERS[name], Allowance.holding

        async def linger(user):
            self.let_in.append(user.uid)
            while user.uid == uid and not self.release.is_set():
                await asyncio.sleep(0.05)

        async def unary(context, request, user):
            await linger(user)
            return await handle(context, request, user)

        async def stream(context, request, user):
            await linger(user)
            async for message in handle(context, request, user):
                yield message

        streams = wire.SERVICE.methods_by_name[name].server_streaming
        monkeypatch.setitem(HANDLERS, name, stream if streams else unary)
        monkeypatch.setattr(
            Allowance, "holding", lambda *given: self.arrived.append(1) or holding(*given)
        )

    def begin(self, controller, stack, size):
        controller.client.connection.patience = 60
        pool, before = stack.enter_context(ThreadPoolExecutor(size)), len(self.arrived)
        stack.callback(self.release.set)
        with controller.acting_as(self.uid):
            calls = [pool.submit(call, controller.client, self.name) for _ in range(size)]
            eventually(lambda: len(self.arrived) - before, size)
        return calls


@pytest.mark.parametrize(
    ("name", "at_work"),
    [
        *((name, CALLS_AT_WORK) for name in ("SubmitJob", "DescribeCluster", "ExplainJob")),
        *((name, LISTINGS_AT_WORK) for name in ("ListJobs", "SearchJobs", "ListAssociations")),
    ],
)
def test_another_user_passes_a_flood_which_is_then_served(tmp_path, monkeypatch, name, at_work):
    flood = Flood(monkeypatch, name, GREEDY)
    with Controller(tmp_path, monkeypatch) as controller, ExitStack() as stack:
        controller.client.submit(HELD)
        flood.let_in.clear()
        calls = flood.begin(controller, stack, at_work + 8)
        with controller.acting_as(MODEST):
            call(controller.client, name)
        assert flood.let_in == [GREEDY] * at_work + [MODEST]
        flood.release.set()
        assert [each.exception() for each in calls] == [None] * len(calls)


def test_agents_neither_wait_nor_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(allowances, "MAX_OPEN_CALLS", 1)
    flood, size = Flood(monkeypatch, "ReportNode", ROOT), CALLS_AT_WORK + 8
    with Controller(tmp_path, monkeypatch) as controller, ExitStack() as stack:
        flood.begin(controller, stack, size)
        assert flood.let_in == [ROOT] * size
        assert controller.client.describe().next_job_id == 1


def test_streams_that_wait_take_no_turn_and_count_towards_the_limit(controller, monkeypatch):
    most, client = CALLS_AT_WORK + 8, controller.client
    monkeypatch.setattr(allowances, "MAX_OPEN_CALLS", most)

    def is_served():
        try:
            return bool(client.describe())
        except ResourceExhausted:
            return False

    with ExitStack() as stack, controller.acting_as(GREEDY):
        for _ in range(most):
            job_id = client.submit(HELD).job_id
            next(stream := stack.enter_context(closing(client.stream("WatchJob", job_id=job_id))))
        with pytest.raises(ResourceExhausted, match=f"{most} calls open"):
            client.submit(HELD)
        with controller.acting_as(MODEST):
            assert is_served()
        with controller.acting_as(GREEDY):
            stream.close()
            eventually(is_served, True)


def test_only_so_many_jobs_are_denied_one_by_one(controller, monkeypatch):
    monkeypatch.setattr(job_actions, "MAX_DENIED_JOBS", 2)
    client, cancel = controller.client, JobAction(Verb.CANCEL)
    for _ in range(3):
        client.submit(HELD)
    with controller.acting_as(GREEDY):
        own = client.submit(HELD).job_id
        failures = client.control_jobs(JobFilter(states=("PENDING",)), cancel).failures
    assert [each.job for each in failures] == ["1", "2"]
    (chunk,) = client.list_jobs(JobFilter(states=("CANCELLED",)), ["id"])
    assert chunk.id == [own]


def test_the_bytes_of_open_calls_are_counted():
    allowance = Allowance()
    for _ in range(2):
        with allowance.holding(allowances.MAX_OPEN_BYTES), pytest.raises(ResourceExhausted):
            ExitStack().enter_context(allowance.holding(1))


def test_a_stalled_listing_holds_up_no_other_until_there_are_too_many(monkeypatch):
    monkeypatch.setattr(allowances, "_LISTING_PATIENCE", 0)

    async def rows():
        yield "first"
        yield "second"

    async def check():
        allowance = Allowance()
        stalled = [allowance.listing(rows()) for _ in range(allowances.MAX_OPEN_LISTINGS)]
        assert {await anext(each) for each in stalled} == {"first"}
        with pytest.raises(ResourceExhausted, match="listings open"):
            await anext(allowance.listing(rows()))
        await stalled[0].aclose()
        assert [each async for each in allowance.listing(rows())] == ["first", "second"]

    asyncio.run(check())


def test_a_users_watchers_work_one_after_another():
    order = []

    async def watch(allowance, name):
        async with allowance.watching():
            order.append(name)

    async def check():
        greedy = Allowance()
        await asyncio.gather(*(watch(greedy, "greedy") for _ in range(3)), watch(Allowance(), "me"))

    asyncio.run(check())
    assert order == ["greedy", "me", "greedy", "greedy"]


def test_the_oldest_of_too_many_silent_connections_is_hung_up_on(controller, monkeypatch):
    monkeypatch.setattr(minting, "MAX_SILENT_CONNECTIONS", 2)
    monkeypatch.setattr(minting, "_PATIENCE", 600)
    with ExitStack() as stack:
        path = stack.enter_context(wire.socket_address(controller.address, wire.IDENTITY_SOCKET))
        oldest, *rest = peers = [stack.enter_context(socket.socket(socket.AF_UNIX)) for _ in "abc"]
        for peer in peers:
            peer.connect(path)
            peer.settimeout(60)
        assert oldest.recv(256) == b""
        for peer in rest:
            peer.sendall(bytes(wire.DIGEST_BYTES))
            assert peer.recv(256)
