"""A watcher that does not read costs the controller nothing more, and still learns the truth."""

import gc

import pytest

from rowel.client import watching
from rowel.controller.service.entrance import allowances
from rowel.controller.service.handlers import feed, watch_handlers
from rowel.model.job_control import JobAction, JobFilter, Verb
from rowel.model.job_ids import JobId
from rowel.model.job_spec import JobChanges, JobSpec
from rowel.proto import watch_pb2

from support.cluster import eventually
from support.controller import Controller

HELD = JobSpec(hold=True, work_dir="/")


@pytest.fixture
def client(tmp_path, monkeypatch):
    with Controller(tmp_path, monkeypatch) as controller:
        yield controller.client


def living(kind):
    return [each for each in gc.get_objects() if type(each) is kind]


def test_a_stalled_watcher_holds_up_nothing_and_has_no_queue(client, monkeypatch):
    monkeypatch.setattr(allowances, "_REST_FACTOR", 0)
    monkeypatch.setattr(watch_handlers, "_ROUND_SECONDS", 0)
    for _ in range(20):
        client.submit(HELD)
    stalled = client.stream("Watch", columns=["comment"])
    assert next(stalled).afresh

    # Each round would be over a megabyte, which soon fills what gRPC will buffer.
    comments = [f"{number:060000}" for number in range(60)]
    for comment in comments:
        changes = JobChanges(JobSpec(comment=comment), ("comment",))
        client.update_jobs(JobFilter(states=("PENDING",)), changes)
    assert len(living(watch_pb2.Changes)) <= 3

    rounds = 0
    while next(stalled).jobs.comment[-1] != comments[-1]:
        rounds += 1
    assert rounds < len(comments) / 2
    stalled.close()


def test_long_texts_come_in_messages_that_any_client_takes(client):
    for _ in range(100):
        client.submit(JobSpec(hold=True, work_dir="/", comment="x" * 60_000))
    first, second = client.stream("Watch", columns=["id", "comment"], seconds=0)
    assert [*first.jobs.id, *second.jobs.id] == list(range(1, 101))
    assert max(first.ByteSize(), second.ByteSize()) < 4 << 20
    assert (first.afresh, first.last, second.afresh, second.last) == (True, False, False, True)


def test_one_that_falls_behind_the_feed_starts_afresh(client, monkeypatch):
    monkeypatch.setattr(feed, "MOST_KEYS", 3)
    ids = tuple(JobId(client.submit(HELD).job_id) for _ in range(5))
    rounds = watching.rounds(client, JobFilter())
    assert next(rounds).afresh
    client.control_jobs(JobFilter(ids[:2]), JobAction(Verb.CANCEL))
    news = next(rounds)
    assert (news.afresh, [job.id for job in news.jobs]) == (False, [1, 2])
    client.control_jobs(JobFilter(ids), JobAction(Verb.HOLD))
    for _ in range(2):
        client.submit(HELD)
    client.control_jobs(JobFilter(states=("PENDING",)), JobAction(Verb.CANCEL))
    news = next(each for each in rounds if each.jobs[-1].state == "CANCELLED")
    assert (news.afresh, {job.state for job in news.jobs}) == (True, {"CANCELLED"})

    (kept,) = (each for each in living(feed.Feed) if each._watchers)
    assert len(kept._changed_at) == 3
    rounds.close()
    eventually(lambda: len(kept._changed_at), 0)


def test_a_new_reason_to_wait_is_news(client):
    client.submit(JobSpec(work_dir="/"))
    rounds = watching.rounds(client, JobFilter((JobId(1),)))
    assert "DOWN" in next(job.reason for news in rounds for job in news.jobs if job.reason)
    rounds.close()
