"""What a controller has made of the log so far, whether it leads or stands by."""

from rowel.controller.accounting.ledger import Ledger
from rowel.controller.log.base import Log
from rowel.controller.state.entry import Entry, decode
from rowel.controller.state.state import State
from rowel.model.errors import Damaged
from rowel.model.record import replace


class Replica:
    def __init__(self, ledger: Ledger) -> None:
        self.state, self.ledger = State(), ledger
        # The size of the last snapshot, and of what has been logged since.
        self.snapshot_bytes = self.log_bytes = 0

    def replay(self, log: Log, source: object = "the state") -> "Replica":
        for data in log.read():
            self.take(data, source)
        return self

    def take(self, data: bytes, source: object = "the state") -> None:
        """An entry or a snapshot, as it is stored."""
        entry, due = decode(data, source), self.state.position + 1
        if entry.action == "snapshot":
            self.ledger.check_reaches(entry.number)
            self.snapshot_bytes, self.log_bytes = len(data), 0
        elif entry.number in (0, due):
            self.log_bytes += len(data)
        else:
            raise Damaged(f"entry {due} is missing")
        self.apply(replace(entry, number=entry.number or due))

    def apply(self, entry: Entry) -> None:
        self.ledger.note(entry, self.state)
        self.state.apply(entry)


def blobs_named(snapshot: Entry) -> set[str]:
    steps = (step for job in snapshot.jobs if job.run for step in job.run.steps)
    names = {name for job in snapshot.jobs for name in (job.script, job.payload)}
    return (names | {step.payload for step in steps}) - {""}
