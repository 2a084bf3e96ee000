"""Concurrent clients that write down every acknowledgement."""

import itertools
import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field

from rowel.client.client import Client
from rowel.client.connection import Connection
from rowel.controller.log.base import digest
from rowel.model.associations import AssociationChanges, Change
from rowel.model.edits import ListEdit
from rowel.model.errors import AlreadyExists, Unauthenticated, Unavailable
from rowel.model.job_control import JobAction, JobFilter, Verb
from rowel.model.job_ids import JobId
from rowel.model.job_spec import JobChanges, JobSpec
from rowel.model.reservation import ReservationChanges

from support.cluster import PATIENCE

_SLOT_SECONDS = 120


@dataclass
class Acknowledged:
    jobs: list = field(default_factory=list)  # of (id, name, the script's digest)
    comments: dict = field(default_factory=dict)  # the last for each job
    reservations: list = field(default_factory=list)  # of (name, start)
    deletions: list = field(default_factory=list)  # of names
    reads: list = field(default_factory=list)  # of (a job known before, the next id that was read)
    cancels: list = field(default_factory=list)  # of job ids
    accounts: list = field(default_factory=list)  # of names
    changes: int = 0

    def summary(self, ran):
        return (
            f"{self.changes} changes acknowledged and {len(self.reads)} reads: {len(self.jobs)}"
            f" jobs, of which {len(ran)} ran and {len(self.cancels)} were cancelled,"
            f" {len(self.reservations)} reservations and {len(self.accounts)} accounts."
        )


class Workload:
    """A request is sent with the same id until it is answered, so every outcome is known."""

    def __init__(self, addresses, node, work_dir, seed, pause=0.2, large=0.01):
        """`large` is the share of requests that are too large for etcd, and bring snapshots on."""
        self._pause, self._large = pause, large
        self.acknowledged = Acknowledged()
        self._addresses, self._node, self._work_dir, self._seed = addresses, node, work_dir, seed
        self._numbers, self._lock = itertools.count(1), threading.Lock()
        self._first_slot = int(time.time()) + 86400
        self._last_job, self._stop = 0, threading.Event()

    def __enter__(self):
        self._threads = ThreadPoolExecutor(2 * len(self._addresses))
        self._runs = [self._threads.submit(self._run, *each) for each in enumerate(self._addresses)]
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._threads.shutdown()
        self.raise_failures()

    def raise_failures(self):
        for run in self._runs:
            if run.done():
                run.result()

    def submit(self, client, padding=b"", *, runs=False, script=None):
        name = f"job{next(self._numbers)}"
        script = script or b"#!/bin/sh\necho %s >>ran\nexit\n%s" % (name.encode(), padding)
        spec = JobSpec(
            name=name, batch=True, work_dir=self._work_dir, stdout="/dev/null", hold=not runs
        )
        job_id = self._change(client, "SubmitJob", spec=spec, script=script).job_id
        with self._lock:
            self.acknowledged.jobs.append((job_id, name, digest(script)))
            self._last_job = max(self._last_job, job_id)
        return job_id

    def submit_aside(self, client, scripts):
        self._runs.append(
            self._threads.submit(lambda: [self.submit(client, script=each) for each in scripts])
        )

    def _run(self, index, address):
        chance, jobs, names = random.Random(f"{self._seed}/{index}"), [], []
        with closing(Connection(address)) as connection:
            client = Client(connection)
            while not self._stop.wait(chance.uniform(0, 2 * self._pause)):
                draw = chance.random()
                if draw < self._large:
                    self.submit(client, chance.randbytes(900_000).hex().encode())
                elif draw < 0.03:
                    self.submit(client, runs=True)
                elif draw < 0.3 or not jobs:
                    jobs.append(self.submit(client))
                elif draw < 0.36:
                    self._cancel(client, jobs.pop(chance.randrange(len(jobs))))
                elif draw < 0.42:
                    self._add_account(client)
                elif draw < 0.6:
                    self._comment(client, chance.choice(jobs))
                elif draw < 0.68:
                    names.append(self._reserve(client, ""))
                elif draw < 0.76:  # a name that the other clients want too
                    self._reserve(client, f"race{int(time.time()) // 2}")
                elif draw < 0.84 and names:
                    self._change(client, "DeleteReservation", name=(name := names.pop()))
                    self.acknowledged.deletions.append(name)
                else:
                    self._read(client)

    def _comment(self, client, job_id):
        comment = f"comment{next(self._numbers)}"
        wanted, changes = (
            JobFilter(ids=(JobId(job_id),)),
            JobChanges(JobSpec(comment=comment), ("comment",)),
        )
        self._change(client, "UpdateJobs", filter=wanted, changes=changes)
        self.acknowledged.comments[job_id] = comment

    def _cancel(self, client, job_id):
        wanted = JobFilter(ids=(JobId(job_id),))
        self._change(client, "ControlJobs", filter=wanted, action=JobAction(Verb.CANCEL))
        self.acknowledged.cancels.append(job_id)

    def _add_account(self, client):
        name = f"account{next(self._numbers)}"
        changes = AssociationChanges(Change.ADD_ACCOUNTS, accounts=(name,))
        self._change(client, "ChangeAssociations", changes=changes)
        self.acknowledged.accounts.append(name)

    def _reserve(self, client, name):
        start = self._first_slot + next(self._numbers) * _SLOT_SECONDS
        nodes, users = ListEdit.parse(self._node), ListEdit.parse(str(os.geteuid()))
        changes = ReservationChanges(start, duration=60, nodes=nodes, users=users)
        try:
            name = self._change(client, "CreateReservation", name=name, changes=changes).name
        except AlreadyExists:
            return None
        self.acknowledged.reservations.append((name, start))
        return name

    def _read(self, client):
        known = self._last_job
        self.acknowledged.reads.append((known, insistently(client.describe).next_job_id))

    def _change(self, client, method, **fields):
        request_id = f"request{next(self._numbers)}"
        receipt = insistently(lambda: client.call(method, request_id=request_id, **fields))
        with self._lock:
            self.acknowledged.changes += 1
        return receipt


def insistently(call):
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return call()
        except (Unavailable, Unauthenticated):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)
