"""What every command has in common: its description, and the way in which it is run."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import rowel
from rowel.commands.invocation import Invocation
from rowel.commands.options import (
    Arguments,
    Option,
    Support,
    UsageError,
    from_environment,
    option,
    parse,
)
from rowel.commands.refusals import Exit, refusing, report
from rowel.model.values import split_list

VERSION = f"slurm {rowel.SLURM_RELEASE} (Rowel {rowel.__version__})"

CONTROLLER = option(
    "--controller=ADDRESS",
    "Use the controller whose sockets are in this folder.",
    completes="directory",
)
CLUSTERS = option(
    "-M --clusters --cluster=NAMES",
    "Check that the cluster has this name; `all` always does.",
    "SLURM_CLUSTERS",
)


def common_options(help_letter: str = "") -> list[Option]:
    return [
        CONTROLLER,
        option(f"{help_letter and f'-{help_letter} '}--help", "Show this help."),
        option("--usage", "Show a summary of the options."),
        option("-V --version", "Show the version."),
    ]


@dataclass(frozen=True)
class Command:
    name: str
    summary: str
    options: Sequence[Option]
    run: Callable[[Invocation, Arguments], int | None]
    operands: str = ""
    # Pairs of a command line and what it does.
    examples: Sequence[tuple[str, str]] = ()
    # More tables for the help: under each title, pairs of a term and its meaning.
    sections: Mapping[str, Sequence[tuple[str, str]]] = field(default_factory=dict)
    usage_status: int = 1
    # Whatever follows the first operand belongs to it.
    stop_at_operand: bool = False
    suggests_help: bool = True  # after a bad option

    def main(self, invocation: Invocation, words: Sequence[str] | None = None) -> int:
        """`words` are a subcommand's own arguments."""
        line = f"{invocation.program}: error: {{}}"
        try:
            with refusing(line, note=line):
                typed = self.parse(invocation.arguments if words is None else words)
                if answer := standard_answer(self, typed):
                    invocation.write(answer)
                    return 0
                return self.run(invocation, self.adopt(invocation, typed)) or 0
        except Exit as ending:
            return report(invocation, ending)

    def parse(self, words: Sequence[str], *, stop_at_operand: bool | None = None) -> Arguments:
        stop = self.stop_at_operand if stop_at_operand is None else stop_at_operand
        with self.usage_errors():
            return parse(self.options, words, stop_at_operand=stop)

    def check_supported(self, arguments: Arguments) -> None:
        for name in arguments.given:
            if arguments.options[name].support is Support.REFUSED:
                raise Exit(
                    f"{self.name}: error: --{name} is not supported by Rowel",
                    status=self.usage_status,
                )

    @contextmanager
    def usage_errors(self) -> Iterator[None]:
        try:
            yield
        except UsageError as error:
            advice = [f'Try "{self.name} --help" for more information'] * self.suggests_help
            raise Exit(f"{self.name}: {error}", *advice, status=self.usage_status) from None

    def adopt(self, invocation: Invocation, typed: Arguments) -> Arguments:
        """The command line's options, over those that variables give."""
        arguments = typed.over(from_environment(self.options, invocation.environment))
        arguments.typed = set(typed.given)
        self.check_supported(arguments)
        if "controller" in arguments:
            invocation.address = arguments["controller"]
        return arguments


def standard_answer(command: Command, arguments: Arguments) -> str:
    """What --help, --usage or --version prints, if one of them is given."""
    asked = arguments.last_of("help", "usage", "version")
    if asked in ("help", "usage"):
        from rowel.commands import help_text

        return help_text.full(command) if asked == "help" else help_text.usage(command)
    return f"{VERSION}\n" if asked else ""


def chosen_cluster(invocation: Invocation, arguments: Arguments) -> str:
    """The cluster's name, if -M is given. Rowel knows no cluster but its own."""
    if not arguments["clusters"]:
        return ""
    name = invocation.client.describe().name
    for wanted in split_list(arguments["clusters"].lower()):
        if wanted not in (name, "all"):
            raise Exit(
                f"{invocation.program}: error: '{wanted}' can't be reached now, or it is an"
                " invalid entry for --cluster."
            )
    return name
