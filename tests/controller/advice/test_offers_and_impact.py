"""`rowel avail` and `--dry-run`, in figures."""

import shlex

import pytest

from rowel.model.advice import AffectedJob, Effect

from support.advised import Advised
from support.core import ALICE, BOB, TWO_NODES, at


@pytest.fixture
def core():
    return Advised(cluster=TWO_NODES.partition("PartitionName=urgent")[0])


def lines(offers):
    return [shlex.join(each.options) or each.note for each in offers]


def test_an_empty_cluster_is_on_offer_whole(core):
    assert lines(core.avail()) == ["-p batch -N 2 -c 4 --mem=8000M -t UNLIMITED"]


def test_size_trades_against_length(core):
    core.submit(BOB, on="n1", cpus=3, memory=5000, minutes=600)
    core.reserve("works", nodes="n2", start=120, flags="maint")
    assert lines(core.avail()) == [
        "-p batch -N 1 -c 4 --mem=8000M -t 1:55:00",
        "-p batch -N 1 -c 1 --mem=3000M -t UNLIMITED",
        "-p batch -n 5 -t 1:55:00",
    ]


def test_a_reservation_is_offered_to_its_users_until_its_end(core):
    core.reserve("course", nodes="ALL", minutes=20)
    assert lines(core.avail(BOB)) == ["its nodes are reserved"]
    assert lines(core.avail(ALICE))[1:] == [
        "-p batch --reservation=course -N 2 -c 4 --mem=8000M -t 19:00"
    ]


def test_closed_and_hidden_partitions_are_left_out_unless_named(core):
    core.create_partition("closed", nodes="n1", AllowGroups="biology")
    core.create_partition("secret", nodes="n1", Hidden="YES")
    assert {each.partition for each in core.avail()} == {"batch"}
    assert lines(core.avail(partitions=("closed",))) == ["partition closed is closed to alice"]


def test_the_cost_of_a_maintenance(core):
    core.submit(nodes=2, cpus=4, minutes=60)
    core.submit(nodes=2, cpus=4, minutes=120, name="late")
    impact = core.dry_run("create", "w", nodes="ALL", start=90, minutes=60, users="root")
    assert impact.pending == (AffectedJob("2", Effect.DELAYED, "alice", "late", at(60), at(150)),)
    assert (impact.reserved_cpu_hours, impact.idle_cpu_hours) == (8, 4)


def test_a_refusal_comes_with_all_that_is_in_the_way(core):
    core.submit(on="n1", minutes=60)
    core.submit(on="n1", minutes=5)
    core.reserve("course", nodes="n2", start=40)
    impact = core.dry_run("create", "w", nodes="ALL", start=30, minutes=60, users="root")
    assert impact.refusal.cause == "RESERVATION_OVERLAP"
    assert [(each.name, each.nodes) for each in (*impact.conflicts, *impact.running)] == [
        ("course", ("n2",)),
        ("1", ("n1",)),
    ]


def test_an_ordinary_user_gets_the_refusal_alone(core):
    core.reserve("course", nodes="n2")
    impact = core.dry_run("delete", "course", ALICE)
    assert (impact.refusal.cause, impact.reservation) == ("INVALID_USER", None)


def test_no_offer_is_cut_short_by_a_reservation_that_draws_it_in(core):
    core.reserve("magnet", nodes="ALL", minutes=20, flags="magnetic")
    assert {each.time_limit for each in core.avail()} == {19 * 60}
