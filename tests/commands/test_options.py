"""getopt's rules."""

import pytest

from rowel.commands.options import UsageError, from_environment, option, parse

OPTIONS = [
    option("-h --noheader", variable="QUIET"),
    option("-u --user --users=LIST", variable="USERS"),
    option("--exclusive[=KIND]"),
    option("-j --jobs[=IDS]"),
    option("--nice[=N]"),
]


@pytest.mark.parametrize(
    ("line", "given", "operands"),
    [
        ("-hubob", {"noheader": "", "user": "bob"}, []),
        ("-hu -j", {"noheader": "", "user": "-j"}, []),
        ("-u=bob", {"user": "=bob"}, []),
        ("--us a --user=b", {"user": "b"}, []),
        ("--exclusive --nice", {"exclusive": "", "nice": ""}, []),
        ("-j 1 -h - --job=2", {"noheader": "", "jobs": "2"}, ["1", "-"]),
        ("-- -h", {}, ["-h"]),
    ],
)
def test_parsing(line, given, operands):
    arguments = parse(OPTIONS, line.split())
    assert (arguments.given, arguments.operands) == (given, operands)


def test_a_scripts_own_options_are_left_alone():
    assert parse(OPTIONS, ["-h", "job.sh", "-u"], stop_at_operand=True).operands == ["job.sh", "-u"]


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("--n", "option '--n' is ambiguous; possibilities: '--noheader' '--nice'"),
        ("--what=1", "unrecognized option '--what=1'"),
        ("-hZ", "invalid option -- 'Z'"),
        ("-u", "option requires an argument -- 'u'"),
        ("--use", "option '--user' requires an argument"),
        ("--noh=1", "option '--noheader' doesn't allow an argument"),
    ],
)
def test_mistakes(word, message):
    with pytest.raises(UsageError) as error:
        parse(OPTIONS, [word])
    assert str(error.value) == message


def test_an_option_replaces_its_own_variable_and_leaves_the_others():
    variables = from_environment(OPTIONS, {"USERS": "alice", "QUIET": "1"})
    assert parse(OPTIONS, ["-ubob"]).over(variables).given == {"noheader": "", "user": "bob"}
