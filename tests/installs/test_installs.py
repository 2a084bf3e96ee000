"""Rowel installs outside the checkout, in each way that the manual names: `make test-packaging`.

It needs the package index. The git URL installs the last commit, and the rest the working tree.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest

from rowel.commands import MODULES

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
COMMANDS = ("rowel", *MODULES)
DATA = (
    *(f"share/man/man1/{name}.1" for name in COMMANDS),
    *(f"share/bash-completion/completions/{name}" for name in COMMANDS),
    *(f"share/fish/vendor_completions.d/{name}.fish" for name in COMMANDS),
    "share/zsh/site-functions/_rowel",
    "lib/systemd/system/rowel-agent.service",
    "lib/systemd/system/rowel-controller.service",
)
# Between them these use every dependency, and what is most particular to an interpreter.
QUICK_TESTS = """
    tests/agent/test_batch_jobs.py tests/client tests/commands/resident
    tests/commands/rowel/test_timeline.py tests/commands/test_documents.py
    tests/commands/test_man_pages.py tests/controller/service/test_calls.py
    tests/controller/service/test_metrics.py tests/formatting tests/hosts/test_on_loopback.py
    tests/model tests/proto tests/released tests/transport
"""


def run(*command, cwd, **variables):
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def sources(tmp_path_factory):
    dist = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", dist, ROOT, cwd=dist)  # the wheel from the sdist
    (wheel,), (sdist,) = dist.glob("*.whl"), dist.glob("*.tar.gz")
    return {"wheel": wheel, "sdist": sdist, "git": f"git+{ROOT.as_uri()}"}


@pytest.fixture
def home():
    # Not under pytest's own folder, which the other users of some tests cannot enter.
    folder = Path(tempfile.mkdtemp(prefix="rowel-install-"))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


def pip_install(home, *requirements, python=sys.executable, **variables):
    run(python, "-m", "venv", home, cwd=home)
    run(home / "bin/pip", "install", "--no-compile", *requirements, cwd=home, **variables)


def check_install(home, prefix):
    """The commands are in `home/bin`, and the rest under `prefix`."""
    assert [name for name in DATA if not (prefix / name).is_file()] == []
    user = {"cwd": home, "PATH": f"{home}/bin:{os.defpath}", "ROWEL_RESIDENT": "0"}
    for _ in ("as installed", "as `rowel` has finished them"):
        for name in reversed(COMMANDS):
            assert "(Rowel " in run(home / "bin" / name, "--version", **user)
    assert "The cluster is down." in run("rowel", "demo", **user)

    user |= {"XDG_STATE_HOME": f"{home}/state", "ROWEL_RESIDENT": "1"}
    run("rowel", "up", **user)
    try:
        run("sbatch", "--wait", "--export=NONE", "-o", "out", "--wrap", "srun sinfo -V", **user)
    finally:
        run("rowel", "down", "--cancel-jobs", **user)
    assert "(Rowel " in (home / "out").read_text()


def check_with_tests(home):
    check_install(home, home)
    print(run(home / "bin/python", "-V", cwd=home), run(home / "bin/pip", "freeze", cwd=home))
    print(run(home / "bin/pytest", "-q", "-n", "2", *QUICK_TESTS.split(), cwd=ROOT))


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_pip(sources, source, home):
    pip_install(home, sources[source])
    check_install(home, home)


def test_a_path_with_a_space(sources, home):
    (home := home / "my env").mkdir()
    pip_install(home, sources["wheel"])
    check_install(home, home)


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_pipx(sources, source, home):
    folders = {"PIPX_HOME": f"{home}/pipx", "PIPX_BIN_DIR": f"{home}/bin", "HOME": str(home)}
    pipx = (sys.executable, "-m", "pipx", "install", "--pip-args=--no-compile")
    run(*pipx, sources[source], cwd=home, XDG_DATA_HOME=f"{home}/.local/share", **folders)
    assert (home / ".local/share/man/man1/squeue.1").is_file()
    check_install(home, home / "pipx/venvs/rowel")


def test_the_lowest_versions(sources, home):
    floors = PROJECT["build-system"]["requires"] + PROJECT["project"]["dependencies"]
    pins = home / "lowest.txt"
    pins.write_text("".join(f"{each.replace('>=', '==')}\n" for each in floors))
    constraints = {"PIP_CONSTRAINT": str(pins), "PIP_BUILD_CONSTRAINT": str(pins)}
    pip_install(home, f"{sources['sdist']}[test]", **constraints)
    check_with_tests(home)


@pytest.mark.skipif(not os.environ.get("NEWEST_PYTHON"), reason="NEWEST_PYTHON is not set")
def test_the_newest_python(sources, home):
    pip_install(home, f"{sources['wheel']}[test]", python=os.environ["NEWEST_PYTHON"])
    check_with_tests(home)
