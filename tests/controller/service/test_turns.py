"""Nobody can take the controller's time by asking in a loop."""

import asyncio
import threading

import pytest

from rowel.controller.service.handlers.turns import BURST_SECONDS, SHARE, Turns
from rowel.model.errors import ResourceExhausted

LOOPER, OTHER = 1, 2


def test_each_user_has_one_place_in_the_line():
    async def ask():
        turns, order = Turns(lambda: 0.0), []
        askers = [LOOPER] * 4 + [OTHER]
        await asyncio.gather(*(turns.take(u, lambda u=u: lambda: order.append(u)) for u in askers))
        return order

    assert asyncio.run(ask()) == [LOOPER, OTHER, LOOPER, LOOPER, LOOPER]


def test_time_beyond_a_burst_is_paid_for_by_waiting():
    now = [0.0]

    def work():
        now[0] += 2 * BURST_SECONDS

    turns = Turns(lambda: now[0])
    asyncio.run(turns.take(LOOPER, lambda: work))
    assert turns.delay(LOOPER) == pytest.approx(BURST_SECONDS / SHARE - now[0])
    assert (turns.is_free(LOOPER), turns.is_free(OTHER)) == (False, True)
    now[0] += turns.delay(LOOPER)
    assert turns.is_free(LOOPER)


def test_a_wait_that_no_command_would_sit_out_is_refused_with_its_length():
    now = [0.0]
    turns = Turns(lambda: now[0])
    asyncio.run(turns.take(LOOPER, lambda: lambda: now.insert(0, 10.0)))
    with pytest.raises(ResourceExhausted, match="ask again in 30 seconds"):
        asyncio.run(turns.take(LOOPER, lambda: list))
    assert asyncio.run(turns.take(OTHER, lambda: list)) == []


def test_hanging_up_does_not_free_the_thread():
    async def hang_up():
        turns, began, end = Turns(lambda: 0.0), threading.Event(), threading.Event()
        call = asyncio.create_task(turns.take(LOOPER, lambda: lambda: (began.set(), end.wait())))
        await asyncio.to_thread(began.wait)
        call.cancel()
        await asyncio.sleep(0.01)
        busy = not turns.is_free(OTHER)
        end.set()
        await asyncio.wait([call])
        return busy, turns.is_free(OTHER)

    assert asyncio.run(hang_up()) == (True, True)
