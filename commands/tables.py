"""What sacct, sacctmgr and sshare share: the options that shape their tables."""

from collections.abc import Sequence

from rowel.commands.invocation import Invocation
from rowel.commands.options import Arguments, option
from rowel.formatting.ruled import Column, Manner

OPTIONS = [
    option("-n --noheader", "Leave out the header."),
    option("-p --parsable", "Follow each field with |, and neither pad nor cut it."),
    option("-P --parsable2", "The same, without the | at the end of the line."),
]


def manner(invocation: Invocation, arguments: Arguments) -> Manner:
    parsable = arguments.last_of("parsable", "parsable2")
    delimiter = arguments["delimiter"] or "|" if parsable else None
    return Manner(delimiter, parsable == "parsable", invocation.on_terminal)


def show(
    invocation: Invocation, arguments: Arguments, columns: list[Column], records: Sequence[object]
) -> None:
    chosen = manner(invocation, arguments)
    if "noheader" not in arguments:
        invocation.write(chosen.header(columns))
    invocation.write(chosen.layout(columns).rows_of(records, invocation.style()))
