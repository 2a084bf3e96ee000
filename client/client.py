"""The controller's calls, in terms of the model's records."""

import os
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from itertools import count
from typing import Any

from rowel.client.connection import Connection
from rowel.model.accounting import Event, JobSearch, ReservationUse, Subject
from rowel.model.advice import Estimate, Explanation, Obstacle, Obstacles, Offers
from rowel.model.associations import AssociationChanges, Associations
from rowel.model.calendar import Series
from rowel.model.cluster_info import ClusterInfo, JobStatus
from rowel.model.errors import InvalidArgument
from rowel.model.host import HostView, Ping
from rowel.model.job_control import JobAction, JobFilter, Receipt
from rowel.model.job_ids import JobId
from rowel.model.job_spec import JobChanges, JobSpec, Payload
from rowel.model.node import NodeChanges
from rowel.model.node_view import NodeView
from rowel.model.ordering import SortKey
from rowel.model.partition import PartitionChanges, PartitionView
from rowel.model.reservation import ReservationChanges, ReservationView
from rowel.model.statistics import Statistics
from rowel.model.step import ExitStatus, StepSpec
from rowel.proto import job_pb2, wire
from rowel.proto.wire import from_wire


class Client:
    """Every method raises a `RowelError` when the controller refuses, or cannot be reached."""

    def __init__(self, connection: Connection, seed: str | None = None) -> None:
        """Clients of one `seed` number their changes alike, so one can repeat the other's."""
        self.connection = connection
        self._seed, self._numbers = seed, count()

    def submit(self, spec: JobSpec, script: bytes = b"", payload: Payload | None = None) -> Receipt:
        return self._change("SubmitJob", spec=spec, script=script, payload=payload)

    def test_job(
        self, spec: JobSpec, script: bytes = b"", payload: Payload | None = None
    ) -> Estimate:
        """When and where the job would start. Nothing is submitted."""
        return from_wire(self.call("TestJob", spec=spec, script=script, payload=payload), Estimate)

    def explain(self, job: JobId) -> Explanation:
        """Why the job waits, and what would start it now."""
        return from_wire(self.call("ExplainJob", job=job), Explanation)

    def maintenance_ahead(self, job: JobId) -> tuple[Obstacle, ...]:
        """Those that the job cannot start before. A busy controller names none."""
        return from_wire(self.call("ListMaintenanceAhead", job=job), Obstacles).obstacles

    def offers(self, partitions: Sequence[str] = (), account: str = "", host: str = "") -> Offers:
        """The largest jobs that the caller could start at once, submitting from `host`."""
        found = self.call("ListOffers", partitions=partitions, account=account, submit_host=host)
        return from_wire(found, Offers)

    def submit_together(self, jobs: Sequence[tuple[JobSpec, bytes, Payload | None]]) -> range:
        """All or none. Returns their ids."""
        fields = [dict(zip(("spec", "script", "payload"), job, strict=True)) for job in jobs]
        first = self._change("SubmitJobs", submissions=fields).job_id
        return range(first, first + len(jobs))

    def control_jobs(self, wanted: JobFilter, action: JobAction) -> Receipt:
        return self._change("ControlJobs", filter=wanted, action=action)

    def update_jobs(self, wanted: JobFilter, changes: JobChanges) -> Receipt:
        return self._change("UpdateJobs", filter=wanted, changes=changes)

    def list_jobs(
        self,
        wanted: JobFilter,
        columns: Iterable[str],
        order: Sequence[SortKey] = (),
        **switches: bool,
    ) -> Iterator[job_pb2.JobColumns]:
        """`switches` are the boolean fields of ListJobsRequest."""
        return self.stream(
            "ListJobs", filter=wanted, columns=list(columns), order=order, **switches
        )

    def script(self, job: JobId) -> bytes:
        return bytes(self.call("GetScript", job=job).text)

    def watch_job(self, job_id: int) -> Iterator[JobStatus]:
        return (from_wire(status, JobStatus) for status in self.stream("WatchJob", job_id=job_id))

    def create_step(self, job_id: int, spec: StepSpec, payload: Payload) -> Receipt:
        return self._change("CreateStep", job_id=job_id, spec=spec, payload=payload)

    def relinquish(self, job_id: int, status: ExitStatus) -> None:
        self._change("Relinquish", job_id=job_id, exit=status)

    def create_reservation(self, name: str, changes: ReservationChanges) -> str:
        return self._change("CreateReservation", name=name, changes=changes).name

    def update_reservation(self, name: str, changes: ReservationChanges) -> None:
        self._change("UpdateReservation", name=name, changes=changes)

    def delete_reservation(self, name: str) -> None:
        self._change("DeleteReservation", name=name)

    def reservations(self) -> list[ReservationView]:
        return [
            from_wire(each, ReservationView) for each in self.call("ListReservations").reservations
        ]

    def calendar(self, start: int, end: int) -> list[Series]:
        found = self.call("ListOccurrences", start=start, end=end)
        return [from_wire(each, Series) for each in found.series]

    def update_nodes(self, nodes: str, changes: NodeChanges) -> None:
        self._change("UpdateNodes", nodes=nodes, changes=changes)

    def nodes(self, names: Sequence[str] = ()) -> list[NodeView]:
        chunks = self.stream("ListNodes", names=names)
        return [from_wire(node, NodeView) for chunk in chunks for node in chunk.nodes]

    def partitions_and_nodes(self) -> tuple[list[PartitionView], list[NodeView]]:
        """As they are at one moment, in one call. An earlier release's controller takes two."""
        chunks = list(self.stream("ListNodes", with_partitions=True))
        partitions = [from_wire(each, PartitionView) for each in chunks[0].partitions]
        nodes = [from_wire(node, NodeView) for chunk in chunks for node in chunk.nodes]
        return partitions or self.partitions(), nodes

    def create_partition(self, name: str, changes: PartitionChanges) -> None:
        self._change("CreatePartition", name=name, changes=changes)

    def update_partition(self, name: str, changes: PartitionChanges) -> None:
        self._change("UpdatePartition", name=name, changes=changes)

    def delete_partition(self, name: str) -> None:
        self._change("DeletePartition", name=name)

    def partitions(self) -> list[PartitionView]:
        return [from_wire(each, PartitionView) for each in self.call("ListPartitions").partitions]

    def describe(self) -> ClusterInfo:
        return from_wire(self.call("DescribeCluster"), ClusterInfo)

    def reconfigure(self) -> None:
        self._change("Reconfigure")

    def hosts(self) -> list[HostView]:
        return [from_wire(each, HostView) for each in self.call("ListHosts").hosts]

    def remove_host(self, name: str) -> None:
        self._change("RemoveHost", name=name)

    def ping_controllers(self) -> list[Ping]:
        return [from_wire(each, Ping) for each in self.call("PingControllers").pings]

    def search_jobs(
        self, search: JobSearch, columns: Sequence[str]
    ) -> Iterator[dict[str, Sequence[Any]]]:
        """Pages of accounting: the values of each named field of `JobRow`, and of `cluster`."""
        for chunk in self.stream("SearchJobs", search=search, columns=columns):
            values = (column.texts or column.numbers for column in chunk.columns)
            yield dict(zip(columns, values, strict=True), cluster=[chunk.cluster] * chunk.rows)

    def history(self, subject: Subject, name: str) -> tuple[list[Event], list[ReservationUse]]:
        chunks = list(self.stream("GetHistory", subject=subject, name=name))
        events = [from_wire(each, Event) for chunk in chunks for each in chunk.events]
        return events, [from_wire(each, ReservationUse) for each in chunks[0].uses]

    def associations(self, consumption_seconds: int = 0) -> Associations:
        answer = self.call("ListAssociations", consumption_seconds=consumption_seconds)
        return from_wire(answer, Associations)

    def change_associations(self, changes: AssociationChanges) -> None:
        self._change("ChangeAssociations", changes=changes)

    def statistics(self, *, reset: bool = False) -> Statistics:
        return from_wire(self.call("GetStatistics", reset=reset), Statistics)

    def call(self, method: str, /, **fields: Any) -> Any:
        return self.connection.call(method, _request(method, fields))

    def stream(self, method: str, /, **fields: Any) -> Iterator[Any]:
        return self.connection.stream(method, _request(method, fields))

    def follow(self, method: str, /, **fields: Any) -> AsyncIterator[Any]:
        return self.connection.follow(method, _request(method, fields))

    def _change(self, method: str, /, **fields: Any) -> Receipt:
        request_id = f"{self._seed or os.urandom(16).hex()}{next(self._numbers):x}"
        return from_wire(self.call(method, request_id=request_id, **fields), Receipt)


def _request(method: str, fields: dict[str, Any]) -> Any:
    message_type = wire.message_class(wire.SERVICE.methods_by_name[method].input_type)
    try:
        return wire.to_wire(message_type, **fields)
    except UnicodeError:
        raise InvalidArgument("a name, path or comment is not valid UTF-8") from None
    except ValueError as error:
        raise InvalidArgument(str(error)) from None
