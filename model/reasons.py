"""Why a job waits, or why it ended."""

from enum import StrEnum


class Reason(StrEnum):
    NONE = "None"

    HELD_BY_USER = "JobHeldUser"
    HELD_BY_ADMIN = "JobHeldAdmin"
    RESERVATION_DELETED = "ReservationDeleted"
    MAX_REQUEUE = "JobHoldMaxRequeue"
    REQUEUED_HELD = "RequeuedHeld"
    LAUNCH_FAILED_HELD = "LaunchFailedHeld"

    ARRAY_TASK_LIMIT = "JobArrayTaskLimit"
    BEGIN_TIME = "BeginTime"
    CLEANING = "Cleaning"
    DEPENDENCY = "Dependency"
    DEPENDENCY_NEVER_SATISFIED = "DependencyNeverSatisfied"

    ACCOUNT_NOT_ALLOWED = "AccountNotAllowed"
    BAD_CONSTRAINTS = "BadConstraints"
    PARTITION_CONFIG = "PartitionConfig"
    PARTITION_DOWN = "PartitionDown"
    PARTITION_INACTIVE = "PartitionInactive"
    PARTITION_NODE_LIMIT = "PartitionNodeLimit"
    PARTITION_TIME_LIMIT = "PartitionTimeLimit"

    RESERVATION = "Reservation"
    RESERVED_MAINTENANCE = "ReservedMaintenance"
    RESERVED_FOR_OTHERS = "ReservedForOthers"
    REQUIRED_NODES_UNAVAILABLE = "ReqNodeNotAvail"
    NODES_UNAVAILABLE = "NodesUnavailable"

    LICENSES = "Licenses"
    PRIORITY = "Priority"
    RESOURCES = "Resources"

    DEADLINE = "DeadLine"
    LAUNCH_FAILURE = "JobLaunchFailure"
    NODE_DOWN = "NodeDown"
    NON_ZERO_EXIT = "NonZeroExitCode"
    OUT_OF_MEMORY = "OutOfMemory"
    RAISED_SIGNAL = "RaisedSignal"
    TIME_LIMIT = "TimeLimit"

    def text(self, detail: str = "") -> str:
        """What squeue prints."""
        return _TEXTS.get(self, self.value).format(detail)


ADMINISTRATORS_HOLDS = (Reason.HELD_BY_ADMIN, Reason.MAX_REQUEUE)
HOLDS = (
    *ADMINISTRATORS_HOLDS,
    *(
        Reason.HELD_BY_USER,
        Reason.RESERVATION_DELETED,
        Reason.REQUEUED_HELD,
        Reason.LAUNCH_FAILED_HELD,
    ),
)

_TEXTS = {
    Reason.REQUEUED_HELD: "job requeued in held state",
    Reason.LAUNCH_FAILED_HELD: "launch failed requeued held",
    Reason.RESERVED_MAINTENANCE: "ReqNodeNotAvail, Reserved for maintenance",
    Reason.RESERVED_FOR_OTHERS: "ReqNodeNotAvail, May be reserved for other job",
    Reason.REQUIRED_NODES_UNAVAILABLE: "ReqNodeNotAvail, UnavailableNodes:{}",
    Reason.NODES_UNAVAILABLE: (
        "Nodes required for job are DOWN, DRAINED or reserved for jobs in higher priority"
        " partitions"
    ),
    Reason.RAISED_SIGNAL: "RaisedSignal:{}",
}
