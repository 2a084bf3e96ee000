"""A host's key and certificates, and the folder that holds them."""

import os
import tempfile
from pathlib import Path
from typing import NamedTuple

from rowel.model.errors import FailedPrecondition, newer_format
from rowel.transport.files import flush

FORMAT_VERSION = 1
FOLDER = "rowel.keys"
_KEY_END = b"-----END PRIVATE KEY-----\n"


class Credentials(NamedTuple):
    """All in PEM. Only controllers have the authority's key."""

    authority: bytes
    key: bytes
    certificate: bytes
    authority_key: bytes = b""


class KeyFolder:
    def __init__(self, state_dir: str) -> None:
        self.path = Path(state_dir, FOLDER)
        # The key and its certificate share a file, so that they are replaced as one.
        self.host_file = self.path / "host.pem"
        self.authority_file = self.path / "authority.pem"
        self._authority_key_file = self.path / "authority.key"
        self._format_file = self.path / "format"

    @property
    def filled(self) -> bool:
        return self.host_file.exists()

    def read(self) -> Credentials:
        try:
            if not self.filled:
                raise FailedPrecondition(
                    f"this host has no certificate in {self.path}: run `rowel init` if it is the"
                    " first controller, and else `rowel join`"
                )
            version = self._format_file.read_text(errors="replace").strip()
            if version != str(FORMAT_VERSION):
                raise newer_format(self.path, repr(version), FORMAT_VERSION)
            key, end, certificate = _read_secret(self.host_file).partition(_KEY_END)
            signs = self._authority_key_file.exists()
            return Credentials(
                self.authority_file.read_bytes(),
                key + end,
                certificate,
                _read_secret(self._authority_key_file) if signs else b"",
            )
        except OSError as error:
            raise FailedPrecondition(f"cannot read {error.filename}: {error.strerror}") from None

    def create(self) -> None:
        self.path.mkdir(0o700, exist_ok=True)
        self._write(self._format_file, f"{FORMAT_VERSION}\n".encode())

    def store(self, credentials: Credentials) -> None:
        self.create()
        self._write(self.authority_file, credentials.authority)
        if credentials.authority_key:
            self._write(self._authority_key_file, credentials.authority_key)
        else:
            self._authority_key_file.unlink(missing_ok=True)
        self._write(self.host_file, credentials.key + credentials.certificate)

    def _write(self, path: Path, data: bytes) -> None:
        descriptor, draft = tempfile.mkstemp(dir=self.path)  # of mode 0600
        try:
            with open(descriptor, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, path)
        except OSError:
            os.unlink(draft)
            raise
        flush(self.path)


def _read_secret(path: Path) -> bytes:
    if path.stat().st_mode & 0o077:
        raise FailedPrecondition(f"{path} holds a key and is open to other users: chmod it to 600")
    return path.read_bytes()
