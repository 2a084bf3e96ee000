"""What a release has stored still opens, and what was written against it still works."""

import json
import os
import shutil
import sqlite3
import zlib
from contextlib import closing
from importlib import import_module
from pathlib import Path

import pytest
from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorSet

from rowel.controller.state.entry import decode, encode

from support.cluster import Cluster

RELEASES = sorted(each.parent for each in Path(__file__).parent.glob("*/cluster.json"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def holds(new, old):
    """Whether a JSON value has all that another has."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@each_release
def test_every_stored_value_is_read(release):
    with closing(sqlite3.connect(f"{(release / 'rowel.db').as_uri()}?immutable=1", uri=True)) as db:
        (snapshot,) = [zlib.decompress(body) for (body,) in db.execute("SELECT body FROM snapshot")]
        entries = [body for (body,) in db.execute("SELECT body FROM entries")]
    assert entries
    for stored in (snapshot, *entries):
        assert holds(json.loads(encode(decode(stored))), json.loads(stored))


@each_release
def test_its_cluster_comes_back_and_runs_its_jobs(release):
    recorded = json.loads((release / "cluster.json").read_text())
    cluster = Cluster(recorded["settings"], recorded["nodes"])
    (cluster.folder / "state").mkdir()
    for database in release.glob("*.db"):
        shutil.copy(database, cluster.folder / "state")
    with cluster:
        for question, answer in recorded["answers"].items():
            assert cluster.out(question) == answer
        assert cluster.submit("-H --wrap true") > 4
        if os.geteuid() == 0:  # the jobs are root's
            cluster.out(f"scontrol update JobId=2 WorkDir={cluster.work}")
            cluster.out("scontrol release 2")
            cluster.await_file("slurm-2.out", "held\n")


@pytest.mark.parametrize(
    "backup", sorted(Path(__file__).parent.glob("*/*.backup")), ids=lambda path: path.parent.name
)
def test_its_backup_is_restored(backup):
    recorded = json.loads((backup.parent / "cluster.json").read_text())
    cluster = Cluster(recorded["settings"], recorded["nodes"])
    restored = cluster.shell(f"rowel restore {backup}")
    assert restored.status == 0, restored.err
    with cluster:
        for question, answer in recorded["answers"].items():
            assert cluster.out(question) == answer


@each_release
def test_its_calls_and_fields_are_all_there(release):
    for file in FileDescriptorSet.FromString((release / "descriptors.pb").read_bytes()).file:
        import_module(f"rowel.proto.{Path(file.name).stem}_pb2")
        pool = descriptor_pool.Default()
        for old in file.message_type:
            new = DescriptorProto()
            pool.FindMessageTypeByName(f"{file.package}.{old.name}").CopyToProto(new)
            assert fields(old) <= fields(new), old.name
            assert enum_values(old) <= enum_values(new), old.name
        for service in file.service:
            found = pool.FindServiceByName(f"{file.package}.{service.name}")
            now = type(service)()
            found.CopyToProto(now)
            assert [each.name for each in service.method if each not in now.method] == []


def fields(message):
    return {
        (f.number, f.name, f.type, f.type_name, f.label, f.proto3_optional) for f in message.field
    }


def enum_values(message):
    return {
        (enum.name, each.name, each.number) for enum in message.enum_type for each in enum.value
    }
