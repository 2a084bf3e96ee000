"""The engine is asked directly for breadth, and through the real shells for their quirks."""

import io
import os
import pty
import select
import shlex
import shutil
import signal
import socket
import subprocess
import termios
from contextlib import chdir
from pathlib import Path

import pytest

from rowel.commands.completion import names, shells
from rowel.commands.completion.offers import matching
from rowel.commands.invocation import Invocation
from rowel.commands.launcher import MODULES, command_named
from rowel.commands.man_pages import PROGRAMS
from rowel.commands.options import Support
from rowel.commands.scontrol import long_options
from rowel.proto.wire import IDENTITY_SOCKET

from support.cluster import NODES, PATIENCE, Cluster, eventually

SCRIPTS = Path(__file__).parents[2] / "completions"
BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")
HOSTILE = "x$(id>owned);`id>owned`'\"*!\\&"

# Ctrl-T shows the line between two marks, and clears it.
STARTUP = {
    "bash": r"""
        show() { printf '\1%s\2' "$READLINE_LINE"; READLINE_LINE=; }
        bind -x '"\C-t": show'
    """,
    "zsh": rf"""
        fpath=({SCRIPTS}/zsh $fpath)
        autoload -U compinit && compinit -u -D
        show() {{ printf '\1%s\2' "$BUFFER"; BUFFER=; }}
        zle -N show && bindkey -e && bindkey '^T' show
    """,
}


def missing(name):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


def require(program):
    return shutil.which(program) or missing(program)


class TerminalShell:
    """bash or zsh, typed at through a pseudo-terminal."""

    def __init__(self, name, cluster, startup=""):
        home = cluster.folder / name
        home.mkdir(exist_ok=True)
        script = f"PS1='ready> '\n{STARTUP[name]}\n{startup}\n"
        (home / f".{name}rc").write_text(script)
        flags = {"bash": ["--rcfile", home / ".bashrc"], "zsh": ["--no-globalrcs"]}[name]
        command = [require("setsid"), "--ctty", require(name), *flags, "-i"]
        self.terminal, other_end = pty.openpty()
        termios.tcsetwinsize(self.terminal, (200, 200))  # no list is long enough to be paged
        self.process = subprocess.Popen(
            command,
            stdin=other_end,
            stdout=other_end,
            stderr=other_end,
            cwd=cluster.work,
            env=cluster.environment | {"HOME": str(home), "TERM": "dumb"},
        )
        os.close(other_end)
        self.read_until(b"ready> ")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)

    def read_until(self, mark):
        seen = b""
        while mark not in seen:
            assert select.select([self.terminal], [], [], PATIENCE)[0], seen
            seen += os.read(self.terminal, 4096)
        return seen.decode()

    def completed(self, line, tabs=1):
        os.write(self.terminal, (line + "\t" * tabs + "\x14").encode())
        self.screen, _, shown = self.read_until(b"\2").partition("\1")
        return shown.partition("\2")[0]


def fish(cluster, line):
    script = f"set fish_complete_path {SCRIPTS}/fish; complete -C $argv[1]"
    result = cluster.shell(shlex.join([require("fish"), "--no-config", "-c", script, line]))
    assert result.err == ""
    return [row.partition("\t")[0] for row in result.out.splitlines()]


@pytest.fixture(scope="module")
def cluster():
    with Cluster("Licenses=matlab:2", NODES + "PartitionName=debug Nodes=n1\n") as running:
        running.submit("--hold -J first --wrap true")
        for day, name in enumerate(("course", HOSTILE, "lab:one"), 1):
            running.out(
                f"scontrol create-reservation --name {shlex.quote(name)} --nodes n1"
                f" --duration 5 --start-time now+{day}days"
            )
        (running.work / "script.sh").touch()
        (running.work / "scratch").mkdir()
        yield running


@pytest.fixture(scope="module", params=["bash", "bash-completion", "zsh"])
def shell(request, cluster):
    startup = f"source {SCRIPTS}/bash/rowel" if request.param == "bash" else ""
    if request.param == "bash-completion":  # which loads the script by the command's name
        if not BASH_COMPLETION.exists():
            missing("bash-completion")
        (cluster.folder / "completions").symlink_to(SCRIPTS / "bash")
        startup = f"BASH_COMPLETION_USER_DIR={cluster.folder}; source {BASH_COMPLETION}"
    with TerminalShell(request.param.partition("-")[0], cluster, startup) as running:
        yield running


@pytest.fixture
def offered(cluster, monkeypatch):
    """The engine's answer to a line, in which a bar may mark the cursor."""
    monkeypatch.setattr(names, "_PATIENCE", PATIENCE)

    def ask(line, uid=0, **variables):
        left, _, right = line.partition("|")
        variables |= {
            "ROWEL_COMPLETE": "zsh",
            "ROWEL_COMPLETE_LEFT": left,
            "ROWEL_COMPLETE_RIGHT": right,
        }
        streams = io.BytesIO(), io.BytesIO(), io.BytesIO()
        environment = cluster.environment | variables
        invocation = Invocation(line.split()[0], [], environment, "/", *streams, uid)
        shells.answer(invocation)
        if "client" in vars(invocation):
            invocation.client.connection.close()
        action, stem, *rows = streams[1].getvalue().decode().splitlines()
        if action not in ("words", "parts"):
            return [f"{stem}<{action}>"]
        return sorted(stem + row.partition("\t")[0] for row in rows)

    return ask


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("squeue --part", "--partition="),
        ("squeue --nodes", "--nodes="),
        ("squeue --jo", "--jobs"),
        ("squeue -p ", "batch debug"),
        ("squeue -hpd", "-hpdebug"),
        ("squeue --part=batch,", "--part=batch,debug"),
        ("squeue -j ", "1"),
        ("squeue -L ", "matlab"),
        ("squeue -u roo", "root"),
        ("squeue -t PD,runn", "PD,RUNNING"),
        ("squeue -o '%i %.9P", "'%i %.9P'"),
        ("squeue -O jobid:8,partit", "jobid:8,Partition"),
        ("squeue -s -O stepn", "StepName"),
        ("squeue -S P,-t", "P,-t"),
        ("squeue -w n[1,", ""),
        ("squeue --bogus -p ", ""),
        ("squeue > ", "<file>"),
        ("squeue 2>log -p d", "debug"),
        ("sinfo -t 'idle&~mix", "idle&~mixed"),
        ("sinfo -O freem", "FreeMem"),
        ("smd --unh", "--unhealthy-only"),
        ("scancel 7 ", "1"),
        ("scancel -s sigusr", "sigUSR1 sigUSR2"),
        ("scancel --cro", ""),
        ("sbatch --open-mode ", "append truncate"),
        ("sbatch --chdir=", "--chdir=<directory>"),
        ("sbatch -N 2 ", "<file>"),
        ("srun -n2 ", "<command>"),
        ("srun hostname --par", "<file>"),
        ("salloc -x n1,", "n1,n2"),
        ("scontrol cre", "create create-reservation"),
        ("scontrol reb", ""),
        ("scontrol -o sho RES", "reservations"),
        ("scontrol show node ", "n1 n2"),
        ("scontrol show PartitionName=d", "PartitionName=debug"),
        ("scontrol show job 1 ", ""),
        ("scontrol show job --one", "--oneliner"),
        ("scontrol release ", "1"),
        ("scontrol write ", "batch_script"),
        ("scontrol write batch_script 1 ", "<file>"),
        ("scontrol update ", "JobId= NodeName= PartitionName= ReservationName="),
        ("scontrol update job ", "1"),
        ("scontrol update job=1 res=c", "res=course"),
        ("scontrol update JobName=first timel", "TimeLimit="),
        ("scontrol update node=n1 state=d", "state=DOWN state=DRAIN"),
        ("scontrol update node=n1 Reason=x Re", "ResumeAfter="),
        ("scontrol update PartitionName=debug State=i", "State=INACTIVE"),
        ("scontrol update PartitionName=debug Hidden=", "Hidden=NO Hidden=YES"),
        ("scontrol update res=course Nodes+=n1,", "Nodes+=n1,n2"),
        ("scontrol update res=course Flags=MAINT,-o", "Flags=MAINT,-OVERLAP"),
        ("scontrol create reservation Dur", "Duration="),
        ("scontrol create reservation Burst", ""),
        ("scontrol create ReservationName=", ""),
        ("scontrol delete partition d", "debug"),
        ("scontrol create-reservation --flags maint,i", "maint,IGNORE_JOBS"),
        ("scontrol update-reservation --add-n", "--add-nodes="),
        ("scontrol delete-reservation c", "course"),
        ("rowel u", "up"),
        ("rowel down --can", "--cancel-jobs"),
        ("rowel check -f ", "<file>"),
    ],
)
def test_what_is_offered(offered, line, expected):
    assert offered(line) == shlex.split(expected)


@pytest.mark.parametrize(
    "command", [*map(command_named, MODULES), *long_options.COMMANDS.values()], ids=lambda c: c.name
)
def test_every_accepted_option_is_offered_and_every_kind_of_value_is_known(offered, command):
    accepted = [each for each in command.options if each.support is not Support.REFUSED]
    assert {word.strip("-=") for word in offered(f"{command.name} -")} == {o.name for o in accepted}
    for option in accepted:
        assert not option.completes or offered(f"{command.name} --{option.name}="), option.name


def test_jobs_to_act_on_are_ones_own(offered):
    stranger = os.geteuid() + 1
    assert offered("scancel ", uid=stranger) == []
    assert offered("squeue -j ", uid=stranger) == ["1"]


@pytest.mark.parametrize(
    "line",
    [
        "sinfo --controller {} -p d",
        "sinfo --contr=$FOLDER -p d",
        "sinfo -p d| --controller ~/../state/run",
        "scontrol delete partition --controller={} d",
    ],
)
def test_the_controller_on_the_line_is_the_one_asked(offered, cluster, line):
    line = line.format(cluster.address)
    assert offered(line, SLURM_CONF="/nowhere", FOLDER=cluster.address) == ["debug"]


def test_control_characters_never_reach_the_terminal():
    offer = matching("", {"bell\a": "", "tab\tbed": "", "plain": "\x1b[2J\n"})
    assert offer.matches == {"plain": r"\x1b[2J\n"}


# A controller that is slow on a busy machine gives no names, so these tests ask again.
IN_THE_SHELLS = [
    ("squeue --parti", "tion="),
    ("squeue --partition=batch,d", "ebug "),
    ("scancel --me ", "1 "),
    ("sinfo -n n1,", "n2 "),
    ("scontrol update res=course Nodes+=n1,", "n2 "),
    ("scontrol update NodeName=n1 Sta", "te="),
    ("squeue -R lab:", "one "),
    ("squeue -O JobID:9,Partit", "ion "),
    ("sbatch scri", "pt.sh "),
    ("sbatch --chdir=scr", "atch/"),
    ("srun scontro", "l "),
    ("rowel dow", "n "),
]


@pytest.mark.parametrize(("line", "added"), IN_THE_SHELLS)
def test_tab_completes(shell, line, added):
    eventually(lambda: shell.completed(line), line + added)


@pytest.mark.parametrize(("line", "added"), IN_THE_SHELLS)
def test_fish_completes(cluster, line, added):
    word = (line + added).split()[-1]
    eventually(lambda: fish(cluster, line)[:1], [word])


def test_tab_mends_the_letter_case(shell):
    assert shell.completed("scontrol update noden") == "scontrol update NodeName="


@pytest.mark.parametrize(
    "line", ["sinfo -t 'idle&~mix", r"sinfo --states=idle\&\~mix", 'sinfo --states="idle&~mix']
)
def test_the_quoted_start_of_a_word_is_kept(shell, line):
    assert shlex.split(shell.completed(line))[-1].removeprefix("--states=") == "idle&~mixed"


def test_a_second_tab_lists_format_letters_with_their_names(shell):
    assert shell.completed("squeue -o '%i %", tabs=2).startswith("squeue -o '%i %")
    assert "ArrayTaskID" in shell.screen


@pytest.mark.parametrize("typed", ["x", r"x\$\(i"])
def test_a_hostile_name_is_inserted_as_text(shell, cluster, typed):
    def as_the_shell_reads_it():
        word = shell.completed(f"squeue -R {typed}").removeprefix("squeue -R ")
        return cluster.shell(f"printf %s {word}").out

    eventually(as_the_shell_reads_it, HOSTILE)
    assert not (cluster.work / "owned").exists()


def test_fish_takes_a_hostile_name_as_text(cluster):
    eventually(lambda: fish(cluster, "squeue -R x"), [HOSTILE])
    assert not (cluster.work / "owned").exists()


def test_a_stopped_controller_leaves_the_line_as_it_was(shell, cluster):
    controller = cluster.pid("controller")
    os.kill(controller, signal.SIGSTOP)
    try:
        assert shell.completed("squeue -p d") == "squeue -p d"
        assert "error" not in shell.screen
        assert fish(cluster, "squeue -p d") == []
    finally:
        os.kill(controller, signal.SIGCONT)


@pytest.mark.parametrize("fate", ["down", "crashed", "silent"])
def test_without_a_controller_there_are_no_names_and_no_complaints(cluster, tmp_path, fate):
    with socket.socket(socket.AF_UNIX) as mint, chdir(tmp_path):
        mint.bind(IDENTITY_SOCKET)  # all that a crash leaves
        if fate == "silent":
            mint.listen()
        line = f"scancel --controller {tmp_path / 'gone' if fate == 'down' else tmp_path} "
        result = cluster.shell("scancel --version", ROWEL_COMPLETE="zsh", ROWEL_COMPLETE_LEFT=line)
    assert result == (0, "words\n\n", "")


def test_another_program_of_the_same_name_is_not_given_the_line(shell, cluster):
    other = cluster.work / "scancel"
    other.write_text('#!/bin/sh\necho "$@" >arguments; echo slurm 22.05\n')
    other.chmod(0o755)
    shell.completed("scancel -V")  # bash-completion now knows the name
    assert shell.completed("./scancel 1 ") == "./scancel 1 "
    assert (cluster.work / "arguments").read_text() == "--version\n"


def test_a_plain_command_imports_no_completion(cluster):
    result = cluster.shell("squeue --version", PYTHONVERBOSE="1", ROWEL_RESIDENT="0")
    assert "rowel.commands.squeue" in result.err
    assert "rowel.commands.completion" not in result.err


def test_each_shell_has_a_script_for_every_command():
    assert sorted(path.name for path in (SCRIPTS / "bash").iterdir()) == PROGRAMS
    assert sorted(path.stem for path in (SCRIPTS / "fish").iterdir()) == PROGRAMS
    assert " ".join(PROGRAMS) in (SCRIPTS / "bash/rowel").read_text().replace("\\\n    ", "")
    assert " ".join(PROGRAMS) in (SCRIPTS / "zsh/_rowel").read_text()
