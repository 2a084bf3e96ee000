"""The controller of several hosts, which answers on SlurmctldPort and over mutual TLS alone."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

import grpc
from grpc_health.v1 import health

from rowel.controller.service.context import Context
from rowel.controller.service.entrance import calls
from rowel.controller.service.entrance.host_gate import HostGate
from rowel.controller.service.entrance.invitations import Membership
from rowel.controller.service.handlers.table import HANDLERS
from rowel.controller.service.role import Role
from rowel.controller.service.subscriptions import Subscriptions
from rowel.controller.state import hosts
from rowel.controller.state.transaction import Operation
from rowel.model.conf.settings import Settings
from rowel.model.errors import FailedPrecondition, RowelError
from rowel.model.host import Endpoint, controller_port
from rowel.proto import host_pb2 as pb
from rowel.proto import wire
from rowel.transport import certificates, serving, tls
from rowel.transport.certificates import Authority, Subject
from rowel.transport.keys import KeyFolder

logger = logging.getLogger(__name__)

_LOOK_SECONDS = 1.0
# This host's gateway renews at half, like every other. The controller does it if that has failed.
_RENEW_AT = 0.75
_LONGEST_SLEEP = 600.0


class Listener:
    def __init__(self, keys: KeyFolder, endpoint: Endpoint) -> None:
        self._keys, self._endpoint = keys, endpoint
        held = keys.read()
        self._authority = Authority(held.authority, held.authority_key)
        self._leadership = pb.Leadership()
        self._gateways = Subscriptions()

    async def answer(self, role: Role, settings: Settings, ready: Callable[[], None]) -> None:
        """Runs until cancelled."""
        self._renew_if_due(settings)
        checks = health.aio.HealthServicer()
        server = self._server(role, checks)
        self._bind(server, controller_port(settings))
        await server.start()
        try:
            ready()
            await asyncio.gather(
                serving.report_health(checks, partial(calls.healthy, role)),
                self._announce(role),
                self._keep_renewed(settings),
            )
        finally:
            await server.stop(None)

    def _server(self, role: Role, checks: health.aio.HealthServicer) -> grpc.aio.Server:
        invitations = Membership(self._authority, self._endpoint.name)
        keyed: dict[str, calls.Handler] = {
            "InviteHost": invitations.invite,
            "RemoveHost": invitations.remove,
        }
        methods = calls.method_handlers(role, HostGate(), HANDLERS | keyed)
        server = serving.new_server(methods, checks, tls.SERVER_OPTIONS)
        between_hosts: dict[str, Any] = {
            "WatchLeadership": grpc.unary_stream_rpc_method_handler(
                self._watch_leadership, None, pb.Leadership.SerializeToString
            ),
            "Join": _certifying(role, "Join", invitations.join),
            "Renew": _certifying(role, "Renew", invitations.renew),
        }
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(tls.MEMBERSHIP.full_name, between_hosts)]
        )
        return server

    def _bind(self, server: grpc.aio.Server, port: int) -> None:
        target = self._endpoint.target(port) if self._endpoint.on_loopback else f"[::]:{port}"
        try:
            server.add_secure_port(target, tls.server_credentials(self._keys.read))
        except RuntimeError:
            raise FailedPrecondition(
                f"cannot listen on {target}; is SlurmctldPort in use?"
            ) from None

    async def _watch_leadership(self, request: bytes, call: serving.Call) -> None:
        async with serving.translating(call, "WatchLeadership", "controller"):
            with self._gateways.following("") as changed:
                while await changed.wait():
                    changed.clear()
                    await call.write(self._leadership)

    async def _announce(self, role: Role) -> None:
        changed = asyncio.Event()
        role.listeners.append(changed.set)
        while True:
            changed.clear()
            with suppress(RowelError):  # the lead is lost, or the log is full: look again soon
                if role.leading:
                    await self._found(role.context())
            leadership = pb.Leadership(leading=role.leading, healthy=calls.healthy(role))
            if leadership != self._leadership:
                self._leadership = leadership
                self._gateways.wake_all()
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_SECONDS):
                    await changed.wait()

    async def _found(self, context: Context) -> None:
        own = certificates.checked(self._keys.read(), self._keys.path)
        if not hosts.is_member(context.state, own.name, own.key):
            rule = partial(hosts.found, name=own.name, key=own.key, expiry=own.expiry)
            await context.writer.execute(Operation(f"join host {own.name}", rule))

    def _renew_if_due(self, settings: Settings) -> None:
        now, held = int(time.time()), self._keys.read()
        own = certificates.checked(held, self._keys.path)
        if own.spent(now) >= _RENEW_AT:
            expiry = now + settings.certificate_lifetime
            renewed = self._authority.issue(own.public_key, own.name, own.role, now, expiry)
            self._keys.store(held._replace(certificate=renewed))
            logger.info("this host's certificate is renewed")

    async def _keep_renewed(self, settings: Settings) -> None:
        while True:
            await asyncio.sleep(min(settings.certificate_lifetime / 20, _LONGEST_SLEEP))
            try:
                self._renew_if_due(settings)
            except (RowelError, OSError) as error:
                logger.error("cannot renew this host's certificate: %s", error)


def _certifying(
    role: Role, name: str, handle: Callable[[Context, Any, Subject], Awaitable[pb.Certificate]]
) -> "grpc.RpcMethodHandler[Any, Any]":
    parse = wire.message_class(tls.MEMBERSHIP.methods_by_name[name].input_type).FromString

    async def answer(data: bytes, call: serving.Call) -> pb.Certificate:
        async with serving.translating(call, name, "controller"), role.serving() as context:
            return await handle(context, parse(data), tls.peer(call))

    return grpc.unary_unary_rpc_method_handler(answer, None, pb.Certificate.SerializeToString)
