"""Join tokens, certificates, and the folder of keys."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rowel.model.errors import FailedPrecondition, InvalidArgument, RowelError
from rowel.transport import certificates, join_token
from rowel.transport.certificates import Authority
from rowel.transport.keys import Credentials, KeyFolder

NOW = 2_000_000_000
AUTHORITY, KEY = Authority.generate(NOW), certificates.new_key()
CERTIFICATE = AUTHORITY.issue(certificates.public_half(KEY), "n1", "compute", NOW, NOW + 100)
OWN = Credentials(AUTHORITY.certificate, KEY, CERTIFICATE)
TOKEN = join_token.encode(OWN)


def test_a_certificate_tells_its_host_its_role_and_its_age():
    subject = certificates.checked(OWN, "here")
    assert (subject.name, subject.role, subject.spent(NOW + 25)) == ("n1", "compute", 0.25)


def test_a_token_survives_being_wrapped():
    assert join_token.decode(f" {TOKEN[:70]}\r\n{TOKEN[70:]}\n") == OWN


@given(st.integers(0, len(TOKEN) - 3), st.integers(1, 50), st.text(max_size=2))
def test_a_token_that_was_pasted_badly_is_refused_or_whole(start, length, instead):
    try:
        found = join_token.decode(TOKEN[:start] + instead + TOKEN[start + length :])
    except RowelError as refusal:
        assert "token" in refusal.detail
    else:
        assert found == OWN


def test_a_newer_token_is_refused():
    with pytest.raises(FailedPrecondition, match="format 2"):
        join_token.decode(TOKEN.replace("rowel1.", "rowel2."))


def test_a_signing_request_must_be_signed_by_its_key():
    request = certificates.signing_request(KEY)
    assert certificates.requested_key(request) == certificates.public_half(KEY)
    other = certificates.signing_request(certificates.new_key())
    spliced = b"\n".join(request.split(b"\n")[:2] + other.split(b"\n")[2:])
    for bad in (b"", CERTIFICATE, spliced):
        with pytest.raises(InvalidArgument):
            certificates.requested_key(bad)


@pytest.fixture
def keys(tmp_path):
    folder = KeyFolder(str(tmp_path))
    folder.store(OWN._replace(authority_key=AUTHORITY.key))
    return folder


def test_keys_are_their_owners_alone(keys):
    assert keys.read() == OWN._replace(authority_key=AUTHORITY.key)
    assert {each.stat().st_mode & 0o777 for each in keys.path.iterdir()} == {0o600}
    assert keys.path.stat().st_mode & 0o777 == 0o700
    keys.host_file.chmod(0o640)
    with pytest.raises(FailedPrecondition, match="open to other users"):
        keys.read()


def test_a_controller_that_joins_again_as_less_gives_up_the_authoritys_key(keys):
    keys.store(OWN)
    assert keys.read() == OWN


def test_a_newer_folder_is_refused(keys):
    (keys.path / "format").write_text("2\n")
    with pytest.raises(FailedPrecondition, match="format '2'"):
        keys.read()


@pytest.mark.parametrize("name", ["host.pem", "authority.pem", "authority.key"])
@pytest.mark.parametrize("content", [b"junk", certificates.new_key() + CERTIFICATE[:200]], ids=len)
def test_damaged_keys_are_named_as_such(keys, name, content):
    (keys.path / name).write_bytes(content)
    with pytest.raises(InvalidArgument, match="damaged"):
        certificates.checked(keys.read(), keys.path)
