"""The process that forks an agent's shepherds, so that no job waits for Python to start.

It ends with its agent, and the shepherds go on. A message with descriptors asks for a shepherd,
and is answered with its pid, or with 0. A pid alone lets that shepherd be reaped: until then, no
other process can be given its number.
"""

import json
import os
import socket
import sys
import traceback
from typing import NoReturn

from rowel.agent.shepherd import MESSAGE_BYTES
from rowel.agent.shepherd.main import tend

_DESCRIPTORS = 3  # the step's folder, its description, and the socket to listen at


def main() -> None:
    agent = socket.socket(fileno=os.dup(sys.stdin.fileno()))
    os.dup2(sys.stdout.fileno(), sys.stdin.fileno())  # which is /dev/null
    try:
        while (request := socket.recv_fds(agent, MESSAGE_BYTES, _DESCRIPTORS))[0]:
            message, descriptors = request[:2]
            if descriptors:
                agent.send(b"%d" % _fork(agent, message, descriptors))
            else:
                os.waitpid(int(message), 0)
    except ConnectionError:
        return


def _fork(agent: socket.socket, name: bytes, descriptors: list[int]) -> int:
    try:
        pid = os.fork()
    except OSError as error:
        print(f"cannot start a shepherd: {error.strerror}", file=sys.stderr)
        pid = None
    if pid == 0:
        agent.close()
        _become_shepherd(name, *descriptors)
    for descriptor in descriptors:
        os.close(descriptor)
    return pid or 0


def _become_shepherd(name: bytes, folder: int, description: int, listener: int) -> NoReturn:
    try:
        os.setsid()
        os.fchdir(folder)
        os.close(folder)
        with open(description, "rb") as file:
            step = json.load(file)
        tend(step, socket.socket(fileno=listener), name)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)
