"""The ledger loses nothing, repeats nothing, and travels."""

import random
import resource
import shutil
import sqlite3
from contextlib import closing

import pytest

from rowel.controller.accounting import tables
from rowel.controller.accounting.ledger import LEDGER_FILE, Ledger
from rowel.controller.accounting.transfer import PIECE_BYTES
from rowel.controller.state.state import State
from rowel.model.errors import FailedPrecondition, ResourceExhausted
from rowel.model.job_control import Verb

from support.core import ALICE


def contents(ledger):
    with ledger.reading() as db:
        return {name: sorted(db.execute(f"SELECT * FROM {name}")) for name in tables.TABLES}


def work(core, name):
    """Something of each kind, with values that only one entry knows."""
    core.reserve(name, nodes="n4", minutes=5)
    done, lost, cancelled = (core.submit(on=node) for node in ("n1", "n2", "n3"))
    core.wait(1)
    core.finish(done)
    core.set_nodes("n2", "DOWN")
    core.set_nodes("n2", "RESUME")
    core.cancel(cancelled, ALICE)
    core.act(Verb.HOLD, lost)
    core.wait(10)


def test_what_a_crash_takes_comes_back_from_the_log(core, books, tmp_path):
    work(core, "first")
    books.follow().sync()
    shutil.copytree(books.folder, tmp_path / "at the crash")
    work(core, "second")
    whole = contents(books.follow())
    books.ledger.close()

    books.folder = tmp_path / "at the crash"
    books.start()
    assert 0 < books.ledger.position < core.state.position
    assert contents(books.follow()) == whole


def test_a_replay_writes_nothing_twice(core, books):
    work(core, "first")
    before = contents(books.follow())
    books.ledger.close()
    books.start()
    assert contents(books.follow()) == before


def test_a_snapshot_may_be_the_first_entry(core, books):
    core.reserve("lab", nodes="n4")
    core.finish(core.submit(cpus=2), code=3)
    core.submit(cpus=4, nodes=2)
    books.ledger.note(core.state.as_entry(), State())
    assert [(row.state, row.exit_code, row.requested_cpus) for row in books.rows(1, 2)] == [
        ("FAILED", 3, 2),
        ("RUNNING", 0, 8),
    ]
    core.wait(1)
    core.finish(2)
    assert [row.state for row in books.rows(2, with_steps=True)] == ["COMPLETED"] * 2
    assert books.uses("lab")[0].reserved_cpu_seconds == 4 * 60


def test_exports_may_overlap_repeat_and_come_late(core, books, open_books):
    work(core, "first")
    early, middle = list(books.follow().export(0)), books.ledger.position
    work(core, "second")
    late = list(books.follow().export(middle))
    other = open_books(core).ledger
    for pieces in (early + late, late, early):
        other.absorb(iter(pieces), books.ledger.position)
        assert contents(other) == contents(books.ledger)
    assert other.position == books.ledger.position
    assert list(books.ledger.export(books.ledger.position)) == []


def test_a_ledger_goes_on_from_what_it_has_absorbed(core, books, open_books):
    work(core, "first")
    other = open_books(core)
    other.ledger.absorb(books.follow().export(0), books.ledger.position)
    work(core, "second")
    assert contents(other.follow()) == contents(books.follow())


def test_no_piece_is_too_large_whatever_the_rows(core, books, open_books):
    chance = random.Random(1)
    text = "".join(chr(chance.randrange(0x20000, 0x2A000)) for _ in range(60_000))
    core.submit(hold=True, comment=text, work_dir=text, submit_line=text, stdout=text, stdin=text)
    pieces = list(books.follow().export(0))
    assert len(pieces) > 1
    assert max(map(len, pieces)) <= PIECE_BYTES
    other = open_books(core).ledger
    with pytest.raises(FailedPrecondition, match="cut short"):
        other.absorb(iter(pieces[:1]), books.ledger.position)
    assert (other.position, contents(other)["jobs"]) == (0, [])
    other.absorb(iter(pieces), books.ledger.position)
    assert contents(other) == contents(books.ledger)


def test_a_full_disk_is_reported_and_loses_nothing(core, books):
    books.follow().sync()
    books.ledger._file.writer.execute("PRAGMA max_page_count = 1")  # as many as it has
    job = core.submit(comment="x" * 50_000)
    with pytest.raises(ResourceExhausted, match="full"):
        books.follow().sync()
    with books.ledger._lock:
        books.ledger._file.writer.execute("PRAGMA max_page_count = 1000000")
    books.ledger.sync()
    assert books.ids(job) == [job]


def test_readers_see_the_rows_that_cannot_be_written(core, books):
    books.follow().sync()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        job = core.submit()
        seen = books.ids(job), books.ledger.backlog > 0
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert seen == ([job], True)
    assert (books.ids(job), books.ledger.backlog) == ([job], 0)


def test_a_file_that_is_removed_while_in_use_can_still_be_exported(books):
    pieces = list(books.follow().export(0))
    books.ledger.path.unlink()
    assert list(books.ledger.export(0)) == pieces != []


def test_a_ledger_that_is_ahead_of_its_log_is_refused(core, books):
    books.follow().check_follows(core.state.position)
    with pytest.raises(FailedPrecondition, match="newer than the log"):
        books.ledger.check_follows(core.state.position - 1)


def test_its_files_are_private(books):
    books.follow().sync()
    assert {path.stat().st_mode & 0o777 for path in books.folder.iterdir()} == {0o600}


@pytest.mark.parametrize(
    ("damage", "advice"),
    [
        ("PRAGMA user_version = 2", "run the newer Rowel"),
        ("PRAGMA application_id = 7", "another program's"),
        ("DROP TABLE events", "restore it from a backup"),
        (None, "restore it from a backup"),
    ],
)
def test_a_file_that_is_not_ours_to_read_is_refused_untouched(tmp_path, damage, advice):
    Ledger(tmp_path).close()
    path = tmp_path / LEDGER_FILE
    if damage:
        with closing(sqlite3.connect(path)) as db:
            db.execute(damage)
    else:
        path.write_bytes(path.read_bytes()[:5000])
    before = path.read_bytes()
    with pytest.raises(FailedPrecondition, match=advice):
        Ledger(tmp_path)
    assert path.read_bytes() == before
