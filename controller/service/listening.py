"""The controller of one machine, which answers on its unix sockets and on no port."""

from collections.abc import Callable
from typing import Any

from google.protobuf.descriptor import MethodDescriptor
from grpc_health.v1 import health

from rowel.controller.service.calls import method_handlers, report_health
from rowel.controller.service.role import Role
from rowel.controller.state.state import State
from rowel.model.conf.settings import Settings
from rowel.proto import wire
from rowel.transport import serving
from rowel.transport.tokens import Tokens


async def answer(role: Role, settings: Settings, ready: Callable[[], None]) -> None:
    """Runs until cancelled."""
    tokens, checks = Tokens(), health.aio.HealthServicer()

    def gate(
        state: State, method: MethodDescriptor, data: bytes, call: serving.Call
    ) -> tuple[Any, int, int]:
        uid, gid = serving.local_caller(tokens, method, data, call)
        return wire.message_class(method.input_type).FromString(data), uid, gid

    server = serving.new_server(method_handlers(role, gate), checks)
    async with serving.on_sockets(server, tokens, settings.socket_dir):
        ready()
        await report_health(checks, role)
