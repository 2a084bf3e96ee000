import subprocess

import pytest

from rowel.commands.jobs import multi_prog
from rowel.model.errors import InvalidArgument


def output(text, rank):
    command = multi_prog.command(multi_prog.parse(text), ["last word"])
    environment = {"SLURM_PROCID": str(rank)}
    return subprocess.run(command, env=environment, capture_output=True, text=True).stdout


def test_words_stay_words():
    line = """* printf [%s] '%t x' "a $(id);* '' t%t"""
    assert output(line, 7) == '[%t x]["a][$(id);*][][t7][last word]'


@pytest.mark.parametrize(("rank", "offset"), [(1, 0), (4, 1), (6, 3), (9, 9)])
def test_the_offset_counts_through_a_lines_ranks(rank, offset):
    assert output("1,4-6 echo %o\r\n\n* \\\n echo %o", rank) == f"{offset} last word\n"


@pytest.mark.parametrize(
    ("text", "tasks", "complaint"),
    [
        ("# nothing\n", 0, "names no program"),
        ("0", 0, "line 1: it is not RANKS"),
        ("0 echo 'open", 0, "line 1: it is not RANKS"),
        ("0 a\n3-1 b", 0, "line 2"),
        ("* a\n0 b", 0, "follows the line for"),
        ("0-1 a\n1 b", 0, "duplicate record for task id 1"),
        ("0 a\n2 b", 0, "no record for task id 1"),
        ("0-1 a", 3, "no record for task id 2"),
        ("0-1 a", 1, "task id 1 is not under"),
    ],
)
def test_refused(text, tasks, complaint):
    with pytest.raises(InvalidArgument, match=complaint):
        multi_prog.task_count(multi_prog.parse(text), tasks)
