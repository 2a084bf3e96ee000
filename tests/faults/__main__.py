"""Inflicts faults on a replicated cluster while clients change it, and checks what is left."""

import argparse
import itertools
import random
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import pytest

from faults import checks
from faults.replicated import FAULTS, Replicated, comparable
from faults.verdict import pronounce
from faults.witness import Witness
from faults.workload import Workload

from support.etcd import require_etcd
from support.network import require_namespaces


def main():
    parser = argparse.ArgumentParser("faults", description=__doc__)
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--seed", type=int, default=random.randrange(10_000))
    parser.add_argument("--only", choices=[fault.name for fault in FAULTS], metavar="FAULT")
    parser.add_argument("--within", type=float, help="seconds from a leader's end to a write")
    parser.add_argument("--break-fence", action="store_true", help="to see the checks fail")
    options = parser.parse_args()
    try:
        require_etcd()
        require_namespaces()
    except pytest.skip.Exception as obstacle:
        print(f"The faults of a replicated cluster were left out: {obstacle}")
        return
    except pytest.fail.Exception as obstacle:
        sys.exit(f"faults: {obstacle}")
    folder = Path(tempfile.mkdtemp(prefix="rowel-faults-"))
    pronounce(options.seed, folder, lambda: run(folder, options))


def run(folder, options):
    chance = random.Random(options.seed)
    with Replicated(folder, chance, fenced=not options.break_fence) as cluster:
        site = cluster.site
        # A client on a controller's host can still reach it when it is cut off from the rest.
        addresses = [each.address for each in (*site.controllers, *site.logins * 2)]
        with Witness(cluster.etcd, cluster.prefix) as witness:
            with Workload(addresses, "n1", str(site.work), options.seed) as workload:
                times = inflict(cluster, workload, chance, options)
            site["login"].await_output("squeue -h -t running,completing", "")
            states = {name: state for name, *state in cluster.states()}
            cluster.settle()
            ledgers = cluster.ledgers()
        ran = (site.work / "ran").read_text().split() if (site.work / "ran").exists() else []

    told, events = workload.acknowledged, witness.events.values()
    snapshot, blobs = states["c1"]
    writes = [event.count for event in events if isinstance(event, checks.Write)]
    report(times)
    print(f"\n{told.summary(ran)}\n{len(writes)} of etcd's {max(writes)} writes were witnessed.\n")
    views = {name: comparable(*state) for name, state in states.items()}
    findings = {
        "no acknowledged change is lost": checks.lost_changes(told, snapshot, blobs),
        "no job id, reservation name, submission or run twice": checks.repeats(told, snapshot, ran),
        "no stale read": checks.stale_reads(told),
        "no write by a deposed leader": checks.deposed_writes(events),
        "equal states on all controllers": checks.differences(views),
        "equal accounting on all controllers": checks.differences(ledgers),
    }
    if options.within:
        findings[f"writes resume within {options.within:g} s of a leader's end"] = (
            f"{fault.name}: {each:.1f} s"
            for fault, seconds in times.items()
            for each in seconds
            if fault.ends_leader and each > options.within
        )
    return findings


def inflict(cluster, workload, chance, options):
    """Each kind of fault comes once before any comes again."""
    kinds = [fault for fault in FAULTS if options.only in (None, fault.name)]
    endless = (fault for _ in itertools.count() for fault in chance.sample(kinds, len(kinds)))
    times, client = defaultdict(list), cluster.site["login"].client
    for number, fault in enumerate(itertools.islice(endless, options.count)):
        cluster.settle()
        time.sleep(chance.random())
        with fault.inflict(cluster):
            began = time.monotonic()
            workload.submit(client)
            times[fault].append(time.monotonic() - began)
            print(f"{number + 1:3}  {fault.name:38}{times[fault][-1]:4.1f} s", flush=True)
            time.sleep(chance.random())
        workload.raise_failures()
    cluster.settle()
    return times


def report(times):
    print(f"\n{'Seconds until a write from the login host':43}count  median  longest")
    for fault in filter(times.get, FAULTS):
        seconds = times[fault]
        print(
            f"{fault.name:43}{len(seconds):5}{statistics.median(seconds):8.1f}{max(seconds):9.1f}"
        )


if __name__ == "__main__":
    main()
