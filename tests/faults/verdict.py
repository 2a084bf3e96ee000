"""How a round of faults begins and ends."""

import shutil
import signal
import sys

_LINES_PER_CHECK = 5


def pronounce(seed, folder, run):
    """`run` returns the breaches of each check."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the daemons are ended
    print(f"Seed {seed}. If the round fails, its logs stay in {folder}.", flush=True)
    findings = {check: list(breaches) for check, breaches in run().items()}
    for check, breaches in findings.items():
        print(f"{'FAILED' if breaches else 'ok':6}  {check}")
        for breach in breaches[:_LINES_PER_CHECK]:
            print(f"          {breach}")
    if any(findings.values()):
        sys.exit(1)
    shutil.rmtree(folder)
