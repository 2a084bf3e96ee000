import sqlite3
from contextlib import closing

import pytest

from rowel.controller.log.sqlite import SqliteLog
from rowel.model.errors import FailedPrecondition


@pytest.fixture
def path(tmp_path):
    return tmp_path / "rowel.db"


def written(path, *entries):
    with closing(SqliteLog(path)) as log:
        log.append(entries, {})


def alter(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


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
    with pytest.raises(FailedPrecondition, match="is damaged: file is not a database"):
        SqliteLog(path)
