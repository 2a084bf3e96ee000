"""A plan is made from a snapshot. What no longer holds when it arrives is dropped."""

from functools import partial

import pytest

from rowel.controller.state import starts
from rowel.model.job_control import Verb

from support.core import ONE_NODE, ROOT, Core

PREEMPTION = ("PreemptType=preempt/partition_prio", "PreemptMode=CANCEL")


def overtaken(core, change):
    """Plan for minute 1, let a change come first, then carry the plan out."""
    core.now += 60
    plan = core.think()
    assert plan.has_actions
    core.settle = lambda: None
    change(core)
    core.apply(partial(starts.carry_out, plan=plan))


@pytest.mark.parametrize(
    ("change", "state"),
    [
        (lambda core: core.submit(), "R"),
        (lambda core: core.cancel(1), "CA"),
        (lambda core: core.act(Verb.HOLD, 1), "PD"),
        (lambda core: core.update_job(1, cpus=2), "PD"),
        (lambda core: core.set_nodes("n1", "DRAIN"), "PD"),
        (lambda core: core.update_partition("batch", State="DOWN"), "PD"),
        (lambda core: core.update_partition("batch", nodes="-n1"), "PD"),
        (lambda core: core.reserve("lab", nodes="n1", start=10), "PD"),
    ],
    ids=["harmless", "cancel", "hold", "update", "drain", "down", "moved node", "reservation"],
)
def test_a_start(change, state):
    core = Core()
    core.submit(begin=1)
    overtaken(core, change)
    assert core.states(1) == state


def test_a_start_whose_window_has_become_too_short():
    core = Core("SchedulerParameters=resv_window_fit")
    core.reserve("lab", nodes="n1")
    core.submit(begin=1, reservation="lab")
    overtaken(core, lambda core: core.update_reservation("lab", minutes=5))
    assert core.states(1) == "PD"


def test_a_start_whose_cpus_a_resumed_job_has_taken():
    core = Core(cluster=ONE_NODE)
    core.act(Verb.SUSPEND, core.submit(cpus=4))
    core.submit(begin=1)
    overtaken(core, lambda core: core.act(Verb.RESUME, 1))
    assert core.states(1, 2) == "R PD"


@pytest.mark.parametrize(
    ("change", "state"),
    [
        (lambda core: core.submit(), "CG"),
        (lambda core: core.cancel(2), "R"),
        (lambda core: core.update_partition("batch", PreemptMode="OFF"), "R"),
    ],
    ids=["harmless", "preemptor cancelled", "preemption turned off"],
)
def test_a_preemption(change, state):
    core = Core(*PREEMPTION, cluster=ONE_NODE)
    core.submit(cpus=4)
    core.submit(ROOT, partition="urgent", begin=1)
    overtaken(core, change)
    assert core.states(1) == state
