"""The fence, and each of the ways in which etcd is not a file."""

import json
import random
import signal
import time
from contextlib import closing

import grpc
import pytest

from rowel.controller.log.base import History
from rowel.controller.log.etcd import client
from rowel.controller.log.etcd.log import EtcdReader
from rowel.model.errors import FailedPrecondition, ResourceExhausted, Unavailable

from support.cluster import eventually
from support.etcd import Etcd, self_signed


def stored(place):
    return list(EtcdReader(place.etcd, place.keys).read())


def numbers(place, kind):
    pairs = place.etcd.scan(place.keys.folder(kind), 100, keys_only=True)
    return [int(pair.key.rpartition(b"/")[2]) for pair in pairs]


def depose(place):
    (leader,) = place.etcd.get(place.keys.leader)
    place.etcd.revoke(leader.lease, 10)


def overwrite(place, key, value):
    place.etcd.transact((), [client.put(key, value)])


class TimedOut(grpc.RpcError):
    def code(self):
        return grpc.StatusCode.DEADLINE_EXCEEDED

    def details(self):
        return "Deadline Exceeded"


def lose_next(monkeypatch, *, arrives):
    """The next transaction times out. Returns a list that then holds its bytes."""
    send, lost = client._send, []

    def lossy(channel, method, data, seconds):
        if lost or method != "KV/Txn":
            return send(channel, method, data, seconds)
        lost.append(data)
        if arrives:
            send(channel, method, data, 10)
        raise TimedOut

    monkeypatch.setattr(client, "_send", lossy)
    return lost


def test_one_leads_until_it_resigns(place):
    first = place.campaign()
    assert place.campaign() is None
    first.resign()
    assert place.campaign().epoch > first.epoch


def test_a_campaign_whose_lease_runs_out_is_lost(place, monkeypatch):
    lease = place.etcd.grant(30)
    place.etcd.revoke(lease.id, 10)
    monkeypatch.setattr(place.etcd, "grant", lambda seconds: lease)
    assert place.campaign() is None


@pytest.mark.parametrize("succeeded", [False, True])
def test_a_deposed_leader_writes_nothing(place, succeeded):
    old = place.open()
    old.append([b"one"], {"name": b"script"})
    depose(place)
    if succeeded:
        place.open()
    with pytest.raises(Unavailable, match="taken over"):
        old.append([b"two"], {})
    with pytest.raises(Unavailable):
        old.compact(b"snapshot", set())
    assert (stored(place), old.blob("name")) == ([b"one"], b"script")


def test_a_deposed_leader_is_not_confirmed(place):
    term = place.campaign()
    term.confirm()
    depose(place)
    assert term.holds
    with pytest.raises(Unavailable, match="lease has run out"):
        term.confirm()
    assert not term.holds


def test_a_leader_that_stalls_lets_its_lease_run_out(place):
    term = place.campaign(2, healthy=lambda: False)
    eventually(lambda: place.etcd.get(place.keys.leader)[0].key, b"")
    assert term.ending == "it has stalled"


@pytest.mark.parametrize("arrives", [False, True])
def test_an_append_that_times_out_is_there_once(place, monkeypatch, arrives):
    log = place.open()
    lost = lose_next(monkeypatch, arrives=arrives)
    log.append([b"one"], {})
    log.append([b"two"], {})
    assert (len(lost), stored(place)) == (1, [b"one", b"two"])


def test_a_write_that_arrives_late_changes_nothing(place, monkeypatch):
    log = place.open()
    lost = lose_next(monkeypatch, arrives=False)
    log.append([b"one"], {})
    log.append([b"two"], {})
    late = client.pb.Transaction.FromString(*lost)
    place.etcd.transact(late.conditions, late.then)
    assert stored(place) == [b"one", b"two"]


def test_a_large_append_that_is_cut_short_leaves_no_entry(place, monkeypatch):
    log, send = place.open(), client._send

    def deposing(channel, method, data, seconds):
        answer = send(channel, method, data, 10)
        if len(data) > 500_000:
            depose(place)
        return answer

    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(client, "_send", deposing)
        log.append([random.Random(1).randbytes(2_000_000)], {})
    other = random.Random(2).randbytes(100_000)
    place.open().append([other], {})
    assert stored(place) == [other]


def three_snapshots(place):
    log = place.open()
    for number in (2, 4, 6):
        log.append([b"%d" % (number - 1)], {})
        log.append([b"%d" % number], {})
        history = History(number, lambda after, n=number: [b"%d-%d" % (after, n), b"more"])
        log.compact(b"snapshot %d" % number, set(), history)
    return log


def test_two_snapshots_are_kept_and_the_rest_is_compacted(place):
    log = three_snapshots(place)
    assert (numbers(place, "snapshot"), numbers(place, "log")) == ([4, 6], [5, 6])
    assert log.after(4).entries == [b"5", b"6"]
    assert log.after(3).snapshot == b"snapshot 6"
    with pytest.raises(FailedPrecondition, match="has been compacted"):
        place.etcd.compact(place.term.revision - 1)


def test_the_history_outlasts_the_entries(place):
    log = three_snapshots(place)
    assert list(log.history(0, 6))[::2] == [b"0-2", b"2-4", b"4-6"]
    assert list(log.history(3, 4)) == [b"2-4", b"more"]
    with pytest.raises(FailedPrecondition, match="archive after entry 6"):
        list(log.history(0, 7))


def test_a_damaged_snapshot_gives_way_to_the_one_before(place):
    three_snapshots(place)
    key = place.keys.key("snapshot", 6)
    (pair,) = place.etcd.get(key)
    overwrite(place, key, pair.value[:-1] + b"?")
    assert stored(place) == [b"snapshot 4", b"5", b"6"]


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_missing_entry_is_found(place, number):
    log = place.open()
    for _ in range(3):
        log.append([b"entry"], {})
    place.etcd.transact((), [client.delete(place.keys.key("log", number), b"")])
    with pytest.raises(FailedPrecondition, match=f"damaged at entry {number}"):
        stored(place)


@pytest.mark.parametrize(
    ("value", "complaint"), [(b'{"version": 2}', "has format 2"), (b"other", "is not Rowel's")]
)
def test_a_newer_or_a_foreign_store_is_refused_untouched(place, value, complaint):
    overwrite(place, place.store.current_key, value)
    with pytest.raises(FailedPrecondition, match=complaint):
        place.store.found()
    assert place.etcd.get(place.store.current_key)[0].value == value


def test_both_ends_need_the_right_certificate(shared_etcd, tmp_path):
    stranger, _ = self_signed(tmp_path, ["127.0.0.1"])
    for wrong in ({"etcd_cert": "", "etcd_key": ""}, {"etcd_ca": stranger}):
        with closing(shared_etcd.client(**wrong)) as etcd, pytest.raises(Unavailable):
            etcd.get(b"any", patience=0.3)
    with pytest.raises(FailedPrecondition, match="cannot read /missing"):
        shared_etcd.client(etcd_ca="/missing")


def test_it_goes_on_without_any_one_member(tmp_path, place_in):
    place = place_in(Etcd(tmp_path, size=3))
    log = place.open()
    for member in place.server.members[:2]:
        member.process.send_signal(signal.SIGSTOP)
        log.append([member.name.encode()], {})
        member.process.send_signal(signal.SIGCONT)
    assert stored(place) == [b"e0", b"e1"]


def test_a_full_quota_refuses_changes_until_it_is_cleared(tmp_path, place_in):
    place = place_in(Etcd(tmp_path, flags=["--quota-backend-bytes=2000000"]))
    log, written, noise = place.open(), [], random.Random(0)
    for _ in range(8):  # ballast that only a compaction frees
        overwrite(place, b"ballast", noise.randbytes(150_000))
    with pytest.raises(ResourceExhausted, match="quota is full"):
        while True:
            log.append([entry := noise.randbytes(30_000)], {})
            written.append(entry)
            time.sleep(0.02)  # etcd learns its size as it flushes
    place.term.confirm()
    assert stored(place) == written

    (status,) = json.loads(place.server.ctl("endpoint", "status", "-w", "json"))
    place.server.ctl("compact", "--physical", str(status["Status"]["header"]["revision"]))
    place.server.ctl("defrag")
    place.server.ctl("alarm", "disarm")
    log.append([b"again"], {})
    assert stored(place) == [*written, b"again"]
