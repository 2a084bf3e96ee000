"""Records and messages are converted by field name, so their names must agree."""

import socket

import msgspec.inspect
import pytest

from rowel.model import (
    advice,
    assignment,
    cluster_info,
    job_control,
    job_spec,
    node,
    reservation,
    step,
)
from rowel.model.errors import Cause
from rowel.model.host import HostView, Ping
from rowel.model.node_view import NodeView
from rowel.model.partition import PartitionChanges, PartitionView
from rowel.proto import (
    advice_pb2,
    agent_pb2,
    cluster_pb2,
    common_pb2,
    error_pb2,
    host_pb2,
    job_pb2,
    node_pb2,
    partition_pb2,
    reservation_pb2,
    wire,
)

PAIRS = [
    (advice.Estimate, advice_pb2.Estimate),
    (advice.Explanation, advice_pb2.Explanation),
    (advice.Impact, advice_pb2.Impact),
    (advice.Offers, advice_pb2.Offers),
    (job_spec.JobChanges, job_pb2.JobChanges),
    (job_spec.Payload, job_pb2.Payload),
    (job_control.JobFilter, job_pb2.JobFilter),
    (job_control.JobAction, job_pb2.JobAction),
    (job_control.Receipt, common_pb2.Receipt),
    (HostView, host_pb2.Host),
    (Ping, host_pb2.Ping),
    (step.StepSpec, job_pb2.StepSpec),
    (cluster_info.JobStatus, job_pb2.JobStatus),
    (cluster_info.ClusterInfo, cluster_pb2.ClusterInfo),
    (NodeView, node_pb2.Node),
    (node.NodeChanges, node_pb2.NodeChanges),
    (PartitionView, partition_pb2.Partition),
    (PartitionChanges, partition_pb2.PartitionChanges),
    (reservation.ReservationView, reservation_pb2.Reservation),
    (reservation.ReservationChanges, reservation_pb2.ReservationChanges),
    (assignment.NodeOrders, agent_pb2.NodeOrders),
    (assignment.Launch, agent_pb2.Launch),
    (assignment.Report, agent_pb2.Report),
]


def innermost(kind):
    match kind:
        case msgspec.inspect.UnionType():
            return innermost(kind.types[0])
        case msgspec.inspect.VarTupleType():
            return innermost(kind.item_type)
    return kind


def check_agreement(record, message):
    assert {field.name for field in record.fields} == set(message.fields_by_name), message.name
    for field in record.fields:
        wire_field = message.fields_by_name[field.name]
        assert field.default is not None or wire_field.has_presence, wire_field.full_name
        if wire_field.message_type:
            check_agreement(innermost(field.type), wire_field.message_type)


@pytest.mark.parametrize(("record", "message"), PAIRS)
def test_a_record_and_its_message_have_the_same_fields(record, message):
    check_agreement(msgspec.inspect.type_info(record), message.DESCRIPTOR)


def test_every_cause_has_a_number():
    assert set(error_pb2.ErrorDetail.Cause.keys()) == set(Cause.__members__)


@pytest.mark.parametrize("memory", [None, 0, 5])
def test_zero_and_absent_stay_apart(memory):
    spec = job_spec.JobSpec(shape=job_spec.Shape(memory_per_node=memory), requeue=False)
    assert wire.from_wire(wire.to_wire(job_pb2.JobSpec, spec), job_spec.JobSpec) == spec


def test_a_socket_may_lie_deeper_than_the_kernel_allows(tmp_path):
    folder = tmp_path / ("deep" * 40)
    folder.mkdir()
    with wire.socket_address(str(folder), "s") as path, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path)
    assert (folder / "s").is_socket()
