"""Group commit, snapshots, and what happens when the disk refuses."""

import asyncio
from contextlib import closing
from functools import partial

import pytest

from rowel.controller.accounting.ledger import Ledger
from rowel.controller.log.sqlite import SqliteLog
from rowel.controller.service.storage.replica import Replica
from rowel.controller.service.writer import Writer
from rowel.controller.state import partitions
from rowel.controller.state.transaction import Operation
from rowel.model.errors import (
    AlreadyExists,
    FailedPrecondition,
    NotFound,
    ResourceExhausted,
    Unavailable,
)
from rowel.model.partition import PartitionChanges
from rowel.model.record import replace

from support.core import ROOT


class CountingLog(SqliteLog):
    commits = 0
    full = False

    def append(self, entries, blobs):
        if self.full:
            raise ResourceExhausted("the disk is full")
        self.commits += 1
        super().append(entries, blobs)


def create(name):
    return Operation("create", partial(partitions.create, name=name, changes=PartitionChanges()))


def run(path, scenario, **options):
    """Run `scenario(writer, log)` on the log at `path`, and return the state that it leaves."""

    async def main():
        with closing(CountingLog(path)) as log, closing(Ledger(path.parent)) as ledger:
            writer = Writer(log, Replica(ledger).replay(log), lambda: 1000, **options)
            writing = asyncio.create_task(writer.run())
            try:
                await scenario(writer, log)
            finally:
                writer.close()
                await writing
        return writer.state

    return asyncio.run(main())


async def nothing(writer, log):
    await asyncio.sleep(0)


def test_waiting_operations_share_a_commit_and_see_each_other(tmp_path, monkeypatch):
    monkeypatch.setattr("rowel.controller.service.writer.STRETCH_SECONDS", 600)

    async def scenario(writer, log):
        operations = (writer.execute(create(name)) for name in "abca")
        *done, repeated = await asyncio.gather(*operations, return_exceptions=True)
        assert (len(done), type(repeated), log.commits) == (3, AlreadyExists, 1)

    assert list(run(tmp_path / "log", scenario).partitions) == ["a", "b", "c"]


def test_users_take_turns_and_a_long_stretch_ends_the_commit(tmp_path, monkeypatch):
    monkeypatch.setattr("rowel.controller.service.writer.STRETCH_SECONDS", -1)

    async def scenario(writer, log):
        operations = [*map(create, "abc"), replace(create("z"), user=ROOT)]
        await asyncio.gather(*map(writer.execute, operations))
        assert log.commits == 4

    assert list(run(tmp_path / "log", scenario).partitions) == ["a", "z", "b", "c"]


def test_what_nobody_waits_for_is_not_begun(tmp_path):
    async def scenario(writer, log):
        async with writer.turn:
            given_up, kept = (asyncio.create_task(writer.execute(create(name))) for name in "ab")
            await asyncio.sleep(0)
            given_up.cancel()
        await kept

    assert list(run(tmp_path / "log", scenario).partitions) == ["b"]


def test_replaying_a_log_twice_gives_equal_states(tmp_path):
    async def scenario(writer, log):
        for name in "cab":
            await writer.execute(create(name))
        await writer.execute(Operation("delete", partial(partitions.delete, name="a")))

    live = run(tmp_path / "log", scenario)
    first, second = (run(tmp_path / "log", nothing) for _ in range(2))
    assert first == second == live
    assert list(first.partitions) == ["c", "b"]


def test_a_snapshot_replaces_the_entries_before_it(tmp_path):
    async def scenario(writer, log):
        for number in range(50):
            await writer.execute(create(f"p{number}"))

    live = run(tmp_path / "log", scenario, compact_after=500)
    stored = list(SqliteLog(tmp_path / "log").read())
    assert b'"action":"snapshot"' in stored[0]
    assert len(stored) < 25
    assert run(tmp_path / "log", nothing) == live
    assert len(live.partitions) == 50


def test_a_change_that_cannot_be_written_is_refused_and_never_seen(tmp_path):
    async def scenario(writer, log):
        log.full = True
        with pytest.raises(ResourceExhausted):
            await writer.execute(create("a"))
        assert not writer.state.partitions
        log.full = False
        await writer.execute(create("a"))

    assert list(run(tmp_path / "log", scenario).partitions) == ["a"]


def test_closing_finishes_what_was_proposed_and_takes_no_more(tmp_path):
    async def scenario(writer, log):
        proposed = asyncio.create_task(writer.execute(create("a")))
        await asyncio.sleep(0)
        writer.close()
        with pytest.raises(Unavailable):
            await writer.execute(create("b"))
        await proposed

    run(tmp_path / "log", scenario)
    assert list(run(tmp_path / "log", nothing).partitions) == ["a"]


def test_a_caller_that_hangs_up_during_the_commit_disturbs_no_other(tmp_path):
    async def scenario(writer, log):
        gone, waiting = (asyncio.create_task(writer.execute(create(name))) for name in "ab")
        writer.on_commit = lambda seconds: gone.cancel()
        await waiting

    assert list(run(tmp_path / "log", scenario).partitions) == ["a", "b"]


def test_a_blob_that_is_being_kept_outlasts_a_snapshot(tmp_path):
    async def scenario(writer, log):
        with writer.keeping({"kept"}):
            await writer.execute(create("a"), {"kept": b"one", "dropped": b"two"})
            await writer.execute(create("b"))
            assert await writer.blob("kept") == b"one"
        with pytest.raises(NotFound):
            await writer.blob("dropped")

    run(tmp_path / "log", scenario, compact_after=1)


def test_an_entry_of_a_newer_format_is_refused(tmp_path):
    SqliteLog(tmp_path / "log").append([b'{"version": 99, "jobs": "in a new form"}'], {})
    with pytest.raises(FailedPrecondition, match="format 99"):
        run(tmp_path / "log", nothing)
