"""The keys of a partition, in slurm.conf and in `scontrol create` and `update` alike."""

from functools import partial

from rowel.model import hostlist
from rowel.model.conf.keys import Key, all_of_it, by_name, names
from rowel.model.conf.setting_keys import (
    GPU_DEFAULT_KEYS,
    memory_keys,
    parse_minutes,
    parse_preempt_mode,
    preempt_options,
)
from rowel.model.durations import parse_duration
from rowel.model.errors import InvalidArgument
from rowel.model.partition import PartitionState
from rowel.model.values import (
    parse_choice,
    parse_count,
    parse_integer,
    parse_limit,
    parse_yes_no,
    split_list,
)

_rank = partial(parse_integer, most=65533)


def _everyone_or_list(text: str) -> tuple[str, ...]:
    return () if text.upper() == "ALL" else split_list(text)


def _accounts(text: str) -> tuple[str, ...]:
    return _everyone_or_list(text.lower())


def _hosts(text: str) -> tuple[str, ...]:
    return () if text.upper() == "ALL" else hostlist.in_order(hostlist.expand(text))


def _oversubscribe(text: str) -> str:
    word, colon, count = text.partition(":")
    word = parse_choice(word, ("NO", "EXCLUSIVE", "YES", "FORCE"))
    if word in ("YES", "FORCE"):
        return f"{word}:{parse_integer(count, 1, 32767) if colon else 4}"
    if colon:
        raise InvalidArgument(f"{word} takes no count")
    return word


def _sharing(text: str) -> list[str]:
    return [text] if text.upper().startswith(("YES", "FORCE")) else []


def _restriction(text: str) -> list[str]:
    return [text] if _everyone_or_list(text) else []


def _max_time(text: str) -> int:
    if not (limit := parse_duration(text)):
        raise InvalidArgument(f"{text!r} lets no job run: say UNLIMITED, or State=DOWN")
    return limit


def _unless_none(text: str) -> str:
    return "" if text.upper() == "NONE" else text


KEYS = by_name(
    Key("AllocNodes", "alloc_nodes", _hosts),
    Key("AllowAccounts", "allow_accounts", _accounts),
    Key("AllowGroups", "allow_groups", _everyone_or_list),
    Key("AllowQos", "allow_qos", _everyone_or_list, unused=_restriction),
    Key("Alternate", "alternate", _unless_none),
    Key("Default", "default", parse_yes_no),
    Key("DefaultTime", "default_time", lambda text: parse_duration(_unless_none(text) or "0")),
    *memory_keys("DefMem", "default_memory"),
    *GPU_DEFAULT_KEYS,
    Key("DenyAccounts", "deny_accounts", _accounts),
    Key("DenyQos", "deny_qos", split_list, unused=all_of_it),
    Key("DisableRootJobs", "disable_root_jobs", parse_yes_no),
    Key("GraceTime", "grace_time", parse_integer),
    Key("Hidden", "hidden", parse_yes_no),
    Key("LLN", "least_loaded", parse_yes_no),
    Key("MaxCPUsPerNode", "max_cpus_per_node", parse_limit),
    *memory_keys("MaxMem", "max_memory"),
    Key("MaxNodes", "max_nodes", parse_limit),
    Key("MaxTime", "max_time", _max_time),
    Key("MinNodes", "min_nodes", parse_count),
    Key("Nodes", "nodes"),
    Key("OverSubscribe", "oversubscribe", _oversubscribe, unused=_sharing),
    Key(
        "OverTimeLimit", "over_time_limit", lambda t: parse_minutes(t) if _unless_none(t) else None
    ),
    Key("PreemptMode", "preempt_mode", parse_preempt_mode, unused=preempt_options),
    Key("Priority", "priority_tier", _rank),
    Key("PriorityJobFactor", "priority_job_factor", _rank, unused=all_of_it),
    Key("PriorityTier", "priority_tier", _rank),
    Key("QoS", "qos", unused=all_of_it),
    Key("ReqResv", "require_reservation", parse_yes_no),
    Key("RootOnly", "root_only", parse_yes_no),
    Key("Shared", "oversubscribe", _oversubscribe, unused=_sharing),
    Key("State", "state", lambda text: PartitionState(parse_choice(text, PartitionState))),
)

# In slurm.conf, the old Priority stands for whichever of these two a line leaves out.
FILE_KEYS = KEYS | by_name(Key("Priority", "priority", _rank))
PRIORITY_FIELDS = ("priority_tier", "priority_job_factor")

INERT = names("""
    CpuBind Exclusive ExclusiveTopo ExclusiveUser JobDefaults
    MaxCPUsPerSocket PowerDownOnIdle ResumeTimeout SelectTypeParameters SuspendTime
    SuspendTimeout Topology TRESBillingWeights
""")
