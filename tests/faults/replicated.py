"""Three controllers, each beside a member of etcd, and the faults that may befall them."""

import base64
import io
import json
import signal
import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, contextmanager
from typing import NamedTuple

from msgspec.structs import asdict

from faults.workload import insistently
from rowel.controller.accounting.ledger import LEDGER_FILE
from rowel.controller.log.backup import Backup, Part
from rowel.controller.log.base import digest
from rowel.controller.state.entry import decode

from support.cluster import eventually
from support.etcd import Etcd
from support.network import Network
from support.site import Site

CONTROLLERS = ("c1", "c2", "c3")
_SETTINGS = "MinJobAge=0\nMaxJobCount=1000000\n"
_OUTAGE_SECONDS = 3
_WITHOUT_FENCE = """
from rowel.commands.rowel.app import main
from rowel.controller.log.etcd.term import Term
Term._fence = lambda term: []
main()
"""
# Each new leader moves these on.
_NOT_COMPARED = ("time", "number", "answers")


class Replicated:
    def __init__(self, folder, chance, *, fenced=True):
        self._folder, self._chance, self._fenced = folder, chance, fenced

    def __enter__(self):
        with ExitStack() as stack:
            self.network = network = stack.enter_context(Network())
            self.etcd = stack.enter_context(Etcd(self._folder, [*map(network.host, CONTROLLERS)]))
            settings = _SETTINGS + self.etcd.settings
            self.site = stack.enter_context(Site(CONTROLLERS, ["n1"], ["login"], settings, network))
            stack.callback(self._keep_logs)
            self._member_on = dict(zip(self.site.controllers, self.etcd.members, strict=True))
            current = self.etcd.ctl("get", "/rowel/testbed/current", "--print-value-only")
            self.prefix = f"/rowel/testbed/data/{json.loads(current)['generation']}/"
            for machine in () if self._fenced else self.site.controllers:
                machine.stop("controller")
                self._start(machine)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def settle(self):
        """Wait until every member and every controller answers, and one leads."""
        for member in self.etcd.members:
            eventually(
                lambda m=member: bool(self.etcd.ctl("get", "x", "-w", "json", member=m)), True
            )
        client = self.site["login"].client

        def standing():
            pings = client.ping_controllers()
            return sum(ping.responding for ping in pings), sum(ping.leading for ping in pings)

        eventually(standing, (len(CONTROLLERS), 1))

    def leader(self):
        return self.site[base64.b64decode(self._leader_key()["value"]).decode()]

    @contextmanager
    def kill_leader(self, number=signal.SIGKILL):
        leader = self.leader()
        leader.daemons["controller"].send_signal(number)
        yield
        leader.daemons["controller"].wait()
        self._start(leader)

    def stop_leader(self):
        return self.kill_leader(signal.SIGTERM)

    def pause_leader(self):
        return self._paused([self.leader()])

    @contextmanager
    def kill_leaders_host(self):
        member = self._member_on[self.leader()]
        with self.kill_leader(), self._killed([member]):
            yield

    @contextmanager
    def cut_leader_off(self):
        self.network.cut(self.leader().host)
        yield
        self.network.heal()

    @contextmanager
    def cut_a_link(self):
        self.network.cut(*(each.host for each in self._chance.sample(self.site.controllers, 2)))
        time.sleep(_OUTAGE_SECONDS)
        yield
        self.network.heal()

    @contextmanager
    def drop_lease(self):
        """As etcd itself may, after a pause of its own."""
        self.etcd.ctl("lease", "revoke", f"{self._leader_key()['lease']:x}")
        yield

    def kill_etcd_leader(self):
        return self._killed(self._members(leading=True))

    def kill_etcd_follower(self):
        return self._killed(self._chance.sample(self._members(leading=False), 1))

    @contextmanager
    def lose_quorum(self):
        with self._killed(self._chance.sample(self.etcd.members, 2)):
            time.sleep(_OUTAGE_SECONDS)
        yield

    def states(self):
        """Each controller is made to lead, and so gives a backup from its own memory."""
        for machine in self.site.controllers:
            with self._paused([each for each in self.site.controllers if each is not machine]):
                eventually(self.leader, machine)
                pieces = insistently(lambda m=machine: list(m.client.stream("Backup")))
            backup = Backup(io.BytesIO(b"".join(piece.data for piece in pieces)), machine.name)
            yield machine.name, decode(backup.snapshot), set(map(digest, backup.bodies(Part.BLOB)))

    def ledgers(self):
        """Each as it is on disk, once all have come equally far."""

        def tables(machine):
            with closing(sqlite3.connect(machine.state / LEDGER_FILE)) as db:
                db.execute("BEGIN")
                names = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
                found = {n: set(db.execute(f'SELECT * FROM "{n}"')) for (n,) in names}
                return found | {"progress": db.execute("SELECT position FROM progress").fetchone()}

        read = {}

        def positions():
            read.update((machine.name, tables(machine)) for machine in self.site.controllers)
            return len({each["progress"] for each in read.values()})

        eventually(positions, 1)
        return read

    def _start(self, machine):
        if self._fenced:
            machine.start("controller")
            return
        with (machine.folder / "controller.log").open("ab") as log:
            argv = [sys.executable, "-c", _WITHOUT_FENCE, "controller"]
            machine.daemons["controller"] = machine.popen(argv, stderr=log)

    def _leader_key(self):
        pairs = []

        def held():
            answer = self.etcd.ctl("get", f"{self.prefix}leader", "-w", "json")
            pairs[:] = json.loads(answer or "{}").get("kvs", ())
            return bool(pairs)

        eventually(held, True)
        return pairs[0]

    def _members(self, *, leading):
        def leads(member):
            (row,) = json.loads(self.etcd.ctl("endpoint", "status", "-w", "json", member=member))
            return row["Status"].get("leader") == row["Status"]["header"]["member_id"]

        return [member for member in self.etcd.members if leads(member) == leading]

    @contextmanager
    def _killed(self, members):
        for member in members:
            member.kill()
        yield
        for member in members:
            member.start()

    @contextmanager
    def _paused(self, machines):
        for machine in machines:
            machine.daemons["controller"].send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            for machine in machines:
                machine.daemons["controller"].send_signal(signal.SIGCONT)

    def _keep_logs(self):
        for machine in self.site.machines.values():
            for kind in machine.daemons:
                (self._folder / f"{machine.name}-{kind}.log").write_text(machine.log(kind))


class Fault(NamedTuple):
    """`inflict` is entered once the fault has struck, and repairs it on leaving."""

    name: str
    inflict: Callable
    ends_leader: bool = False


FAULTS = (
    Fault("kill the leader", Replicated.kill_leader, True),
    Fault("pause the leader", Replicated.pause_leader, True),
    Fault("cut the leader's host off", Replicated.cut_leader_off, True),
    Fault("kill the leader and its etcd member", Replicated.kill_leaders_host, True),
    Fault("stop the leader cleanly", Replicated.stop_leader, True),
    Fault("drop the leader's lease", Replicated.drop_lease, True),
    Fault("kill etcd's leader", Replicated.kill_etcd_leader),
    Fault("kill an etcd follower", Replicated.kill_etcd_follower),
    Fault("cut a link between controllers", Replicated.cut_a_link),
    Fault("kill two etcd members, and restart", Replicated.lose_quorum),
)


def comparable(snapshot, blobs):
    parts = {name: part for name, part in asdict(snapshot).items() if name not in _NOT_COMPARED}
    return parts | {"scripts": blobs}
