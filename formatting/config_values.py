"""For `scontrol show config`: settings of features that Rowel lacks, which scripts look up."""

from collections.abc import Iterable

from rowel.model.partition import Setting

# What Slurm prints when each is not set. A number's unit is added to a configured value too.
_UNSET = {
    "AccountingStorageEnforce": "none",
    "AccountingStorageTRES": "cpu,mem,energy,node,billing,fs/disk,vmem,pages",
    "BatchStartTimeout": "10 sec",
    "CompleteWait": "0 sec",
    "InactiveLimit": "0 sec",
    "JobAcctGatherFrequency": "30",
    "KillOnBadExit": "0",
    "MaxJobId": "67043328",
    "MaxStepCount": "40000",
    "MessageTimeout": "10 sec",
    "PreemptExemptTime": "00:00:00",
    "PrivateData": "none",
    "ResumeTimeout": "60 sec",
    "SchedulerTimeSlice": "30 sec",
    "SlurmctldDebug": "info",
    "SlurmctldTimeout": "120 sec",
    "SlurmdDebug": "info",
    "SuspendTime": "INFINITE",
    "SuspendTimeout": "30 sec",
    "TCPTimeout": "2 sec",
    "TmpFS": "/tmp",
    "TrackWCKey": "no",
    "UnkillableStepTimeout": "60 sec",
    "WaitTime": "0 sec",
} | dict.fromkeys(
    (
        *("AccountingStorageType", "AccountingStoreFlags", "AuthAltTypes", "BurstBufferType"),
        *("DebugFlags", "DependencyParameters", "EpilogSlurmctld", "FederationParameters"),
        *("JobAcctGatherType", "JobCompType", "JobSubmitPlugins", "LaunchParameters"),
        *("MpiDefault", "PrologFlags", "PrologSlurmctld", "RequeueExit", "RequeueExitHold"),
        *("ResvEpilog", "ResvProlog", "SlurmctldParameters", "SlurmdParameters", "SrunEpilog"),
        *("SrunProlog", "SwitchType", "TaskEpilog", "TaskProlog", "TopologyParam"),
    ),
    "(null)",
)


def with_defaults(settings: Iterable[Setting]) -> dict[str, str]:
    shown = dict(_UNSET)
    for each in settings:
        unit = shown.get(each.key, "").partition(" ")[2]
        shown[each.key] = f"{each.value} {unit}" if unit and each.value.isdigit() else each.value
    return shown
