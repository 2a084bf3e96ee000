"""The small process that looks after one step on one node.

A restarted agent cannot reap its predecessor's children, so each step has a detached parent of
its own, which writes the outcome to the spool. It is forked from a nursery that imports the
standard library alone. It keeps the agent's privileges and only its children become the job's
user: a job can neither stop its shepherd nor outlive its time limit.

The agent and the shepherd speak JSON: the step's description at its start, and each new
set of instructions as a line on the socket that the shepherd inherits.
"""

import errno

SOCKET_FILE = "socket"
OUTCOME_FILE = "outcome"
# Filled with blanks before the step starts, so that a disk that fills later has room for it.
OUTCOME_DRAFT, OUTCOME_BYTES = "outcome.new", 4096
NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
MESSAGE_BYTES = 32  # to and from the nursery
