"""Kills the controller of one machine again and again, while clients change its cluster."""

import argparse
import io
import random
import time
from collections import Counter

from faults import checks
from faults.forked import Controller, agent
from faults.verdict import pronounce
from faults.workload import Workload, insistently
from rowel.controller.log.backup import Backup, Part
from rowel.controller.log.base import digest
from rowel.controller.service.writer import COMPACT_AFTER_BYTES
from rowel.controller.state.entry import decode
from rowel.model.limits import MAX_SCRIPT_BYTES

from support.cluster import Cluster

_SETTINGS = "MinJobAge=0\nMaxJobCount=1000000\nSlurmdTimeout=0\n"
_CLIENTS = 4
# Each submission of it counts towards the next snapshot, though it is stored once.
_BULK = b"#!/bin/sh\n".ljust(MAX_SCRIPT_BYTES, b"#")


def main():
    parser = argparse.ArgumentParser("faults.crashes", description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=random.randrange(10_000))
    options = parser.parse_args()
    cluster = Cluster(_SETTINGS)
    pronounce(options.seed, cluster.folder, lambda: run(cluster, options.count, options.seed))


def run(cluster, count, seed):
    chance, controller, landed = random.Random(seed), Controller(cluster), Counter()
    addresses = [cluster.address] * _CLIENTS
    with controller, agent(cluster):
        with Workload(addresses, "n1", str(cluster.work), seed, pause=0.02, large=0) as workload:
            for number in range(count):
                # Every other kill is aimed at a snapshot, which chance alone would seldom hit.
                wait = _into_a_snapshot if number % 2 == 0 else chance.choice(_OTHER_MOMENTS)
                wait(controller, workload, chance)
                landed[controller.kill()] += 1
                controller.start()
                workload.raise_failures()
                if number % 20 == 19:
                    print(f"{number + 1:4} kills", flush=True)
        cluster.await_output("squeue -h -t running,completing", "")
        pieces = insistently(lambda: list(cluster.client.stream("Backup")))
        accounted = cluster.out("sacct -nPX -a -o jobidraw,jobname -j " + _ids(workload))
    backup = Backup(io.BytesIO(b"".join(piece.data for piece in pieces)), "the backup")
    snapshot, blobs = decode(backup.snapshot), set(map(digest, backup.bodies(Part.BLOB)))
    told, ran = workload.acknowledged, cluster.work / "ran"
    ran = ran.read_text().split() if ran.exists() else []
    print(f"\n{count} kills:", ", ".join(f"{n} {where}" for where, n in sorted(landed.items())))
    print(f"{controller.snapshots} snapshots were completed.")
    print(told.summary(ran), end="\n\n")
    return {
        "no acknowledged change is lost": checks.lost_changes(told, snapshot, blobs),
        "no job id, reservation name, submission or run twice": checks.repeats(told, snapshot, ran),
        "no stale read": checks.stale_reads(told),
        "accounting has every acknowledged job": checks.unaccounted(told, accounted.split()),
        "kills landed in snapshots": [] if landed["in a snapshot"] or count < 20 else ["none did"],
    }


def _ids(workload):
    return ",".join(str(job_id) for job_id, _, _ in workload.acknowledged.jobs)


def _into_the_start(controller, workload, chance):
    time.sleep(chance.uniform(0, controller.start_seconds))


def _into_the_work(controller, workload, chance):
    controller.await_answer()
    time.sleep(chance.uniform(0, 0.5))


def _into_a_snapshot(controller, workload, chance):
    controller.await_answer()
    workload.submit_aside(controller.cluster.client, [_BULK] * (COMPACT_AFTER_BYTES // len(_BULK)))
    controller.await_snapshot()
    time.sleep(chance.uniform(0, controller.snapshot_seconds))


_OTHER_MOMENTS = (_into_the_start, *[_into_the_work] * 4)


if __name__ == "__main__":
    main()
