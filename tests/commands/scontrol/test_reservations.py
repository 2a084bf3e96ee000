"""Reservations from end to end."""

import json
from importlib.resources import files

from rowel.commands.scontrol.zone_names import zone_name

SLEEP = "--wrap 'exec sleep 600'"


def test_create_list_and_delete(cluster, me):
    created = "scontrol create res res=lab start=2035-06-01T10:00 dur=90 nodes=n[1-2]"
    created += f" users={me} flags=maint"
    assert cluster.out(created, TZ="Europe/Berlin") == "Reservation created: lab"
    row = "lab        INACTIVE  2035-06-01T08:00:00  2035-06-01T09:30:00     01:30:00  n[1-2]"
    assert cluster.out("sinfo -Th") == row
    assert "Flags=MAINT,SPEC_NODES" in cluster.out("scontrol show reservation lab")
    assert cluster.out("scontrol delete-reservation lab") == "Reservation lab deleted"
    assert cluster.out("sinfo -T") == "No reservations in the system"


def test_an_outsider_is_blocked_and_a_member_is_scheduled(cluster, me):
    cluster.out(f"scontrol create-reservation --name lab --nodes ALL --duration 60 --users {me}")
    outsider, member = cluster.submit(SLEEP), cluster.submit(f"--reservation lab {SLEEP}")
    cluster.await_job(member, "R lab", "%t %v")
    cluster.await_job(outsider, "PD ReqNodeNotAvail, May be reserved for other job", "%t %r")
    assert cluster.run("scontrol delete ReservationName=lab").err.endswith("is in use\n")
    cluster.out(f"scancel {member}")
    cluster.out("scontrol delete ReservationName=lab")
    cluster.await_job(outsider, "RUNNING")


def test_a_busy_node_is_refused_and_the_job_is_named(cluster):
    job = cluster.submit(f"-w n1 {SLEEP}")
    cluster.await_job(job, "RUNNING")
    booking = "scontrol create-reservation --name soon --nodes n1 --duration 5"
    result = cluster.run(booking)
    assert (result.status, f"node n1 is busy with job {job}" in result.err) == (1, True)
    assert cluster.out(f"{booking} --flags ignore_jobs") == "Reservation soon created"


def test_a_job_freed_at_the_end_really_runs_with_no_further_event(cluster, me):
    booking = f"scontrol create reservation StartTime=now+1hour Duration=60 Users={me}"
    cluster.out(f"{booking} ReservationName=soft Nodes=n1 Flags=NO_HOLD_JOBS")
    cluster.out(f"{booking} ReservationName=hard Nodes=n2")
    freed = cluster.submit("--reservation soft --begin now+4 -o out --wrap 'echo ran'")
    held = cluster.submit("--reservation hard --begin now+1hour --wrap true")
    for name in ("soft", "hard"):
        cluster.out(f"scontrol update ReservationName={name} StartTime=now EndTime=now+1")
    cluster.await_job(freed, "COMPLETED")
    assert (cluster.work / "out").read_text() == "ran\n"
    cluster.await_job(held, "PD ReservationDeleted (null) 0", "%t %r %v %Q")


def test_on_a_terminal_alone_sbatch_warns_of_a_job_that_will_be_cut_short(cluster):
    cluster.out("scontrol create-reservation --name lab --nodes n1 --duration 30")
    line = "sbatch -H --reservation lab -t 60 --wrap true"
    assert cluster.run(line).err == ""
    assert "the job will be cut short" in cluster.run(line, terminal=True).err


def test_a_rule_keeps_to_its_zone_in_both_spellings(cluster, me):
    rule = "FREQ=MONTHLY;BYDAY=2TU;COUNT=3"
    booking = f"scontrol create res res=a start=2035-03-01T08:00 dur=60 nodes=n1 users={me}"
    assert cluster.out(f"{booking} 'Recurrence={rule}' TimeZone=Europe/Berlin").splitlines() == [
        *("Reservation created: a", "StartTime=2035-03-13T07:00:00")
    ]
    booking = "scontrol create-reservation --name b --nodes n2 --duration 60"
    cluster.out(
        f"{booking} --start-time 2035-03-01T08:00 --recurrence '{rule}'", TZ="Europe/Berlin"
    )
    cluster.out("scontrol update ReservationName=a Skip")
    cluster.out("scontrol update-reservation --name b --skip")
    for name in "ab":
        shown = cluster.out(f"scontrol show reservation {name}")
        assert "StartTime=2035-04-10T06:00:00" in shown
        assert f"Recurrence={rule} TimeZone=Europe/Berlin" in shown
    refused = cluster.run("scontrol update ReservationName=a 'Recurrence=FREQ=SECONDLY;COUNT=9'")
    assert (refused.status, "FREQ takes HOURLY" in refused.err) == (1, True)


def test_the_earliest_start_and_cores_are_shown(cluster, me):
    cluster.out("scontrol create-reservation --name a --nodes n1 --duration 60")
    booking = "scontrol create-reservation --name b --nodes n1 --duration 5 --start-time earliest"
    said = cluster.out(booking, SLURM_TIME_FORMAT="%s")
    cluster.out(
        f"scontrol create res res=c start=now dur=5 nodes=n2 CoreCnt=1 users={me}"
        " Flags=PURGE_COMP=1:30 MaxStartDelay=2 AllowedPartitions=batch"
    )
    a, _, c = json.loads(cluster.out("scontrol --json show reservations"))["reservations"]
    assert said == f"Reservation b created\nStartTime={a['end_time']['number']}"
    assert c["core_specializations"] == [{"node": "n2", "core": "0"}]
    assert (c["purge_completed"]["time"]["number"], c["max_start_delay"]) == (90, 120)
    assert "AllowedPartitions=batch" in cluster.out("scontrol show reservation c")


def test_the_caller_s_zone_is_named_however_tz_gives_it(tmp_path):
    berlin = files("tzdata") / "zoneinfo/Europe/Berlin"
    (tmp_path / "link").symlink_to(berlin)
    (tmp_path / "copy").write_bytes(berlin.read_bytes())
    settings = [":Asia/Tokyo", "EST5", "nonsense", f"{tmp_path}/link", f"{tmp_path}/copy"]
    assert list(map(zone_name, settings)) == [
        *("Asia/Tokyo", "EST5", "UTC", "Europe/Berlin", "CET-1CEST,M3.5.0,M10.5.0/3")
    ]
