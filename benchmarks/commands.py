"""How long commands take on an installed wheel: beside the interpreter's start, and beside Slurm.

The arguments, such as `--jobs 1000`, go to the script that races Slurm.
"""

import os
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

from tabulate import tabulate

from rowel.commands.launcher import peer_of

ROOT = Path(__file__).resolve().parents[1]
RACE = ROOT.parent / "shared/conformance/race"
RUNS = 51
FLOOR = "python -I -S -c pass"
# What each line of the table runs, and with which variables.
LINES = {
    FLOOR: (FLOOR, {}),
    "squeue -V, which calls no controller": ("squeue -V", {}),
    "squeue, empty queue": ("squeue -t R", {}),
    "the same, with the script as pip wrote it": ("squeue-as-installed -t R", {}),
    "the same, with ROWEL_RESIDENT=0": ("squeue -t R", {"ROWEL_RESIDENT": "0"}),
    "sinfo": ("sinfo", {}),
    "sbatch": ("sbatch -H --wrap true", {}),
}


def install(folder: Path) -> Path:
    venv.create(folder, symlinks=True, with_pip=True)
    subprocess.run([folder / "bin/pip", "install", "-q", ROOT], check=True)
    shutil.copy(folder / "bin/squeue", folder / "bin/squeue-as-installed")
    return folder / "bin"


def medians(programs: Path, folder: Path) -> dict[str, float]:
    """In milliseconds. The lines take turns, so that a busy moment falls on all alike."""
    places = dict.fromkeys(("XDG_STATE_HOME", "XDG_RUNTIME_DIR"), str(folder))
    environment = {"PATH": f"{programs}:{os.defpath}", **places}

    def timed(line: str, variables: dict[str, str]) -> float:
        began = time.perf_counter()
        subprocess.run(
            line.split(), env=environment | variables, cwd=folder, check=True, capture_output=True
        )
        return 1000 * (time.perf_counter() - began)

    timed("rowel up --nodes=6", {})
    try:
        rounds = [[timed(*each) for each in LINES.values()] for _ in range(RUNS)]
    finally:
        timed("rowel down --cancel-jobs", {})
        stop_residents(folder)
    return dict(zip(LINES, map(statistics.median, zip(*rounds, strict=True)), strict=True))


def stop_residents(folder: Path) -> None:
    for path in filter(Path.is_socket, folder.glob("rowel-*/*")):
        with socket.socket(socket.AF_UNIX) as peer:
            peer.connect(str(path))
            os.kill(peer_of(peer)[0], signal.SIGTERM)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        programs = install(Path(name, "venv"))
        times = medians(programs, Path(name))
        rows = [(line, took, took / times[FLOOR]) for line, took in times.items()]
        headers = ("milliseconds", "median", "over the first")
        print(tabulate(rows, headers, "plain", floatfmt=("", ".1f", ".2f")), end="\n\n", flush=True)
        if RACE.exists() and Path("/usr/sbin/slurmctld").exists() and os.geteuid() == 0:
            subprocess.run([RACE, "--bin", programs, *sys.argv[1:]], check=True)
        else:
            print(f"The ratios to Slurm need root, Slurm and {RACE}.")


if __name__ == "__main__":
    main()
