"""What reading slurm.conf needs from this machine: its files and its users."""

import glob
import os
import pwd

from rowel.model.errors import InvalidArgument

_MAX_FILE_BYTES = 64 << 20
_UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")


class ThisMachine:
    def read(self, path: str) -> str:
        try:
            with open(path, "rb") as file:
                data = file.read(_MAX_FILE_BYTES + 1)
        except (OSError, ValueError) as error:
            raise InvalidArgument(
                f"cannot read {path}: {getattr(error, 'strerror', error)}"
            ) from None
        if len(data) > _MAX_FILE_BYTES:
            raise InvalidArgument(f"{path} is larger than {_MAX_FILE_BYTES >> 20} MiB")
        # Comments are often in an older encoding, and do no harm.
        return data.decode("utf-16" if data.startswith(_UTF_16_MARKS) else "utf-8-sig", "replace")

    def matching(self, pattern: str) -> list[str]:
        return sorted(glob.glob(pattern))

    def uid_of(self, user: str) -> int | None:
        try:
            return pwd.getpwnam(user).pw_uid
        except (KeyError, ValueError):
            return None

    def own_uid(self) -> int:
        return os.geteuid()
