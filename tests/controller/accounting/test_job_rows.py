"""What is kept of each way in which a job or a step can end."""

from functools import partial

from rowel.controller.state import agent_reports, steps
from rowel.controller.state.entry import decode, encode
from rowel.formatting.accounting_values import tres
from rowel.formatting.style import Style
from rowel.model.accounting import NO_EXIT, NOBODY
from rowel.model.assignment import Event, Report
from rowel.model.job_control import Verb
from rowel.model.limits import UNLIMITED
from rowel.model.record import replace
from rowel.model.step import OUT_OF_MEMORY, ExitStatus, StepSpec, Usage

from support.core import ALICE, ONE_NODE, TWO_NODES, Core, at


def start_step(core, job, **fields):
    rule = partial(steps.create, job_id=job, spec=StepSpec(**fields), payload="")
    return core.do(rule, ALICE).name


def end_step(core, job, step, node, **fields):
    report = Report(job, core.job(job).started.serial, Event.STEP_ENDED, step, **fields)
    core.do(partial(agent_reports.take_note, node=node, reports=(report,)))


def states(books, job):
    return [row.state for row in books.rows(job, with_steps=True, every_run=True)]


def test_a_job_outlasts_its_purge_and_its_reservation(core, books):
    core.reserve("lab", nodes="n2", minutes=5)
    job = core.submit(reservation="lab", cpus=3, minutes=4)
    core.wait(2)
    core.finish(job, code=7)
    core.wait(30)
    assert not core.state.jobs
    (row,) = books.rows(job)
    assert (row.state, row.exit_code, row.reservation) == ("FAILED", 7, "lab")
    assert (row.nodes, row.cpus, row.memory) == ("n2", 3, 300)
    assert (row.start_time, row.end_time, row.time_limit) == (at(0), at(2), 240)


def test_a_steps_usage_is_added_up_over_its_nodes_and_then_for_the_job(core, books):
    job = core.submit(nodes=2)
    step = start_step(core, job)
    core.wait(3)
    end_step(core, job, step, "n1", usage=Usage(1000, 10, 500), time=at(1))
    assert states(books, job) == ["RUNNING"] * 3
    end_step(core, job, step, "n2", usage=Usage(2000, 20, 900), time=at(2), exit=ExitStatus(4))
    end_step(core, job, "batch", "n1", usage=Usage(5, 5, 100))
    whole, _, own = books.rows(job, with_steps=True)
    assert (own.state, own.exit_code, own.end_time) == ("FAILED", 4, at(2))
    assert (own.user_milliseconds, own.peak_kilobytes, own.peak_node) == (3000, 900, "n2")
    assert (whole.state, whole.step_exit_code) == ("COMPLETED", 4)
    assert [row.name for row in books.rows(start=at(3), with_steps=True)] == ["", "batch"]
    assert (whole.user_milliseconds, whole.system_milliseconds) == (3005, 35)


def test_steps_end_with_a_node_that_dies(core, books):
    job = core.submit(on="n[2-3]", requeue=False)
    start_step(core, job)
    core.wait(1)
    core.lose("n3")
    core.wait(2)
    whole, *own = books.rows(job, with_steps=True)
    assert (whole.state, whole.failed_node) == ("NODE_FAIL", "n3")
    assert [(s.state, s.exit_code, s.end_time) for s in own] == [("CANCELLED", NO_EXIT, at(1))] * 2


def test_who_cancelled_is_kept_while_the_job_goes_on_changing(core, books):
    job = core.submit()
    step = start_step(core, job)
    core.act(Verb.CANCEL, f"{job}.{step}")
    end_step(core, job, step, "n1", exit=ExitStatus(0, 9))
    core.stuck.add("n1")
    core.cancel(job, ALICE)
    end_step(core, job, "batch", "n1", exit=ExitStatus(0, 15))
    rows = books.rows(job, with_steps=True)
    assert [(row.cancelled_by, row.exit_signal) for row in rows] == [
        (ALICE.uid, 0),
        (NOBODY, 15),
        (0, 9),
    ]


def test_each_run_of_a_requeued_job_has_its_rows(open_books):
    core = Core("PreemptType=preempt/partition_prio PreemptMode=REQUEUE", cluster=ONE_NODE)
    books, job = open_books(core), core.submit(cpus=4)
    core.wait(1)
    core.act(Verb.REQUEUE, job)
    core.wait(2)
    core.finish(core.submit(cpus=4, partition="urgent"))
    core.wait(2)
    core.set_nodes("n1", "DOWN")
    runs = books.rows(job, every_run=True)
    assert [(row.state, row.submit_time, row.start_time, row.end_time) for row in runs] == [
        ("REQUEUED", at(0), at(0), at(1)),
        ("PREEMPTED", at(1), at(2), at(3)),
        ("NODE_FAIL", at(3), at(4), at(5)),
        ("PENDING", at(5), 0, UNLIMITED),
    ]
    assert books.rows(job) == runs[-1:]
    assert states(books, job).count("CANCELLED") == 3


def test_time_in_suspension_is_kept_apart(core, books):
    job = core.submit()
    core.wait(1)
    core.act(Verb.SUSPEND, job)
    core.wait(2)
    assert states(books, job) == ["SUSPENDED"] * 2
    assert [books.ids(start=None, states=(name,)) for name in ("R", "S")] == [[], [job]]
    core.act(Verb.RESUME, job)
    start_step(core, job)
    core.act(Verb.SUSPEND, job)
    core.wait(1)
    core.act(Verb.RESUME, job)
    core.wait(20)
    rows = books.rows(job, with_steps=True)
    assert (rows[0].state, rows[0].end_time) == ("TIMEOUT", at(13))
    assert [row.suspended_seconds for row in rows] == [180, 180, 60]


def test_an_arrays_pending_tasks_share_a_row(core, books):
    array = core.submit(array="0-99%2")
    rows = books.rows(array)
    assert [(row.array_task, row.array_tasks) for row in rows] == [(0, ""), (1, ""), (-1, "2-99")]
    assert books.rows(f"{array}_1") == rows[1:2]
    assert books.rows(f"{array}_[1,50]") == rows[1:]
    assert books.rows(f"{array}_100") == []


def test_running_out_of_memory_is_told_of_the_step_and_the_job(core, books):
    job = core.submit()
    end_step(core, job, "batch", "n1", exit=OUT_OF_MEMORY)
    rows = books.rows(job, with_steps=True)
    assert [(row.state, row.exit_signal) for row in rows] == [("OUT_OF_MEMORY", 125)] * 2


def test_gpus_are_kept_as_asked_for_and_as_given(open_books):
    core = Core(cluster=TWO_NODES.replace("CPUs=4", "CPUs=4 Gres=gpu:a100:2"))
    books, job = open_books(core), core.submit(nodes=2, gres="gpu:1")
    whole, batch = books.rows(job, with_steps=True)
    assert (whole.requested_gres, whole.gres, batch.gres) == ("gpu:2", "gpu:a100:2", "gpu:a100:1")
    assert tres(Style(), whole.step, whole.cpus, whole.memory, whole.node_count, whole.gres) == (
        "billing=2,cpu=2,gres/gpu:a100=2,gres/gpu=2,mem=200M,node=2"
    )


def test_the_first_format_of_the_log_gives_steps_their_ends_too(core, books):
    job = core.submit()
    for code in (0, 4):
        end_step(core, job, start_step(core, job), "n1", exit=ExitStatus(code))
    core.finish(job, code=2)
    core.log = [encode(replace(decode(data), version=1, ended_steps=())) for data in core.log]
    assert [row.exit_code for row in books.rows(job, with_steps=True)] == [2, 2, 0, 4]
