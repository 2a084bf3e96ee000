import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import rowel
from rowel.commands import MODULES, installed_scripts

BODY = "import re\nfrom rowel.commands.launcher import sinfo\nsinfo()\n"


@pytest.fixture(autouse=True)
def installer(tmp_path, monkeypatch):
    """The file in which the installer names itself."""
    (tmp_path / "rowel").symlink_to(Path(rowel.__file__).parent)
    monkeypatch.setattr(rowel, "__file__", str(tmp_path / "rowel/__init__.py"))
    record = tmp_path / f"rowel-{rowel.__version__}.dist-info/INSTALLER"
    record.parent.mkdir()
    record.write_text("pip\n")
    return record


def finished(folder, text):
    script = folder / "sinfo"
    script.write_text(text)
    script.chmod(0o755)
    for _ in range(2):
        installed_scripts.finish(folder)
    environment = os.environ | {"ROWEL_RESIDENT": "0"}
    assert subprocess.check_output([script, "-V"], env=environment).startswith(b"slurm ")
    return script.read_text()


def test_every_command_is_an_entry_point():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert set(project["scripts"]) == {"rowel", *MODULES}
    assert all(project["scripts"][name] == f"rowel.commands.launcher:{name}" for name in MODULES)


@pytest.mark.parametrize(("given", "expected"), [("", " -PS"), (" -E", " -EPS")])
def test_site_is_put_off(tmp_path, given, expected):
    script = finished(tmp_path, f"#!{sys.executable}{given}\n{BODY}")
    assert script.startswith(f"#!{sys.executable}{expected}\n")
    assert "import re\n" not in script


def test_a_script_that_starts_in_the_shell_is_left_alone(tmp_path):
    script = f"#!/bin/sh\n'''exec' \"{sys.executable}\" \"$0\" \"$@\"\n' '''\n{BODY}"
    assert finished(tmp_path, script) == script


def test_somebody_elses_script_is_left_alone(tmp_path):
    script = f"#!{sys.executable}\nprint('slurm 22.05')\n"
    assert finished(tmp_path, script) == script


def test_a_package_managers_script_is_left_alone(tmp_path, installer):
    installer.write_text("debian\n")
    script = f"#!{sys.executable}\n{BODY}"
    assert finished(tmp_path, script) == script
