"""The frames that carry tasks' streams between shepherds and srun.

Shepherds import this, so it uses the standard library alone.
"""

import struct

# From a shepherd: the node's name; a task's output; its errors; its wait status; a line for
# the user. From srun: input for a task, where no data is the end of it; a terminal's size;
# word that every node of the step has called.
HELLO, OUTPUT, ERRORS, EXIT, NOTICE, INPUT, RESIZE, ALL_HERE = range(8)
# No signal, but the number that stands for one where Slurm gives the exit code 0:125.
OUT_OF_MEMORY_SIGNAL = 125
ALL_TASKS = 0xFFFFFFFF
READ_BYTES = 1 << 16
# Past this much unsent data, the sender stops reading from its own source.
BACKLOG_BYTES = 1 << 20
PEER = struct.Struct("iII")  # SO_PEERCRED: pid, uid, gid

_HEADER = struct.Struct("!BII")  # kind, task, length


def frame(kind: int, task: int, data: bytes = b"") -> bytes:
    return _HEADER.pack(kind, task, len(data)) + data


def take_frames(buffer: bytearray) -> list[tuple[int, int, bytes]]:
    """Remove the whole frames from the front of a buffer."""
    found = []
    while len(buffer) >= _HEADER.size:
        kind, task, length = _HEADER.unpack_from(buffer)
        end = _HEADER.size + length
        if len(buffer) < end:
            break
        found.append((kind, task, bytes(buffer[_HEADER.size : end])))
        del buffer[:end]
    return found
