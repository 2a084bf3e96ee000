"""What an agent is told: the runs that belong on its node, and how to start their steps."""

from rowel.controller.service.handlers import confinement
from rowel.controller.state.chores import hard_limit
from rowel.controller.state.state import State
from rowel.model.assignment import AssignedStep, Assignment, Launch, NodeOrders, Task
from rowel.model.filenames import FileContext, default_output, expand_path
from rowel.model.host import Endpoint, host_of
from rowel.model.job import Job, JobState
from rowel.model.job_environment import as_words, gpu_variables, script_variables, task_variables
from rowel.model.job_spec import Payload
from rowel.model.limits import UNLIMITED
from rowel.model.step import BATCH_STEP, Step

_PRESERVED = ("SLURM_NNODES", "SLURM_NTASKS", "SLURM_NPROCS", "SLURM_TASKS_PER_NODE")


def node_orders(state: State, node: str, heartbeat_interval: float) -> NodeOrders:
    settings = state.settings
    return NodeOrders(
        tuple(_assignment(state, job, node) for job in state.jobs_on(node)),
        heartbeat_interval,
        settings.kill_wait,
        settings.prolog,
        settings.epilog,
        settings.prolog_timeout,
        settings.health_check_program,
        settings.health_check_interval,
        containment=confinement.containment(settings),
    )


def launch(
    state: State, job: Job, step: Step, node: str, script: bytes, payload: Payload
) -> Launch:
    spec = job.spec if step.id == BATCH_STEP else step.spec
    patterns = [spec.stdin, spec.stdout, spec.stderr]
    if step.id == BATCH_STEP:
        patterns = [
            spec.stdin or "/dev/null",
            spec.stdout or default_output(bool(job.array)),
            spec.stderr,
        ]
    node_index = step.nodes.index(node)
    host = host_of(state.nodes[node].spec, state.settings)
    beside_srun = Endpoint.parse(step.spec.relay_host).name == host

    def task(rank: int) -> Task:
        array_id, array_task = (job.array.id, job.array.task) if job.array else (0, None)
        context = FileContext(
            job.id,
            job.spec.name,
            job.user.name,
            array_id,
            array_task,
            node,
            node_index,
            step.id,
            rank,
        )
        paths = (pattern and expand_path(pattern, spec.work_dir, context) for pattern in patterns)
        variables = task_variables(job, state.settings, step, node, rank)
        variables |= gpu_variables(job, state.nodes[node].spec, step, rank)
        if step.spec.preserve_environment:
            variables = {name: value for name, value in variables.items() if name not in _PRESERVED}
        return Task(rank, as_words(variables), *paths)

    return Launch(
        job.user,
        tuple(map(task, step.shares[node_index].ranks)),
        script,
        payload.arguments,
        payload.environment,
        payload.login_environment,
        payload.umask,
        spec.work_dir,
        state.settings.append_to_files if spec.append is None else spec.append,
        step.spec.pty,
        step.spec.relay_address,
        relay_host="" if beside_srun else step.spec.relay_host,
    )


def _assignment(state: State, job: Job, node: str) -> Assignment:
    run, settings = job.started, state.settings
    steps = (s for s in run.steps if node in s.nodes and node not in s.finished_nodes)
    variables = {}
    if settings.prolog or settings.epilog:
        variables = script_variables(job, settings, node)
        variables |= gpu_variables(job, state.nodes[node].spec)
    return Assignment(
        job.id,
        run.serial,
        run.start,
        tuple(_assigned_step(state, job, step, node) for step in steps),
        run.signals,
        job.state is JobState.SUSPENDED,
        run.ending,
        as_words(variables),
        cpus=confinement.hardware_threads(state, job, node),
        memory=confinement.job_memory(settings, job, node),
    )


def _assigned_step(state: State, job: Job, step: Step, node: str) -> AssignedStep:
    memory = confinement.step_memory(state.settings, step, node)
    return AssignedStep(step.id, step.cancelled, _deadline(state, job, step), memory)


def _deadline(state: State, job: Job, step: Step) -> int:
    """The node enforces time limits itself, so that they hold while no controller answers."""
    if job.state is not JobState.RUNNING:
        return 0
    deadline = min(hard_limit(state, job), step.start + (step.spec.time_limit or UNLIMITED))
    return 0 if deadline == UNLIMITED else deadline
