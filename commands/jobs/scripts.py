"""Batch scripts: where they come from, what is refused, and their #SBATCH lines."""

import codecs
import re

from rowel.commands.invocation import Invocation, as_bytes
from rowel.commands.jobs import pbs
from rowel.commands.refusals import Exit
from rowel.model.errors import InvalidArgument
from rowel.model.limits import MAX_ENVIRONMENT_BYTES, MAX_SCRIPT_BYTES

SBATCH, SLURM, _PBS = b"#SBATCH", b"#SLURM", b"#PBS"
_COMMANDS_BEFORE_PBS = 100
# Unlike the shell's, a backslash escapes inside quotes of either kind.
_PIECE = re.compile(r"""\\(.?)|(["'])|(#)|(\s+)|[^\\"'#\s]+""", re.ASCII)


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
        hint = "save it without a byte order mark" if script.startswith(codecs.BOM_UTF8) else ""
        raise Exit(*(f"sbatch: error: {line}" for line in complaint), hint=hint)
    return script


def directives(
    script: bytes, name: str, prefixes: tuple[bytes, ...] = (SBATCH, SLURM), commands: int = 0
) -> list[str]:
    """The words of the directives that follow at most so many commands. No shell ever sees them."""
    if not any(prefix in script for prefix in prefixes):
        return []
    words = []
    for number, line in enumerate(script.split(b"\n"), 1):
        if prefix := next(filter(line.startswith, prefixes), None):
            text = line.removeprefix(prefix).decode(errors="surrogateescape")
            words += _split(text, f"{name}: line {number}")
        elif line.strip() and not line.lstrip().startswith(b"#") and (commands := commands - 1) < 0:
            break
    return words


def pbs_directives(script: bytes, name: str) -> list[str]:
    """As sbatch's own options."""
    words = directives(script, name, (_PBS,), _COMMANDS_BEFORE_PBS)
    try:
        return pbs.as_sbatch_words(words)
    except InvalidArgument as error:
        line = f"sbatch: error: #PBS: {error.detail}"
        raise Exit(line, hint="--ignore-pbs passes over such lines") from None


def read_variables(invocation: Invocation, name: str) -> dict[str, str]:
    """--export-file: NAME=value with a NUL after each, in a file or on a descriptor."""
    descriptor = name.isascii() and name.isdigit() and name.lstrip("0") not in ("", "1", "2")
    try:
        with invocation.path(f"/dev/fd/{name}" if descriptor else name).open("rb") as file:
            data = file.read(MAX_ENVIRONMENT_BYTES + 1)
    except OSError as error:
        line = f"sbatch: error: Could not open user environment file {name}"
        raise Exit(line, hint=str(error.strerror)) from None
    if len(data) > MAX_ENVIRONMENT_BYTES:
        raise Exit(f"sbatch: error: {name} is larger than {MAX_ENVIRONMENT_BYTES} bytes")
    items = filter(None, data.decode(errors="surrogateescape").split("\0"))
    pairs = [item.partition("=") for item in items]
    if bad := [key + equals for key, equals, _ in pairs if not (key and equals)]:
        raise Exit(f"sbatch: error: {name}: {bad[0][:80]!r} is not NAME=value")
    return {key: value for key, _, value in pairs}


def _split(text: str, place: str) -> list[str]:
    words: list[list[str]] = [[]]
    open_quote = ""
    for piece in _PIECE.finditer(text):
        escaped, quote, comment, space = piece.groups()
        if escaped is not None:
            words[-1] += escaped
        elif quote and open_quote in ("", quote):
            open_quote = "" if open_quote else quote
            words[-1].append("")  # a pair of quotes is a word, even with nothing between them
        elif open_quote or not (comment or space):
            words[-1].append(piece[0])
        elif comment:
            break
        else:
            words.append([])
    if open_quote:
        raise Exit(f"sbatch: fatal: {place}: Unmatched `{open_quote}` in [{text}]")
    return ["".join(pieces) for pieces in words if pieces]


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
    # With a lone CR for each line break, the directives would pass for part of the first line.
    if b"\r\n" in script or b"\r" in script.partition(b"\n")[0]:
        return [
            "Batch script contains DOS line breaks (\\r\\n)",
            "instead of expected UNIX line breaks (\\n).",
        ]
    return []
