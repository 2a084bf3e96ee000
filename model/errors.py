"""Typed errors. The type says what kind of refusal it is, the cause how Slurm words it."""

from enum import Enum


class Cause(Enum):
    """Slurm's message for each refusal. Scripts match on these texts."""

    OTHER = ""
    ACCESS_DENIED = "Access/permission denied"
    ACTIVE_FEATURES = "Active features not subset of available features"
    ALREADY_DONE = "Job/step already completing or completed"
    BATCH_ONLY = "Only batch jobs are accepted or processed"
    DEPENDENCY = "Job dependency problem"
    DISABLED = "Requested operation is presently disabled"
    DUPLICATE_RESERVATION = "Duplicate reservation name"
    INVALID_ACCOUNT = "Invalid account or account/partition combination specified"
    INVALID_ARRAY = "Invalid job array specification"
    INVALID_CORE_COUNT = "Core count for reservation node list is not consistent!"
    INVALID_FEATURE = "Invalid feature specification"
    INVALID_GRES = "Invalid generic resource (gres) specification"
    INVALID_GROUP = "Invalid group id"
    INVALID_JOB_ID = "Invalid job id specified"
    INVALID_LICENSE = "Invalid license specification"
    INVALID_NICE = "Invalid --nice value"
    INVALID_NODE_COUNT = "Node count specification invalid"
    INVALID_NODE_NAME = "Invalid node name specified"
    INVALID_NODE_STATE = "Invalid node state transition"
    INVALID_PARTITION = "Invalid partition name specified"
    INVALID_RESERVATION = "Requested reservation is invalid"
    INVALID_TIME = "Invalid time specified"
    INVALID_TIME_LIMIT = "Requested time limit is invalid (missing or exceeds some limit)"
    INVALID_TIME_MIN = "Invalid time-min specification (exceeds job's time or other limits)"
    INVALID_TRES = "Invalid Trackable RESource (TRES) specification"
    INVALID_USER = "Invalid user id"
    JOB_FINISHED = "Job has already finished"
    JOB_HELD = "Job is in held state, pending scheduler release"
    JOB_NOT_PENDING = "Job is no longer pending execution"
    JOB_NOT_RUNNING = "Job is not running"
    JOB_NOT_SUSPENDED = "Job is not suspended"
    JOB_PENDING = "Job is pending execution"
    MEMORY_UNAVAILABLE = "Memory required by task is not available"
    NO_DEFAULT_PARTITION = "No partition specified or system default partition"
    NODE_CONFIGURATION = "Requested node configuration is not available"
    NODES_BUSY = "Requested nodes are busy"
    NOT_SUPPORTED = "Requested operation not supported on this system"
    PARTITION_CONFIGURATION = "Requested partition configuration not available now"
    PARTITION_GROUP = "User's group not permitted to use this partition"
    PARTITION_IN_USE = "Partition is in use"
    PARTITION_UNAVAILABLE = "Required partition not available (inactive or drain)"
    QUEUE_FULL = "Resource temporarily unavailable"
    RESERVATION_ACCESS = "Access denied to requested reservation"
    RESERVATION_EMPTY = "Reservation request lacks users, groups or accounts"
    RESERVATION_IN_USE = "Requested reservation is in use"
    RESERVATION_NOT_SKIPPABLE = "Reservation given is not skipable, try deleting instead"
    RESERVATION_OVERLAP = "Requested reservation overlaps with another reservation"
    RESERVATION_STARTED = "Reservation already started"
    TIMED_OUT = "Socket timed out on send/recv operation"
    TOO_MANY_CPUS = "More processors requested than permitted"
    TRY_LATER = "Job can not be altered now, try again later"
    UNREACHABLE = "Unable to contact slurm controller (connect failure)"
    USERS_AND_GROUPS = "Reservations can't have users and groups specified, only one or the other"


class RowelError(Exception):
    """A refusal.

    `detail` is Rowel's own sentence and names the offending value. `note` is a line that Slurm
    prints ahead of some refusals.
    """

    status = "INTERNAL"  # the name of the gRPC code

    def __init__(self, detail: str, cause: Cause = Cause.OTHER, note: str = "") -> None:
        super().__init__(detail)
        self.detail = detail
        self.cause = cause
        self.note = note

    @property
    def slurm_text(self) -> str:
        return self.cause.value or self.detail


class InvalidArgument(RowelError):
    """The request is wrong in itself, or names something that the cluster lacks."""

    status = "INVALID_ARGUMENT"


class NotFound(RowelError):
    """The thing to be read or changed does not exist."""

    status = "NOT_FOUND"


class AlreadyExists(RowelError):
    """The name is taken."""

    status = "ALREADY_EXISTS"


class FailedPrecondition(RowelError):
    """The request is sound, but the cluster's present state rules it out."""

    status = "FAILED_PRECONDITION"


class PermissionDenied(RowelError):
    """The caller is known, and may not do this."""

    status = "PERMISSION_DENIED"


class Unauthenticated(RowelError):
    """The caller is not known."""

    status = "UNAUTHENTICATED"


class ResourceExhausted(RowelError):
    """A limit or the disk is full."""

    status = "RESOURCE_EXHAUSTED"


class Unavailable(RowelError):
    """The controller cannot be reached."""

    status = "UNAVAILABLE"


class Damaged(FailedPrecondition):
    """What is stored makes no sense. Whoever knows where it is stored can give advice."""

    def __init__(self, fault: str) -> None:
        super().__init__(f"the stored state is damaged: {fault}")
        self.fault = fault


def newer_format(what: object, found: object, known: int) -> FailedPrecondition:
    return FailedPrecondition(
        f"{what} has format {found}, and this release reads up to {known};"
        " run the newer Rowel that wrote it"
    )
