"""Who may make each call, and which calls tell a job's secrets."""

import io
import time
from typing import NamedTuple

import grpc
import pytest

from rowel.controller.accounting.tables import JOBS
from rowel.controller.log.backup import Backup, Part
from rowel.model import errors
from rowel.model.associations import AdminLevel, AssociationChanges, Change
from rowel.model.edits import ListEdit
from rowel.model.job_control import JobAction, JobFilter, Verb
from rowel.model.job_ids import JobId
from rowel.model.job_spec import JobChanges, JobSpec, Payload
from rowel.model.node import NodeChanges
from rowel.model.record import replace
from rowel.model.reservation import ReservationChanges
from rowel.model.step import StepSpec
from rowel.proto import job_pb2, wire

from support.cluster import eventually
from support.controller import Controller

# Agents run as the cluster's owner, here root. The administrator has only an AdminLevel.
UIDS = {"owner": 2001, "other": 2002, "administrator": 65534, "agent": 0}
ANYONE = frozenset(UIDS)
OWNER_OR_ADMINISTRATORS = ANYONE - {"other"}
ADMINISTRATORS = frozenset({"administrator", "agent"})
AGENTS = ROOT = frozenset({"agent"})
OWNER = frozenset({"owner"})

SECRET = b"open-sesame"
SCRIPT = b"#!/bin/sh\necho " + SECRET
PAYLOAD = Payload((b"true",), (b"KEY=" + SECRET,))
JOB = JobSpec(name="job", batch=True, work_dir="/", time_limit=60)
RUNNING, HELD = 1, 2
NOW = int(time.time())
BOOKING = ReservationChanges(NOW + 86400, duration=60, nodes=ListEdit.parse("n2"))
COLUMNS = [each.name for each in job_pb2.JobColumns.DESCRIPTOR.fields[1:]]


class Row(NamedTuple):
    method: str
    allowed: frozenset[str]
    fields: dict = {}  # noqa: RUF012
    # What those who are allowed meet next, where the call is made to change nothing.
    then: type | None = None
    tells_secret: bool = False


def to_held(**fields):
    return {"filter": JobFilter((JobId(HELD),)), **fields}


def changing(**values):
    return to_held(changes=JobChanges(JobSpec(**values), tuple(values)))


def submitting(**values):
    return {"spec": replace(JOB, hold=True, **values), "script": b"#!/bin/sh"}


TAKEN, GONE = errors.AlreadyExists, errors.NotFound
TABLE = [
    Row("SubmitJob", ANYONE, submitting()),
    Row("SubmitJobs", ANYONE, {"submissions": [submitting()]}),
    Row("SubmitJobs", ADMINISTRATORS, {"submissions": [submitting(), submitting(nice=-1)]}),
    Row("SubmitJob", ADMINISTRATORS, submitting(nice=-1)),
    Row("SubmitJob", ADMINISTRATORS, submitting(priority=9)),
    Row("SubmitJob", ADMINISTRATORS, submitting(admin_comment="mine")),
    Row("ControlJobs", OWNER_OR_ADMINISTRATORS, to_held(action=JobAction(Verb.USER_HOLD))),
    *(
        Row("ControlJobs", who, to_held(action=JobAction(verb, 10)), errors.FailedPrecondition)
        for who, verbs in (
            (OWNER_OR_ADMINISTRATORS, (Verb.SIGNAL, Verb.REQUEUE, Verb.REQUEUE_HOLD)),
            (ADMINISTRATORS, (Verb.SUSPEND, Verb.RESUME)),
        )
        for verb in verbs
    ),
    Row("UpdateJobs", OWNER_OR_ADMINISTRATORS, changing(comment="new")),
    Row("UpdateJobs", ADMINISTRATORS, changing(admin_comment="new")),
    Row("UpdateJobs", ADMINISTRATORS, changing(time_limit=30 * 86400)),
    Row("ListJobs", ANYONE, {"columns": COLUMNS}),
    Row("ListJobs", ANYONE, {"columns": COLUMNS, "row_per_step": True}),
    Row("GetScript", OWNER_OR_ADMINISTRATORS, {"job": JobId(RUNNING)}, tells_secret=True),
    Row("WatchJob", OWNER_OR_ADMINISTRATORS, {"job_id": RUNNING}),
    Row("Watch", ANYONE, {"columns": COLUMNS, "with_cluster": True}),
    Row("CreateStep", OWNER, {"job_id": RUNNING, "spec": StepSpec(), "payload": PAYLOAD}),
    Row("Relinquish", OWNER_OR_ADMINISTRATORS, {"job_id": RUNNING}, errors.FailedPrecondition),
    Row("CreateReservation", ADMINISTRATORS, {"name": "taken", "changes": BOOKING}, TAKEN),
    Row("UpdateReservation", ADMINISTRATORS, {"name": "taken", "changes": {"comment": "new"}}),
    Row("DeleteReservation", ADMINISTRATORS, {"name": "gone"}, GONE),
    Row("ListReservations", ANYONE),
    Row("ListOccurrences", ANYONE, {"start": NOW, "end": NOW + 10**6}),
    Row("UpdateNodes", ADMINISTRATORS, {"nodes": "n2", "changes": NodeChanges(comment="new")}),
    Row("ListNodes", ANYONE),
    Row("CreatePartition", ADMINISTRATORS, {"name": "batch"}, TAKEN),
    Row("UpdatePartition", ADMINISTRATORS, {"name": "batch"}),
    Row("DeletePartition", ADMINISTRATORS, {"name": "batch"}, errors.FailedPrecondition),
    Row("ListPartitions", ANYONE),
    Row("DescribeCluster", ANYONE),
    Row("Reconfigure", ADMINISTRATORS),
    Row("Backup", ROOT, tells_secret=True),
    Row("Restore", ROOT),
    Row("TestJob", ANYONE, {"spec": JOB, "script": b"#!/bin/sh"}),
    Row("ExplainJob", ANYONE, {"job": JobId(HELD)}),
    Row("ListMaintenanceAhead", ANYONE, {"job": JobId(HELD)}),
    Row("ListOffers", ANYONE),
    Row("TryCreateReservation", ADMINISTRATORS, {"name": "taken", "changes": BOOKING}, TAKEN),
    Row("TryUpdateReservation", ADMINISTRATORS, {"name": "taken", "changes": {"comment": "try"}}),
    Row("TryDeleteReservation", ADMINISTRATORS, {"name": "taken"}),
    # One machine has no hosts to keep. tests/hosts has who may do so where there are several.
    Row("InviteHost", ANYONE, {"name": "new", "lifetime": 60}, errors.FailedPrecondition),
    Row("RemoveHost", ANYONE, {"name": "old"}, errors.FailedPrecondition),
    Row("ListHosts", ANYONE),
    Row("PingControllers", ANYONE),
    Row(
        "SearchJobs",
        ANYONE,
        {"search": {"start": 0, "with_steps": True}, "columns": [*JOBS.columns]},
    ),
    Row("GetHistory", ANYONE, {"subject": "job", "name": str(RUNNING)}),
    Row("ListAssociations", ANYONE, {"consumption_seconds": 60}),
    Row(
        "ChangeAssociations",
        ADMINISTRATORS,
        {"changes": AssociationChanges(Change.MODIFY_ACCOUNTS, accounts=("root",), shares=2)},
    ),
    Row("GetStatistics", ANYONE),
    Row("GetStatistics", ADMINISTRATORS, {"reset": True}),
    Row("WatchNode", AGENTS, {"node": "n1"}),
    Row(
        "GetLaunch",
        AGENTS,
        {"node": "n1", "job_id": RUNNING, "run": 1, "step": "batch"},
        tells_secret=True,
    ),
    Row("ReportNode", AGENTS, {"node": "n1"}),
]
ENDLESS = ("WatchJob", "Watch", "WatchNode")
# A change to several jobs, and a dry run, tell of a refusal in their answer.
REFUSALS = {
    "ACCESS_DENIED": errors.PermissionDenied,
    "INVALID_USER": errors.PermissionDenied,
    "DUPLICATE_RESERVATION": TAKEN,
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with (
        pytest.MonkeyPatch.context() as patch,
        Controller(tmp_path_factory.mktemp("site"), patch) as running,
    ):
        client = running.client
        orders = client.stream("WatchNode", node="n1")
        next(orders)
        client.create_reservation("taken", BOOKING)
        level = AdminLevel.ADMINISTRATOR
        client.change_associations(
            AssociationChanges(Change.ADD_USERS, ("nobody",), ("root",), admin_level=level)
        )
        with running.acting_as(UIDS["owner"]):
            client.submit(JOB, SCRIPT, PAYLOAD)
            client.submit(replace(JOB, hold=True), SCRIPT, PAYLOAD)
        eventually(lambda: next(client.watch_job(RUNNING)).state, "RUNNING")
        yield running
        orders.close()


def answers(client, row):
    if not wire.SERVICE.methods_by_name[row.method].server_streaming:
        return [client.call(row.method, **row.fields)]
    stream = client.stream(row.method, **row.fields)
    found = [next(stream)] if row.method in ENDLESS else list(stream)
    stream.close()
    return found


def outcome(client, row):
    """The type of the refusal, if any, and whether the answer gives the secret away."""
    try:
        found = answers(client, row)
    except errors.RowelError as error:
        return type(error), SECRET.decode() in error.detail
    failures = [*getattr(found[0], "failures", ()), getattr(found[0], "refusal", None)]
    causes = [each.cause for each in failures if each and each.cause]
    refusal = REFUSALS.get(causes[0], errors.FailedPrecondition) if causes else None
    return refusal, SECRET in contents(row, found)


def contents(row, found):
    if row.method != "Backup":
        return b"".join(each.SerializeToString() for each in found)
    backup = Backup(io.BytesIO(b"".join(piece.data for piece in found)), "the backup")
    return b"".join(backup.bodies(Part.BLOB))


def test_every_call_has_a_row():
    assert {row.method for row in TABLE} == set(wire.SERVICE.methods_by_name)


@pytest.mark.parametrize("row", TABLE, ids=lambda row: row.method)
def test_who_may(site, row):
    for caller, uid in UIDS.items():
        with site.acting_as(uid):
            found = outcome(site.client, row)
        if caller in row.allowed:
            assert found == (row.then, row.tells_secret), caller
        else:
            assert found == (errors.PermissionDenied, False), caller


def test_nobody_may_without_a_token(site):
    with (
        wire.socket_address(site.address, wire.CONTROLLER_SOCKET) as path,
        grpc.insecure_channel(f"unix:{path}") as channel,
    ):
        for row in TABLE:
            method = wire.SERVICE.methods_by_name[row.method]
            request = wire.to_wire(wire.message_class(method.input_type), **row.fields)
            with pytest.raises(grpc.RpcError) as refusal:
                next(channel.unary_stream(wire.method_path(method))(request.SerializeToString()))
            assert refusal.value.code() is grpc.StatusCode.UNAUTHENTICATED, row.method
