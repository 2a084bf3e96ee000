"""Where a resident process lives, when it comes and goes, and what happens without it."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import rowel
from rowel.commands import launcher

from support import residents
from support.cluster import eventually

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change who it is")
STRANGER = 54321


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_one_starts_on_demand_and_keeps_nothing_of_its_starter(newcomer):
    assert newcomer.run("sinfo -V", variables={"ROWEL_RESIDENT": "0"})[:2] == ("itself", 0)
    assert not list(newcomer.folder.iterdir())
    ours, theirs = os.pipe()
    newcomer.served("sinfo -V", pass_fds=[theirs], variables={"SECRET": "1"})
    os.close(theirs)
    assert os.read(ours, 1) == b""
    os.close(ours)
    resident, (path,) = newcomer.resident, residents.sockets(newcomer.folder)
    assert (resident.cwd(), os.getsid(resident.pid)) == ("/", resident.pid)
    assert "SECRET" not in resident.environ()
    assert path.parent.stat().st_mode & 0o777 == 0o700

    newcomer.kill_resident()
    newcomer.served("sinfo -V")
    assert newcomer.resident.pid != resident.pid


def test_the_switch_takes_no_other_value(newcomer):
    refusal = "sinfo: error: ROWEL_RESIDENT is 0 or 1, not 'off'\n"
    assert newcomer.run("sinfo", variables={"ROWEL_RESIDENT": "off"}) == ("itself", 1, refusal)


def test_a_served_command_imports_only_the_launcher(regular):
    def imported(*words):
        command = [sys.executable, "-X", "importtime", *words]
        listed = subprocess.run(command, env=regular.environment, capture_output=True, text=True)
        return {line.split()[-1] for line in listed.stderr.splitlines()}

    regular.served("sinfo -V")
    program = "from rowel.commands.launcher import sinfo; sinfo()"
    added = imported("-c", program, "-V") - imported("-c", "pass") - {"_socket"}
    assert added == {"rowel", "rowel.commands", "rowel.commands.launcher"}


def test_it_exits_when_idle(tmp_path):
    with socket.socket(socket.AF_UNIX) as listener, open(tmp_path / "s.lock", "w") as lock:
        listener.bind(f"{tmp_path}/s")
        descriptors = (listener.fileno(), lock.fileno())
        program = f"from rowel.commands.resident.server import main; main(*{descriptors}, 0.1)"
        subprocess.run(
            [sys.executable, "-c", program], pass_fds=descriptors, timeout=60, check=True
        )
    assert not list(tmp_path.iterdir())


def test_it_is_replaced_when_its_source_is_edited(newcomer, tmp_path):
    compiled = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(Path(rowel.__file__).parent, tmp_path / "rowel", ignore=compiled)
    newcomer.environment["PYTHONPATH"] = str(tmp_path)
    old = newcomer.resident
    source = package / "commands/command.py"
    source.write_text(source.read_text().replace("(Rowel {", "(Edited {"))
    assert "Edited" in newcomer.run("squeue -V")[2]
    assert "Edited" in newcomer.served("squeue -V")
    eventually(lambda: has_ended(old), True)


def test_a_stopped_one_is_given_up_and_does_nothing_when_it_wakes(newcomer):
    stopped = newcomer.resident
    stopped.suspend()
    try:
        assert newcomer.run("sbatch -Q -H -J patient --wrap true") == ("itself", 0, "")
        assert newcomer.served("sinfo -h -o %a") == "up"
    finally:
        stopped.resume()
    eventually(lambda: has_ended(stopped), True)
    assert newcomer.cluster.out("squeue -h -n patient -o %j") == "patient"


def test_a_change_is_made_once_though_its_answer_is_lost(regular):
    """The test stands between the launcher and the resident process, and keeps the answer."""
    resident = regular.resident
    (path,) = residents.sockets(regular.folder)
    aside = path.rename(path.with_name("aside"))
    with socket.socket(socket.AF_UNIX) as between, socket.socket(socket.AF_UNIX) as onward:
        between.bind(str(path))
        between.listen()
        onward.connect(str(aside))
        sbatch = regular.start("sbatch --parsable -H -J lost --wrap true")
        with between.accept()[0] as caller:
            onward.sendall(launcher.frame(*launcher.read_frame(caller)))
            while launcher.read_frame(onward)[0] != launcher.EXIT:
                pass
            job = regular.cluster.out("squeue -h -n lost -o %i")
            resident.send_signal(signal.SIGKILL)
    aside.unlink()
    assert regular.finish(sbatch) == ("itself", 0, f"{int(job)}\n")
    assert regular.cluster.out("squeue -h -n lost -o %i") == job
    eventually(lambda: has_ended(resident), True)


def test_a_job_starts_none(newcomer):
    job = newcomer.cluster.out(
        "sbatch --parsable -o inside --wrap 'sinfo -h -o %a'", XDG_RUNTIME_DIR=str(newcomer.folder)
    )
    newcomer.cluster.await_job(job, "COMPLETED")
    assert (newcomer.cluster.work / "inside").read_text() == "up\n"
    assert residents.sockets(newcomer.folder) == []


def test_one_that_a_job_starts_unawares_ends_with_it(newcomer):
    line = "sbatch --parsable -o /dev/null --wrap 'env -u SLURM_JOB_ID sinfo -V'"
    job = newcomer.cluster.out(line, XDG_RUNTIME_DIR=str(newcomer.folder))
    newcomer.cluster.await_job(job, "COMPLETED")
    assert residents.sockets(newcomer.folder)
    eventually(lambda: residents.pids(newcomer.folder), [])


@as_root
def test_other_groups_and_namespaces_have_their_own(newcomer):
    newcomer.served("sinfo -V")
    newcomer.served("sinfo -V", extra_groups=[STRANGER])
    assert len(residents.pids(newcomer.folder)) == 2
    if subprocess.run(["unshare", "--mount", "true"]).returncode:
        return
    users = newcomer.cluster.work / "passwd"
    users.write_text(Path("/etc/passwd").read_text())
    script = (
        "mount --bind passwd /etc/passwd; squeue -h -u late;"
        f" echo late:x:{STRANGER}:1::/: >>passwd; echo added >&2; squeue -h -u late"
    )
    result = newcomer.shell(f"unshare --mount sh -c '{script}'")
    assert result.err == "squeue: error: Invalid user: late\n\nadded\n"
    assert len(residents.pids(newcomer.folder)) == 3


@as_root
def test_a_folder_that_is_not_private_is_passed_over(newcomer):
    taken, spare = newcomer.folder / "taken/rowel-0", newcomer.folder
    taken.mkdir(0o700, parents=True)
    os.chown(taken, STRANGER, STRANGER)
    places = {"XDG_RUNTIME_DIR": str(taken.parent), "TMPDIR": str(spare)}
    newcomer.served("sinfo -V", variables=places)
    assert (list(taken.iterdir()), len(residents.pids(spare))) == ([], 1)


@as_root
def test_nothing_is_told_to_another_user_who_listens(newcomer):
    newcomer.served("sinfo -V")
    newcomer.kill_resident()
    (path,) = residents.sockets(newcomer.folder)
    path.unlink()
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        program = (
            f"import os, socket; os.setuid({STRANGER});"
            f" socket.socket(fileno={listener.fileno()}).listen()"
        )
        subprocess.run([sys.executable, "-c", program], pass_fds=[listener.fileno()], check=True)
        assert newcomer.run("sinfo -V")[:2] == ("itself", 0)
        with listener.accept()[0] as caller:
            assert caller.recv(1) == b""
