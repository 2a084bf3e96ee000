"""Finding what the word at the cursor is, with the parser that will later read the line."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from string import Template

from rowel.commands.command import CONTROLLER, Command
from rowel.commands.completion.offers import NOTHING, Offer, matching
from rowel.commands.completion.tables import rowel_commands
from rowel.commands.completion.values import complete_operand, complete_value
from rowel.commands.help_text import LIST_TITLES
from rowel.commands.invocation import Invocation
from rowel.commands.launcher import command_named
from rowel.commands.options import Arguments, Option, Support, UsageError, find_long, parse

# No real word holds this. Where the parser puts it, the cursor is.
_CURSOR = "\0"

# Is given the operands so far, and the one that is being typed.
_Operands = Callable[[Sequence[str], str], Offer]


def complete(
    invocation: Invocation, before: Sequence[str], typed: str, after: Sequence[str] = ()
) -> Offer:
    """`before` and `after` are the arguments on either side of the word that is being typed."""
    try:
        if invocation.program == "rowel":
            return _rowel(invocation, before, typed)
        command = command_named(invocation.program)
        invocation.address = _address(invocation, command, [*before, typed, *after])
        if command.name == "scontrol":
            return _scontrol(invocation, command, before, typed)
        operands = partial(_by_synopsis, invocation, command.operands)
        return _word(invocation, command, before, typed, operands, stop=command.stop_at_operand)
    except UsageError:
        return NOTHING


def _rowel(invocation: Invocation, before: Sequence[str], typed: str) -> Offer:
    command, subcommands = rowel_commands()
    if before and before[0] in subcommands:
        chosen = subcommands[before[0]]
        invocation.address = _address(invocation, chosen, [*before, typed])
        operands = partial(_by_synopsis, invocation, chosen.operands)
        return _word(invocation, chosen, before[1:], typed, operands)
    offer = matching(typed, {name: each.summary for name, each in subcommands.items()})
    return _word(invocation, command, before, typed, lambda given, _: NOTHING if given else offer)


def _scontrol(invocation: Invocation, command: Command, before: Sequence[str], typed: str) -> Offer:
    # Imported here, so that squeue's completions do not wait for the whole of scontrol.
    from rowel.commands.completion.scontrol import complete_command
    from rowel.commands.scontrol.long_options import COMMANDS

    words = parse(command.options, [*before, _CURSOR], stop_at_operand=True).operands[:-1]
    if not words or words[0] not in COMMANDS:
        return _word(invocation, command, before, typed, partial(complete_command, invocation))
    subcommand = COMMANDS[words[0]]

    def reservation(given: Sequence[str], name: str) -> Offer:
        wanted = subcommand.operands and not given
        return complete_value(invocation, "reservation", name) if wanted else NOTHING

    return _word(invocation, subcommand, words[1:], typed, reservation)


def _by_synopsis(invocation: Invocation, synopsis: str, given: Sequence[str], typed: str) -> Offer:
    if synopsis.endswith("] NAME") and len(given) == 1:  # `[reservation|node|job] NAME`
        return complete_value(invocation, given[0], typed)
    return complete_operand(invocation, synopsis, len(given), typed)


def _word(
    invocation: Invocation,
    command: Command,
    before: Sequence[str],
    typed: str,
    operands: _Operands,
    *,
    stop: bool = False,
) -> Offer:
    arguments = parse(command.options, [*before, _CURSOR], stop_at_operand=stop)
    if _CURSOR not in arguments.operands:  # `-p val`
        return _last_value(invocation, arguments, typed)
    given = arguments.operands[:-1]
    if typed.startswith("-") and "--" not in before and not (stop and given):
        if typed == "-" or (typed.startswith("--") and "=" not in typed):
            return _option_names(command.options, typed)
        arguments = parse(command.options, [*before, typed + _CURSOR])  # `-pval`, `--part=val`
        value = arguments.history[-1][1].removesuffix(_CURSOR)
        return _last_value(invocation, arguments, value).after(typed.removesuffix(value))
    if arguments.history and not given:  # `squeue -j 42`
        name, value = arguments.history[-1]
        if arguments.options[name].completes and not value and not command.operands:
            return _last_value(invocation, arguments, typed)
    return operands(given, typed)


def _last_value(invocation: Invocation, arguments: Arguments, typed: str) -> Offer:
    option = arguments.options[arguments.history[-1][0]]
    if option.support is Support.REFUSED:
        return NOTHING
    kind = option.completes or option.value
    return complete_value(invocation, kind, typed, steps="steps" in arguments)


def _option_names(options: Sequence[Option], typed: str) -> Offer:
    choices = {}
    for each in options:
        if each.support is Support.REFUSED:
            continue
        # Another spelling is offered only to someone who has begun to type it.
        name = next((name for name in each.names if f"--{name}".startswith(typed)), each.name)
        equals = "=" if each.value and not each.optional else ""
        choices[f"--{name}{equals}"] = each.help or LIST_TITLES.get(each.support, "")
    return matching(typed, choices)


def _address(invocation: Invocation, command: Command, words: Sequence[str]) -> str | None:
    """What --controller says, wherever it stands. The shell has not yet expanded it."""
    address = None
    for word, following in zip(words, [*words[1:], ""], strict=True):
        with suppress(UsageError):
            if word.startswith("--") and find_long(command.options, word) == CONTROLLER:
                address = word.partition("=")[2] or following
    if not address:
        return None
    if address.startswith("~/"):
        address = "$HOME" + address[1:]
    return Template(address).safe_substitute(invocation.environment)
