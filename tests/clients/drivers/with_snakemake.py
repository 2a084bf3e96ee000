import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

OPTIONS = """
    --executor slurm --jobs 3 --keep-going --scheduler greedy --slurm-reservation tools
    --default-resources mem_mb=500 runtime=10
    --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2
"""

shutil.copy(Path(__file__).with_name("Snakefile"), ".")
done = subprocess.run(
    [sys.executable, "-m", "snakemake", *OPTIONS.split()], stderr=subprocess.PIPE, text=True
)
sys.stderr.write(done.stderr)
seen = {
    "status": done.returncode,
    "made": Path("made").read_text(),
    "errors": dict(re.findall(r"Error in rule (\w+):\s+message: .*status is: '(\w+)", done.stderr)),
}
print(json.dumps(seen))
