import os
import shutil
import subprocess
from pathlib import Path

import pytest

from rowel.commands import man_pages
from rowel.commands.launcher import MODULES, command_named

FOLDER = Path(__file__).parents[2] / "docs/man"


def rendered(program):
    if not shutil.which("man"):
        pytest.skip("man is not installed")
    done = subprocess.run(
        ["man", "--warnings", "-l", "-"],
        input=man_pages.pages()[f"{program}.1"],
        env={"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8", "MANWIDTH": "80"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return " ".join(done.stdout.split())


def test_the_committed_pages_are_the_generated_ones(tmp_path):
    assert man_pages.main([str(tmp_path)]) is None
    made, committed = ({p.name: p.read_text() for p in f.iterdir()} for f in (tmp_path, FOLDER))
    stale = sorted(name for name in made | committed if made.get(name) != committed.get(name))
    assert not stale, "docs/man is out of date: run `make man`"


@pytest.mark.parametrize("program", MODULES)
def test_a_page_renders_with_every_option_and_with_examples_that_can_be_pasted(program):
    text, command = rendered(program), command_named(program)
    for option in command.options:
        assert f"--{option.name}" in text
    for line, _ in command.examples:
        assert " ".join(line.split()) in text


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("rowel", "rowel down [OPTIONS] Stop the daemons."),
        ("rowel", "-f, --config=FILE"),
        ("squeue", "%P Partition PARTITION"),
        ("squeue", "%i StepID STEPID"),
        ("squeue", "SQUEUE_STATES Stands for --states"),
        ("sinfo", "%e FreeMem FREE_MEM"),
        ("scontrol", "--add-nodes=LIST"),
        ("scontrol", "show ENTITY [ID]"),
        ("scancel", "NOT SUPPORTED, AND REFUSED -c|--cron"),
    ],
)
def test_a_page_has_its_commands_own_tables(program, expected):
    assert expected in rendered(program)


def test_a_folder_that_cannot_be_made_is_reported(tmp_path):
    (tmp_path / "file").touch()
    assert "Not a directory" in man_pages.main([str(tmp_path / "file/man")])
