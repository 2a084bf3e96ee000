"""A check that cannot fail proves nothing."""

from faults import checks
from faults.workload import Acknowledged
from rowel.controller.state.state import State

EMPTY = State().as_entry()


def test_what_was_acknowledged_and_is_not_there_is_lost():
    told = Acknowledged(jobs=[(1, "job1", "digest")], reservations=[("a", 9), ("b", 9)])
    told.deletions.append("b")
    told.accounts.append("account1")
    assert list(checks.lost_changes(told, EMPTY, set())) == [
        "job 1 (job1) or its script is lost",
        "account1 is lost",
        "reservation a is lost",
    ]
    assert list(checks.unaccounted(told, ["1|other"])) == ["sacct lacks 1|job1"]


def test_repeats_are_found():
    told = Acknowledged(jobs=[(1, "a", ""), (1, "b", "")], reservations=[("r", 1), ("r", 2)])
    assert list(checks.repeats(told, EMPTY, ["a", "b", "a"])) == [
        "job id 1 was given twice",
        "reservation name r was given twice",
        "a ran twice",
    ]


def test_a_read_must_know_of_the_jobs_acknowledged_before():
    told = Acknowledged(reads=[(4, 5), (5, 5)])
    assert list(checks.stale_reads(told)) == ["a read did not know of job 5"]


def test_a_write_after_the_leaders_key_has_gone_is_found():
    events = [checks.Lead(2), checks.Write(3, 2, 1), checks.Lead(4), checks.Write(5, 2, 2)]
    events += checks.Lead(6), checks.Write(7, 6, 3)
    assert list(checks.deposed_writes(events)) == [
        "the leader of revision 2 wrote at 5, when deposed"
    ]


def test_a_difference_is_named():
    views = {"c1": {"jobs": 1, "nodes": 1}, "c2": {"jobs": 1, "nodes": 1}, "c3": {"jobs": 1}}
    assert list(checks.differences(views)) == ["c1 and c3 differ in nodes"]
