"""The cluster's certificate authority. A certificate's subject is a host's name and its role."""

import hashlib
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from rowel.model.durations import HOUR, YEAR
from rowel.model.errors import InvalidArgument
from rowel.model.host import HostRole
from rowel.transport.keys import Credentials

# The role in a join token's certificate, which is good for joining and for nothing else.
INVITED = "invited"
# Only controllers' certificates hold this name, and gateways talk to no server without it.
CONTROLLER_NAME = "controller.rowel.invalid"
CURVE = ec.SECP256R1()
_AUTHORITY_LIFETIME = 30 * YEAR
# Certificates are dated back, for hosts whose clocks are behind.
_CLOCK_SKEW = HOUR

PublicKey = ec.EllipticCurvePublicKey


class Subject(NamedTuple):
    name: str
    role: str
    public_key: PublicKey
    key: str  # its fingerprint
    issued: int
    expiry: int

    def spent(self, now: float) -> float:
        """The share of the certificate's life that has passed."""
        return (now - self.issued) / max(self.expiry - self.issued, 1)


@lru_cache(maxsize=1 << 14)
def subject_of(certificate: bytes) -> Subject:
    parsed = x509.load_pem_x509_certificate(certificate)
    fields = {each.oid: str(each.value) for each in parsed.subject}
    public_key = _of_our_kind(parsed.public_key())
    return Subject(
        fields.get(NameOID.COMMON_NAME, ""),
        fields.get(NameOID.ORGANIZATIONAL_UNIT_NAME, ""),
        public_key,
        fingerprint(public_key),
        int(parsed.not_valid_before_utc.timestamp()) + _CLOCK_SKEW,
        int(parsed.not_valid_after_utc.timestamp()),
    )


def checked(credentials: Credentials, place: object) -> Subject:
    """TLS libraries say little about a damaged file, and say it late."""
    try:
        subject, authority = map(subject_of, (credentials.certificate, credentials.authority))
        pairs = [(credentials.key, subject)]
        pairs += [(credentials.authority_key, authority)] if credentials.authority_key else []
        if all(public_half(key) == holder.public_key for key, holder in pairs):
            return subject
    except (ValueError, TypeError, UnsupportedAlgorithm, x509.InvalidVersion):
        pass
    raise InvalidArgument(f"the keys in {place} are damaged")


def fingerprint(key: PublicKey) -> str:
    encoded = key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    return hashlib.sha256(encoded).hexdigest()


def new_key() -> bytes:
    return key_text(ec.generate_private_key(CURVE))


def key_text(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(
        Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def parse_key(text: bytes) -> ec.EllipticCurvePrivateKey:
    key = serialization.load_pem_private_key(text, None)
    if not isinstance(key, ec.EllipticCurvePrivateKey):
        raise ValueError("not an elliptic-curve key")
    return key


def public_half(key: bytes) -> PublicKey:
    return parse_key(key).public_key()


def signing_request(key: bytes) -> bytes:
    request = x509.CertificateSigningRequestBuilder().subject_name(x509.Name([]))
    return request.sign(parse_key(key), hashes.SHA256()).public_bytes(Encoding.PEM)


def requested_key(request: bytes) -> PublicKey:
    """The signature shows that the sender holds the key."""
    try:
        parsed = x509.load_pem_x509_csr(request)
        if parsed.is_signature_valid:
            return _of_our_kind(parsed.public_key())
    except (ValueError, UnsupportedAlgorithm, x509.InvalidVersion):
        pass
    raise InvalidArgument("the signing request is not one for a P-256 key, signed by that key")


class Authority:
    def __init__(self, certificate: bytes, key: bytes) -> None:
        self.certificate, self.key = certificate, key
        self._issuer = x509.load_pem_x509_certificate(certificate).subject
        self._signer = parse_key(key)

    @classmethod
    def generate(cls, now: int) -> "Authority":
        key = new_key()
        public_key = public_half(key)
        title = f"Rowel {fingerprint(public_key)[:16]}"
        name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, title)])
        builder = _builder(name, name, public_key, now, now + _AUTHORITY_LIFETIME)
        builder = builder.add_extension(x509.BasicConstraints(True, 0), critical=True)
        return cls(builder.sign(parse_key(key), hashes.SHA256()).public_bytes(Encoding.PEM), key)

    def issue(self, public_key: PublicKey, name: str, role: str, now: int, expiry: int) -> bytes:
        subject = x509.Name(
            [
                x509.NameAttribute(NameOID.ORGANIZATIONAL_UNIT_NAME, role),
                x509.NameAttribute(NameOID.COMMON_NAME, name),
            ]
        )
        uses = [ExtendedKeyUsageOID.CLIENT_AUTH]
        if role != INVITED:
            uses.append(ExtendedKeyUsageOID.SERVER_AUTH)
        # Without an alternative name, TLS would match the common name, which a host could choose.
        alias = CONTROLLER_NAME if role == HostRole.CONTROLLER else f"{role}.rowel.invalid"
        builder = (
            _builder(self._issuer, subject, public_key, now, expiry)
            .add_extension(x509.ExtendedKeyUsage(uses), critical=False)
            .add_extension(x509.SubjectAlternativeName([x509.DNSName(alias)]), critical=False)
        )
        return builder.sign(self._signer, hashes.SHA256()).public_bytes(Encoding.PEM)


def _builder(
    issuer: x509.Name, subject: x509.Name, key: PublicKey, now: int, expiry: int
) -> x509.CertificateBuilder:
    start, end = (datetime.fromtimestamp(each, UTC) for each in (now - _CLOCK_SKEW, expiry))
    return x509.CertificateBuilder(issuer, subject, key, x509.random_serial_number(), start, end)


def _of_our_kind(key: object) -> PublicKey:
    if not (isinstance(key, PublicKey) and key.curve.name == CURVE.name):
        raise ValueError("not a P-256 key")
    return key
