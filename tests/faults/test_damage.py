"""A state folder that is damaged, or newer, is refused untouched and with advice."""

import json
import random
import shutil
import sqlite3
import zlib
from contextlib import closing

import pytest

from rowel.agent import spool
from rowel.controller.accounting.ledger import LEDGER_FILE as LEDGER
from rowel.controller.log.base import digest
from rowel.controller.service.storage.recovery import recovered
from rowel.controller.service.storage.replica import blobs_named
from rowel.controller.service.storage.state_folder import LOG_FILE as LOG
from rowel.controller.state.entry import decode, encode
from rowel.model.errors import FailedPrecondition, ResourceExhausted
from rowel.model.record import replace

from support.core import Core

RESTORE = "rowel restore --force"
JOBS = 6


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """A snapshot and entries after it: as a crash leaves them, and as a clean stop does."""
    root, core = tmp_path_factory.mktemp("originals"), Core()
    (folder := root / "stopped").mkdir()
    for number in range(JOBS):
        core.submit(name=f"job{number}")
    with recovered(folder) as (log, replica):
        for number, data in enumerate(core.log):
            entry, script = decode(data), b"#!/bin/sh\necho %d\n" % number
            named = {"script": digest(script), "payload": ""}
            entry = replace(entry, jobs=tuple(replace(job, **named) for job in entry.jobs))
            log.append([encode(entry)], {digest(script): script})
            replica.apply(entry)
            replica.ledger.sync()
            if number == 1:
                shutil.copytree(folder, root / "early")
            if number == len(core.log) - 4:
                whole = replica.state.as_entry()
                log.compact(encode(whole), blobs_named(whole))
        shutil.copytree(folder, root / "crashed")
    return root


@pytest.fixture(params=["stopped", "crashed"])
def folder(request, originals, tmp_path):
    return shutil.copytree(originals / request.param, tmp_path / "state")


def opened(folder):
    with recovered(folder) as (_, replica):
        return replica.state


def contents(folder):
    """SQLite's -shm is an index that it rebuilds, and an empty -wal holds nothing."""
    found = {each.name: each.read_bytes() for each in folder.iterdir()}
    return {
        name: data
        for name, data in found.items()
        if not name.endswith("-shm") and (data or not name.endswith("-wal"))
    }


def refusal(folder):
    before = contents(folder)
    with pytest.raises(FailedPrecondition) as caught:
        opened(folder)
    assert contents(folder) == before
    return caught.value.detail


def alter(path, statement, *values):
    with closing(sqlite3.connect(path)) as db, db:
        assert db.execute(statement, values).rowcount


def test_a_whole_folder_opens(folder):
    assert len(opened(folder).jobs) == JOBS


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        ("DELETE FROM entries WHERE number = (SELECT min(number) FROM entries)", "is missing"),
        ("DELETE FROM entries WHERE number = (SELECT max(number) - 1 FROM entries)", "is missing"),
        ("DELETE FROM entries WHERE number = (SELECT max(number) FROM entries)", "is missing"),
        ("DELETE FROM snapshot", "entry 1 is missing"),
        ("DELETE FROM blobs", "script or environment is missing"),
        ("UPDATE entries SET body = replace(body, 'job4', 'job7')", "fails its checksum"),
        ("UPDATE snapshot SET body = substr(body, 1, 200)", "truncated"),
        ("UPDATE blobs SET body = replace(body, 'echo', 'exec')", "fails its checksum"),
    ],
)
def test_damage_inside_the_log_is_named(folder, statement, fault):
    alter(folder / LOG, statement)
    detail = refusal(folder)
    assert detail.startswith(f"{folder / LOG} is damaged: ")
    assert (fault in detail, RESTORE in detail) == (True, True)


def test_a_newer_entry_deep_in_the_log_is_named(folder):
    body = json.dumps({"version": 99}).encode()
    last_but_one = "number = (SELECT max(number) - 1 FROM entries)"
    statement = f"UPDATE entries SET body = ?, crc = ? WHERE {last_but_one}"
    alter(folder / LOG, statement, body, zlib.crc32(body))
    assert refusal(folder).startswith(f"{folder / LOG} has format 99")


@pytest.mark.parametrize("name", [LOG, LEDGER])
@pytest.mark.parametrize("kept", [0, 50, 4096, -4096, -1])
def test_a_file_that_is_cut_short_is_refused(originals, tmp_path, name, kept):
    path = shutil.copytree(originals / "stopped", tmp_path / "state") / name
    path.write_bytes(path.read_bytes()[:kept])
    detail = refusal(path.parent)
    assert (detail.startswith(str(path)), RESTORE in detail) == (True, True)


def test_an_empty_or_a_missing_log_is_no_new_cluster(folder):
    (folder / LOG).write_bytes(b"")
    assert "it is empty" in refusal(folder)
    (folder / LOG).unlink()
    assert "it is missing" in refusal(folder)


def test_a_lost_write_ahead_log_is_noticed(originals, tmp_path):
    folder = shutil.copytree(originals / "crashed", tmp_path / "state")
    wal = folder / f"{LOG}-wal"
    wal.write_bytes(wal.read_bytes()[:-100])
    assert "which has lost entries" in refusal(folder)


def test_an_old_copy_of_the_ledger_is_refused_and_a_new_one_is_made(originals, tmp_path):
    folder = shutil.copytree(originals / "stopped", tmp_path / "state")
    for file in (originals / "early").glob(f"{LEDGER}*"):
        shutil.copy(file, folder)
    assert "it ends before the log beside it begins" in refusal(folder)
    for file in folder.glob(f"{LEDGER}*"):
        file.unlink()
    assert len(opened(folder).jobs) == JOBS


def test_a_flipped_bit_in_the_log_is_refused_or_changes_nothing(originals, tmp_path):
    source, chance, refused = originals / "stopped", random.Random(9), 0
    data = (source / LOG).read_bytes()
    whole = opened(shutil.copytree(source, tmp_path / "whole"))
    for at in chance.sample([at for at, byte in enumerate(data) if byte], 100):
        folder = shutil.copytree(source, tmp_path / str(at))
        flipped = bytes([data[at] ^ 1 << chance.randrange(8)])
        (folder / LOG).write_bytes(data[:at] + flipped + data[at + 1 :])
        before = contents(folder)
        try:
            assert opened(folder) == whole
        except FailedPrecondition:
            refused += 1
        assert contents(folder) == before
    assert refused > 50


def test_a_log_that_is_removed_while_in_use_takes_no_more(folder):
    with recovered(folder) as (log, replica):
        (folder / LOG).unlink()
        with pytest.raises(ResourceExhausted, match=r"removed or replaced.*rowel backup"):
            log.append([b"entry"], {})
        assert log.blob(replica.state.jobs[1].script)


def test_files_that_were_opened_to_others_are_closed_again(folder):
    for file in folder.iterdir():
        file.chmod(0o666)
    opened(folder)
    assert {file.stat().st_mode & 0o777 for file in folder.iterdir()} == {0o600}


def test_a_damaged_spool_is_not_called_newer(tmp_path):
    (tmp_path / "format").write_bytes(b"\xb1\n")
    with pytest.raises(FailedPrecondition, match="format is damaged; remove it"):
        spool.claim(tmp_path)
    assert contents(tmp_path) == {"format": b"\xb1\n"}
