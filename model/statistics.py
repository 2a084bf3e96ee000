"""What sdiag shows."""

from rowel.model.record import Record


class Cycles(Record, frozen=True):
    """Passes of one kind. Their lengths are in microseconds."""

    count: int = 0
    last: int = 0
    longest: int = 0
    total: int = 0
    last_time: int = 0
    last_depth: int = 0  # jobs looked at
    total_depth: int = 0

    def after(self, seconds: float, depth: int, now: int) -> "Cycles":
        last = round(seconds * 1e6)
        longest, total = max(self.longest, last), self.total + last
        return Cycles(self.count + 1, last, longest, total, now, depth, self.total_depth + depth)


class Statistics(Record, frozen=True):
    since: int
    submitted: int = 0
    started: int = 0
    completed: int = 0
    cancelled: int = 0
    failed: int = 0
    backfilled: int = 0
    backfilled_since_start: int = 0
    decisions: Cycles = Cycles()
    forecasts: Cycles = Cycles()
    pending: int = 0
    running: int = 0
    threads: int = 0
    ledger_backlog: int = 0
