"""The process that forks shepherds."""

import psutil

from support.cluster import Cluster, eventually

PARENTS = "echo $PPID > {0}; until [ -e go ]; do sleep 0.05; done; exit 7"


def test_jobs_outlive_it_and_the_next_job_gets_another(cluster):
    def shepherd(name):
        job = cluster.submit(f"-w n1 --wrap '{PARENTS.format(name)}'")
        path = cluster.work / name
        eventually(lambda: path.exists() and path.read_text().endswith("\n"), True)
        return job, psutil.Process(int(path.read_text()))

    first, orphan = shepherd("first")
    assert orphan.name() == f"rowel-job{first}"
    nursery = orphan.parent()
    assert nursery.ppid() == cluster.pid("agent-n1")
    nursery.kill()
    eventually(nursery.status, psutil.STATUS_ZOMBIE)
    second, child = shepherd("second")
    nursery = child.parent()
    (cluster.work / "go").touch()
    for job in (first, second):
        cluster.await_job(job, "FAILED NonZeroExitCode", "%T %r")
    eventually(nursery.children, [])


def test_jobs_run_on_a_python_without_memfd_create(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import os\nvars(os).pop('memfd_create', None)\n")
    cluster = Cluster()
    cluster.environment["PYTHONPATH"] = str(tmp_path)
    with cluster:
        cluster.submit("-o out --wrap 'echo ran'")
        cluster.await_file("out", "ran\n")
