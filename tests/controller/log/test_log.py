"""What every log does, wherever it is kept."""

import random
from contextlib import closing

import pytest

from rowel.controller.log.sqlite import SqliteLog
from rowel.model.errors import NotFound


@pytest.fixture(params=["sqlite", "etcd"])
def opened(request, tmp_path):
    """Opens the same log each time that it is called."""
    if request.param == "sqlite":
        return lambda: closing(SqliteLog(tmp_path / "rowel.db"))
    place = request.getfixturevalue("place")
    return lambda: closing(place.open())


def noise(size):
    return random.Random(size).randbytes(size)


def test_a_new_log_is_empty(opened):
    with opened() as log:
        assert list(log.read()) == []


def test_entries_come_back_in_order_after_reopening(opened):
    entries = [b"entry %d" % number for number in range(300)]
    with opened() as log:
        log.append(entries[:20], {})
    with opened() as log:
        for entry in entries[20:]:
            log.append([entry], {})
    with opened() as log:
        assert list(log.read()) == entries


def test_compacting_trims_the_entries_and_the_unused_blobs(opened):
    with opened() as log:
        for round_ in (b"1", b"2", b"3"):
            log.append([b"old"], {"a": b"", "kept": b"script", "kept2": b"", "z": b"other"})
            log.compact(b"snapshot" + round_, {"kept"})
        log.append([b"new"], {})
    with opened() as log:
        assert list(log.read()) == [b"snapshot3", b"new"]
        assert log.blob("kept") == b"script"
        for name in ("a", "kept2", "z"):
            with pytest.raises(NotFound):
                log.blob(name)


def test_a_dropped_blob_can_be_stored_again(opened):
    with opened() as log:
        log.append([b"first"], {"name": b"script"})
        log.compact(b"snapshot", set())
        log.append([b"second"], {"name": b"script", "empty": b""})
        assert (log.blob("name"), log.blob("empty")) == (b"script", b"")


def test_nothing_is_too_large(opened):
    entry, blob, snapshot = noise(2_000_000), noise((4 << 20) + 1), noise(5_000_000)
    with opened() as log:
        log.append([b"before", entry], {"large": blob})
        assert list(log.read()) == [b"before", entry]
        log.compact(snapshot, {"large"})
    with opened() as log:
        assert (list(log.read()), log.blob("large")) == ([snapshot], blob)


def test_nor_are_there_too_many(opened):
    blobs = {f"{number:03}": b"%d" % number for number in range(400)}
    kept = set(list(blobs)[::2])
    with opened() as log:
        log.append([b"entry"] * 400, blobs)
        log.compact(b"snapshot", kept)
        assert log.blob("398") == b"398"
        with pytest.raises(NotFound):
            log.blob("399")
