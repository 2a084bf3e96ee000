"""--json and --yaml, on one cluster that no test changes."""

import json
import re
import shlex
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from rowel.formatting.documents import json_text, yaml_text

from support.cluster import Cluster

NODES = """\
NodeName=n1 NodeHostname=localhost Sockets=2 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=8000 \
Gres=gpu:2
NodeName=n2 NodeHostname=localhost Port=7002 CPUs=2 RealMemory=1000
NodeName=n3 NodeHostname=localhost Port=7003 CPUs=4 RealMemory=2000
NodeName=n[4-5] NodeHostname=localhost CPUs=1
PartitionName=batch Nodes=ALL Default=YES DefaultTime=10
PartitionName=small Nodes=n[2-3] MaxTime=30 MaxMemPerCPU=500 OverSubscribe=FORCE:2
"""
HOSTILE = "\x1b[2J\x07\x7f\x9b\u202e\"'\\ []: {a: *b} #größe\n- 1e3\x85"
LISTINGS = {
    "squeue -t all": "jobs",
    "squeue -s": "steps",
    "squeue --only-job-state": "jobs",
    "sinfo": "sinfo",
    "sinfo -T": "reservations",
    "scontrol show jobs": "jobs",
    "scontrol show steps": "steps",
    "scontrol show nodes": "nodes",
    "scontrol show partitions": "partitions",
    "scontrol show reservations": "reservations",
    "scontrol show licenses": "licenses",
    "scontrol ping": "pings",
}
# Two calls may differ in these.
VOLATILE = {
    *("command", "last_update", "last_backfill", "last_sched_evaluation", "latency", "running"),
    *("cpu_load", "free_mem", "load", "free"),
}
RUNNING, HELD, KILLED, FAILED, ARRAY = range(1, 6)
UNSET = {"set": False, "infinite": False, "number": 0}
INFINITE = {"set": False, "infinite": True, "number": 0}


@pytest.fixture(scope="module")
def site():
    with Cluster("Licenses=matlab:4\nGresTypes=gpu", NODES) as cluster:
        cluster.submit("-w n1 -c 6 --gres=gpu:1 -L matlab:3 --wrap 'srun -J solve sleep 600'")
        text = shlex.quote(HOSTILE)
        cluster.submit(f"-H -J {text} --comment {text} -t UNLIMITED --wrap true")
        cluster.submit("-w n2 --wrap 'kill -KILL $$'")
        cluster.submit("-w n2 --wrap 'exit 3'")
        cluster.submit("-H -p small,batch -a 1-9%2 --mail-type=END,TIME_LIMIT_90 --wrap true")
        cluster.out("scontrol update NodeName=n4 State=DRAIN Reason=fan")
        cluster.out("scontrol update NodeName=n5 State=DRAIN Reason=disk")
        cluster.out(
            "scontrol create reservation ReservationName=works StartTime=2035-06-01 Duration=60"
            " Nodes=n[2-3] Users=root Flags=OVERLAP,IGNORE_JOBS"
        )
        cluster.await_job(KILLED, "FAILED")
        cluster.await_job(FAILED, "FAILED")
        cluster.await_output("squeue -h -s -S j -o %j", "batch\nsolve")
        yield cluster


def listed(cluster, line, key):
    return json.loads(cluster.out(f"{line} --json"))[key]


def job(cluster, job_id):
    [record] = listed(cluster, f"scontrol show job {job_id}", "jobs")
    return record


def number(value):
    return {"set": True, "infinite": False, "number": value}


def steady(value):
    if isinstance(value, dict):
        return {key: steady(each) for key, each in value.items() if key not in VOLATILE}
    return [steady(each) for each in value] if isinstance(value, list) else value


@pytest.mark.parametrize(("line", "key"), LISTINGS.items())
def test_json_and_yaml_hold_the_same_values(site, line, key):
    document = json.loads(site.out(f"{line} --json"))
    assert document[key]
    assert steady(yaml.safe_load(site.out(f"{line} --yaml"))) == steady(document)


def test_the_envelope_names_the_cluster_the_caller_and_the_schema(site, me):
    document = json.loads(site.out("squeue --json -n nobody"))
    assert list(document) == ["jobs", "last_backfill", "last_update", "meta", "errors", "warnings"]
    assert document["jobs"] == document["errors"] == document["warnings"] == []
    meta = document["meta"]
    assert meta["slurm"]["cluster"] == "testbed"
    assert meta["client"]["user"] == me
    assert meta["command"] == ["squeue", "--json", "-n", "nobody"]
    assert meta["plugin"]["data_parser"] == "data_parser/v0.0.45"


@pytest.mark.parametrize(
    ("options", "ids"),
    [("-t R", [RUNNING]), ("-t F -S i", [KILLED, FAILED]), ("-p small -h -o %j", [ARRAY])],
)
def test_filters_apply_and_formats_do_not(site, options, ids):
    assert [each["job_id"] for each in listed(site, f"squeue {options}", "jobs")] == ids


def test_every_job_has_the_same_keys_whatever_its_state(site):
    first, *others = listed(site, "squeue -t all", "jobs")
    assert [list(each) for each in others] == [list(first)] * 4


def test_a_running_job_shows_what_it_holds(site):
    record = job(site, RUNNING)
    assert record["gres_detail"] == ["gpu:1"]
    assert record["licenses_allocated"] == "matlab:3"
    assert record["job_resources"]["select_type"] == ["CR_CPU_MEMORY"]
    [node] = record["job_resources"]["nodes"]["allocation"]
    assert [[core["status"] for core in socket["cores"]] for socket in node["sockets"]] == [
        [["ALLOCATED"], ["ALLOCATED"]],
        [["ALLOCATED"], ["UNALLOCATED"]],
    ]


def test_a_held_job_holds_nothing(site):
    record = job(site, HELD)
    assert record["hold"] is True
    assert record["time_limit"] == INFINITE
    assert record["job_resources"] is None
    assert record["billable_tres"] == UNSET


def test_a_signal_takes_the_place_of_the_exit_code(site):
    record = job(site, KILLED)
    assert record["exit_code"] == {
        "status": ["SIGNALED"],
        "return_code": UNSET,
        "signal": {"id": number(9), "name": "KILL"},
    }
    assert record["state_reason"] == "RaisedSignal"
    assert record["state_description"].startswith("RaisedSignal:9")
    assert job(site, FAILED)["exit_code"]["return_code"] == number(3)


def test_an_array_is_one_record_that_no_setting_cuts_short(site):
    [record] = json.loads(site.out(f"squeue --json -j {ARRAY}", SLURM_BITSTR_LEN="2"))["jobs"]
    assert record["array_job_id"] == number(ARRAY)
    assert record["array_task_id"] == UNSET
    assert record["array_task_string"] == "1-9%2"
    assert record["mail_type"] == ["END", "TIME=90%"]
    assert {each["partition"] for each in record["priority_by_partition"]} == {"small", "batch"}


def test_only_job_state_has_a_schema_of_its_own(site):
    assert listed(site, f"squeue --only-job-state -j {RUNNING}", "jobs") == [
        {"job_id": "1", "state": ["RUNNING"]}
    ]


def test_only_the_batch_step_has_the_files_of_its_job(site):
    steps = listed(site, "squeue -s", "steps")
    assert {each["id"]: (each["name"], each["stdout_expanded"]) for each in steps} == {
        "1.0": ("solve", ""),
        "1.batch": ("batch", f"{site.work}/slurm-1.out"),
    }


def test_sinfo_parts_nodes_by_reason_and_not_by_size_or_port(site):
    rows = {tuple(row["nodes"]["nodes"]): row for row in listed(site, "sinfo -p batch", "sinfo")}
    assert set(rows) == {("n1",), ("n2", "n3"), ("n4",), ("n5",)}
    memory = rows["n2", "n3"]["memory"]
    assert (memory["minimum"], memory["maximum"]) == (1000, 2000)
    assert rows["n5",]["reason"]["description"] == "disk"


def test_a_partition_with_no_node_to_show_keeps_its_row(site):
    [row] = listed(site, "sinfo -p small -t drain", "sinfo")
    assert (row["partition"]["name"], row["nodes"]["total"]) == ("small", 0)
    assert row["memory"]["free"] == {"minimum": UNSET, "maximum": UNSET}


def test_a_partition_shows_its_limits(site):
    batch, small = listed(site, "scontrol show partitions", "partitions")
    assert (batch["flags"], small["flags"]) == (["DEFAULT"], [])
    assert (batch["maximums"]["time"], small["maximums"]["time"]) == (INFINITE, number(30))
    assert small["maximums"]["partition_memory_per_cpu"] == number(500)
    assert small["maximums"]["partition_memory_per_node"] == UNSET
    assert small["maximums"]["oversubscribe"] == {"jobs": 2, "flags": ["force"]}


def test_reservation_flags_come_in_the_order_of_the_schema(site):
    [works] = listed(site, "sinfo -T", "reservations")
    assert works["flags"] == ["IGNORE_JOBS", "OVERLAP", "SPEC_NODES"]


def test_licenses_are_counted(site):
    [matlab] = listed(site, "scontrol show licenses", "licenses")
    assert (matlab["Total"], matlab["Used"], matlab["Free"]) == (4, 3, 1)


def test_a_ping_that_nobody_answers_still_gives_a_document(site, tmp_path):
    result = site.run(f"scontrol --controller {tmp_path} --json ping")
    [ping] = json.loads(result.out)["pings"]
    assert (result.status, ping["responding"]) == (1, False)


@pytest.mark.parametrize("terminal", [False, True])
@pytest.mark.parametrize(("syntax", "load"), [("json", json.loads), ("yaml", yaml.safe_load)])
def test_hostile_names_stay_text(site, syntax, load, terminal):
    text = site.out(f"squeue --{syntax} -j {HELD}", terminal=terminal)
    [record] = load(text)["jobs"]
    assert record["name"] == record["comment"] == HOSTILE
    assert "größe" in text if not terminal else re.fullmatch("[\n -~]*", text)


@pytest.mark.parametrize(("syntax", "load"), [("json", json.loads), ("yaml", yaml.safe_load)])
def test_an_argument_need_not_be_utf_8(site, syntax, load):
    document = load(site.out(f"squeue --{syntax} -o \udcff"))
    assert document["meta"]["command"][-1] == "\ufffd"


@pytest.mark.parametrize("syntax", ["json", "yaml"])
def test_a_variable_chooses_between_compact_and_pretty(site, syntax):
    line, variable = f"scontrol --{syntax} show partitions", f"SLURM_{syntax.upper()}"
    compact, pretty = (site.out(line, **{variable: form}) for form in ("compact", "pretty"))
    assert "\n" not in compact
    assert "\n" in pretty
    assert steady(yaml.safe_load(compact)) == steady(yaml.safe_load(pretty))
    assert site.run(line, **{variable: "tiny"}) == (
        1,
        "",
        f"scontrol: error: {variable}=tiny is not compact or pretty\n",
    )


@pytest.mark.parametrize("parser", ["latest", "v0.0.45", "data_parser/v0.0.45"])
def test_the_current_parser_is_accepted(site, parser):
    assert json.loads(site.out(f"sinfo --json={parser}"))["sinfo"]


@pytest.mark.parametrize("option", ["--json=v0.0.40", "--yaml=v0.0.45+complex"])
def test_another_parser_is_refused_by_name(site, option):
    result = site.run(f"squeue {option}")
    assert (result.status, result.out) == (1, "")
    assert f"{option} is not supported" in result.err


def test_the_parsers_can_be_listed(site):
    assert site.out("scontrol --json=list show nodes") == "data_parser/v0.0.45"


def test_plain_squeue_loads_neither_the_schema_nor_yaml(site):
    result = site.shell(f"{sys.executable} -X importtime $(command -v squeue)", ROWEL_RESIDENT="0")
    assert "rowel.commands.documents" in result.err
    assert not re.search(r"formatting\.documents|\| +yaml$", result.err, re.MULTILINE)


@pytest.mark.parametrize("text", ["1e3", "08", "0o17", "n", "no", "null", "~", ""])
def test_yaml_quotes_whatever_any_reader_could_take_for_another_type(text):
    pieces = yaml_text.pieces("jobs", [{"name": text}], {}, compact=False, ascii_only=False)
    assert re.search(f"name: (['\"]){re.escape(text)}\\1\n", "".join(pieces))


@pytest.mark.parametrize(("module", "load"), [(json_text, json.loads), (yaml_text, yaml.safe_load)])
@given(st.lists(st.text(), max_size=3), st.booleans(), st.booleans())
def test_any_text_is_read_back_as_it_was(module, load, names, compact, ascii_only):
    records, envelope = [{"name": name, "flags": []} for name in names], {"errors": names}
    pieces = module.pieces("jobs", records, envelope, compact=compact, ascii_only=ascii_only)
    assert load("".join(pieces)) == {"jobs": records, **envelope}
