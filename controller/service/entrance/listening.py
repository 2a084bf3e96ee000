"""The controller of one machine, which answers on its unix sockets and on no port."""

from collections.abc import Callable
from functools import partial
from typing import Any

from google.protobuf.descriptor import MethodDescriptor
from grpc_health.v1 import health

from rowel.controller.service.entrance import calls
from rowel.controller.service.handlers.table import HANDLERS
from rowel.controller.service.role import Role
from rowel.controller.state.state import State
from rowel.model.conf.settings import Settings
from rowel.transport import serving
from rowel.transport.tokens import Tokens


async def answer(role: Role, settings: Settings, ready: Callable[[], None]) -> None:
    """Runs until cancelled."""
    tokens, checks = Tokens(), health.aio.HealthServicer()
    server = serving.new_server(calls.method_handlers(role, _TokenGate(tokens), HANDLERS), checks)
    async with serving.on_sockets(server, tokens, settings.socket_dir):
        ready()
        await serving.report_health(checks, partial(calls.healthy, role))


class _TokenGate:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens

    def caller(
        self, state: State, method: MethodDescriptor, data: bytes, call: serving.Call
    ) -> tuple[int, int]:
        return serving.local_caller(self._tokens, method, data, call)

    def admit(
        self, state: State, method: MethodDescriptor, request: Any, call: serving.Call
    ) -> None:
        """Anything may come from this host."""

    def hold(self, state: State, call: serving.Call) -> None:
        """A user of this host stays one."""
