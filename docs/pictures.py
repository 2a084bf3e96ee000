"""The README's pictures, from what real commands print on a terminal: `make pictures`."""

import os
import pty
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

HERE = Path(__file__).parent
COLUMNS = 80
FONTS = "DejaVu Sans Mono, Menlo, Consolas"
CONF = """\
ClusterName=alder
StateSaveLocation={folder}/state
DefMemPerCPU=1000
KillWait=1
NodeName=n[01-08] NodeHostname=localhost CPUs=32 RealMemory=128000
PartitionName=batch Nodes=ALL Default=YES MaxTime=2-0
"""
SCENE = """
book="scontrol create reservation Users=$(id -un)"
$book ReservationName=works StartTime=now+8hours Duration=2:00:00 Nodes=ALL Flags=MAINT
$book ReservationName=course StartTime=now+1hour Duration=4:00:00 Nodes=n08
scontrol update NodeName=n07 State=DRAIN Reason=fan ResumeAfter=10800
job() { sbatch -Q -o /dev/null --wrap 'sleep 600' "$@"; }
job -J climate -N 2 -c 32 -t 5:00:00
job -J genome -c 32 -t 2:30:00
job -J lattice -c 32 -t 6:30:00
job -J mesh -c 32 -t 3:00:00
job -J render -c 12 -t 4:00:00
job -J ocean -N 3 -c 32 -t 3:00:00
job -J train -c 16 -t 10:00:00
"""


class Shell:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._environment = {
            "PATH": f"{Path(sys.executable).parent}:{os.defpath}",
            "SLURM_CONF": f"{folder}/slurm.conf",
            "ROWEL_RESIDENT": "0",
            "COLUMNS": str(COLUMNS),
            "TERM": "xterm",
        }

    def run(self, script: str) -> str:
        """What the script prints on a terminal."""
        ours, theirs = pty.openpty()
        process = subprocess.Popen(
            ["sh", "-ec", script], env=self._environment, cwd=self._folder, stdout=theirs
        )
        os.close(theirs)
        printed = b""
        with suppress(OSError):  # the other end has closed
            while data := os.read(ours, 1 << 16):
                printed += data
        os.close(ours)
        if process.wait():
            sys.exit(f"{script.strip()}: ended with status {process.returncode}")
        return printed.decode().replace("\r\n", "\n")

    def photograph(self, command: str, name: str) -> None:
        console = Console(width=COLUMNS, record=True, force_terminal=True)
        console.print(Text(f"$ {command}", "bold"))
        console.print(Text.from_ansi(self.run(command).rstrip("\n")))
        picture = console.export_svg(title="", theme=MONOKAI, unique_id=name)
        # Rich would have the reader fetch a font. Any monospace will do, as each text has a length.
        picture = re.sub(r"@font-face \{.*?\}\s*", "", picture, flags=re.DOTALL)
        picture = picture.replace("<svg ", '<svg xml:space="preserve" ', 1)
        (HERE / f"{name}.svg").write_text(picture.replace("Fira Code", FONTS))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o711)
        Path(folder, "slurm.conf").write_text(CONF.format(folder=folder))
        shell = Shell(folder)
        shell.run("rowel up")
        try:
            shell.run(SCENE)
            while "(null)" in shell.run("squeue -h -t PD -o %Y"):
                time.sleep(0.1)
            shell.photograph("rowel timeline", "timeline")
            shell.photograph("rowel why 7", "why")
        finally:
            shell.run("rowel down --cancel-jobs")


if __name__ == "__main__":
    main()
