import json


def test_maintenance_is_healthy_and_a_drain_is_not(cluster):
    cluster.out("scontrol create-reservation --name w --nodes n1 --duration 60 --flags maint")
    healthy = cluster.run("smd --check")
    assert (healthy.status, healthy.err) == (0, "\nAll 2 node(s) healthy\n")
    assert [row.split()[:2] for row in healthy.out.splitlines()[2:]] == [
        ["n1", "maint"],
        ["n2", "idle"],
    ]

    cluster.out("scontrol update NodeName=n2 State=DRAIN Reason='bad fan'")
    unhealthy = cluster.run("smd -u")
    assert (unhealthy.status, unhealthy.err) == (0, "\n1 unhealthy node(s) detected\n")
    (row,) = unhealthy.out.splitlines()[2:]
    assert (row[:32], row[54:]) == (f"{'n2':20} {'drain':10} ", "bad fan")
    assert cluster.run("smd --check").status == 2
    assert "bad fan" in str(json.loads(cluster.out("smd --json")))


def test_a_watch_outlasts_the_controller(cluster):
    def come_back_drained():
        cluster.up()
        cluster.out("scontrol update NodeName=n1 State=DRAIN Reason=fan")

    events = iter([lambda: cluster.shell("rowel down"), come_back_drained])
    result = cluster.run("smd --watch --check", sleep=lambda _: next(events)())
    assert (result.status, result.out.count("Node Health Report")) == (2, 2)
    assert "Unable to contact slurm controller" in result.err
