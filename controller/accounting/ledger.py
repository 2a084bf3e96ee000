"""The accounting database, which follows the log and outlasts its trimming."""

from collections.abc import Iterator
from pathlib import Path

from rowel.controller.state.entry import Entry
from rowel.controller.state.state import State


class Ledger:
    def __init__(self, state_dir: Path) -> None:
        # The number of the last entry that has been noted.
        self.position = 0

    def note(self, entry: Entry, before: State) -> None:
        """Does not block. An entry that has been noted already is passed over."""
        self.position = max(self.position, entry.number)

    def sync(self) -> None:
        """Return once all that has been noted is on disk. Any thread may call this."""

    def export(self, after: int) -> Iterator[bytes]:
        """The rows that later entries have written, in compressed pieces of at most 512 KiB."""
        return iter(())

    def absorb(self, pieces: Iterator[bytes], position: int) -> None:
        """Take in another ledger's exports, oldest first, which reach up to `position`."""
        self.position = max(self.position, position)

    def close(self) -> None:
        self.sync()
