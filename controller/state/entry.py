"""What is stored: the log's entries, and snapshots of the whole state.

An entry holds an operation's outcome and not its request. Replay therefore runs no rule, and an
old log gives the same state however the rules have changed since.
"""

import msgspec

from rowel.model.associations import ROOT_MEMBER, Account, Member
from rowel.model.conf.config import Config
from rowel.model.errors import Damaged, newer_format
from rowel.model.host import Host
from rowel.model.job import Job
from rowel.model.job_control import Receipt
from rowel.model.node import Node
from rowel.model.partition import Partition
from rowel.model.record import Record
from rowel.model.reservation import Reservation
from rowel.model.step import Step

FORMAT_VERSION = 2


class Counters(Record, frozen=True):
    """The last numbers handed out."""

    job_id: int = 0
    reservation_serial: int = 0
    association_id: int = ROOT_MEMBER.associations[0].id


class Answer(Record, frozen=True):
    request: str
    time: int
    receipt: Receipt


class EndedStep(Record, frozen=True):
    """A step as it left its job's record. Accounting alone has a use for it."""

    job_id: int
    step: Step


class Entry(Record, frozen=True):
    """The records that an operation wrote and removed. A snapshot is an entry that has all."""

    version: int
    time: int
    action: str
    uid: int | None = None  # None for the controller's own operations
    answers: tuple[Answer, ...] = ()

    config: Config | None = None
    counters: Counters | None = None
    nodes: tuple[Node, ...] = ()
    partitions: tuple[Partition, ...] = ()
    reservations: tuple[Reservation, ...] = ()
    jobs: tuple[Job, ...] = ()
    removed_nodes: tuple[str, ...] = ()
    removed_partitions: tuple[str, ...] = ()
    removed_reservations: tuple[str, ...] = ()
    removed_jobs: tuple[int, ...] = ()
    # Its place in the log, from 1. A snapshot has that of the last entry in it. Format 1 had none.
    number: int = 0
    accounts: tuple[Account, ...] = ()
    members: tuple[Member, ...] = ()
    removed_accounts: tuple[str, ...] = ()
    removed_members: tuple[int, ...] = ()
    ended_steps: tuple[EndedStep, ...] = ()
    hosts: tuple[Host, ...] = ()
    removed_hosts: tuple[str, ...] = ()


class _Versioned(Record, frozen=True):
    version: int


encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Entry).decode
_decode_version = msgspec.json.Decoder(_Versioned).decode


def decode(data: bytes, source: object = "the state") -> Entry:
    try:
        if (version := _decode_version(data).version) > FORMAT_VERSION:
            raise newer_format(source, version, FORMAT_VERSION)
        return _decode(data)
    except msgspec.DecodeError as error:
        raise Damaged(str(error)) from None
