"""This host's links to the controllers, and which of them leads.

Each controller says on an open stream whether it leads. A new leader is thus known as soon as it
is elected, whether the old one has died, is paused or is cut off, and nothing polls.
"""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import grpc
from google.protobuf.message import Message

from rowel.model.conf.settings import Settings
from rowel.model.errors import Cause, RowelError, Unavailable
from rowel.model.host import Endpoint, Ping, controller_port, controllers
from rowel.proto import host_pb2 as pb
from rowel.proto import wire
from rowel.transport import refusals, tls
from rowel.transport.keys import Credentials

logger = logging.getLogger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 0.5
_CONNECT_SECONDS = 4.0
_PING_SECONDS = 2.0
# A call waits at most this long for a leader. Its sender then learns why, and tries again.
_VACANCY_SECONDS = 1.0
_CALL_SECONDS = 10.0
_BROKEN = (
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.DEADLINE_EXCEEDED,
    grpc.StatusCode.UNKNOWN,
)


@dataclass(eq=False)
class _Link:
    endpoint: Endpoint
    channel: grpc.aio.Channel | None = None
    healthy: bool = False
    state: str = "has not answered yet"
    calls: set[Any] = field(default_factory=set)


class Controllers:
    def __init__(self, settings: Settings, credentials: Callable[[], Credentials]) -> None:
        self._credentials, self._port = credentials, controller_port(settings)
        self._links = [_Link(endpoint) for endpoint in controllers(settings)]
        # Those that say that they lead. A deposed one may not have said otherwise yet, so the
        # last to speak is believed.
        self._claimants: list[_Link] = []
        self._led = asyncio.Event()

    @property
    def healthy(self) -> bool:
        return bool(self._claimants) and self._claimants[-1].healthy

    async def run(self) -> None:
        """Runs until cancelled."""
        await asyncio.gather(*map(self._keep, self._links))

    @asynccontextmanager
    async def calling(
        self, start: Callable[[grpc.aio.Channel], Any], seconds_left: float | None = None
    ) -> AsyncIterator[Any]:
        """Holds the call that `start` makes to the leader, and ends it if another takes over."""
        leader = await self._leader(min(_VACANCY_SECONDS, (seconds_left or math.inf) / 2))
        assert leader.channel
        call = start(leader.channel)
        leader.calls.add(call)
        try:
            yield call
        except grpc.aio.AioRpcError as error:
            raise refusals.from_status(error, _BROKEN) or _lost(leader) from None
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            raise _lost(leader) from None
        finally:
            leader.calls.discard(call)
            call.cancel()

    async def certify(self, name: str, request: Message) -> pb.Certificate:
        """Join or Renew, tried once."""
        method = tls.MEMBERSHIP.methods_by_name[name]

        def start(channel: grpc.aio.Channel) -> Any:
            stub: Any = channel.unary_unary(wire.method_path(method))
            return stub(request.SerializeToString(), timeout=_CALL_SECONDS)

        async with self.calling(start) as call:
            return pb.Certificate.FromString(await call)

    async def ping(self) -> list[Ping]:
        return await asyncio.gather(*map(self._ping, self._links))

    async def _leader(self, patience: float) -> _Link:
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                while not self._claimants:
                    await self._led.wait()
                return self._claimants[-1]
        states = "; ".join(f"{link.endpoint.name} {link.state}" for link in self._links)
        raise Unavailable(f"no controller leads: {states}", Cause.UNREACHABLE)

    async def _keep(self, link: _Link) -> None:
        """Each attempt has a channel of its own, and so the latest certificate and address."""
        failures = 0
        while True:
            try:
                async with self._open(link) as link.channel:
                    try:
                        async with asyncio.timeout(_CONNECT_SECONDS) as first_word:
                            async for leadership in _watch(link.channel):
                                first_word.reschedule(None)
                                self._hear(link, leadership)
                                failures = 0
                    finally:
                        self._hear(link, None)
            except (grpc.aio.AioRpcError, TimeoutError, RowelError) as error:
                link.state = _complaint(error)
                if not failures:
                    logger.warning("controller %s %s", link.endpoint.name, link.state)
            failures += 1
            await asyncio.sleep(min(failures * _FIRST_PAUSE, _LONGEST_PAUSE))

    def _hear(self, link: _Link, leadership: pb.Leadership | None) -> None:
        before = self._claimants[-1:]
        if leadership:
            link.healthy, link.state = leadership.healthy, "stands by"
        if not (leadership and leadership.leading):
            self._claimants = [each for each in self._claimants if each is not link]
        elif link not in self._claimants:
            self._claimants.append(link)
        if self._claimants[-1:] != before:
            for call in list(before[0].calls) if before else ():
                call.cancel()
            if self._claimants:
                logger.info("controller %s leads", self._claimants[-1].endpoint.name)
            self._led.set() if self._claimants else self._led.clear()

    async def _ping(self, link: _Link) -> Ping:
        asked = time.monotonic()
        with suppress(grpc.aio.AioRpcError, TimeoutError):
            async with asyncio.timeout(_PING_SECONDS), self._open(link) as channel:
                async for leadership in _watch(channel):
                    seconds = time.monotonic() - asked
                    return Ping(link.endpoint.name, True, leadership.leading, seconds)
        return Ping(link.endpoint.name)

    def _open(self, link: _Link) -> grpc.aio.Channel:
        return tls.open_channel(link.endpoint.target(self._port), self._credentials())


def _watch(channel: grpc.aio.Channel) -> Any:
    method = tls.MEMBERSHIP.methods_by_name["WatchLeadership"]
    stub: Any = channel.unary_stream(wire.method_path(method), None, pb.Leadership.FromString)
    return stub(b"")


def _lost(leader: _Link) -> Unavailable:
    return Unavailable(f"controller {leader.endpoint.name} does not answer", Cause.UNREACHABLE)


def _complaint(error: Exception) -> str:
    if isinstance(error, grpc.aio.AioRpcError):
        return f"cannot be reached ({(error.details() or '').rpartition('last error: ')[2]})"
    return f"cannot be called ({error})" if isinstance(error, RowelError) else "does not answer"
