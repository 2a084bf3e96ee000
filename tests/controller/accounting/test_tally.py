from rowel.controller.accounting.tally import Tally
from rowel.controller.state.entry import decode
from rowel.model.job_control import Verb


def test_each_task_counts_once_and_each_run(core):
    earlier = core.submit()
    tally, read = Tally(core.state, core.now), len(core.log)
    array = core.submit(array="1-10%2")
    core.finish(f"{array}_1", code=1)
    core.cancel(f"{array}_[8-10]")
    core.act(Verb.SUSPEND, earlier)
    core.act(Verb.RESUME, earlier)
    core.act(Verb.REQUEUE, earlier)
    core.wait(7)
    for data in core.log[read:]:
        tally.note(decode(data))
    counts = tally.statistics()
    assert (counts.submitted, counts.started, counts.completed, counts.cancelled) == (10, 4, 1, 3)
    assert (counts.pending, counts.running) == (4, 3)
