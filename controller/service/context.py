"""The parts of a running controller that its handlers share."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from rowel.controller.service.entrance.allowances import Allowance
from rowel.controller.service.handlers.feed import Feed
from rowel.controller.service.handlers.queue_order import QueueOrder
from rowel.controller.service.handlers.turns import Turns
from rowel.controller.service.presence import Presence
from rowel.controller.service.scheduling import Scheduling
from rowel.controller.service.writer import Writer
from rowel.controller.state.state import State
from rowel.controller.state.transaction import Operation, Rule
from rowel.model.conf.config import Config
from rowel.model.identity import User
from rowel.model.limits import MAX_NAME_LENGTH, check_text
from rowel.proto import common_pb2
from rowel.proto.reservation_pb2 import Reservations
from rowel.proto.wire import to_wire


class _Change(Protocol):
    request_id: str


@dataclass
class Context:
    writer: Writer
    presence: Presence
    scheduling: Scheduling
    clock: Callable[[], int]
    load_config: Callable[[], Config]
    start_time: int
    turns: Turns = field(default_factory=Turns)
    # The last listing, by the entry and the second on which alone it depends.
    reservations_at: dict[tuple[int, int], Reservations] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.allowances: dict[int, Allowance] = defaultdict(Allowance)  # by uid
        self.queue = QueueOrder(self.state.jobs.values())
        self.writer.listeners.append(self.queue.note)

    @property
    def state(self) -> State:
        return self.writer.state

    @cached_property
    def feed(self) -> Feed:
        return Feed(self.writer, self.scheduling)

    async def change(
        self,
        action: str,
        request: _Change,
        user: User,
        rule: Rule,
        blobs: Mapping[str, bytes] | None = None,
    ) -> common_pb2.Receipt:
        check_text("the request id", request.request_id, MAX_NAME_LENGTH)
        receipt = await self.writer.execute(
            Operation(action, rule, user, request.request_id), blobs
        )
        return to_wire(common_pb2.Receipt, receipt)
