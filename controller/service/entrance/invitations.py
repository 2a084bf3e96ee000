"""The calls that need the authority's key: inviting hosts, letting them in, and renewing."""

import logging
from functools import partial

from rowel.controller.service.context import Context
from rowel.controller.state import hosts
from rowel.controller.state.transaction import Operation
from rowel.model.errors import InvalidArgument, PermissionDenied
from rowel.model.host import MAX_INVITATION_SECONDS, HostRole, Invitation
from rowel.model.identity import User
from rowel.model.values import parse_choice
from rowel.proto import host_pb2 as pb
from rowel.proto.common_pb2 import Receipt
from rowel.transport import certificates, join_token
from rowel.transport.certificates import INVITED, Authority, Subject
from rowel.transport.keys import Credentials

logger = logging.getLogger(__name__)


class Membership:
    def __init__(self, authority: Authority, own_name: str) -> None:
        self._authority, self._own_name = authority, own_name

    async def invite(
        self, context: Context, request: pb.InviteHostRequest, user: User
    ) -> pb.JoinToken:
        """Only the fingerprint of the token's key is logged, so a retry makes a new token."""
        name, now = request.name, context.clock()
        context.state.require_keeper(user, "invite a host")
        if not 0 < request.lifetime <= MAX_INVITATION_SECONDS:
            raise InvalidArgument("a token lasts for some time, and for at most 30 days")
        wanted = HostRole(parse_choice(request.role, HostRole)) if request.role else None
        role, key = hosts.role_for(context.state, name, wanted), certificates.new_key()
        public_key, expiry = certificates.public_half(key), now + request.lifetime
        invitation = Invitation(certificates.fingerprint(public_key), role, expiry)
        rule = partial(hosts.invite, name=name, invitation=invitation)
        await context.writer.execute(Operation(f"invite host {name}", rule, user))
        certificate = self._authority.issue(public_key, name, INVITED, now, expiry)
        token = join_token.encode(Credentials(self._authority.certificate, key, certificate))
        return pb.JoinToken(token=token, role=role, expiry=expiry)

    async def remove(self, context: Context, request: pb.RemoveHostRequest, user: User) -> Receipt:
        rule = partial(hosts.remove, name=request.name, leader=self._own_name)
        return await context.change(f"remove host {request.name}", request, user, rule)

    async def join(
        self, context: Context, request: pb.JoinRequest, peer: Subject
    ) -> pb.Certificate:
        public_key, now = certificates.requested_key(request.signing_request), context.clock()
        key = certificates.fingerprint(public_key)
        expiry = now + context.state.settings.certificate_lifetime
        rule = partial(hosts.join, name=peer.name, token_key=peer.key, key=key, expiry=expiry)
        try:
            await context.writer.execute(Operation(f"join host {peer.name}", rule))
        except PermissionDenied as refusal:
            logger.warning("a join was refused: %s", refusal.detail)
            raise
        role = hosts.member(context.state, peer.name, key).role
        logger.info("%s has joined as a %s host", peer.name, role)
        return pb.Certificate(
            certificate=self._authority.issue(public_key, peer.name, role, now, expiry),
            authority_key=self._authority.key if role is HostRole.CONTROLLER else b"",
        )

    async def renew(
        self, context: Context, request: pb.RenewRequest, peer: Subject
    ) -> pb.Certificate:
        now, role = context.clock(), hosts.member(context.state, peer.name, peer.key).role
        expiry = now + context.state.settings.certificate_lifetime
        rule = partial(hosts.renew, name=peer.name, key=peer.key, expiry=expiry)
        await context.writer.execute(Operation(f"renew host {peer.name}", rule))
        return pb.Certificate(
            certificate=self._authority.issue(peer.public_key, peer.name, role, now, expiry)
        )
