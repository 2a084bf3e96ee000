"""`rowel init` and `rowel join`, which give this host its key and its certificate."""

import asyncio
import logging
import os
import socket
from contextlib import suppress
from pathlib import Path

from rowel.client import discovery
from rowel.client.machine import ThisMachine
from rowel.commands.invocation import Invocation
from rowel.commands.rowel import folders
from rowel.model import host as hosts
from rowel.model.conf.config import Config, read_config
from rowel.model.conf.settings import Settings
from rowel.model.conf.syntax import blaming
from rowel.model.errors import FailedPrecondition, PermissionDenied
from rowel.model.host import HostRole
from rowel.transport import certificates, join_token
from rowel.transport.certificates import Authority
from rowel.transport.keys import Credentials, KeyFolder

_KNOCK_SECONDS = 1.0


def site_config(conf: Path | None) -> Config:
    config, _ = read_config(str(conf or discovery.SITE_CONF), ThisMachine())
    with blaming(config.settings.path):
        hosts.check_controllers(config.settings)
    return config


def found(invocation: Invocation, conf: Path | None, alias: str | None) -> None:
    settings = site_config(conf).settings
    first, keys = hosts.controllers(settings)[0], KeyFolder(settings.state_dir)
    if alias is not None or not first.on_loopback:
        _check_is_here(first.name, alias, "the first SlurmctldHost is")
    with folders.file_errors("cannot store the keys"):
        _prepare(settings, keys)
        if keys.filled:
            raise FailedPrecondition(f"this host has its keys already, in {keys.path}")
        _check_is_first(settings)
        now, key = invocation.now, certificates.new_key()
        authority, expiry = Authority.generate(now), now + settings.certificate_lifetime
        certificate = authority.issue(
            certificates.public_half(key), first.name, HostRole.CONTROLLER, now, expiry
        )
        keys.store(Credentials(authority.certificate, key, certificate, authority.key))
    invocation.say(f"The keys of cluster {settings.cluster_name} are in {keys.path}.")
    invocation.say(_what_to_start(HostRole.CONTROLLER))


def join(invocation: Invocation, conf: Path | None, text: str, alias: str | None) -> None:
    """All that can be refused here is refused before the token is spent."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    from rowel.agent import enrolment

    if text == "-":
        text = invocation.stdin.read(join_token.MAX_LENGTH + 1).decode(errors="replace")
    token, settings = join_token.decode(text), site_config(conf).settings
    invited, keys = certificates.checked(token, "the token"), KeyFolder(settings.state_dir)
    if invited.expiry <= invocation.now:
        raise PermissionDenied(f"the token for {invited.name} has expired")
    _check_is_here(invited.name, alias, "the token is for")
    with folders.file_errors("cannot store the keys"):
        _prepare(settings, keys)
        if again := keys.filled:
            _check_same_host(keys, token, invited.name)
        logging.getLogger("rowel.agent").addHandler(logging.NullHandler())
        own = asyncio.run(enrolment.join(token, settings))
        keys.store(own)
    role = certificates.subject_of(own.certificate).role
    invocation.say(f"{invited.name} has joined cluster {settings.cluster_name} as a {role} host.")
    invocation.say(_what_to_start(role, "Restart" if again else "Start"))


def _prepare(settings: Settings, keys: KeyFolder) -> None:
    folders.prepare_state(Path(settings.state_dir), folders.own_paths(settings))
    keys.create()


def _check_is_here(name: str, alias: str | None, lead: str) -> None:
    here = socket.gethostname() if alias is None else alias
    if name != here and (alias is not None or name.partition(".")[0] != here.partition(".")[0]):
        raise FailedPrecondition(
            f"{lead} {name}, and this host is {here!r}; if they are one, give --as {name}"
        )


def _check_is_first(settings: Settings) -> None:
    """A controller that was installed anew could lead with an authority that no host trusts."""
    for other in hosts.controllers(settings)[1:]:
        address = other.address, hosts.controller_port(settings)
        with suppress(OSError), socket.create_connection(address, _KNOCK_SECONDS):
            raise FailedPrecondition(
                f"a controller runs on {other.name} already; this host needs `rowel join`"
            )


def _check_same_host(keys: KeyFolder, token: Credentials, name: str) -> None:
    own = keys.read()
    if own.authority != token.authority:
        raise FailedPrecondition(f"{keys.path} holds the keys of another cluster")
    if (holder := certificates.checked(own, keys.path).name) != name:
        raise FailedPrecondition(
            f"{keys.path} holds the key of {holder}; hosts cannot share StateSaveLocation"
        )


def _what_to_start(role: str, verb: str = "Start") -> str:
    controller = "`rowel controller` and " * (role == HostRole.CONTROLLER)
    return f"{verb} {controller}`rowel agent` on this host."
