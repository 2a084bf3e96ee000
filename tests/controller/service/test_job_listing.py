"""The kept order and the quick searches must give what plain sorting and filtering give."""

import asyncio
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from rowel.controller.service.handlers import job_listing
from rowel.controller.service.handlers.job_columns import JobColumns, Row
from rowel.controller.service.handlers.queue_order import USUAL_ORDER, QueueOrder
from rowel.controller.state import selection
from rowel.controller.state.entry import FORMAT_VERSION, Entry
from rowel.controller.state.state import State
from rowel.model.arrays import TaskSet
from rowel.model.job import STATE_CODES, ArrayPart, Job, JobState, Run
from rowel.model.job_control import JobFilter
from rowel.model.job_spec import JobSpec
from rowel.model.ordering import SortKey, sort_rows
from rowel.model.reasons import Reason
from rowel.model.record import replace
from rowel.proto import job_pb2
from rowel.proto.wire import to_wire

from support.core import ALICE, BOB, ROOT

IDS = st.integers(1, 12)
NAMES = st.sampled_from(["a", "A", "b", "7"])
PLAIN = Job(0, ALICE, JobSpec(name="a", partitions=("p",)), 0)


@st.composite
def jobs(draw):
    number, state = draw(IDS), draw(st.sampled_from(JobState))
    partitions = draw(st.sampled_from([("p",), ("q",), ("q", "p")]))
    run = Run(1, "q", (), 0, 60, completing=draw(st.sampled_from([(), ("n1",)])))
    return Job(
        number,
        draw(st.sampled_from([ALICE, BOB])),
        JobSpec(name=draw(NAMES), partitions=partitions, nice=draw(st.integers(0, 3))),
        0,
        state,
        draw(st.sampled_from([None, Reason.RESERVATION_DELETED])),
        array=ArrayPart(100, TaskSet.of([20 - number]), True) if number % 3 == 0 else None,
        run=None if state is JobState.PENDING and draw(st.booleans()) else run,
    )


def entry(written=(), removed=()):
    return Entry(FORMAT_VERSION, 0, "test", jobs=tuple(written), removed_jobs=tuple(removed))


def some(elements):
    return st.lists(elements, max_size=2).map(tuple)


def after(entries):
    state, queue = State(), QueueOrder([])
    for each in entries:
        state.apply(each)
        queue.note(each)
    return state, queue, JobColumns(state, SimpleNamespace(), 0)


async def listed(world, wanted, order):
    request = to_wire(job_pb2.ListJobsRequest, filter=wanted, order=order, columns=["id"])
    chunks = job_listing.chunks(*world, request, ROOT, 0)
    return [job_id async for chunk in chunks for job_id in chunk.id]


@settings(max_examples=60)
@given(
    st.lists(st.builds(entry, st.lists(jobs(), min_size=3, max_size=8), some(IDS)), max_size=3),
    st.builds(
        JobFilter,
        states=some(st.sampled_from(["PENDING", "RUNNING", "COMPLETING", "RESV_DEL_HOLD"])),
        names=some(NAMES),
        uids=some(st.just(ALICE.uid)),
        names_in_any_case=st.booleans(),
    ),
)
def test_a_listing_is_the_selected_jobs_in_order(entries, wanted):
    state, _, columns = world = after(entries)
    for each in (wanted, JobFilter(), JobFilter(states=tuple(STATE_CODES))):
        for order in (USUAL_ORDER, [SortKey("name", True), SortKey("uid")]):
            rows = [Row(match.job) for match in selection.selected(state, each, 0)]
            rows.sort(key=lambda row: row.job.place)
            sort_rows(rows, order, columns.sort_reader)
            assert asyncio.run(listed(world, each, order)) == [row.job.id for row in rows]


def test_a_long_listing_lets_others_in_and_shows_the_queue_as_it_was():
    many = entry(replace(PLAIN, id=number) for number in range(1, 5001))

    async def interrupted(order):
        world = after([many])
        listing = asyncio.create_task(listed(world, JobFilter(), order))
        await asyncio.sleep(0)
        assert not listing.done()
        world[1].note(entry(removed=range(2, 5000)))
        world[1].note(entry(removed=[1]))
        assert await listed(world, JobFilter(), order) == [5000]
        return await listing

    for order in (USUAL_ORDER, [SortKey("id")]):
        assert asyncio.run(interrupted(order)) == list(range(1, 5001))
