"""`rowel backup` and `rowel restore` on real clusters."""

import io
import json
import os

import pytest

from rowel.commands.invocation import Invocation
from rowel.commands.rowel import app
from rowel.model.errors import PermissionDenied

from support.cluster import Result, eventually
from support.controller import Controller
from support.etcd import Etcd


def rowel(cluster, *words):
    """In this process, which is much the quicker."""
    out, err = io.BytesIO(), io.BytesIO()
    place = cluster.environment, str(cluster.work)
    invocation = Invocation("rowel", words, *place, io.BytesIO(), out, err, os.geteuid())
    status = app.run(invocation)
    if "client" in vars(invocation):
        invocation.client.connection.close()
    return Result(status, out.getvalue().decode(), err.getvalue().decode())


def refusal(cluster, *words):
    result = rowel(cluster, *words)
    assert (result.status, result.out) == (1, "")
    return result.err


def fill(cluster):
    cluster.await_job(cluster.submit("-J done --wrap true"), "COMPLETED")
    cluster.submit("-J held -H --wrap 'echo kept' -o kept.out")
    cluster.out("scontrol create res Reservation=r Start=now+1day Duration=60 Nodes=n1 Users=root")


def contents(cluster):
    lines = (
        "squeue -h -t all -o '%i %j %T'",
        "scontrol show res",
        "sacct -P -S now-1hour -o jobid,jobname,state,submit,end",
        "scontrol write batch_script 2 -",
    )
    return [cluster.out(line) for line in lines]


def test_a_running_cluster_goes_back_to_its_backup(cluster):
    fill(cluster)
    before, path = contents(cluster), cluster.work / "saved"
    assert json.loads(rowel(cluster, "backup", "saved", "--json").out)["jobs"] == 2
    assert path.stat().st_mode & 0o777 == 0o600
    assert "exists; --force replaces it" in refusal(cluster, "backup", "saved")
    assert "No such file" in refusal(cluster, "backup", "missing/saved")
    assert "not a plain file" in refusal(cluster, "backup", "--force", ".")

    cluster.out("scancel 2")
    cluster.out("scontrol delete Reservation=r")
    cluster.submit("--wrap 'echo $$ >pid; exec sleep 600'")
    eventually(lambda: (cluster.work / "pid").exists(), True)
    (cluster.work / "short").write_bytes(path.read_bytes()[:-1])
    assert "holds a cluster already" in refusal(cluster, "restore", "saved")
    assert "damaged or cut short" in refusal(cluster, "restore", "--force", "short")
    assert "not a backup" in refusal(cluster, "restore", "--force", str(cluster.conf))
    assert cluster.job(2) == "CANCELLED"

    assert (
        "Restored cluster testbed with 2 job(s)"
        in rowel(cluster, "restore", "--force", "saved").out
    )
    assert contents(cluster) == before
    stray = f"/proc/{int((cluster.work / 'pid').read_text())}"
    eventually(lambda: os.path.exists(stray), False)
    cluster.out("scontrol release 2")
    cluster.await_file("kept.out", "kept\n")
    assert len(list(cluster.folder.glob("state/rowel.replaced-*/rowel.db"))) == 1


def test_a_cluster_moves_into_etcd_and_back(tmp_path, request):
    with Etcd(tmp_path) as etcd:
        cluster = request.getfixturevalue("cluster")

        def move(settings, name, too_soon):
            assert rowel(cluster, "backup", name).status == 0
            cluster.configure(settings)
            assert too_soon in refusal(cluster, "restore", name)
            assert rowel(cluster, "down").status == 0
            assert rowel(cluster, "restore", name).status == 0
            cluster.up()

        fill(cluster)
        before = contents(cluster)
        move(etcd.settings, "from-sqlite", "stop it to move it into etcd")
        assert contents(cluster) == before

        cluster.out("scancel 2")
        assert "etcd holds a cluster already" in refusal(cluster, "restore", "from-sqlite")
        assert rowel(cluster, "restore", "--force", "from-sqlite").status == 0
        assert contents(cluster) == before

        cluster.out("scontrol release 2")
        cluster.await_file("kept.out", "kept\n")
        cluster.await_job(2, "COMPLETED")
        before = contents(cluster)
        move("", "from-etcd", "stop its controllers to leave it")
    assert contents(cluster) == before
    assert cluster.submit("--wrap true") == 3


def test_it_is_for_administrators(tmp_path, monkeypatch):
    with Controller(tmp_path, monkeypatch) as controller, controller.acting_as(2001):
        with pytest.raises(PermissionDenied):
            list(controller.client.stream("Backup"))
        with pytest.raises(PermissionDenied):
            controller.client.call("Restore")
