import sqlite3
from contextlib import closing

import pytest

from rowel.controller.log.sqlite import SqliteLog
from rowel.model.errors import FailedPrecondition, NotFound


@pytest.fixture
def path(tmp_path):
    return tmp_path / "rowel.db"


def written(path, *entries):
    with closing(SqliteLog(path)) as log:
        log.append(entries, {})


def alter(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


def test_entries_come_back_in_order(path):
    written(path, b"one", b"two")
    written(path, b"three")
    assert list(SqliteLog(path).read()) == [b"one", b"two", b"three"]


def test_compacting_trims_the_entries_and_the_unused_blobs(path):
    log = SqliteLog(path)
    log.append([b"old"], {"kept": b"script", "dropped": b"other"})
    log.compact(b"snapshot", {"kept"})
    log.append([b"new"], {})
    assert list(log.read()) == [b"snapshot", b"new"]
    assert log.blob("kept") == b"script"
    with pytest.raises(NotFound):
        log.blob("dropped")


def test_nobody_else_can_read_it(path):
    log = SqliteLog(path)
    log.append([b"entry"], {"name": b"secret"})
    assert {each.stat().st_mode & 0o777 for each in path.parent.iterdir()} == {0o600}


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [("PRAGMA user_version = 2", "has format 2"), ("PRAGMA application_id = 7", "another program")],
)
def test_a_newer_or_a_foreign_file_is_refused_untouched(path, statement, complaint):
    written(path, b"entry")
    alter(path, statement)
    before = path.read_bytes()
    with pytest.raises(FailedPrecondition, match=complaint):
        SqliteLog(path)
    assert path.read_bytes() == before


def test_damage_is_found(path):
    written(path, b"entry")
    alter(path, "UPDATE entries SET body = x'00'")
    with pytest.raises(FailedPrecondition, match="entry 1 fails its checksum"):
        list(SqliteLog(path).read())
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(FailedPrecondition, match="cannot read"):
        SqliteLog(path)
