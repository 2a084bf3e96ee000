import asyncio

from rowel.controller.service.office import end_all


def test_a_duty_ends_though_it_is_woken_as_it_is_cancelled():
    async def main():
        woken = asyncio.Event()

        async def duty():
            while True:
                woken.clear()
                await asyncio.wait_for(woken.wait(), 600)

        task = asyncio.create_task(duty())
        await asyncio.sleep(0.01)
        woken.set()
        async with asyncio.timeout(60):
            await end_all([task])
        return task.cancelled()

    assert asyncio.run(main())
