import pytest

from rowel.controller.accounting import history, search
from rowel.controller.accounting.ledger import Ledger
from rowel.controller.accounting.tables import JOBS
from rowel.controller.state.entry import decode
from rowel.controller.state.state import State
from rowel.model.accounting import JobRow, JobSearch, Subject
from rowel.model.job_ids import JobId

from support.core import Core


class Books:
    """A ledger in a folder of its own, which follows a core's log as the writer would have it."""

    def __init__(self, folder, core):
        folder.mkdir()
        self.folder, self.core = folder, core
        self.start()

    def start(self):
        self.ledger, self._state, self._read = Ledger(self.folder), State(), 0

    def follow(self):
        for entry in map(decode, self.core.log[self._read :]):
            self.ledger.note(entry, self._state)
            self._state.apply(entry)
        self._read = len(self.core.log)
        return self.ledger

    def rows(self, *ids, **filters):
        self.follow()
        ids = tuple(JobId.parse(str(each)) for each in ids)
        wanted = JobSearch(ids, **{"start": 0} | filters)
        pages = search.pages(self.ledger.reading, wanted, JOBS.columns, self.core.now)
        return [JobRow(*row) for page in pages for row in zip(*page, strict=True)]

    def ids(self, *ids, **filters):
        return [row.job_id for row in self.rows(*ids, **filters)]

    def changes(self, subject, name):
        """For each event: who, and each field's old and new value."""
        with self.follow().reading() as db:
            events = history.events(db, Subject(subject), str(name))
        return [(e.uid, {d.field: (d.old, d.new) for d in e.differences}) for e in events]

    def uses(self, name):
        with self.follow().reading() as db:
            return list(history.reservation_uses(db, name, self.core.now))


@pytest.fixture
def core():
    return Core()


@pytest.fixture
def open_books(tmp_path):
    opened = []

    def open_for(core):
        opened.append(Books(tmp_path / str(len(opened)), core))
        return opened[-1]

    yield open_for
    for each in opened:
        each.ledger.close()


@pytest.fixture
def books(core, open_books):
    return open_books(core)
