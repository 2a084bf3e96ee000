"""The one place where a typed error becomes Slurm's message and exit code."""

from collections.abc import Iterator
from contextlib import contextmanager

from rowel.commands.invocation import Invocation
from rowel.model.errors import Cause, RowelError


class Exit(Exception):
    """Ends a command, with these lines on standard error."""

    def __init__(self, *lines: str, status: int = 1, hint: str = "") -> None:
        super().__init__(*lines)
        self.lines, self.status, self.hint = lines, status, hint


def refusal(error: RowelError, *lines: str, status: int = 1, note: str = "{}") -> Exit:
    """In each of `lines`, `{}` stands for Slurm's words for the error.

    Rowel's own words, which name the offending value, follow as a hint on a terminal.
    """
    notes = [note.replace("{}", error.note)] if error.note else []
    shown = [*notes, *(error.slurm_text.join(line.rsplit("{}", 1)) for line in lines)]
    repeats = error.cause is Cause.OTHER and any("{}" in line for line in lines)
    return Exit(*shown, status=status, hint="" if repeats else error.detail)


@contextmanager
def refusing(*lines: str, status: int = 1, note: str = "{}") -> Iterator[None]:
    try:
        yield
    except RowelError as error:
        raise refusal(error, *lines, status=status, note=note) from None


def report(invocation: Invocation, ending: Exit) -> int:
    invocation.complain(*ending.lines)
    invocation.hint(ending.hint)
    return ending.status
