"""Several controllers in this process, on a real etcd."""

import asyncio
import random
import secrets
import socket
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest

from rowel.client.client import Client
from rowel.client.connection import Connection
from rowel.controller.accounting.ledger import Ledger
from rowel.controller.log.etcd.client import delete, end_of
from rowel.controller.log.etcd.store import Store
from rowel.controller.log.etcd.term import campaign
from rowel.controller.service import daemon, standby
from rowel.model.errors import FailedPrecondition, Unavailable
from rowel.model.job_ids import JobId
from rowel.model.job_spec import JobSpec

from support.cluster import eventually
from support.controller import Controller
from support.etcd import Etcd

SCRIPT = b"#!/bin/sh\ntrue\n"
JOB = JobSpec(name="job", batch=True, work_dir="/")


@pytest.fixture(scope="module")
def etcd(tmp_path_factory):
    with Etcd(tmp_path_factory.mktemp("etcd")) as server:
        yield server


class Group:
    def __init__(self, etcd, folder, monkeypatch, stack):
        self._folder, self._monkeypatch, self._stack = folder, monkeypatch, stack
        self.store = Store(stack.enter_context(closing(etcd.client())), secrets.token_hex(4))
        self.settings = f"ClusterName={self.store.cluster}\nRowelEtcdLease=30\n{etcd.settings}"
        self._running = {}

    def make(self, name, lines=""):
        (self._folder / name).mkdir()
        controller = Controller(self._folder / name, self._monkeypatch)
        controller.conf.write_text(controller.conf.read_text() + self.settings + lines)
        return controller

    def start(self, controller):
        self._running[controller] = self._stack.enter_context(ExitStack())
        return self._running[controller].enter_context(controller)

    def add(self, name, lines=""):
        return self.start(self.make(name, lines))

    def stop(self, controller):
        self._running.pop(controller).close()

    def usurp(self):
        """End the leader's lease unknown to it, and lead in its place."""
        keys, etcd = self.store.current(10), self.store.etcd
        etcd.revoke(etcd.get(keys.leader)[0].lease, 10)
        return campaign(etcd, keys, "usurper", 30)


@pytest.fixture
def group(etcd, tmp_path, monkeypatch):
    with ExitStack() as stack:
        yield Group(etcd, tmp_path, monkeypatch, stack)


def leads(controller):
    with closing(Connection(controller.address, patience=0.2)) as connection:
        try:
            return bool(Client(connection).describe())
        except Unavailable:
            return False


def start_fails(controller):
    config = controller._load()
    with pytest.raises(FailedPrecondition) as refusal:
        asyncio.run(daemon.serve(config, controller.folder, controller._load, print))
    return refusal.value.detail


def test_a_standby_takes_over_and_a_retried_request_takes_effect_once(group):
    first, second = group.add("first"), group.add("second")
    request = {"request_id": "one", "spec": JOB, "script": SCRIPT}
    assert first.client.call("SubmitJob", **request).job_id == 1
    assert not leads(second)
    group.stop(first)  # its lease of 30 seconds would outlast the client's patience
    assert second.client.call("SubmitJob", **request).job_id == 1
    assert second.client.submit(JOB, SCRIPT).job_id == 2
    assert second.client.script(JobId(1)) == SCRIPT
    assert not list(second.folder.glob("rowel.replaced-*"))


def test_a_deposed_leader_answers_nothing_and_campaigns_again(group):
    only = group.add("only")
    watching = only.client.watch_job(only.client.submit(JOB, SCRIPT).job_id)
    next(watching)
    usurper = group.usurp()
    assert not leads(only)
    with pytest.raises(Unavailable):
        list(watching)
    usurper.resign()
    assert only.client.submit(JOB, SCRIPT).job_id == 2


def test_an_old_copy_of_the_file_undoes_nothing_until_it_is_asked_for(group):
    first, second = group.add("first", "MaxArraySize=7\n"), group.add("second", "MaxArraySize=5\n")

    def shown():
        settings = {each.key: each.value for each in second.client.describe().settings}
        return settings["MaxArraySize"], settings["StateSaveLocation"]

    group.stop(first)
    assert shown() == ("7", str(second.folder))
    second.client.reconfigure()
    assert shown() == ("5", str(second.folder))
    second.conf.write_text(second.conf.read_text() + "ClusterName=other\n")
    with pytest.raises(FailedPrecondition, match="ClusterName changes only"):
        second.client.reconfigure()


def test_a_controller_that_comes_after_the_trimming_has_everything(group):
    first, noise = group.add("first"), random.Random(0)
    scripts = [SCRIPT + noise.randbytes(1_500_000).hex().encode() for _ in range(6)]
    for script in [*scripts, SCRIPT]:
        first.client.submit(JOB, script)
    keys = group.store.current(10)
    assert not group.store.etcd.get(keys.key("log", 1))[0].key
    late = group.add("late")
    group.stop(first)
    assert late.client.script(JobId(1)) == scripts[0]
    assert late.client.submit(JOB, SCRIPT).job_id == 8
    group.stop(late)
    with closing(Ledger(late.folder)) as ledger, ledger.reading() as db:
        assert db.execute("SELECT count(*) FROM jobs").fetchone() == (8,)
        assert db.execute("SELECT count(*) FROM events WHERE subject = 'job'").fetchone() == (8,)


def test_a_change_of_the_file_alone_never_empties_a_cluster(group):
    alone = group.make("alone")
    with_etcd = alone.conf.read_text()
    alone.conf.write_text(with_etcd.replace(group.settings, ""))
    group.stop(group.start(alone))
    alone.conf.write_text(with_etcd)
    assert "rowel.db holds a cluster" in start_fails(alone)

    member = group.add("member")
    eventually(lambda: leads(member), True)
    group.stop(member)
    group.store.etcd.transact((), [delete(root := group.store.current(10).root, end_of(root))])
    assert "etcd has lost the cluster" in start_fails(member)
    member.conf.write_text(member.conf.read_text().replace(group.settings, ""))
    assert "RowelEtcd is missing" in start_fails(member)


def test_a_caller_is_told_that_etcd_is_away(group, monkeypatch):
    monkeypatch.setattr(standby, "_FIRST_CONTACT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        lonely = group.add("lonely", f"RowelEtcd=http://127.0.0.1:{closed.getsockname()[1]}\n")
        with (
            closing(Connection(lonely.address, patience=2)) as connection,
            pytest.raises(Unavailable, match="etcd cannot be reached"),
        ):
            Client(connection).describe()


def test_one_machine_imports_none_of_this():
    code = "import sys, rowel.controller.service.daemon; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "rowel.controller.log.sqlite" in modules
    assert [name for name in modules if "etcd" in name or "prometheus" in name] == []
