"""A join token: the authority's certificate, and a key with a short-lived certificate of its own.

The token is thus all that mutual TLS needs. The joiner talks to none but the cluster's own
controllers, and those have no port that answers a caller without a certificate.
"""

import base64
import re
import ssl
import zlib

import msgspec
from cryptography.hazmat.primitives.asymmetric import ec

from rowel.model.errors import InvalidArgument, newer_format
from rowel.transport import certificates
from rowel.transport.keys import Credentials

FORMAT_VERSION = 1
MAX_LENGTH = 4096
_TOKEN = re.compile(r"rowel([0-9]{1,6})\.([\w-]+)", re.ASCII)
_KEY_BYTES = 32


def encode(credentials: Credentials) -> str:
    secret = certificates.parse_key(credentials.key).private_numbers().private_value
    parts = [
        secret.to_bytes(_KEY_BYTES),
        ssl.PEM_cert_to_DER_cert(credentials.authority.decode()),
        ssl.PEM_cert_to_DER_cert(credentials.certificate.decode()),
    ]
    # zlib's checksum finds a token that was pasted badly.
    body = base64.urlsafe_b64encode(zlib.compress(msgspec.msgpack.encode(parts)))
    return f"rowel{FORMAT_VERSION}.{body.decode().rstrip('=')}"


def decode(token: str) -> Credentials:
    """White space is dropped, since terminals and mailers wrap long lines."""
    match = _TOKEN.fullmatch("".join(token.split())) if len(token) <= MAX_LENGTH else None
    if not match:
        raise InvalidArgument("that is not a join token; `rowel invite` makes one")
    if int(match[1]) != FORMAT_VERSION:
        raise newer_format("the token", match[1], FORMAT_VERSION)
    try:
        body = zlib.decompress(base64.urlsafe_b64decode(match[2] + "=="))
        secret, *pair = msgspec.msgpack.decode(body, type=tuple[bytes, bytes, bytes])
        key = ec.derive_private_key(int.from_bytes(secret), certificates.CURVE)
    except (ValueError, zlib.error, msgspec.DecodeError):
        raise InvalidArgument("the token is damaged or cut short") from None
    authority, certificate = (ssl.DER_cert_to_PEM_cert(each).encode() for each in pair)
    return Credentials(authority, certificates.key_text(key), certificate)
