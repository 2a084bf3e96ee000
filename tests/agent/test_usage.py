"""What a shepherd says that its step has used."""

import sys
import threading

from rowel.agent import descriptions
from rowel.agent.handle import Handle, Instructions, Outcome
from rowel.model.assignment import Assignment

from support.cluster import PATIENCE

PYTHON = f"{sys.executable} -S -c"


def outcome_of(folder, body):
    program = folder / "program"
    program.write_text(f"#!/bin/sh\n{body}\n")
    program.chmod(0o755)
    ended = threading.Event()
    handle = Handle(folder, ended.set)
    description = descriptions.of_script(str(program), "prolog", Assignment(1, 1, 0), "n1", folder)
    handle.start(description, Instructions(kill_wait=1))
    assert ended.wait(PATIENCE)
    handle.close()
    return handle.outcome


def test_the_cpu_time_and_the_peak_of_a_brief_orphan_count(tmp_path):
    work = 'import time\nkept = b"x" * (60 << 20)\nwhile time.process_time() < 0.2: pass'
    usage = outcome_of(tmp_path, f"({PYTHON} '{work}' &) | cat").usage
    assert 190 <= usage.user_milliseconds + usage.system_milliseconds < 2000
    assert 60 << 10 < usage.peak_kilobytes < 100 << 10


def test_the_peak_is_the_sum_over_the_processes(tmp_path):
    work = 'import time\nkept = b"x" * (40 << 20)\ntime.sleep(2)'
    usage = outcome_of(tmp_path, f"for _ in 1 2 3; do {PYTHON} '{work}' & done; wait").usage
    assert 80 << 10 < usage.peak_kilobytes < 200 << 10


def test_the_first_releases_outcome_is_read_without_usage(tmp_path):
    (tmp_path / "outcome").write_text(
        '{"code": 3, "signal": 0, "time": 9, "timed_out": false, "failure": ""}'
    )
    handle = Handle(tmp_path, lambda: None)
    handle.adopt()
    assert handle.outcome == Outcome(code=3, time=9)
