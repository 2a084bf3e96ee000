"""Freeze what the installed Rowel stores and speaks: `python tests/released/freeze.py FOLDER`.

Run it once for each release that changes a stored format or the gRPC interface.
"""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet

from rowel.proto import controller_pb2, error_pb2

sys.path.insert(0, str(Path(__file__).parent.parent))
from support.cluster import Cluster

SETTINGS = "Licenses=solver:3\nMinJobAge=0\n"
NODES = """\
NodeName=n[1-3] NodeHostname=localhost CPUs=4 RealMemory=8000 Features=intel Gres=fpga:fast:2
PartitionName=batch Nodes=ALL Default=YES DefaultTime=10 MaxTime=2-0
"""
BEFORE_SNAPSHOT = [
    "sbatch -J done -W -L solver --gres=fpga --wrap 'srun true; exit 3'",
    "scontrol create reservation ReservationName=works StartTime=2090-01-01 Duration=60 Nodes=ALL"
    " Users=root Flags=MAINT,NO_HOLD_JOBS Comment=pipes",
    "sbatch -J held -H -N 2 -t 5 --mem=1G -C intel --signal=B:USR1@30 --wrap 'echo held'",
    "scontrol update NodeName=n3 State=DRAIN Reason=fan Comment=rack7",
]
AFTER_SNAPSHOT = [
    "scontrol update JobId=2 Comment=é",
    "scontrol create PartitionName=extra Nodes=n[1-2] MaxTime=30 PriorityTier=3",
    "scontrol create reservation ReservationName=course StartTime=2091-01-01 Duration=1-0"
    " NodeCnt=2 Accounts=-optics",
    "sbatch -J member --reservation=course -A cells --wrap true",
    "sbatch -J sweep -a 0-99:3%4 -d afterok:2 -p extra --wrap true",
    "scancel 4_6",
    "sacctmgr -i add account science Description=lab",
    "sacctmgr -i add user root Account=science",
    "scontrol create reservation ReservationName=weekly StartTime=2080-01-01T08:00 Duration=60"
    " Nodes=n1 Users=root 'Recurrence=FREQ=WEEKLY;BYDAY=MO,TH;COUNT=6'",
    "scontrol create reservation ReservationName=part StartTime=2081-01-01 Duration=60 Nodes=n2"
    " CoreCnt=2 Licenses=solver:1 Users=root",
]
QUESTIONS = [
    "squeue -h -t all -S i -o '%i|%j|%u|%T|%P|%v|%a|%l|%D|%m|%f|%E|%k|%b|%W|%V'",
    "squeue -h -j 2 -o %r",
    "sinfo -h -o '%P|%l|%p|%N|%G'",
    "sinfo -h -R -o '%N|%E|%u|%H'",
    "scontrol show reservations",
    "scontrol write batch_script 2 -",
    "sacct -nP -j 1 -o JobID,JobName,State,ExitCode,Submit,Start,End,NodeList,AllocTRES",
    "sacctmgr -nP show associations format=Account,User",
]


def freeze(folder):
    folder.mkdir()
    with Cluster(SETTINGS, NODES) as cluster:
        del cluster.environment["XDG_RUNTIME_DIR"]  # jobs keep their environment
        cluster.environment["ROWEL_RESIDENT"] = "0"
        for line in BEFORE_SNAPSHOT:
            cluster.shell(line)
        # A restored log begins with a snapshot.
        assert cluster.shell("rowel backup early && rowel restore --force early").status == 0
        for line in AFTER_SNAPSHOT:
            cluster.out(line)
        answers = {line: cluster.out(line) for line in QUESTIONS}
        assert cluster.shell(f"rowel backup {folder}/cluster.backup && rowel down").status == 0
        for database in (cluster.folder / "state").glob("rowel*.db"):
            with closing(sqlite3.connect(shutil.copy(database, folder))) as db:
                db.execute("VACUUM")
    recorded = {"settings": SETTINGS, "nodes": NODES, "answers": answers}
    (folder / "cluster.json").write_text(json.dumps(recorded, indent=2) + "\n")
    (folder / "descriptors.pb").write_bytes(descriptors().SerializeToString())


def descriptors():
    service, found = controller_pb2.DESCRIPTOR, FileDescriptorSet()
    for file in (service, *service.dependencies, error_pb2.DESCRIPTOR):
        file.CopyToProto(found.file.add())
    return found


if __name__ == "__main__":
    freeze(Path(sys.argv[1]).absolute())
