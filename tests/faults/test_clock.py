"""A running controller, whose clock is set while it sleeps."""

import time
from types import SimpleNamespace

import pytest

from rowel.controller.service import office, scheduling
from rowel.model.edits import ListEdit
from rowel.model.reservation import ReservationChanges

from support.cluster import eventually
from support.controller import Controller

HOUR = 3600


@pytest.fixture
def set_clock(monkeypatch):
    clock = SimpleNamespace(time=time.time, monotonic=time.monotonic)
    for module in (office, scheduling):  # gRPC's deadlines need the true time
        monkeypatch.setattr(module, "time", clock)
    return lambda seconds: setattr(clock, "time", lambda: time.time() + seconds)


def test_a_jump_wakes_the_scheduler_and_none_revives_or_skips_a_reservation(
    tmp_path, monkeypatch, set_clock
):
    monkeypatch.setattr(scheduling, "_LONGEST_SLEEP", HOUR)
    with Controller(tmp_path, monkeypatch) as controller:
        client, now = controller.client, int(time.time())
        nodes, users = ListEdit.parse("n1"), ListEdit.parse("root")
        for name, start in (("first", now + HOUR), ("second", now + 3 * HOUR)):
            changes = ReservationChanges(start, duration=HOUR, nodes=nodes, users=users)
            client.call("CreateReservation", name=name, changes=changes)

        def states():
            return [each.state for each in client.reservations()]

        def jump(seconds, expected):
            set_clock(seconds)
            eventually(states, expected)

        jump(HOUR + 60, ["ACTIVE", "INACTIVE"])
        jump(-HOUR, ["INACTIVE", "INACTIVE"])
        jump(3 * HOUR + 60, ["ACTIVE"])
        jump(HOUR + 60, ["INACTIVE"])
        jump(3 * HOUR + 60, ["ACTIVE"])
