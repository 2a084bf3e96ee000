"""MailProg, as a real program."""

import os
import pwd
import tempfile
from pathlib import Path

import pytest

from rowel.controller.service.mailer import send
from rowel.model.conf.settings import Settings
from rowel.model.mail import Letter

from support.cluster import Cluster, eventually

RECORDER = '#!/bin/sh\nprintf "[%s]" "$@" "$SLURM_JOB_MAIL_TYPE" >> "${0%/*}/letters"\n'


def program(folder, text=RECORDER):
    path = folder / "mailer"
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("recipient", ["-Sx=y", "|touch x", "/tmp/x", "+folder", "a b", "a,-b", ""])
def test_what_mail_would_not_take_for_an_address_gets_nothing(tmp_path, caplog, recipient):
    send(Letter(1, recipient, "subject", {}), Settings(mail_program=str(program(tmp_path))))
    assert not (tmp_path / "letters").exists()
    assert "is not an address" in caplog.text


def test_a_missing_program_is_logged(tmp_path, caplog):
    send(Letter(1, "alice", "subject", {}), Settings(mail_program=f"{tmp_path}/gone"))
    assert "MailProg did not send 'subject'" in caplog.text


def test_letters_arrive_once_with_users_text_as_text():
    cluster = Cluster("MailProg={folder}/work/mailer")
    program(cluster.work)
    with cluster:
        cluster.out("sbatch -W -J '$(touch x)\nBcc: y' --mail-type=ALL --mail-user=a@b --wrap true")
        title = "[-s][Slurm Job_id=1 Name=$(touch x) Bcc: y"
        letters = cluster.work / "letters"
        eventually(lambda: letters.exists() and letters.read_text().count(title), 2)
        letters.unlink()
        cluster.crash("controller")
        cluster.out(
            f"scancel {cluster.submit('-H -J two --mail-type=END --mail-user=c --wrap true')}"
        )
        subject = "Slurm Job_id=2 Name=two Ended, Run time 00:00:00, CANCELLED, ExitCode 0"
        cluster.await_file("letters", f"[-s][{subject}][c][Ended]")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_the_program_runs_as_slurm_user(capfd):
    nobody = pwd.getpwnam("nobody").pw_uid
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        path = program(Path(folder), "#!/bin/sh\nid -u >&2\n")
        send(Letter(1, "alice", "subject", {}), Settings(mail_program=str(path), slurm_uid=nobody))
    assert capfd.readouterr().err == f"{nobody}\n"
