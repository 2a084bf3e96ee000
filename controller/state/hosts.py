"""Which hosts belong to the cluster: inviting them, letting them in, and removing them."""

from rowel.controller.state import nodes
from rowel.controller.state.state import State
from rowel.controller.state.transaction import Transaction
from rowel.model.errors import FailedPrecondition, InvalidArgument, NotFound, PermissionDenied
from rowel.model.host import Host, HostRole, Invitation, check_host_name, configured, nodes_of
from rowel.model.record import replace

_REMOVED = "Host removed"


def is_member(state: State, name: str, key: str) -> bool:
    """A certificate counts only while its key is the one on record."""
    return name in state.hosts and state.hosts[name].key == key


def member(state: State, name: str, key: str) -> Host:
    if not is_member(state, name, key):
        raise PermissionDenied(f"host {name} is not a member of the cluster, and must join it")
    return state.hosts[name]


def found(tx: Transaction, name: str, key: str, expiry: int) -> None:
    """Whoever leads is a member: the first controller has nobody to invite it, and nor has one
    that is given new keys and an old backup.
    """
    if not is_member(tx.state, name, key):
        tx.put_host(Host(name, HostRole.CONTROLLER, key, expiry))


def role_for(state: State, name: str, wanted: HostRole | None) -> HostRole:
    """A name that slurm.conf lacks may be a slip, so a login host must be asked for as such."""
    check_host_name(name)
    role, _ = configured(name, state.config.nodes, state.settings)
    if role is HostRole.LOGIN and wanted is not role:
        raise InvalidArgument(
            f"{name} is no SlurmctldHost and has no node; if it is a login host, give --login"
        )
    if wanted not in (None, role):
        raise InvalidArgument(f"slurm.conf makes {name} a {role} host, and not a {wanted} host")
    return role


def invite(tx: Transaction, name: str, invitation: Invitation) -> None:
    """An earlier token lapses. An earlier key is good until this token is used."""
    tx.state.require_keeper(tx.user, "invite a host")
    known = tx.state.hosts.get(name)
    host = known if known and known.key else Host(name, invitation.role)
    tx.put_host(replace(host, invitation=invitation))


def join(tx: Transaction, name: str, token_key: str, key: str, expiry: int) -> None:
    """Whoever has used the token may ask again with the same key, for an answer may be lost."""
    host = tx.state.hosts.get(name)
    invitation = host and host.invitation
    if not (host and invitation and invitation.key == token_key):
        raise PermissionDenied(f"the token for {name} has been withdrawn, or replaced by a newer")
    if invitation.expiry <= tx.now:
        raise PermissionDenied(f"the token for {name} has expired")
    if invitation.used and host.key != key:
        raise PermissionDenied(f"the token for {name} has been used already")
    tx.put_host(Host(name, invitation.role, key, expiry, replace(invitation, used=True)))


def renew(tx: Transaction, name: str, key: str, expiry: int) -> None:
    tx.put_host(replace(member(tx.state, name, key), certificate_expiry=expiry))


def remove(tx: Transaction, name: str, leader: str) -> None:
    """Its nodes go down. They must be empty, since nothing could end their jobs afterwards."""
    tx.state.require_keeper(tx.user, "remove a host")
    state = tx.state
    if name not in state.hosts:
        raise NotFound(f"there is no host {name}")
    if name == leader:
        raise FailedPrecondition(f"{name} leads the cluster; stop its controller first")
    for spec in nodes_of(name, state.config.nodes, state.settings) if state.hosts[name].key else ():
        if jobs := state.jobs_on(spec.name):
            raise FailedPrecondition(
                f"node {spec.name} has job {jobs[0].id}; drain it, or set it down"
            )
        node = state.nodes[spec.name]
        tx.put_node(
            replace(node, down=True, outage=node.outage or nodes.system_outage(tx, _REMOVED))
        )
    tx.remove(state.hosts[name])
