import io
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rowel.commands.invocation import Invocation
from rowel.commands.jobs.scripts import directives, read_script
from rowel.commands.refusals import Exit
from rowel.model.limits import MAX_SCRIPT_BYTES


def words(*lines):
    return directives("\n".join(["#!/bin/sh", *lines]).encode(errors="surrogateescape"), "job.sh")


def read(script=b"", name=None, directory="/"):
    streams = io.BytesIO(script), io.BytesIO(), io.BytesIO()
    return read_script(Invocation("sbatch", [], {}, str(directory), *streams, uid=1000), name)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" -N2 -n 4\t-c 2  # it's a comment", ["-N2", "-n", "4", "-c", "2"]),
        ("--hold", ["--hold"]),
        (" --comment=before#after", ["--comment=before"]),
        (""" --comment='run #7, "final"'""", ['--comment=run #7, "final"']),
        (' -J a"b c"d$USER', ["-J", "ab cd$USER"]),
        (' --comment "" -H', ["--comment", "", "-H"]),
        (r' "a\"b" a\#b a\ b "c\d\\e"', ['a"b', "a#b", "a b", r"cd\e"]),
        (r" 'it\'s'", ["it's"]),
        (" -H \\", ["-H"]),
        (" -J a\N{NO-BREAK SPACE}b\udcff", ["-J", "a\N{NO-BREAK SPACE}b\udcff"]),
        # Not passed over: sbatch refuses the word, and so shows what is wrong.
        ("\N{NO-BREAK SPACE}-H", ["\N{NO-BREAK SPACE}-H"]),
    ],
)
def test_words(text, expected):
    assert words(f"#SBATCH{text}") == expected


def test_lines_that_are_no_directives():
    lines = "##SBATCH -a", "# SBATCH -b", " #SBATCH -c", "#sbatch -d", " \t", "#SBATCH -H"
    assert words(*lines, "set -e", "#SBATCH -e") == ["-H"]


def test_an_unmatched_quote_names_its_line():
    with pytest.raises(Exit, match=r"job\.sh: line 3: Unmatched `'` in \[ -J it's\]"):
        words("", "#SBATCH -J it's")


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\\\n"), max_size=6)))
def test_words_quoted_for_the_shell_come_back(arguments):
    assert words(f"#SBATCH {shlex.join(arguments)}") == arguments


def test_a_long_word_in_many_pieces():
    assert words("#SBATCH " + "abcdefgh''" * 100_000) == ["abcdefgh" * 100_000]


def test_a_script_is_read_from_the_callers_directory_or_standard_input(tmp_path):
    (tmp_path / "job.sh").write_bytes(b"#!/bin/sh\n\xff")
    assert read(name="job.sh", directory=tmp_path) == read(b"#!/bin/sh\n\xff") == b"#!/bin/sh\n\xff"


def test_a_missing_script(tmp_path):
    with pytest.raises(Exit, match="Unable to open file gone"):
        read(name="gone", directory=tmp_path)


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        (b"", "is empty"),
        (b" \n", "only whitespace"),
        (b"true\n", "does not look like"),
        (b"#!/bin/sh\n\0", "NULL character"),
        (b"#!/bin/sh\r\n", "DOS line breaks"),
        (b"#!/bin/sh\r#SBATCH -H\r", "DOS line breaks"),
        pytest.param(b"#!" + b" " * MAX_SCRIPT_BYTES, "larger than", id="large"),
    ],
)
def test_refused_scripts(script, complaint):
    with pytest.raises(Exit, match=complaint):
        read(script)


def test_a_byte_order_mark_is_named_since_no_editor_shows_it():
    with pytest.raises(Exit) as refusal:
        read("#!/bin/sh\n".encode("utf-8-sig"))
    assert "byte order mark" in refusal.value.hint
