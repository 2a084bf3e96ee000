import secrets
from contextlib import ExitStack, closing

import pytest

from rowel.controller.log.etcd.log import EtcdLog
from rowel.controller.log.etcd.store import Store
from rowel.controller.log.etcd.term import campaign

from support.etcd import Etcd


class Place:
    """One cluster's keys in an etcd."""

    def __init__(self, server, stack):
        self.server, self._stack = server, stack
        self.etcd = stack.enter_context(closing(server.client()))
        self.store = Store(self.etcd, secrets.token_hex(4))
        self.keys = self.store.found()

    def campaign(self, seconds=30, **options):
        if term := campaign(self.etcd, self.keys, "test", seconds, **options):
            self._stack.callback(term.resign)
        return term

    def open(self):
        self.term = self.campaign()
        return EtcdLog(self.etcd, self.keys, self.term)


@pytest.fixture(scope="session")
def shared_etcd(tmp_path_factory):
    with Etcd(tmp_path_factory.mktemp("etcd"), tls=True) as server:
        yield server


@pytest.fixture
def place_in():
    with ExitStack() as stack:

        def place_in(server):
            """A server that is not running yet runs until the test ends."""
            return Place(
                server if server.members[0].process else stack.enter_context(server), stack
            )

        yield place_in


@pytest.fixture
def place(shared_etcd, place_in):
    return place_in(shared_etcd)
