"""Which function answers each call."""

from collections.abc import Callable
from typing import Any

from rowel.controller.service import (
    accounting_handlers,
    advice_handlers,
    agent_handlers,
    backup_handlers,
    calendar_handlers,
    cluster_handlers,
    host_handlers,
    job_handlers,
)

HANDLERS: dict[str, Callable[..., Any]] = {
    "SubmitJob": job_handlers.submit_job,
    "ControlJobs": job_handlers.control_jobs,
    "UpdateJobs": job_handlers.update_jobs,
    "ListJobs": job_handlers.list_jobs,
    "GetScript": job_handlers.get_script,
    "WatchJob": job_handlers.watch_job,
    "CreateStep": job_handlers.create_step,
    "Relinquish": job_handlers.relinquish,
    "CreateReservation": cluster_handlers.create_reservation,
    "UpdateReservation": cluster_handlers.update_reservation,
    "DeleteReservation": cluster_handlers.delete_reservation,
    "ListReservations": cluster_handlers.list_reservations,
    "ListOccurrences": calendar_handlers.list_occurrences,
    "UpdateNodes": cluster_handlers.update_nodes,
    "ListNodes": cluster_handlers.list_nodes,
    "CreatePartition": cluster_handlers.create_partition,
    "UpdatePartition": cluster_handlers.update_partition,
    "DeletePartition": cluster_handlers.delete_partition,
    "ListPartitions": cluster_handlers.list_partitions,
    "DescribeCluster": cluster_handlers.describe_cluster,
    "Reconfigure": cluster_handlers.reconfigure,
    "Backup": backup_handlers.back_up,
    "Restore": backup_handlers.restore,
    "TestJob": advice_handlers.test_job,
    "InviteHost": host_handlers.on_one_machine,
    "RemoveHost": host_handlers.on_one_machine,
    "ListHosts": host_handlers.list_hosts,
    "PingControllers": host_handlers.ping_controllers,
    "SearchJobs": accounting_handlers.search_jobs,
    "GetHistory": accounting_handlers.get_history,
    "ListAssociations": accounting_handlers.list_associations,
    "ChangeAssociations": accounting_handlers.change_associations,
    "GetStatistics": accounting_handlers.get_statistics,
    "WatchNode": agent_handlers.watch_node,
    "GetLaunch": agent_handlers.get_launch,
    "ReportNode": agent_handlers.report_node,
}
