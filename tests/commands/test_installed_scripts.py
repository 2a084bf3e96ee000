import os
import subprocess
import sys
from pathlib import Path

import pytest

import rowel
from rowel.commands import installed_scripts

BODY = 'from rowel.commands.launcher import launch\n\nlaunch("sinfo")\n'


def finished(folder, first_line):
    script = folder / "sinfo"
    script.write_text(f"{first_line}\n{BODY}")
    script.chmod(0o755)
    for _ in range(2):
        installed_scripts.finish(folder)
    environment = os.environ | {"ROWEL_RESIDENT": "0"}
    assert subprocess.check_output([script, "-V"], env=environment).startswith(b"slurm ")
    return script.read_text().partition("\n")[0]


def test_a_path_with_a_space_is_mended(tmp_path):
    (tmp_path / "my env").symlink_to(sys.prefix)
    python = tmp_path / "my env" / Path(sys.executable).relative_to(sys.prefix)
    assert finished(tmp_path, f"#!{python}") == "#!/bin/sh"


@pytest.mark.parametrize(("given", "expected"), [("", " -PS"), (" -E", " -EPS")])
def test_site_is_put_off_in_a_virtual_environment(tmp_path, monkeypatch, given, expected):
    monkeypatch.setattr(sys, "prefix", str(Path(rowel.__file__).parents[1]))
    assert finished(tmp_path, f"#!{sys.executable}{given}") == f"#!{sys.executable}{expected}"


def test_a_system_wide_script_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "prefix", sys.base_prefix)
    assert finished(tmp_path, f"#!{sys.executable}") == f"#!{sys.executable}"
