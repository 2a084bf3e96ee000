"""Getting this host's certificate, and a new one before that expires."""

import asyncio
import logging
import time

from rowel.agent.controllers import Controllers
from rowel.model.conf.settings import Settings
from rowel.model.errors import RowelError, Unavailable
from rowel.proto import host_pb2 as pb
from rowel.transport import certificates
from rowel.transport.keys import Credentials, KeyFolder

logger = logging.getLogger(__name__)

_JOIN_SECONDS = 10.0
_RETRY_PAUSE = 0.1
_RENEW_AT = 0.5
_LOOKS_IN_A_LIFETIME = 20
_LONGEST_SLEEP = 600.0


async def join(token: Credentials, settings: Settings) -> Credentials:
    """The key is made here, and only its public half is sent."""
    key, controllers = certificates.new_key(), Controllers(settings, lambda: token)
    request = pb.JoinRequest(signing_request=certificates.signing_request(key))
    linking, give_up = asyncio.create_task(controllers.run()), time.monotonic() + _JOIN_SECONDS
    try:
        while True:
            try:
                answer = await controllers.certify("Join", request)
                return Credentials(token.authority, key, answer.certificate, answer.authority_key)
            except Unavailable:
                if time.monotonic() > give_up:
                    raise
                await asyncio.sleep(_RETRY_PAUSE)
    finally:
        linking.cancel()
        await asyncio.wait([linking])


async def keep_renewed(keys: KeyFolder, controllers: Controllers) -> None:
    """Runs until cancelled. Connections that are open go on, and new ones show the new one."""
    pause = 1.0
    while True:
        try:
            own = keys.read()
            subject = certificates.checked(own, keys.path)
            pause = min((subject.expiry - subject.issued) / _LOOKS_IN_A_LIFETIME, _LONGEST_SLEEP)
            if subject.spent(time.time()) >= _RENEW_AT:
                answer = await controllers.certify("Renew", pb.RenewRequest())
                keys.store(own._replace(certificate=answer.certificate))
                logger.info("this host's certificate is renewed")
        except (RowelError, OSError) as error:
            logger.warning("cannot renew this host's certificate: %s", error)
        await asyncio.sleep(pause)
