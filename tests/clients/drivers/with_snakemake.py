import json
import re
import subprocess
import sys
from pathlib import Path

OPTIONS = """
    --executor slurm --jobs 3 --keep-going --scheduler greedy --slurm-reservation tools
    --default-resources mem_mb=500 runtime=10
    --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2
"""


def start(folder, *words):
    snakefile = Path(__file__).with_name("Snakefile")
    command = [sys.executable, "-m", "snakemake", *words, "-s", snakefile, "-d", folder]
    return subprocess.Popen([*command, *OPTIONS.split()], stderr=subprocess.PIPE, text=True)


# The plugin does not know sacct's "CANCELLED by UID", which Slurm prints too, and would wait for
# ever. It sees a cancellation only through squeue.
runs = [
    start("by_sacct", "made", "failed"),
    start("by_squeue", "cancelled", "--slurm-status-command", "squeue"),
]
log = "".join(run.communicate()[1] for run in runs)
sys.stderr.write(log)
seen = {
    "statuses": [run.returncode for run in runs],
    "made": Path("by_sacct/made").read_text(),
    "errors": dict(re.findall(r"Error in rule (\w+):\s+message: .*status is: '(\w+)", log)),
}
print(json.dumps(seen))
