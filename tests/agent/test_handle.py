"""A shepherd that an agent finds in the spool."""

import threading

from rowel.agent import descriptions
from rowel.agent.handle import Handle, Instructions, Outcome
from rowel.model.assignment import Assignment

from support.cluster import PATIENCE


def adopted(folder):
    ended = threading.Event()
    handle = Handle(folder, ended.set)
    handle.adopt()
    return handle, ended


def test_its_outcome_is_there_by_the_time_that_it_hangs_up(tmp_path):
    program = tmp_path / "program"
    program.write_text("#!/bin/sh\nexec sleep 600\n")
    program.chmod(0o755)
    for attempt in range(20):
        folder = tmp_path / str(attempt)
        folder.mkdir()
        description = descriptions.of_script(
            str(program), "prolog", Assignment(1, 1, 0), "n1", folder
        )
        Handle(folder, lambda: None).start(description, Instructions(kill_wait=1))
        handle, ended = adopted(folder)
        handle.tell(Instructions(kill_wait=1, ending=""))
        assert ended.wait(PATIENCE)
        assert handle.outcome.signal and not handle.outcome.lost


def test_one_that_has_gone_without_a_word_is_lost(tmp_path):
    handle, ended = adopted(tmp_path)
    assert (ended.is_set(), handle.outcome) == (True, Outcome(code=1, lost=True))
