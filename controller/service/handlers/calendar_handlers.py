"""The call that unrolls reservations into their occurrences."""

import asyncio
from itertools import islice

from rowel.controller.service.context import Context
from rowel.controller.service.handlers import views
from rowel.model.calendar import MAX_OCCURRENCES, Series
from rowel.model.errors import InvalidArgument
from rowel.model.identity import User
from rowel.model.limits import LAST_TIME, MAX_DURATION
from rowel.proto import calendar_pb2 as pb
from rowel.proto.wire import to_wire


async def list_occurrences(
    context: Context, request: pb.ListOccurrencesRequest, user: User
) -> pb.Calendar:
    if not request.start < request.end <= min(request.start + MAX_DURATION, LAST_TIME):
        raise InvalidArgument("the stretch of time is empty, or ends too far off")
    state, now = context.state, context.clock()
    shown = [(r, views.reservation_view(state, r, now)) for r in state.reservations.values()]

    def unrolled() -> pb.Calendar:
        found, room = [], MAX_OCCURRENCES
        for reservation, view in shown:
            windows = tuple(islice(reservation.occurrences(request.start, request.end), room + 1))
            room -= len(windows)
            if room < 0:
                raise InvalidArgument(
                    f"reservations occur more than {MAX_OCCURRENCES} times then;"
                    " ask for a shorter time"
                )
            if windows:
                found.append(Series(view, reservation.serial, windows))
        return to_wire(pb.Calendar, series=found)

    return await asyncio.to_thread(unrolled)
