"""Heavy work leaves gaps for others. The clock is the work's own."""

import asyncio

import pytest

from rowel.controller.service.pace import STRETCH_SECONDS, Pace


class Worker:
    def __init__(self, order):
        self.now, self.order = 0.0, order
        self.pace = Pace(lambda: self.now)

    async def work(self, name, seconds, steps=1):
        async def call():
            for step in range(steps):
                if step:
                    await asyncio.sleep(0)
                self.now += seconds
                self.order.append(name)
            return name

        return await self.pace.run(call())


def beside_a_small_call(*calls):
    """The order in which they work."""
    order = []

    async def check():
        greedy = Worker(order)
        await asyncio.gather(*(greedy.work(*each) for each in calls), Worker(order).work("me", 0))

    asyncio.run(check())
    return order


def test_after_heavy_work_others_go_first():
    assert beside_a_small_call(("a", 1), ("b", 1), ("c", 1)) == ["a", "me", "b", "c"]


def test_light_work_goes_straight_on():
    light = STRETCH_SECONDS / 4
    assert beside_a_small_call(("a", light), ("b", light)) == ["a", "b", "me"]


def test_a_call_that_is_alone_does_not_rest(monkeypatch):
    rests = []
    monkeypatch.setattr("rowel.controller.service.pace.rest_after", lambda s: rests.append(s) or 0)
    beside_a_small_call(("a", 1, 3))
    assert rests == [3]


def test_results_errors_and_cancellations_pass_through():
    async def check():
        worker, tidied = Worker([]), []

        async def waiting():
            try:
                await asyncio.Event().wait()
            finally:
                tidied.append(True)

        async def paced(call):
            return await worker.pace.run(call)

        with pytest.raises(TimeoutError):
            await paced(asyncio.wait_for(asyncio.Event().wait(), 0))
        begun = asyncio.create_task(paced(waiting()))
        await asyncio.sleep(0)
        resting = asyncio.create_task(worker.work("never", 0))
        assert await worker.work("heavy", 1) == "heavy"
        await asyncio.sleep(0)
        for task in (begun, resting):
            task.cancel()
        await asyncio.wait([begun, resting])
        assert (begun.cancelled(), resting.cancelled(), tidied) == (True, True, [True])
        assert worker.order == ["heavy"]

    asyncio.run(check())
