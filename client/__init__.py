"""Finding the controller and calling it. The names here are the Python client: docs/python.md.

Every command imports this package, so its names are loaded only when they are asked for.
"""

TYPE_CHECKING = False  # even importing typing would be felt

if TYPE_CHECKING:
    from rowel.client.cluster import Cluster, connect
    from rowel.client.records import Job, Node, Reservation
    from rowel.model.errors import (
        AlreadyExists,
        FailedPrecondition,
        InvalidArgument,
        NotFound,
        PermissionDenied,
        RowelError,
        Unavailable,
    )
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from rowel.client import cluster
        from rowel.model import errors

        return getattr(cluster if hasattr(cluster, name) else errors, name)

    def __dir__():
        return __all__


__all__ = [
    "AlreadyExists",
    "Cluster",
    "FailedPrecondition",
    "InvalidArgument",
    "Job",
    "Node",
    "NotFound",
    "PermissionDenied",
    "Reservation",
    "RowelError",
    "Unavailable",
    "connect",
]
