"""One controller on SQLite, with its other hosts on loopback. It needs no root and no etcd."""

import asyncio
import json
import os
import select
import signal
import socket
import ssl
import subprocess
import sys
import time

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from rowel.agent import enrolment
from rowel.commands.rowel.joining import site_config
from rowel.model.errors import PermissionDenied
from rowel.model.host import controller_port
from rowel.proto import wire
from rowel.transport import certificates, join_token, tls
from rowel.transport.certificates import Authority
from rowel.transport.keys import Credentials

from support.cluster import BIN, PATIENCE, eventually
from support.site import Site

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}


@pytest.fixture(scope="module")
def site():
    with Site(["head"], ["n1", "n2"], ["door"], "RowelCertificateLifetime=40") as running:
        running.settings = site_config(running["head"].conf).settings
        running.target = f"{running['head'].ip}:{controller_port(running.settings)}"
        yield running


def code_of(site, credentials, method="DescribeCluster", uid=0, **fields):
    """Of a call that goes straight to the controller's port. No credentials means no TLS."""
    called = wire.SERVICE.methods_by_name[method]
    request = wire.message_class(called.input_type)(**fields).SerializeToString()
    options = [
        ("grpc.ssl_target_name_override", certificates.CONTROLLER_NAME),
        ("grpc.enable_http_proxy", 0),
    ]
    if credentials:
        secured = grpc.ssl_channel_credentials(*credentials[:3])
        channel = grpc.secure_channel(site.target, secured, options)
    else:
        channel = grpc.insecure_channel(site.target, options)
    caller = [] if uid is None else [(tls.CALLER_KEY, tls.CALLER.pack(uid, uid))]
    with channel:
        kind = channel.unary_stream if called.server_streaming else channel.unary_unary
        try:
            answer = kind(wire.method_path(called))(request, PATIENCE, caller)
            next(answer) if called.server_streaming else None
        except grpc.RpcError as error:
            return error.code().name
    return "OK"


def issued_by(authority, own, expiry):
    subject = certificates.subject_of(own.certificate)
    issued = authority.issue(subject.public_key, subject.name, subject.role, expiry - 60, expiry)
    return own._replace(certificate=issued)


def test_only_a_valid_certificate_of_this_cluster_gets_an_answer(site):
    own, head, now = site["n1"].keys.read(), site["head"].keys.read(), int(time.time())
    assert code_of(site, own) == "OK"
    refused = [
        None,
        Credentials(own.authority, None, None),
        issued_by(Authority.generate(now), own, now + 600),
        issued_by(Authority(head.authority, head.authority_key), own, now - 600),
    ]
    assert [code_of(site, each) for each in refused] == ["UNAVAILABLE"] * 4
    assert code_of(site, own, uid=None) == "UNAUTHENTICATED"


def test_a_host_speaks_for_its_own_nodes_alone(site):
    def code(host, method, node, uid=None):
        own = site[host].keys.read()
        return code_of(site, own, method, os.geteuid() if uid is None else uid, node=node)

    for method in ("WatchNode", "GetLaunch", "ReportNode"):
        assert {code(host, method, "n2") for host in ("n1", "door", "head")} == {
            "PERMISSION_DENIED"
        }
    assert code("n2", "GetLaunch", "n2") == "NOT_FOUND"
    assert code("n2", "GetLaunch", "n2", uid=4242) == "PERMISSION_DENIED"


def test_a_job_is_submitted_from_the_host_whose_certificate_it_comes_with(site):
    def code(host, claimed):
        spec = {"partitions": ["front"], "submit_host": claimed, "work_dir": "/"}
        return code_of(site, site[host].keys.read(), "TestJob", os.geteuid(), spec=spec)

    site["head"].out("scontrol create PartitionName=front Nodes=ALL AllocNodes=door")
    try:
        assert (code("n1", "door"), code("door", "n1")) == ("PERMISSION_DENIED", "OK")
    finally:
        site["head"].out("scontrol delete PartitionName=front")


def test_only_an_administrator_on_a_controllers_host_invites_and_removes(site):
    for line in ("invite n1", "expel n1"):
        refused = site["door"].rowel(line)
        assert (refused.status, "on a controller's host alone" in refused.err) == (1, True)
    head = site["head"].keys.read()
    assert code_of(site, head, "InviteHost", 4242, name="n1", lifetime=9) == "PERMISSION_DENIED"


def test_only_controllers_hold_the_authoritys_key_and_each_host_has_its_own(site):
    held = {name: site[name].keys.read() for name in ("head", "n1", "n2", "door")}
    assert [name for name, own in held.items() if own.authority_key] == ["head"]
    assert len({own.key for own in held.values()}) == 4


def test_a_token_is_good_once_for_its_host_and_for_nothing_but_joining(site):
    token = site.invite("guest", "--login")
    guest, thief = site.machine("guest"), site.machine("thief")
    assert code_of(site, join_token.decode(token)) == "PERMISSION_DENIED"
    assert "the token is for guest, and this host is" in thief.rowel(f"join {token}").err
    assert "holds the key of n1" in site["n1"].rowel(f"join {token} --as guest").err
    joined = guest.rowel("join - --as guest", token + "\n")
    assert joined.out.startswith("guest has joined cluster testbed as a login host.\n")
    replayed = thief.rowel(f"join {token} --as guest")
    assert replayed == (1, "", "rowel: error: the token for guest has been used already\n")
    assert (code_of(site, guest.keys.read()), thief.keys.filled) == ("OK", False)

    assert site["head"].rowel("expel guest") == (0, "Host guest is removed.\n", "")
    assert code_of(site, guest.keys.read()) == "PERMISSION_DENIED"


def test_an_expired_token_is_refused_by_the_joiner_and_by_the_controller(site):
    made = site["head"].client.call("InviteHost", name="late", role="login", lifetime=1)
    late, token, head = (
        site.machine("late"),
        join_token.decode(made.token),
        site["head"].keys.read(),
    )
    eventually(lambda: time.time() > made.expiry, True)
    assert "has expired" in late.rowel(f"join {made.token} --as late").err
    # TLS would stop it first, unless its certificate outlasted it.
    prolonged = issued_by(Authority(head.authority, head.authority_key), token, made.expiry + 600)
    with pytest.raises(PermissionDenied, match="has expired"):
        asyncio.run(enrolment.join(prolonged, site.settings))


def test_a_joiner_tells_nothing_to_another_clusters_controller(site, monkeypatch):
    token = join_token.decode(site.invite("wary", "--login"))
    foreign = token._replace(authority=Authority.generate(int(time.time())).certificate)
    monkeypatch.setattr(enrolment, "_JOIN_SECONDS", 0)
    refused = site.machine("wary").rowel(f"join {join_token.encode(foreign)} --as wary")
    assert (refused.status, "no controller leads: head " in refused.err) == (1, True)
    listed = {each["host"]: each for each in json.loads(site["door"].rowel("hosts --json").out)}
    assert [listed[name]["state"] for name in ("head", "n1", "wary")] == [
        *("leader", "joined", "invited")
    ]


@pytest.mark.parametrize(
    ("host", "line", "complaint"),
    [
        ("head", "init --as head", "has its keys already"),
        ("n1", "init --as n1", "the first SlurmctldHost is head"),
        ("head", "invite n3", "if it is a login host, give --login"),
        ("head", "invite n1 --login", "makes n1 a compute host"),
        ("head", "invite n1 --valid-for 0", "at most 30 days"),
        ("head", "invite n1 --valid-for 31-0", "at most 30 days"),
        ("head", "invite n1 --valid-for soon", "--valid-for: 'soon'"),
        ("head", "expel head", "leads the cluster"),
        ("head", "controller", "already running"),
        ("n1", "controller", "n1 has not joined as a SlurmctldHost"),
        ("n1", "agent", "already running"),
        ("n1", "join hello", "not a join token"),
    ],
)
def test_mistakes_are_named(site, host, line, complaint):
    result = site[host].rowel(line)
    assert (result.status, complaint in result.err) == (1, True), result


def test_a_gateway_has_the_health_of_the_leader(site):
    with grpc.insecure_channel(f"unix:{site['door'].address}/{wire.CONTROLLER_SOCKET}") as channel:
        check = health_pb2_grpc.HealthStub(channel).Check
        serving = health_pb2.HealthCheckResponse.SERVING
        eventually(lambda: check(health_pb2.HealthCheckRequest()).status, serving)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")
def test_a_user_of_a_login_host_is_who_its_kernel_says(site):
    script = """if True:
        import os, sys
        from rowel.client.client import Client
        from rowel.client.connection import Connection
        from rowel.model.job_spec import JobSpec
        client = Client(Connection(sys.argv[1]))
        client.describe()
        os.setgid(65534), os.setuid(65534)
        spec = JobSpec(batch=True, work_dir="/", stdout=sys.argv[2])
        print(client.submit(spec, b"#!/bin/sh\\nid -u").job_id)
    """
    argv = [sys.executable, "-c", script, site["door"].address, site.work / "id.out"]
    job = int(subprocess.check_output(argv))
    site["door"].await_job(job, "COMPLETED 65534", "%T %U")
    assert (site.work / "id.out").read_text() == "65534\n"


def test_a_job_finds_the_sockets_of_its_own_host(site):
    script = "echo $SLURM_CONF $ROWEL_CONTROLLER; scontrol ping"
    site["door"].submit(f"-w n2 -o own.out --wrap '{script}'")
    expected = f"{site['n2'].conf} {site['n2'].address}\nSlurmctld(primary) at head is UP\n"
    site["door"].await_file("own.out", expected)


def test_streams_arrive_whole_also_when_one_task_leaves_its_input_unread(site):
    task = "if [ $SLURM_PROCID = 0 ]; then cat; else exit 3; fi"
    result = site["door"].shell(f"seq 900000 | srun -N2 sh -c '{task}' | cksum; seq 900000 | cksum")
    through, direct = result.out.splitlines()
    assert (through, result.err) == (direct, "srun: error: n2: task 1: Exited with exit code 3\n")


def test_a_step_ends_with_its_srun_however_much_input_is_on_its_way(site):
    door = site["door"]
    job = door.shell("salloc -w n1 --no-shell").err.split()[-1]
    line = [BIN / "srun", "--jobid", job, "sh", "-c", "echo begun; sleep 300"]
    with door.popen(line, **PIPES) as srun:
        assert srun.stdout.readline() == b"begun\n"
        os.set_blocking(srun.stdin.fileno(), False)
        while select.select([], [srun.stdin], [], 1)[1]:
            srun.stdin.write(bytes(1 << 16))
        srun.kill()
    try:
        door.await_output(f"squeue -h -s -j {job}", "")
    finally:
        door.out(f"scancel {job}")


def test_a_task_on_another_host_gets_a_terminal_and_signals(site):
    task = "trap 'echo caught; exit' USR1; test -t 0 && echo terminal; sleep 100 & wait"
    with site["door"].popen([BIN / "srun", "--pty", "sh", "-c", task], **PIPES) as srun:
        assert srun.stdout.readline() == b"terminal\r\n"
        srun.send_signal(signal.SIGUSR1)
        assert srun.stdout.readline() == b"caught\r\n"


def test_a_step_outlives_the_agents_at_both_ends(site):
    door, n1 = site["door"], site["n1"]
    with door.popen([BIN / "srun", "-w", "n1", "cat"], **PIPES) as srun:
        srun.stdin.write(b"before\n")
        assert srun.stdout.readline() == b"before\n"
        assert (door.stop("agent"), n1.stop("agent", signal.SIGKILL)) == (0, -signal.SIGKILL)
        srun.stdin.write(b"meanwhile\n")
        assert srun.stdout.readline() == b"meanwhile\n"
        door.start("agent")
        n1.start("agent")
        eventually(lambda: door.answers() and n1.answers(), True)
        assert srun.communicate(b"after\n")[0] == b"after\n"
    assert srun.returncode == 0


def test_what_ends_while_no_controller_answers_is_reported_later(site):
    door, head = site["door"], site["head"]
    script = "echo > begun; until [ -e go ]; do sleep 0.1; done; echo > ended; exit 7"
    job = door.submit(f"--wrap '{script}'")
    door.await_file("begun", "\n")
    assert head.stop("controller") == 0
    (site.work / "go").touch()
    door.await_file("ended", "\n")
    assert door.run("scontrol ping")[:2] == (1, "Slurmctld(primary) at head is DOWN\n")
    head.start("controller")
    eventually(lambda: "ExitCode=7:0" in door.run(f"scontrol show job {job}").out, True)


def connect(address, keys, *, with_certificate=True):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.set_alpn_protocols(["h2"])
    context.load_verify_locations(keys.authority_file)
    if with_certificate:
        context.load_cert_chain(keys.host_file)
    return context.wrap_socket(socket.create_connection(address, PATIENCE))


def test_a_carrier_calls_only_an_srun_of_the_jobs_user_and_only_for_a_host_with_nodes(site):
    name, uid = f"rowel-{os.urandom(16).hex()}", os.geteuid()

    def ask(host, address, user, **keywords):
        with connect(("127.0.0.1", site.settings.agent_port), site[host].keys, **keywords) as link:
            try:
                link.sendall(json.dumps([address, user]).encode() + b"\n")
                return link.recv(200).decode()
            except OSError:
                return ""

    with socket.socket(socket.AF_UNIX) as srun:
        srun.bind("\0" + name)
        srun.listen()
        assert ask("n1", name, uid) == "\n"
        assert ask("n1", name, uid + 1) == "another user listens at srun's address\n"
        assert ask("n1", name[:-1], uid) == "that is not an address of srun\n"
        assert ask("door", name, uid) == "only a host with nodes has tasks\n"
        assert ask("n1", name, uid, with_certificate=False) == ""


def test_certificates_are_renewed_and_shown_without_a_restart(site):
    def shown(host, port):
        with connect((site[host].ip, port), site["door"].keys) as link:
            return ssl.DER_cert_to_PEM_cert(link.getpeercert(True)).encode()

    ports = {"head": controller_port(site.settings), "n2": site.settings.agent_port}
    for host, port in ports.items():
        eventually(lambda h=host: "certificate is renewed" in site[h].log("agent"), True)
        eventually(lambda h=host, p=port: shown(h, p) == site[h].keys.read().certificate, True)
    assert code_of(site, site["n2"].keys.read()) == "OK"


def test_a_gateway_refuses_a_call_without_a_token_in_plain_words(site):
    path = wire.method_path(wire.SERVICE.methods_by_name["DescribeCluster"])
    with (
        wire.socket_address(site["door"].address, wire.CONTROLLER_SOCKET) as socket_path,
        grpc.insecure_channel(f"unix:{socket_path}") as channel,
        pytest.raises(grpc.RpcError) as refusal,
    ):
        channel.unary_unary(path)(b"", PATIENCE)
    assert refusal.value.details() == "the call has no valid token"
    assert "Traceback" not in site["door"].log("agent")
