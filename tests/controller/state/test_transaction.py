"""An operation takes effect whole and once, or not at all."""

import pytest

from rowel.controller.state.entry import FORMAT_VERSION, Entry, decode, encode
from rowel.model.errors import FailedPrecondition, InvalidArgument

from support.core import ALICE, BOB, Core


def submit(core, user):
    return core.submit_for_receipt(user, request_id="abc").job_id


def test_a_repeated_request_gets_the_first_answer_even_after_a_restart_or_a_snapshot():
    core = Core()
    answers = [submit(core, ALICE), submit(core, ALICE)]
    core.restart()
    answers.append(submit(core, ALICE))
    core.state = core.state.copy()
    answers.append(submit(core, ALICE))
    assert (answers, list(core.state.jobs)) == ([1, 1, 1, 1], [1])


def test_request_ids_are_each_users_own():
    core = Core()
    assert [submit(core, ALICE), submit(core, BOB)] == [1, 2]


@pytest.mark.parametrize("jump", [3600, -3600])
def test_old_answers_are_forgotten_but_the_latest_outlast_a_jump_of_the_clock(monkeypatch, jump):
    monkeypatch.setattr("rowel.controller.state.state.LATEST_ANSWERS", 2)
    core = Core()
    for request in ("old", "older", "abc"):
        core.submit_for_receipt(ALICE, request_id=request)
    assert len(core.state.answers) == 3
    core.now += jump
    core.submit_for_receipt(BOB, request_id="new")
    assert list(core.state.answers) == [f"{ALICE.uid}/abc", f"{BOB.uid}/new"]
    assert core.state.answers == core.replayed().answers
    assert submit(core, ALICE) == 3


def test_a_refused_operation_changes_and_logs_nothing():
    core = Core()
    before, log = core.state.copy(), list(core.log)
    with pytest.raises(InvalidArgument):
        core.submit(dependency="afterok:9")  # refused after it has drawn an id
    assert (core.state, core.log) == (before, log)


def test_a_refusal_for_one_node_leaves_the_others_as_they_were():
    core = Core()
    core.set_nodes("n1", features="ib")
    with pytest.raises(InvalidArgument):
        core.set_nodes("n[1-2]", "DRAIN", active_features="ib")
    assert core.state.nodes["n1"].in_service


def test_a_refused_change_to_a_task_leaves_it_in_its_array():
    core = Core()
    core.submit(ALICE, array="0-9", hold=True)
    before = core.state.copy()
    assert core.cancel("1_3", BOB) == "ACCESS_DENIED"
    assert core.state == before


def test_an_operation_that_changes_nothing_is_not_logged():
    core = Core()
    log = list(core.log)
    core.reconfigure()
    assert core.log == log


def test_an_entry_of_a_newer_format_is_refused():
    with pytest.raises(FailedPrecondition, match="newer Rowel"):
        decode(encode(Entry(FORMAT_VERSION + 1, 0, "test")))


def test_a_damaged_entry_is_refused():
    with pytest.raises(FailedPrecondition, match="damaged"):
        decode(Core().log[0][:-1])
