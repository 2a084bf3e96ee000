"""The cluster-wide settings that Rowel acts on."""

from rowel.model.containment import CgroupSettings
from rowel.model.durations import DAY
from rowel.model.partition import Memory, PreemptMode
from rowel.model.record import Record
from rowel.model.resources import Counted

PREEMPT_BY_TIER = "preempt/partition_prio"
PREEMPT_BY_PRIORITY = "preempt/job_prio"


class Settings(Record, frozen=True):
    """Times are in seconds."""

    path: str = ""
    cluster_name: str = "rowel"
    controller_hosts: tuple[str, ...] = ()
    slurm_user: str = "root"
    slurm_uid: int = 0
    # Who started the daemons. Anyone but root has a cluster that runs their jobs alone.
    owner_uid: int = 0

    state_dir: str = ""
    socket_dir: str = ""
    spool_dir: str = ""
    controller_pid_file: str = ""
    agent_pid_file: str = ""
    controller_log_file: str = ""
    agent_log_file: str = ""
    controller_port: str = "6817"
    agent_port: int = 6818

    select_type: str = "select/cons_tres"
    select_parameters: tuple[str, ...] = ("CR_CORE_MEMORY",)
    scheduler_type: str = "sched/backfill"
    priority_type: str = "priority/basic"
    scheduler_parameters: str = ""
    dependency_parameters: str = ""
    window_fit: bool = False
    hold_on_prolog_failure: bool = True
    requeue_delay: int = 120
    plan_depth: int = 500
    plan_window: int = DAY
    kill_invalid_dependencies: bool = False
    preempt_type: str = ""
    preempt_mode: PreemptMode = PreemptMode.OFF
    gang: bool = False

    default_memory: Memory | None = None
    max_memory: Memory | None = None
    licenses: tuple[Counted, ...] = ()
    gres_types: tuple[str, ...] = ()
    enforce_partition_limits: str = "NO"
    disable_root_jobs: bool = False
    first_job_id: int = 1
    max_job_count: int = 10000
    max_array_size: int = 1001
    max_tasks_per_node: int = 512
    min_job_age: int = 300

    kill_wait: int = 30
    over_time_limit: int = 0
    reservation_overrun: int = 0
    job_requeue: bool = True
    max_batch_requeue: int = 5
    append_to_files: bool = False

    agent_timeout: int = 300
    return_to_service: int = 0
    prolog: str = ""
    epilog: str = ""
    prolog_timeout: int = 0
    health_check_program: str = ""
    health_check_interval: int = 0

    # Lines of the file that have no effect, for `scontrol show config`.
    inert: tuple[tuple[str, str], ...] = ()

    accounting_type: str = ""
    accounting_enforce: tuple[str, ...] = ()
    accounting_flags: tuple[str, ...] = ()

    # With endpoints, the log is kept in etcd and every SlurmctldHost may lead.
    etcd: tuple[str, ...] = ()
    etcd_ca: str = ""
    etcd_cert: str = ""
    etcd_key: str = ""
    etcd_lease: int = 2
    metrics: str = ""
    metrics_cert: str = ""
    metrics_key: str = ""
    default_cpus_per_gpu: int = 0
    default_memory_per_gpu: int = 0
    process_tracking: str = "proctrack/linuxproc"
    task_plugins: tuple[str, ...] = ()
    gather_parameters: tuple[str, ...] = ()
    cgroup: CgroupSettings = CgroupSettings()

    mail_program: str = "/bin/mail"
    mail_domain: str = ""

    certificate_lifetime: int = 90 * DAY

    @property
    def enforces_associations(self) -> bool:
        """Slurm's other checks imply this one."""
        return not {"1", "associations", "qos", "wckeys"}.isdisjoint(self.accounting_enforce)

    @property
    def has_accounting(self) -> bool:
        """Whether Slurm would have a database. Rowel records jobs either way."""
        return self.enforces_associations or self.accounting_type.endswith("/slurmdbd")

    @property
    def shows_job_comments(self) -> bool:
        """In sacct. Slurm's database takes them only when it is told to."""
        return "job_comment" in self.accounting_flags or not self.has_accounting

    @property
    def counts_memory(self) -> bool:
        return any(word.endswith("_MEMORY") for word in self.select_parameters)

    @property
    def whole_cores(self) -> bool:
        return not any(word.startswith("CR_CPU") for word in self.select_parameters)

    @property
    def whole_nodes(self) -> bool:
        return self.select_type == "select/linear"

    @property
    def backfills(self) -> bool:
        return self.scheduler_type == "sched/backfill"

    def is_administrator(self, uid: int) -> bool:
        """By the configuration alone. `State.is_administrator` also knows of AdminLevel."""
        return uid in (0, self.slurm_uid, self.owner_uid)
