import random
from contextlib import closing

import pytest
from msgspec.structs import astuple

from rowel.controller.accounting import search, tables
from rowel.model.accounting import WHOLE_JOB, Bounds, JobRow, JobSearch
from rowel.model.associations import Consumption
from rowel.model.errors import InvalidArgument
from rowel.model.limits import UNLIMITED

from support.core import ALICE, BOB, CAROL, at


@pytest.fixture
def day(core):
    """1 runs from minute 0 to 5, and 2 waits for it and runs on. 3 is held, and 4 fails at 1."""
    core.submit(on="n1", cpus=4, name="it's", account="optics", minutes=30)
    core.submit(BOB, on="n1", partition="batch,urgent", minutes=60)
    core.submit(hold=True)
    core.submit(CAROL, on="n[2-3]", wckey="k")
    core.wait(1)
    core.finish(4, code=1)
    core.wait(4)
    core.finish(1)
    core.wait(5)


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, [1, 2, 4]),
        ({"start": at(2)}, [1, 2]),
        ({"start": at(6)}, [2]),
        ({"end": at(-1)}, []),
        ({"start": None, "states": ("RUNNING",)}, [2]),
        ({"start": None, "states": ("PENDING", "COMPLETED")}, []),
        ({"start": at(3), "end": at(3), "states": ("RUNNING",)}, [1]),
        ({"start": at(3), "end": at(3), "states": ("PENDING",)}, [2]),
        ({"end": at(3), "states": ("COMPLETED", "FAILED")}, [4]),
        ({"uids": (ALICE.uid, CAROL.uid)}, [1, 4]),
        ({"gids": (BOB.gid,), "nodes": ("n1", "n3")}, [1, 2]),
        ({"names": ("it's",)}, [1]),
        ({"names": ("' OR 1 --",)}, []),
        ({"partitions": ("urgent",)}, [2]),
        ({"accounts": ("optics",)}, [1]),
        ({"wckeys": ("k",)}, [4]),
        ({"node_count": Bounds(2, 2)}, [4]),
        ({"cpus": Bounds(2, 4)}, [1, 4]),
        ({"time_limit": Bounds(1800, 3600)}, [1, 2]),
    ],
)
def test_filters(day, books, filters, expected):
    assert books.ids(**filters) == expected


def test_an_id_finds_a_job_that_was_never_eligible(day, books):
    assert books.ids(99, 3, 1, 3) == [1, 3]
    assert books.ids(3, states=("PENDING",)) == []
    assert [row.name for row in books.rows("1.batch", "4.0", with_steps=True)] == ["batch"]


def test_consumption_counts_only_what_lies_in_its_period(day, books):
    with books.follow().reading() as db:
        assert set(search.consumption(db, at(3), at(10))) == {
            Consumption("optics", ALICE.uid, 4 * 120),
            Consumption("", BOB.uid, 300),
        }


@pytest.mark.parametrize(
    ("wanted", "column"), [(JobSearch(), "1) --"), (JobSearch(states=("x' OR '",)), "job_id")]
)
def test_no_text_becomes_sql(books, wanted, column):
    with pytest.raises(InvalidArgument):
        next(search.pages(books.ledger.reading, wanted, [column], at(0)))


def test_the_index_of_time_finds_what_looking_at_every_job_would(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "PAGE_JOBS", 50)
    chance, rows, path = random.Random(5), [], tmp_path / "ledger"
    for job_id in range(1, 400):
        since = chance.randint(1, 5000)
        end = chance.choice([since + chance.getrandbits(chance.randint(0, 13))] * 9 + [UNLIMITED])
        times = {"eligible_time": since, "end_time": end, "span": (end - since).bit_length()}
        rows.append(JobRow(1, job_id, 1, WHOLE_JOB, **times))
    with closing(tables.open_file(path)) as file:
        with file.writing() as db:
            tables.put(db, tables.JOBS, list(map(astuple, rows)))
        for _ in range(60):
            start = chance.randint(0, 6000)
            end = start + chance.getrandbits(chance.randint(0, 12))
            pages = search.pages(file.reading, JobSearch(start=start, end=end), ["job_id"], end)
            expected = [r.job_id for r in rows if r.eligible_time <= end and r.end_time >= start]
            assert [job_id for (ids,) in pages for job_id in ids] == expected
