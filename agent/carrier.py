"""Carries srun's streams between hosts over mutual TLS: `python -m rowel.agent.carrier`.

    shepherd ──unix──▶ its host's carrier ──TLS──▶ the carrier of srun's host ──unix──▶ srun

It is a process of its own, so that steps outlive their agents. When its standard input closes it
stops listening, and it ends with the last of its streams.
"""

import asyncio
import json
import os
import re
import resource
import select
import socket
import ssl
import struct
import sys
from collections.abc import Callable, Coroutine
from contextlib import closing, suppress
from typing import Any

from rowel.agent.shepherd.relay import connect_to_srun
from rowel.model import frames
from rowel.transport.keys import KeyFolder

_SRUN_ADDRESS = re.compile(r"rowel-[0-9a-f]{32}")
_ROLES_WITH_NODES = ("compute", "controller")
_SET_UP_SECONDS = 8.0
_IDLE_SECONDS = 60
_LOOK_SECONDS = 1.0
_RESET_ON_CLOSE = struct.pack("ii", 1, 0)
# asyncio's TLS cannot close one direction alone, so data goes in chunks, and an empty one ends it.
_LENGTH = struct.Struct("!I")
_FAILURES = (OSError, EOFError, ValueError, LookupError, TypeError)

Remote = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Carrier:
    def __init__(self, keys: KeyFolder, port: int) -> None:
        self._keys, self._port = keys, port
        self._streams: set[asyncio.Task[None]] = set()

    async def run(self, shepherds: socket.socket, hosts: socket.socket) -> None:
        loop, released = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(sys.stdin, released.set)
        listening = [
            loop.create_task(self._accept(shepherds, self._from_shepherd)),
            loop.create_task(self._accept(hosts, self._from_host)),
        ]
        await released.wait()
        loop.remove_reader(sys.stdin)
        for task in listening:
            task.cancel()
        await asyncio.wait(listening)
        os.close(sys.stdout.fileno())  # tells the agent that the port is free
        await asyncio.gather(*self._streams)

    async def _accept(
        self, listener: socket.socket, serve: Callable[[socket.socket], Coroutine[Any, Any, None]]
    ) -> None:
        with listener:
            listener.setblocking(False)
            while True:
                try:
                    connection, _ = await asyncio.get_running_loop().sock_accept(listener)
                except OSError:  # out of descriptors
                    await asyncio.sleep(1)
                    continue
                self._streams.add(task := asyncio.create_task(serve(connection)))
                task.add_done_callback(self._streams.discard)

    async def _from_shepherd(self, shepherd: socket.socket) -> None:
        """It sends a line of JSON, and gets back a line that is empty or says what went wrong."""
        loop = asyncio.get_running_loop()
        with shepherd, suppress(*_FAILURES):
            wish = json.loads(await loop.sock_recv(shepherd, frames.READ_BYTES))
            try:
                async with asyncio.timeout(_SET_UP_SECONDS):
                    remote = await self._dial(wish)
            except _FAILURES as error:
                why = f"cannot reach srun on {wish['host']}: {str(error) or 'no answer'}\n"
                await loop.sock_sendall(shepherd, why.encode())
            else:
                with closing(remote[1]):
                    await loop.sock_sendall(shepherd, b"\n")
                    await _splice(shepherd, remote, remote[1].get_extra_info("socket"))

    async def _dial(self, wish: dict[str, Any]) -> Remote:
        name, _, address = wish["host"].removesuffix(")").partition("(")
        context = self._context(ssl.PROTOCOL_TLS_CLIENT)
        reader, writer = await asyncio.open_connection(address, self._port, ssl=context)
        try:
            if (found := _subject(writer)["commonName"]) != name:
                raise PermissionError(f"{found} answers at {address}")
            writer.write(json.dumps([wish["relay"], wish["uid"]]).encode() + b"\n")
            if refusal := (await reader.readuntil()).strip():
                raise PermissionError(refusal.decode())
        except BaseException:
            writer.close()
            raise
        return reader, writer

    async def _from_host(self, connection: socket.socket) -> None:
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
        protocol = asyncio.StreamReaderProtocol(reader)
        with connection, socket.socket(socket.AF_UNIX) as srun, suppress(*_FAILURES):
            transport, _ = await loop.connect_accepted_socket(
                lambda: protocol,
                connection,
                ssl=self._context(ssl.PROTOCOL_TLS_SERVER),
                ssl_handshake_timeout=_SET_UP_SECONDS,
            )
            writer = asyncio.StreamWriter(transport, protocol, reader, loop)
            try:
                address, uid = json.loads(
                    await asyncio.wait_for(reader.readline(), _SET_UP_SECONDS)
                )
                refusal = _connect(srun, address, uid, _subject(writer)["organizationalUnitName"])
                writer.write(f"{refusal}\n".encode())
                if not refusal:
                    await _splice(srun, (reader, writer), srun)
            finally:
                writer.close()
                await writer.wait_closed()

    def _context(self, side: "ssl._SSLMethod") -> ssl.SSLContext:
        """Made anew each time, since the certificate may have been renewed."""
        context = ssl.SSLContext(side)
        context.minimum_version = ssl.TLSVersion.TLSv1_3
        context.check_hostname = False  # a host's name is in the subject, which `_dial` checks
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(self._keys.authority_file)
        context.load_cert_chain(self._keys.host_file)
        return context


def _subject(writer: asyncio.StreamWriter) -> dict[str, str]:
    return dict(pair for part in writer.get_extra_info("peercert")["subject"] for pair in part)


def _connect(srun: socket.socket, address: str, uid: int, role: str) -> str:
    """Returns why not. The carrier is privileged, so it calls nothing but an srun of that user."""
    if role not in _ROLES_WITH_NODES:
        return "only a host with nodes has tasks"
    if not _SRUN_ADDRESS.fullmatch(address):
        return "that is not an address of srun"
    try:
        srun.setblocking(False)
        connect_to_srun(srun, address, uid)
    except OSError as error:
        return error.strerror or str(error)
    return ""


async def _splice(local: socket.socket, remote: Remote, to_srun: socket.socket) -> None:
    """Until both sides have finished, srun has gone, or the link fails.

    Neither side is read faster than it is sent.
    """
    loop, (reader, writer) = asyncio.get_running_loop(), remote
    link = writer.get_extra_info("socket")
    link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, _IDLE_SECONDS)

    async def outwards() -> None:
        data = b"?"
        while data:
            try:
                data = await loop.sock_recv(local, frames.READ_BYTES)
            except OSError:
                data = b""
            writer.write(_LENGTH.pack(len(data)) + data)
            await writer.drain()
            await asyncio.sleep(0)  # neither call waits while data flows, and other streams must

    async def inwards() -> None:
        while length := _LENGTH.unpack(await reader.readexactly(_LENGTH.size))[0]:
            if length > frames.READ_BYTES:
                raise ValueError("the chunk is too long")
            data = await reader.readexactly(length)
            with suppress(OSError):  # it has gone, and what it wrote last must still be read
                await loop.sock_sendall(local, data)
        with suppress(OSError):
            local.shutdown(socket.SHUT_WR)

    tasks = [loop.create_task(outwards()), loop.create_task(inwards())]
    try:
        while unfinished := [task for task in tasks if not task.done()]:
            done, _ = await asyncio.wait(
                unfinished, timeout=_LOOK_SECONDS, return_when=asyncio.FIRST_EXCEPTION
            )
            for task in done:
                task.result()
            # The end of srun's stream may wait for ever behind input that the tasks do not read.
            if not done and _has_hung_up(to_srun):
                link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
                writer.transport.abort()
                return
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


def _has_hung_up(connection: socket.socket) -> bool:
    poll = select.poll()
    poll.register(connection, select.POLLHUP)
    return bool(poll.poll(0))


if __name__ == "__main__":
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)  # a wide step has two for each node
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    state_dir, *descriptors = sys.argv[1:]
    shepherds, hosts = (socket.socket(fileno=int(each)) for each in descriptors)
    asyncio.run(Carrier(KeyFolder(state_dir), hosts.getsockname()[1]).run(shepherds, hosts))
