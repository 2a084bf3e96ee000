"""How each cluster-wide setting is written in slurm.conf and shown by scontrol."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from rowel.model.conf.keys import (
    Key,
    any_but,
    any_of,
    by_name,
    names,
    parse_number,
    parse_number_or_most,
    parse_number_or_none,
)
from rowel.model.conf.replication_keys import parse_address, parse_endpoints
from rowel.model.conf.settings import PREEMPT_BY_PRIORITY, PREEMPT_BY_TIER, Settings
from rowel.model.durations import MINUTE, YEAR
from rowel.model.errors import InvalidArgument
from rowel.model.limits import MAX_ARRAY_SIZE, MAX_MEGABYTES, UNLIMITED, check_name
from rowel.model.partition import Memory, PreemptMode
from rowel.model.resources import format_counted, parse_licenses
from rowel.model.values import (
    is_unlimited,
    parse_choice,
    parse_integer,
    parse_yes_no,
    split_list,
)

_PREEMPT_BY_QOS = "preempt/qos"
_PREEMPT_OPTIONS = ("GANG", "WITHIN", "PRIORITY")
_OLD_PREEMPT_MODES = {"CLUSTER": "OFF", "ON": "SUSPEND"}
_RESOURCE_KINDS = ("CR_CPU", "CR_CORE", "CR_MEMORY", "CR_CPU_MEMORY", "CR_CORE_MEMORY")
_OTHER_SELECT_PARAMETERS = (
    *("CR_SOCKET", "CR_SOCKET_MEMORY", "CR_BOARD", "CR_BOARD_MEMORY", "CR_LLN", "CR_PACK_NODES"),
    *("CR_CORE_DEFAULT_DIST_BLOCK", "CR_ONE_TASK_PER_CORE", "CR_NO_DIST_TOPO_BLOCK"),
    *("ENFORCE_BINDING_GRES", "LL_SHARED_GRES", "MULTIPLE_SHARING_GRES_PJ"),
    *("ONE_TASK_PER_SHARING_GRES", "OTHER_CONS_RES", "OTHER_CONS_TRES"),
)

preempt_options = any_of(*_PREEMPT_OPTIONS)


def parse_minutes(text: str) -> int:
    return UNLIMITED if is_unlimited(text) else parse_number(text, 0, 65533) * MINUTE


def parse_memory(text: str, per_cpu: bool) -> Memory | None:
    megabytes = parse_number_or_none(text, MAX_MEGABYTES)
    return Memory(megabytes, per_cpu) if megabytes else None


def parse_preempt_mode(text: str) -> PreemptMode:
    """GANG is accepted without time-slicing."""
    words = [word for word in split_list(text) if word.upper() not in _PREEMPT_OPTIONS]
    if len(words) > 1:
        raise InvalidArgument(f"{text!r} names more than one mode")
    word = words[0] if words else PreemptMode.OFF
    return PreemptMode(parse_choice(_OLD_PREEMPT_MODES.get(word.upper(), word), PreemptMode))


def show_preempt_mode(mode: PreemptMode, gang: bool) -> str:
    if not gang:
        return mode
    return "GANG" if mode is PreemptMode.OFF else f"GANG,{mode}"


def memory_setting(prefix: str, memory: Memory | None) -> tuple[str, str]:
    if memory is None:
        return f"{prefix}PerNode", "UNLIMITED"
    return f"{prefix}Per{'CPU' if memory.per_cpu else 'Node'}", str(memory.megabytes)


def memory_keys(prefix: str, field: str) -> tuple[Key, Key]:
    return (
        Key(f"{prefix}PerCPU", field, partial(parse_memory, per_cpu=True)),
        Key(f"{prefix}PerNode", field, partial(parse_memory, per_cpu=False)),
    )


GPU_DEFAULT_KEYS = (
    Key("DefCpuPerGPU", "default_cpus_per_gpu", partial(parse_number_or_none, most=65533)),
    Key(
        "DefMemPerGPU", "default_memory_per_gpu", partial(parse_number_or_none, most=MAX_MEGABYTES)
    ),
)


def _path(text: str) -> str:
    if text and not text.startswith("/"):
        raise InvalidArgument(f"{text!r} is not an absolute path")
    return text


def _cluster_name(text: str) -> str:
    check_name("the name", text)
    return text.lower()


def _one_of(*choices: str) -> Callable[[str], str]:
    return partial(parse_choice, choices=choices)


def _number(name: str, field: str, least: int, most: int) -> Key:
    return Key(name, field, partial(parse_number, least=least, most=most), str)


def _limit(name: str, field: str, least: int, most: int, unit: str = "") -> Key:
    parse = partial(parse_number_or_most, least=least, most=most)
    return Key(name, field, parse, f"{{}}{unit}".format)


def _minutes(name: str, field: str) -> Key:
    return Key(
        name, field, parse_minutes, lambda s: "UNLIMITED" if s == UNLIMITED else f"{s // 60} min"
    )


def _preempt_type(text: str) -> str:
    """Rowel's jobs have no QOS by which one could preempt another."""
    inactive = ("preempt/none", _PREEMPT_BY_QOS)
    choice = parse_choice(text, (PREEMPT_BY_TIER, PREEMPT_BY_PRIORITY, *inactive))
    return "" if choice in inactive else choice


def _enforcement(text: str) -> str:
    with suppress(InvalidArgument):
        return "ANY" if parse_yes_no(text) else "NO"
    return parse_choice(text, ("NO", "ANY", "ALL"))


def _select_parameters(text: str) -> tuple[str, ...]:
    known = (*_RESOURCE_KINDS, *_OTHER_SELECT_PARAMETERS)
    return tuple(parse_choice(word, known) for word in split_list(text))


def _listed(words: tuple[str, ...]) -> str:
    return ",".join(words) or "(null)"


KEYS = by_name(
    Key("ClusterName", "cluster_name", _cluster_name),
    Key("SlurmUser", "slurm_user"),
    Key("StateSaveLocation", "state_dir", _path),
    Key("RowelSocketDir", "socket_dir", _path),
    Key("SlurmdSpoolDir", "spool_dir", _path),
    Key("SlurmctldPidFile", "controller_pid_file", _path),
    Key("SlurmdPidFile", "agent_pid_file", _path),
    Key("SlurmctldLogFile", "controller_log_file", _path),
    Key("SlurmdLogFile", "agent_log_file", _path),
    Key("SlurmctldPort", "controller_port"),
    _number("SlurmdPort", "agent_port", 1, 65535),
    _number("RowelCertificateLifetime", "certificate_lifetime", 4, 10 * YEAR)._replace(
        show="{} sec".format
    ),
    Key(
        "SelectType", "select_type", _one_of("select/cons_tres", "select/cons_res", "select/linear")
    ),
    Key(
        "SelectTypeParameters",
        "select_parameters",
        _select_parameters,
        _listed,
        any_of(*_OTHER_SELECT_PARAMETERS),
    ),
    Key("SchedulerType", "scheduler_type", _one_of("sched/backfill", "sched/builtin")),
    Key("SchedulerParameters", "scheduler_parameters"),
    Key("DependencyParameters", "dependency_parameters"),
    Key(
        "PriorityType",
        "priority_type",
        _one_of("priority/basic", "priority/multifactor"),
        unused=any_of("priority/multifactor"),
    ),
    Key("PreemptType", "preempt_type", _preempt_type, unused=any_of(_PREEMPT_BY_QOS)),
    Key("PreemptMode", "preempt_mode", parse_preempt_mode, unused=preempt_options),
    *memory_keys("DefMem", "default_memory"),
    *memory_keys("MaxMem", "max_memory"),
    Key("Licenses", "licenses", parse_licenses, lambda value: format_counted(value) or "(null)"),
    Key("GresTypes", "gres_types", split_list, _listed),
    Key("AccountingStorageType", "accounting_type"),
    Key(
        "AccountingStorageEnforce",
        "accounting_enforce",
        lambda text: split_list(text.lower()),
        lambda words: ",".join(words) or "none",
        any_of("nojobs", "nosteps", "qos", "wckeys"),
    ),
    *GPU_DEFAULT_KEYS,
    Key("ProctrackType", "process_tracking", unused=any_but("cgroup", "linuxproc", "pgid")),
    Key("TaskPlugin", "task_plugins", split_list, _listed, any_but("cgroup", "affinity", "none")),
    Key("JobAcctGatherParams", "gather_parameters", split_list, _listed, any_but("OverMemoryKill")),
    Key(
        "AccountingStoreFlags",
        "accounting_flags",
        lambda text: split_list(text.lower()),
        _listed,
        any_but("job_comment"),
    ),
    Key("EnforcePartLimits", "enforce_partition_limits", _enforcement),
    Key("DisableRootJobs", "disable_root_jobs", parse_yes_no, lambda on: "yes" if on else "no"),
    _number("FirstJobId", "first_job_id", 1, 0x3FFFFFF),
    _limit("MaxJobCount", "max_job_count", 1, 1 << 30),
    _limit("MaxArraySize", "max_array_size", 0, MAX_ARRAY_SIZE),
    _limit("MaxTasksPerNode", "max_tasks_per_node", 1, 65533),
    _limit("MinJobAge", "min_job_age", 0, 1 << 30, " sec"),
    _limit("KillWait", "kill_wait", 0, 65533, " sec"),
    _minutes("OverTimeLimit", "over_time_limit"),
    _minutes("ResvOverRun", "reservation_overrun"),
    Key("JobRequeue", "job_requeue", parse_yes_no, "{:d}".format),
    _limit("MaxBatchRequeue", "max_batch_requeue", 1, 65533),
    Key("JobFileAppend", "append_to_files", parse_yes_no, "{:d}".format),
    _limit("SlurmdTimeout", "agent_timeout", 0, 65533, " sec"),
    _number("ReturnToService", "return_to_service", 0, 2),
    Key("Prolog", "prolog", _path),
    Key("Epilog", "epilog", _path),
    _limit("PrologEpilogTimeout", "prolog_timeout", 0, 65534, " sec"),
    Key("MailProg", "mail_program", _path),
    Key("MailDomain", "mail_domain"),
    Key("HealthCheckProgram", "health_check_program", _path),
    _limit("HealthCheckInterval", "health_check_interval", 0, 65533, " sec"),
    Key("RowelEtcd", "etcd", parse_endpoints, _listed),
    Key("RowelEtcdCA", "etcd_ca", _path),
    Key("RowelEtcdCert", "etcd_cert", _path),
    Key("RowelEtcdKey", "etcd_key", _path),
    _number("RowelEtcdLease", "etcd_lease", 2, 600)._replace(show="{} sec".format),
    Key("RowelMetrics", "metrics", parse_address),
    Key("RowelMetricsCert", "metrics_cert", _path),
    Key("RowelMetricsKey", "metrics_key", _path),
)

ALIASES = {"resv_overrun_minutes": "resvoverrun", "max_batch_requeue": "maxbatchrequeue"}

# The words inside SchedulerParameters and DependencyParameters that have an effect.
PARAMETERS: dict[str, dict[str, Key]] = {
    "schedulerparameters": by_name(
        Key("resv_window_fit", "window_fit", lambda _: True),
        Key("nohold_on_prolog_fail", "hold_on_prolog_failure", lambda _: False),
        Key("kill_invalid_depend", "kill_invalid_dependencies", lambda _: True),
        Key("requeue_delay", "requeue_delay", parse_integer),
        Key("bf_max_job_test", "plan_depth", partial(parse_integer, least=1, most=1_000_000)),
        Key("bf_window", "plan_window", lambda text: parse_integer(text, 1) * MINUTE),
    ),
    "dependencyparameters": by_name(
        Key("kill_invalid_depend", "kill_invalid_dependencies", lambda _: True),
    ),
}

# Slurm's other settings. Knowing them lets a misspelt key be an error.
INERT = names("""
    AccountingStorageBackupHost AccountingStorageExternalHost
    AccountingStorageHost AccountingStorageLoc AccountingStorageParameters AccountingStoragePass
    AccountingStoragePort AccountingStorageTRES AccountingStorageUser
    AccountingStoreJobComment AcctGatherEnergyType AcctGatherFilesystemType
    AcctGatherInterconnectType AcctGatherNodeFreq AcctGatherProfileType AllowSpecResourcesUsage
    AuthAltParameters AuthAltTypes AuthInfo AuthType BackupAddr BackupController
    BatchStartTimeout BcastExclude BcastParameters BurstBufferType CacheGroups CertgenParameters
    CertgenType CertmgrParameters CertmgrType CheckpointType CliFilterParameters CliFilterPlugins
    CommunicationParameters CompleteWait ControlAddr CoreSpecPlugin CpuFreqDef CpuFreqGovernors
    CredType CryptoType DataParserParameters DebugFlags
    EioTimeout EpilogMsgTime EpilogSlurmctld EpilogTimeout ExtSensorsFreq
    ExtSensorsType FairShareDampeningFactor FastSchedule FederationParameters GetEnvTimeout
    GpuFreqDef GroupUpdateForce GroupUpdateTime HashPlugin HealthCheckNodeState HttpParserType
    InactiveLimit InteractiveStepOptions JobAcctGatherFrequency
    JobAcctGatherType JobCompHost JobCompLoc JobCompParams JobCompPass JobCompPort JobCompType
    JobCompUser JobContainerType JobCredentialPrivateKey JobCredentialPublicCertificate
    JobSubmitPlugins KeepAliveTime KillOnBadExit LaunchParameters LaunchType LicenseParameters
    LogTimeFormat MaxDBDMsgs MaxJobId MaxNodeCount MaxStepCount MCSParameters
    MCSPlugin MessageTimeout MetricsParameters MetricsType MpiDefault MpiParams NamespaceType
    NodeFeaturesPlugins PluginDir PlugStackConfig PowerParameters PowerPlugin PreemptExemptTime
    PreemptParameters PrEpParameters PrEpPlugins PriorityCalcPeriod PriorityDecayHalfLife
    PriorityFavorSmall PriorityFlags PriorityMaxAge PriorityParameters
    PrioritySiteFactorParameters PrioritySiteFactorPlugin PriorityUsageResetPeriod
    PriorityWeightAge PriorityWeightAssoc PriorityWeightFairshare PriorityWeightJobSize
    PriorityWeightPartition PriorityWeightQOS PriorityWeightTRES PrivateData
    PrologFlags PrologSlurmctld PrologTimeout PropagatePrioProcess PropagateResourceLimits
    PropagateResourceLimitsExcept RebootProgram ReconfigFlags RequeueExit RequeueExitHold
    ResumeFailProgram ResumeProgram ResumeRate ResumeTimeout ResvEpilog ResvProlog RoutePlugin
    SallocDefaultCommand SbcastParameters SchedulerPort SchedulerTimeSlice ScronParameters
    SlurmctldAddr SlurmctldDebug SlurmctldParameters SlurmctldPlugstack SlurmctldPrimaryOffProg
    SlurmctldPrimaryOnProg SlurmctldSyslogDebug SlurmctldTimeout SlurmdDebug SlurmdParameters
    SlurmdSyslogDebug SlurmdUser SlurmSchedLogFile SlurmSchedLogLevel SrunEpilog SrunPortRange
    SrunProlog SuspendExcNodes SuspendExcParts SuspendExcStates SuspendProgram SuspendRate
    SuspendTime SuspendTimeout SwitchParameters SwitchType TaskEpilog TaskPluginParam
    TaskProlog TCPTimeout TLSParameters TLSType TmpFS TopologyParam TopologyPlugin TrackWCKey
    TreeWidth UnkillableStepProgram UnkillableStepTimeout UrlParserType UsePAM VSizeFactor
    WaitTime X11Parameters
""")

# Gone from Slurm, and still in the files of sites that have upgraded.
INERT |= names("""
    AcctGatherInfinibandType ChosLoc DefaultStorageHost DefaultStorageLoc DefaultStoragePass
    DefaultStoragePort DefaultStorageType DefaultStorageUser JobCheckpointDir Layouts
    MemLimitEnforce MsgAggregationParams SchedulerAuth SchedulerRootFilter
""")

_OFF = {"0", "no", "none"}

# Whether a site that gives this word counts on the setting to protect its users.
PROTECTIVE: dict[str, Callable[[str], bool]] = {
    "privatedata": lambda word: word not in {*_OFF, "cloud"},
    "jobsubmitplugins": lambda word: word not in _OFF,
    # Naming what is harmless keeps a misspelt "limits" from passing.
    "accountingstorageenforce": lambda word: (
        word not in {*_OFF, "1", "associations", "nojobs", "nosteps", "qos", "wckeys"}
    ),
}
SECRET = {"accountingstoragepass", "defaultstoragepass", "jobcomppass"}


def shown_settings(settings: Settings) -> dict[str, str]:
    """What `scontrol show config` prints, by key."""
    shown: dict[str, Any] = dict(settings.inert)
    shown |= {
        key.name: key.show(getattr(settings, key.field))
        for key in KEYS.values()
        if not key.field.endswith("_memory")
        and (key not in GPU_DEFAULT_KEYS or getattr(settings, key.field))
    }
    shown |= dict([memory_setting("DefMem", settings.default_memory)])
    shown |= dict([memory_setting("MaxMem", settings.max_memory)])
    shown |= {f"SlurmctldHost[{i}]": host for i, host in enumerate(settings.controller_hosts)}
    return shown | {
        "PreemptMode": show_preempt_mode(settings.preempt_mode, settings.gang),
        "SlurmUser": f"{settings.slurm_user}({settings.slurm_uid})",
        "SLURM_CONF": settings.path,
    }
