"""The calls about past jobs, history, accounts and counters. SQL runs in threads."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from rowel.controller.accounting import history, search
from rowel.controller.accounting.ledger import Ledger
from rowel.controller.service import identity
from rowel.controller.service.context import Context
from rowel.controller.service.handlers.chunking import CHUNK_BYTES, halved
from rowel.controller.state import associations
from rowel.model.accounting import JobSearch, Subject
from rowel.model.associations import AssociationChanges, Associations, Consumption
from rowel.model.conf.settings import Settings
from rowel.model.errors import NotFound
from rowel.model.identity import User
from rowel.model.job_ids import JobId
from rowel.model.record import replace
from rowel.model.values import parse_choice, unique
from rowel.proto import accounting_pb2 as pb
from rowel.proto.common_pb2 import Receipt
from rowel.proto.wire import from_wire, to_wire

_CHUNK_EVENTS = 200
# Long questions must not take the threads in which the scheduler thinks.
_READERS = ThreadPoolExecutor(4, "accounting")

_Message = TypeVar("_Message")


async def search_jobs(
    context: Context, request: pb.SearchJobsRequest, user: User
) -> AsyncIterator[pb.JobRows]:
    wanted, settings = from_wire(request.search, JobSearch), context.state.settings
    columns = unique(request.columns) or ("job_id",)
    chunks = job_chunks(context.writer.ledger, settings, wanted, columns, context.clock())
    async for chunk in _in_threads(chunks):
        yield chunk


async def get_history(
    context: Context, request: pb.GetHistoryRequest, user: User
) -> AsyncIterator[pb.History]:
    subject = Subject(parse_choice(request.subject, Subject))
    chunks = _history_chunks(context.writer.ledger, subject, request.name, context.clock())
    async for chunk in _in_threads(chunks):
        yield chunk


async def list_associations(
    context: Context, request: pb.ListAssociationsRequest, user: User
) -> pb.Associations:
    now = context.clock()

    def add_up() -> tuple[Consumption, ...]:
        with context.writer.ledger.reading() as db:
            return search.consumption(db, max(now - request.consumption_seconds, 0), now)

    consumption = await _in_thread(add_up) if request.consumption_seconds else ()
    state = context.state
    tables = tuple(state.accounts.values()), tuple(state.members.values())
    return to_wire(pb.Associations, Associations(state.settings.cluster_name, *tables, consumption))


async def change_associations(
    context: Context, request: pb.ChangeAssociationsRequest, user: User
) -> Receipt:
    changes, uids = from_wire(request.changes, AssociationChanges), {}
    if context.state.is_administrator(user.uid):  # nobody else may add a user
        uids = await asyncio.to_thread(lambda: dict(identity.uids_of(set(changes.users))))
    rule = partial(associations.change, changes=changes, uids=uids)
    return await context.change(changes.change.lower().replace("_", " "), request, user, rule)


async def get_statistics(
    context: Context, request: pb.GetStatisticsRequest, user: User
) -> pb.Statistics:
    tally, backlog = context.scheduling.tally, context.writer.ledger.backlog
    counted = replace(tally.statistics(), threads=threading.active_count(), ledger_backlog=backlog)
    if request.reset:
        context.state.require_administrator(user, "reset the statistics")
        tally.reset(context.clock())
    return to_wire(pb.Statistics, counted)


def job_chunks(
    ledger: Ledger, settings: Settings, wanted: JobSearch, columns: Sequence[str], now: int
) -> Iterator[pb.JobRows]:
    wanted = replace(wanted, ids=tuple(JobId.parse(str(each)) for each in wanted.ids))
    for page in search.pages(ledger.reading, wanted, columns, now):
        if "comment" in columns and not settings.shows_job_comments:
            page[columns.index("comment")] = [""] * len(page[0])
        for chunk, _ in halved(partial(_packed, page, settings.cluster_name), 0, len(page[0])):
            yield chunk


def _packed(page: list[list[Any]], cluster: str, rows: slice) -> pb.JobRows:
    chunk = pb.JobRows(rows=len(page[0][rows]), cluster=cluster)
    for values in (each[rows] for each in page):
        column = chunk.columns.add()
        (column.texts if values and isinstance(values[0], str) else column.numbers).extend(values)
    return chunk


def _history_chunks(ledger: Ledger, subject: Subject, name: str, now: int) -> Iterator[pb.History]:
    with ledger.reading() as db:
        events = history.events(db, subject, name)
        is_reservation = subject is Subject.RESERVATION
        uses = list(history.reservation_uses(db, name, now)) if is_reservation else []
    if not events:
        raise NotFound(f"there has been no {subject} {name}")
    chunk = to_wire(pb.History, uses=uses)
    for event in events:
        if len(chunk.events) >= _CHUNK_EVENTS or chunk.ByteSize() > CHUNK_BYTES // 2:
            yield chunk
            chunk = pb.History()
        chunk.events.append(to_wire(pb.HistoryEvent, event))
    yield chunk


async def _in_thread(work: Callable[[], _Message]) -> _Message:
    return await asyncio.wrap_future(_READERS.submit(work))


async def _in_threads(messages: Iterator[_Message]) -> AsyncIterator[_Message]:
    while (message := await _in_thread(lambda: next(messages, None))) is not None:
        yield message
