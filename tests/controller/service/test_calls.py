"""The gRPC interface, as any program sees it."""

import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from rowel.controller.service import identity, scheduling
from rowel.controller.service.handlers import job_listing
from rowel.model import errors
from rowel.model.edits import ListEdit
from rowel.model.job_control import JobAction, JobFilter, Verb
from rowel.model.job_ids import JobId
from rowel.model.job_spec import JobChanges, JobSpec
from rowel.model.node import NodeAction, NodeChanges
from rowel.model.ordering import SortKey
from rowel.model.partition import PartitionChanges
from rowel.model.record import replace
from rowel.model.reservation import ReservationChanges
from rowel.model.step import ExitStatus
from rowel.proto import error_pb2, job_pb2, reservation_pb2, wire
from rowel.transport.tokens import Tokens

from support.cluster import eventually
from support.controller import Controller

ALICE, BOB = 2001, 2002
SCRIPT = b"#!/bin/sh\ntrue\n"
JOB = JobSpec(name="job", batch=True, work_dir="/")


def booking(days=1, nodes="n1", **changes):
    start = int(time.time()) + days * 86400
    return ReservationChanges(start, duration=3600, nodes=ListEdit.parse(nodes), **changes)


@pytest.fixture
def channel(controller):
    with (
        wire.socket_address(controller.address, wire.CONTROLLER_SOCKET) as path,
        grpc.insecure_channel(f"unix:{path}") as opened,
    ):
        yield opened


def token_for(controller, name, request):
    method = wire.SERVICE.methods_by_name[name]
    with (
        wire.socket_address(controller.address, wire.IDENTITY_SOCKET) as path,
        socket.socket(socket.AF_UNIX) as mint,
    ):
        mint.connect(path)
        mint.sendall(wire.call_digest(method, request.SerializeToString()))
        return mint.recv(256)


def raw_call(channel, name, request, token, *metadata):
    """The call's code, and the name of its cause."""
    method = wire.SERVICE.methods_by_name[name]
    try:
        stub = channel.unary_stream(wire.method_path(method))
        list(stub(request.SerializeToString(), metadata=[(wire.TOKEN_KEY, token), *metadata]))
    except grpc.RpcError as error:
        detail = error_pb2.ErrorDetail.FromString(dict(error.trailing_metadata())[wire.ERROR_KEY])
        return error.code().name, error_pb2.ErrorDetail.Cause.Name(detail.cause)
    return "OK", None


def create(controller, channel, name, changes, *metadata):
    request = wire.to_wire(reservation_pb2.ChangeReservationRequest, name=name, changes=changes)
    token = token_for(controller, "CreateReservation", request)
    return raw_call(channel, "CreateReservation", request, token, *metadata)


def test_of_concurrent_creates_one_wins_and_the_rest_already_exist(controller, channel):
    with ThreadPoolExecutor(12) as pool:
        codes = pool.map(
            lambda day: create(controller, channel, "same", booking(day))[0], range(1, 13)
        )
    assert sorted(codes) == ["ALREADY_EXISTS"] * 11 + ["OK"]
    assert [each.name for each in controller.client.reservations()] == ["same"]


@pytest.mark.parametrize(
    ("name", "changes", "answer"),
    [
        ("taken", booking(2), ("ALREADY_EXISTS", "DUPLICATE_RESERVATION")),
        ("new", booking(1), ("FAILED_PRECONDITION", "RESERVATION_OVERLAP")),
        ("new", booking(2, nodes="n9"), ("INVALID_ARGUMENT", "INVALID_NODE_NAME")),
        ("new", booking(2, flags=ListEdit.parse("sideways")), ("INVALID_ARGUMENT", "OTHER")),
        (
            "new",
            booking(2, users=ListEdit.parse("no-such-user")),
            ("INVALID_ARGUMENT", "INVALID_USER"),
        ),
        ("new", booking(-2), ("INVALID_ARGUMENT", "INVALID_TIME")),
    ],
)
def test_the_controller_itself_refuses_with_a_code_and_a_cause(
    controller, channel, name, changes, answer
):
    controller.client.create_reservation("taken", booking(1))
    assert create(controller, channel, name, changes) == answer
    assert [each.name for each in controller.client.reservations()] == ["taken"]


@pytest.mark.parametrize(
    ("error_type", "code"),
    [
        (errors.InvalidArgument, "INVALID_ARGUMENT"),
        (errors.NotFound, "NOT_FOUND"),
        (errors.AlreadyExists, "ALREADY_EXISTS"),
        (errors.FailedPrecondition, "FAILED_PRECONDITION"),
        (errors.PermissionDenied, "PERMISSION_DENIED"),
        (errors.Unauthenticated, "UNAUTHENTICATED"),
        (errors.ResourceExhausted, "RESOURCE_EXHAUSTED"),
        (errors.Unavailable, "UNAVAILABLE"),
        (ZeroDivisionError, "INTERNAL"),
    ],
)
def test_each_error_type_has_its_code(controller, channel, monkeypatch, error_type, code):
    def refuse(changes):
        raise error_type("größe " * 10_000)

    monkeypatch.setattr(identity, "look_up", refuse)
    assert create(controller, channel, "r", booking()) == (code, "OTHER")


def test_the_client_raises_the_type_that_the_controller_raised(controller):
    with pytest.raises(errors.NotFound, match="no reservation gone") as refusal:
        controller.client.delete_reservation("gone")
    assert refusal.value.cause is errors.Cause.INVALID_RESERVATION


def test_claiming_another_users_name_gains_nothing(controller, channel):
    claims = [("user", "root"), ("uid", "0"), ("authorization", "root")]
    with controller.acting_as(ALICE):
        assert create(controller, channel, "r", booking(), *claims)[0] == "PERMISSION_DENIED"
        request = reservation_pb2.DeleteReservationRequest(name="r")
        token = token_for(controller, "DeleteReservation", request)
        as_root = bytes(4) + token[4:]
        assert raw_call(channel, "DeleteReservation", request, as_root)[0] == "UNAUTHENTICATED"
        controller.client.submit(replace(JOB, submit_line="root", mail_user="root"), SCRIPT)
    (chunk,) = controller.client.list_jobs(JobFilter(), ["uid"])
    assert list(chunk.uid) == [ALICE]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_the_kernel_names_the_caller(cluster):
    program = (
        "import os, sys; from rowel.commands import launcher;"
        " from rowel.client import client, discovery;"
        " launcher.command_named('scontrol'); import encodings.utf_8_sig;"
        " os.setgid(65534); os.setuid(65534); launcher.scontrol()"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, "update", "NodeName=n1", "State=DRAIN", "Reason=mine"],
        env=cluster.environment | {"USER": "root", "LOGNAME": "root"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (1, "slurm_update error: Invalid user id\n")
    assert cluster.out("sinfo -h -o %t") == "idle"


def test_a_token_is_good_once_and_for_its_own_call(controller, channel):
    request = reservation_pb2.DeleteReservationRequest(name="a")
    token = token_for(controller, "DeleteReservation", request)
    other = reservation_pb2.DeleteReservationRequest(name="b")
    assert raw_call(channel, "DeleteReservation", other, token)[0] == "UNAUTHENTICATED"
    assert raw_call(channel, "DeletePartition", request, token)[0] == "UNAUTHENTICATED"
    assert raw_call(channel, "DeleteReservation", request, token)[0] == "NOT_FOUND"
    assert raw_call(channel, "DeleteReservation", request, token)[0] == "UNAUTHENTICATED"


def test_a_token_expires_and_serves_no_other_controller(monkeypatch):
    tokens = Tokens()
    token = tokens.mint(ALICE, ALICE, b"call")
    with pytest.raises(errors.Unauthenticated):
        Tokens().redeem(token, b"call")
    later = time.monotonic() + 60
    monkeypatch.setattr(time, "monotonic", lambda: later)
    with pytest.raises(errors.Unauthenticated, match="expired"):
        tokens.redeem(token, b"call")


def test_no_call_is_answered_without_a_token(channel):
    for method in wire.SERVICE.methods:
        request = wire.message_class(method.input_type)()
        assert raw_call(channel, method.name, request, b"")[0] == "UNAUTHENTICATED", method.name


@pytest.mark.parametrize(
    "call",
    [
        lambda client: client.create_reservation("r", booking(2)),
        lambda client: client.update_reservation("taken", ReservationChanges(duration=60)),
        lambda client: client.delete_reservation("taken"),
        lambda client: client.update_nodes("n1", NodeChanges(NodeAction.DRAIN, "mine")),
        lambda client: client.create_partition("mine", PartitionChanges()),
        lambda client: client.update_partition("batch", PartitionChanges()),
        lambda client: client.delete_partition("batch"),
        lambda client: client.reconfigure(),
        lambda client: client.script(JobId(1)),
        lambda client: next(client.watch_job(1)),
        lambda client: client.relinquish(1, ExitStatus()),
        lambda client: next(client.stream("WatchNode", node="n1")),
        lambda client: client.call("GetLaunch", node="n1", job_id=1, run=1, step="batch"),
        lambda client: client.call("ReportNode", node="n1"),
    ],
)
def test_an_ordinary_user_is_denied(controller, call):
    controller.client.create_reservation("taken", booking())
    with controller.acting_as(ALICE):
        controller.client.submit(JOB, SCRIPT)
    with controller.acting_as(BOB), pytest.raises(errors.PermissionDenied):
        call(controller.client)


def test_only_its_owner_or_an_administrator_changes_a_job(controller):
    client, job = controller.client, JobFilter((JobId(1),))
    renamed = JobChanges(JobSpec(name="new"), ("name",))
    with controller.acting_as(ALICE):
        client.submit(JOB, SCRIPT)
        assert client.update_jobs(job, renamed).failures == ()
    with controller.acting_as(BOB):
        assert client.update_jobs(job, renamed).failures[0].cause == "INVALID_USER"
        assert client.control_jobs(job, JobAction(Verb.CANCEL)).failures[0].cause == "ACCESS_DENIED"
    assert client.control_jobs(job, JobAction(Verb.CANCEL)).failures == ()


def test_a_retry_takes_effect_once_even_across_a_restart(tmp_path, monkeypatch):
    controller = Controller(tmp_path, monkeypatch)
    for _ in range(2):
        with controller:
            receipt = controller.client.call("SubmitJob", request_id="one", spec=JOB, script=SCRIPT)
            (chunk,) = controller.client.list_jobs(JobFilter(), ["id"])
            assert (receipt.job_id, list(chunk.id)) == (1, [1])


def test_a_listing_is_sorted_and_has_only_the_columns_asked_for(controller, monkeypatch):
    monkeypatch.setattr(job_listing, "CHUNK_ROWS", 2)
    for name in "bca":
        controller.client.submit(replace(JOB, name=name), SCRIPT)
    chunks = list(controller.client.list_jobs(JobFilter(), ["id"], [SortKey("name", True)]))
    assert chunks == [job_pb2.JobColumns(rows=2, id=[2, 1]), job_pb2.JobColumns(rows=1, id=[3])]
    with pytest.raises(errors.InvalidArgument, match="no column reader"):
        list(controller.client.list_jobs(JobFilter(), ["reader"]))


def test_reflection_lists_the_service(channel):
    assert wire.SERVICE.full_name in ProtoReflectionDescriptorDatabase(channel).get_services()


def test_a_failed_pass_is_reported_and_the_next_one_runs(controller, channel, monkeypatch):
    def health():
        answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        return health_pb2.HealthCheckResponse.ServingStatus.Name(answer.status)

    def reasons():
        return [
            r
            for chunk in controller.client.list_jobs(JobFilter(), ["reason"])
            for r in chunk.reason
        ]

    eventually(health, "SERVING")
    with monkeypatch.context() as broken:
        broken.setattr(scheduling, "Pass", None)
        controller.client.submit(JOB, SCRIPT)
        eventually(health, "NOT_SERVING")
        assert controller.client.describe().scheduler_fault.startswith("the last pass failed")
        ping = subprocess.run(
            [
                sys.executable,
                "-m",
                "rowel.commands.launcher",
                "scontrol",
                "--controller",
                controller.address,
                "ping",
            ],
            capture_output=True,
            text=True,
        )
        assert ping.returncode == 1
        assert "no job is being started: the last pass failed" in ping.stderr
        assert reasons() == ["None"]
    eventually(health, "SERVING")
    assert reasons()[0].startswith("Nodes required for job are DOWN")


def test_jobs_that_are_submitted_together_are_all_taken_or_none(controller):
    client, good = controller.client, (JOB, SCRIPT, None)
    with pytest.raises(errors.InvalidArgument, match="no partition nosuch"):
        client.submit_together([good, (replace(JOB, partitions=("nosuch",)), SCRIPT, None)])
    with pytest.raises(errors.InvalidArgument, match="more than 64"):
        client.submit_together([good] * 65)
    assert client.submit_together([good, (JOB, b"#!/bin/other", None)]) == range(1, 3)
    assert client.script(JobId(2)) == b"#!/bin/other"
