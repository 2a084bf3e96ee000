"""Batch scripts: where they come from, what is refused, and their #SBATCH lines."""

import re

from rowel.commands.invocation import Invocation, as_bytes
from rowel.commands.refusals import Exit
from rowel.model.limits import MAX_SCRIPT_BYTES

_DIRECTIVE = re.compile(r"#SBATCH(?=\s|$)")
_PIECE = re.compile(r"""\\(.)|"([^"]*)"|'([^']*)'|(["'])|(#.*)|(\s+)|([^\\"'#\s]+|\\)""")


def wrapped(command: str) -> bytes:
    return as_bytes(f"#!/bin/sh\n# This script was created by sbatch --wrap.\n\n{command}\n")


def read_script(invocation: Invocation, name: str | None) -> bytes:
    """From a file, or with no name from standard input."""
    try:
        with invocation.path(name).open("rb") if name is not None else invocation.stdin as file:
            script = file.read(MAX_SCRIPT_BYTES + 1)
    except OSError as error:
        raise Exit(f"sbatch: error: Unable to open file {name}", hint=str(error.strerror)) from None
    if complaint := _complaint(script):
        raise Exit(*(f"sbatch: error: {line}" for line in complaint))
    return script


def directives(script: bytes, name: str) -> list[str]:
    """The words of the #SBATCH lines before the first command. No shell ever sees them."""
    words = []
    for number, line in enumerate(script.decode(errors="surrogateescape").split("\n"), 1):
        if directive := _DIRECTIVE.match(line):
            words += _split(line[directive.end() :], f"{name}: line {number}")
        elif line.strip() and not line.lstrip().startswith("#"):
            break
    return words


def _split(text: str, place: str) -> list[str]:
    words: list[str | None] = [None]
    for piece in _PIECE.finditer(text):
        escaped, double, single, unmatched, comment, space, plain = piece.groups()
        if unmatched:
            raise Exit(f"sbatch: fatal: {place}: Unmatched `{unmatched}` in [{text}]")
        if space or comment:
            words.append(None)
        else:
            words[-1] = (words[-1] or "") + (escaped or double or single or plain or "")
    return [word for word in words if word is not None]


def _complaint(script: bytes) -> list[str]:
    if not script:
        return ["Batch script is empty!"]
    if script.isspace():
        return ["Batch script contains only whitespace!"]
    if len(script) > MAX_SCRIPT_BYTES:
        return [f"Batch script is larger than {MAX_SCRIPT_BYTES} bytes"]
    if not script.startswith(b"#!"):
        return [
            "This does not look like a batch script.  The first",
            "line must start with #! followed by the path to an interpreter.",
            "For instance: #!/bin/sh",
        ]
    if b"\0" in script:
        return [
            "The Slurm controller does not allow scripts that",
            "contain a NULL character '\\0'.",
        ]
    if b"\r\n" in script:
        return [
            "Batch script contains DOS line breaks (\\r\\n)",
            "instead of expected UNIX line breaks (\\n).",
        ]
    return []
