"""A real etcd: on loopback, or with a member on each of some hosts of a private network."""

import datetime
import ipaddress
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, closing

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from rowel.controller.log.etcd.client import Etcd as EtcdClient
from rowel.model.conf.settings import Settings

from support.cluster import PATIENCE

_MISSING = "etcd is not installed (Debian: etcd-server and etcd-client)"


def require_etcd():
    """Skips the test where there is none, but never in CI."""
    if not (shutil.which("etcd") and shutil.which("etcdctl")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(_MISSING)


class Member:
    def __init__(self, name, host, scheme, ports):
        self.name, self.host, self.process = name, host, None
        self.address = host.address if host else "127.0.0.1"
        self.url = f"{scheme}://{self.address}:{ports[0]}"
        self.peer_url = f"http://{self.address}:{ports[1]}"
        self.argv, self.log = [], None

    def start(self):
        with open(self.log, "ab") as log:
            popen = self.host.popen if self.host else subprocess.Popen
            self.process = popen(self.argv, stdout=log, stderr=log)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()


class Etcd:
    """`settings` holds the lines for slurm.conf. Members on hosts always ask for certificates."""

    def __init__(self, folder, hosts=None, *, size=1, tls=False, flags=()):
        require_etcd()
        self.folder, self.tls = folder, tls or bool(hosts)
        folder.mkdir(exist_ok=True)
        ports = [2379, 2380] * len(hosts) if hosts else free_ports(2 * size)
        self.members = [
            Member(f"e{i}", host, "https" if self.tls else "http", ports[2 * i : 2 * i + 2])
            for i, host in enumerate(hosts or [None] * size)
        ]
        self.endpoints = tuple(member.url for member in self.members)
        self.settings = f"RowelEtcd={','.join(self.endpoints)}\n"
        self.ca = self.cert = self.key = ""
        if self.tls:
            self.cert, self.key = self_signed(folder, [member.address for member in self.members])
            self.ca = self.cert
            self.settings += (
                f"RowelEtcdCA={self.ca}\nRowelEtcdCert={self.cert}\nRowelEtcdKey={self.key}\n"
            )
        for member in self.members:
            member.argv, member.log = self._argv(member, flags), folder / f"{member.name}.log"

    def __enter__(self):
        with ExitStack() as stack:
            for member in self.members:
                stack.callback(member.kill)
                member.start()
            if not self.members[0].host:
                with closing(self.client()) as client:
                    client.get(b"any", patience=PATIENCE)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def client(self, **changes):
        files = {"etcd_ca": self.ca, "etcd_cert": self.cert, "etcd_key": self.key}
        return EtcdClient(Settings(**{"etcd": self.endpoints, **files, **changes}))

    def ctl(self, *words, member=None):
        """What etcdctl prints, asking one member. Nothing, if it fails."""
        asking = self.start_ctl(*words, member=member, stderr=subprocess.PIPE)
        return asking.communicate()[0]

    def start_ctl(self, *words, member=None, **keywords):
        member = member or self.members[0]
        files = [f"--cacert={self.ca}", f"--cert={self.cert}", f"--key={self.key}"]
        argv = ["etcdctl", f"--endpoints={member.url}", *(files if self.tls else ()), *words]
        popen = member.host.popen if member.host else subprocess.Popen
        return popen(argv, stdout=subprocess.PIPE, text=True, **keywords)

    def _argv(self, member, flags):
        secured = [
            f"--cert-file={self.cert}",
            f"--key-file={self.key}",
            f"--trusted-ca-file={self.ca}",
            "--client-cert-auth",
        ]
        # Several run as docs/replication.md advises. One alone need not wait to be elected.
        heartbeat = 50 if len(self.members) > 1 else 10
        return [
            "etcd",
            f"--name={member.name}",
            f"--data-dir={self.folder / member.name}",
            f"--listen-client-urls={member.url}",
            f"--advertise-client-urls={member.url}",
            f"--listen-peer-urls={member.peer_url}",
            f"--initial-advertise-peer-urls={member.peer_url}",
            f"--initial-cluster={','.join(f'{m.name}={m.peer_url}' for m in self.members)}",
            *(secured if self.tls else ()),
            f"--heartbeat-interval={heartbeat}",
            f"--election-timeout={10 * heartbeat}",
            "--pre-vote",
            *flags,
        ]


def free_ports(count):
    with ExitStack() as stack:
        taken = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in taken]


def self_signed(folder, addresses):
    """The paths of a certificate that serves as its own authority, and of its key."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test")])
    hour = datetime.timedelta(hours=1)
    alternatives = [x509.IPAddress(ipaddress.ip_address(each)) for each in set(addresses)]
    certificate = (
        x509.CertificateBuilder(
            name, name, key.public_key(), x509.random_serial_number(), now - hour, now + 24 * hour
        )
        .add_extension(x509.SubjectAlternativeName(alternatives), critical=False)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (folder / "cert.pem").write_bytes(certificate.public_bytes(pem))
    (folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    )
    return str(folder / "cert.pem"), str(folder / "key.pem")
