"""A large and busy cluster, the same on every run. At full size it has 10,000 nodes."""

import random
from collections.abc import Iterator

from rowel.controller.scheduler.backfill import Pass
from rowel.controller.state import configuration, reservations, starts, submission
from rowel.controller.state.state import State
from rowel.controller.state.transaction import Transaction
from rowel.model.conf.config import Config
from rowel.model.durations import DAY, HOUR, MINUTE
from rowel.model.edits import ListEdit
from rowel.model.identity import User
from rowel.model.job_spec import JobSpec, Shape
from rowel.model.reservation import ReservationChanges

JOBS_PER_NODE = 10
NODES_PER_RESERVATION = 50
_ROOT = User(0, 0, "root", "root")


def conf_text(folder: str, nodes: int, parameters: str = "") -> str:
    plain, large = nodes * 8 // 10, nodes * 9 // 10
    return f"""\
StateSaveLocation={folder}
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters={parameters}
MaxJobCount=1000000
SlurmdTimeout=0
NodeName=DEFAULT CPUs=64 RealMemory=256000
NodeName=n[1-{plain}]
NodeName=n[{plain + 1}-{large}] RealMemory=1024000 Weight=2
NodeName=n[{large + 1}-{nodes}] Gres=gpu:4
PartitionName=cpu Nodes=n[1-{large}] Default=YES
PartitionName=gpu Nodes=n[{large + 1}-{nodes}]
"""


def jobs(seed: int) -> Iterator[JobSpec]:
    """From an eighth of a node to 16 nodes, for 1 to 48 hours: 168 kinds in all."""
    pick = random.Random(seed).choice
    while True:
        limit, memory = HOUR * pick([1, 2, 4, 8, 12, 24, 48]), pick([1000, 2000, 4000])
        if pick(range(10)):
            count, cpus = pick(
                [(1, 8), (1, 16), (1, 32), (1, 64)] * 5 + [(2, 64), (4, 64)] * 2 + [(16, 64)]
            )
            shape = Shape(count, count, cpus_per_task=cpus, memory_per_cpu=memory)
        else:
            gpus = pick([1, 2, 4])
            shape = Shape(cpus_per_task=16 * gpus, memory_per_cpu=4000, gres=f"gpu:{gpus}")
        partition = "gpu" if shape.gres else "cpu"
        yield JobSpec("job", shape, (partition,), time_limit=limit, work_dir="/", batch=True)


def busy_state(config: Config, now: int) -> State:
    """Reservations over the coming week, and on every node jobs that began in the last hour."""
    state, nodes, supply = State(), len(config.nodes), jobs(1)
    tx = Transaction(state, now - HOUR, _ROOT)
    configuration.start_with(tx, config)
    between = random.Random(2).randrange
    for number in range(nodes // NODES_PER_RESERVATION):
        first = number * NODES_PER_RESERVATION + 1
        changes = ReservationChanges(
            start=now + between(HOUR, 7 * DAY, HOUR),
            duration=between(HOUR, 12 * HOUR, HOUR),
            nodes=ListEdit(add=(f"n[{first}-{first + between(NODES_PER_RESERVATION)}]",)),
            accounts=ListEdit(add=("project",)),
        )
        reservations.create(tx, f"r{number}", changes, reservations.Directory({}, {}))
    for minutes_ago in range(50, 0, -1):
        tx = Transaction(state, now - minutes_ago * MINUTE + between(MINUTE), _ROOT)
        for _ in range(nodes // 60):
            submission.submit(tx, next(supply))
        starts.carry_out(tx, Pass(state.snapshot(), tx.now).decide())
    return state
