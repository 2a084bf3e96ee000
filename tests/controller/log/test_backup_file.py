import io

import pytest

from rowel.controller.log.backup import Backup, Packer, Part
from rowel.model.errors import FailedPrecondition

FRAMES = [(Part.HISTORY, b"one"), (Part.HISTORY, b"two"), (Part.SNAPSHOT, b"all"), (Part.BLOB, b"")]


def packed(frames=FRAMES):
    packer = Packer()
    return b"".join([packer.opening, *(packer.frame(*each) for each in frames), packer.seal()])


def opened(data):
    return Backup(io.BytesIO(data), "file")


def test_each_part_comes_back_in_order():
    backup = opened(packed())
    assert backup.snapshot == b"all"
    assert list(backup.bodies(Part.HISTORY)) == [b"one", b"two"]
    assert list(backup.bodies(Part.BLOB)) == [b""]


def test_any_changed_missing_or_added_byte_is_found():
    data = packed()
    changed = (data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :] for at in range(len(data)))
    for bad in (*changed, *(data[:at] for at in range(len(data))), data + b"\n"):
        with pytest.raises(FailedPrecondition, match=r"is not a backup|is damaged"):
            opened(bad)


def test_a_newer_format_is_named():
    with pytest.raises(FailedPrecondition, match="has format 2"):
        opened(b"rowel backup 2\nanything")
