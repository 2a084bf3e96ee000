"""The controller: state and its rules, the scheduler, the log and the gRPC service."""
