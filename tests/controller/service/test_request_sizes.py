"""The controller holds any program to the stated limits, and not only the commands."""

import pytest

from rowel.controller.service.handlers import job_listing
from rowel.model import limits
from rowel.model.errors import InvalidArgument
from rowel.model.job_control import JobAction, JobFilter, Verb
from rowel.model.job_ids import JobId
from rowel.model.job_spec import JobSpec, Payload
from rowel.model.record import replace
from rowel.proto import wire

from support.controller import Controller

SCRIPT = b"#!/bin/sh\n"
HELD = JobSpec(batch=True, hold=True, work_dir="/")
OVERLAPPING = "0-100000,1-100000"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Job 1 is an array, whose first 200 tasks have records of their own."""
    with (
        pytest.MonkeyPatch.context() as patch,
        Controller(tmp_path_factory.mktemp("site"), patch) as running,
    ):
        running.client.submit(replace(HELD, array="0-999"), SCRIPT)
        tasks = JobFilter(tuple(JobId(1, str(task)) for task in range(200)))
        running.client.control_jobs(tasks, JobAction(Verb.HOLD))
        yield running.client


def naming(*ids, **fields):
    return {"filter": {"ids": list(ids)}, **fields}


def job(script=SCRIPT, **payload):
    return {"spec": {"batch": True, "work_dir": "/"}, "script": script, "payload": payload}


CANCEL = {"verb": "CANCEL"}
PAST_LIMITS = [
    ("SubmitJob", job(SCRIPT + bytes(limits.MAX_SCRIPT_BYTES)), "script is larger"),
    ("SubmitJob", job(environment=[b"x" * limits.MAX_ENVIRONMENT_BYTES]), "environment is larger"),
    ("TestJob", job(bytes(limits.MAX_SUBMISSION_BYTES)), "request is larger"),
    ("SubmitJob", job(arguments=[b""] * (limits.MAX_LIST_ITEMS + 1)), "list of arguments"),
    ("SubmitJob", job(environment=[b""] * 1_000_000), "more than 600000 values"),
    ("SubmitJobs", {"submissions": [job(arguments=[b""] * 10_000)] * 64}, "600000 values"),
    ("GetHistory", {"name": "x" * limits.MAX_REQUEST_BYTES}, "request is larger"),
    ("ListJobs", naming(*[{}] * (limits.MAX_JOB_IDS + 1)), "list of ids"),
    ("ListJobs", {"columns": ["id"] * (limits.MAX_COLUMNS + 1)}, "list of columns"),
    ("ListJobs", {"order": [{}] * (limits.MAX_SORT_KEYS + 1)}, "list of order"),
    ("ListJobs", naming(*[{"id": 1, "tasks": OVERLAPPING}] * 2), "ranges that overlap"),
    ("ListJobs", naming(*({"id": 1, "tasks": f"0-{n}"} for n in range(999))), "too many times"),
    ("ControlJobs", naming(*[{"id": 1}] * 999, action=CANCEL), "too many times"),
    ("ExplainJob", {"job": {"id": 1, "tasks": "0-3999990:2,3999995"}}, "have steps"),
    ("UpdateNodes", {"nodes": "n[1-9999999999]"}, "more than 262144 hosts"),
    (
        "CreateReservation",
        {"changes": {"users": {"add": [""] * (limits.MAX_EDIT_ITEMS + 1)}}},
        "list of add",
    ),
]


@pytest.mark.parametrize(
    ("name", "fields", "complaint"), PAST_LIMITS, ids=[each[2] for each in PAST_LIMITS]
)
def test_past_a_limit(client, name, fields, complaint):
    method = wire.SERVICE.methods_by_name[name]
    request = wire.message_class(method.input_type)(**fields)
    with pytest.raises(InvalidArgument, match=complaint):
        if method.server_streaming:
            next(client.connection.stream(name, request))
        else:
            client.connection.call(name, request)


def test_a_script_and_an_environment_may_both_be_at_their_limits(client):
    script = SCRIPT.ljust(limits.MAX_SCRIPT_BYTES)
    payload = Payload((), (b"A=".ljust(limits.MAX_ENVIRONMENT_BYTES - 16),))
    assert client.script(JobId(client.submit(HELD, script, payload).job_id)) == script


def test_a_job_may_have_the_most_arguments_and_the_most_variables(client):
    payload = Payload((b"a",) * limits.MAX_LIST_ITEMS, (b"A=",) * limits.MAX_LIST_ITEMS)
    assert client.submit(HELD, SCRIPT, payload).job_id


def tasks_listed(client, *tasks, **switches):
    wanted = JobFilter(tuple(JobId(1, each) for each in tasks))
    chunks = client.list_jobs(wanted, ["array_task", "array_tasks"], **switches)
    return [
        rest or str(task)
        for chunk in chunks
        for task, rest in zip(chunk.array_task, chunk.array_tasks, strict=True)
    ]


def test_tasks_are_found_in_their_own_records_and_in_the_shared_one(client):
    found = tasks_listed(client, "7", "7", "199-201", "500", "200-202", "5000")
    assert sorted(found) == ["199", "200-202,500", "7"]


def test_only_so_many_waiting_tasks_have_a_row_each(client, monkeypatch):
    monkeypatch.setattr(job_listing, "MAX_TASK_ROWS", 10)
    assert len(tasks_listed(client, "190-209", row_per_task=True)) == 20
    with pytest.raises(InvalidArgument, match="a row each"):
        tasks_listed(client, "190-210", row_per_task=True)


def test_a_dependency_finds_tasks_in_either_kind_of_record(client):
    waits = "afterok:1_7(unfulfilled),afterok:1_500(unfulfilled)"
    job_id = client.submit(replace(HELD, dependency="afterok:1_7:1_500"), SCRIPT).job_id
    (chunk,) = client.list_jobs(JobFilter((JobId(job_id),)), ["dependency"])
    assert chunk.dependency == [waits]
    with pytest.raises(InvalidArgument, match="no job 1"):
        client.submit(replace(HELD, dependency="afterok:1_5000"), SCRIPT)
