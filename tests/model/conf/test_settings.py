import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rowel.client.machine import ThisMachine
from rowel.model.conf import node_keys, partition_keys, setting_keys
from rowel.model.conf.config import read_config
from rowel.model.conf.syntax import ConfError
from rowel.model.limits import UNLIMITED
from rowel.model.partition import Memory, PreemptMode


@pytest.mark.parametrize(
    ("line", "field", "expected"),
    [
        ("clustername=Lab", "cluster_name", "lab"),
        ("SELECTTYPEPARAMETERS=cr_cpu_memory", "select_parameters", ("CR_CPU_MEMORY",)),
        ("ControlMachine=head", "controller_hosts", ("head",)),
        ("MaxJobCount=10k", "max_job_count", 10240),
        ("MinJobAge=UNLIMITED", "min_job_age", 1 << 30),
        ("resv_overrun_minutes=2", "reservation_overrun", 120),
        ("OverTimeLimit=UNLIMITED", "over_time_limit", UNLIMITED),
        ("max_batch_requeue=2", "max_batch_requeue", 2),
        ("EnforcePartLimits=1", "enforce_partition_limits", "ANY"),
        ("EnforcePartLimits=all", "enforce_partition_limits", "ALL"),
        ("PreemptMode=cluster", "preempt_mode", PreemptMode.OFF),
        ("DefMemPerCPU=0", "default_memory", None),
        ("SchedulerParameters = bf_window=60", "plan_window", 3600),
        ("DependencyParameters=kill_invalid_depend", "kill_invalid_dependencies", True),
        ("Prolog=/etc/prolog.d/*", "prolog", "/etc/prolog.d/*"),
        ("KillWait=5 KillWait=5", "kill_wait", 5),
        ("", "socket_dir", "/state/run"),
    ],
)
def test_settings_that_take_effect(load, line, field, expected):
    config, ignored = load(line)
    assert (getattr(config.settings, field), ignored) == (expected, [])


@pytest.mark.parametrize(
    ("line", "listed"),
    [
        ("authtype=auth/munge", "AuthType"),
        ("DefaultStorageHost=db", "DefaultStorageHost"),
        ("SlurmctldHost=a(10.0.0.1),b", "SlurmctldHost=b (a backup controller)"),
        ("SlurmUser=no-such-user", "SlurmUser=no-such-user (there is no such user)"),
        ("PriorityType=priority/multifactor", "PriorityType=priority/multifactor"),
        ("PreemptType=preempt/qos", "PreemptType=preempt/qos"),
        ("PreemptMode=SUSPEND,GANG", "PreemptMode=GANG"),
        ("SelectTypeParameters=CR_Core,LL_SHARED_GRES", "SelectTypeParameters=LL_SHARED_GRES"),
        ("SelectTypeParameters=ENFORCE_BINDING_GRES", "SelectTypeParameters=ENFORCE_BINDING_GRES"),
        ("SchedulerParameters=bf_window=9,defer", "SchedulerParameters=defer"),
        ("AccountingStorageEnforce=associations,qos", "AccountingStorageEnforce=qos"),
        ("PrivateData=none", "PrivateData"),
        ("RowelIgnore=novelty Novelty=1", "Novelty"),
        ("RowelIgnore=SchedulerParameters SchedulerParameters=bf_window=x", "SchedulerParameters"),
    ],
)
def test_what_has_no_effect_is_listed(load, line, listed):
    assert load(line)[1] == [f"1: {listed}"]


def test_preemption_by_qos_preempts_nothing(load):
    assert load("PreemptType=preempt/qos PreemptMode=CANCEL")[0].settings.preempt_type == ""


def test_a_repeated_setting_replaces_the_whole_of_the_earlier_one(load):
    config, ignored = load("SchedulerParameters=resv_window_fit", "SchedulerParameters=defer")
    assert not config.settings.window_fit
    assert ignored == [
        "1: SchedulerParameters=resv_window_fit (SchedulerParameters=defer overrides it)",
        "2: SchedulerParameters=defer",
    ]


@pytest.mark.parametrize(
    "line", ["DefMemPerCPU=1 DefMemPerNode=2", "DefMemPerNode=2 DefMemPerCPU=1"]
)
def test_memory_for_each_node_wins_in_either_order(load, line):
    config, ignored = load(line)
    assert config.settings.default_memory == Memory(2)
    assert ignored == ["1: DefMemPerCPU=1 (DefMemPerNode=2 overrides it)"]


@pytest.mark.parametrize(
    "line",
    [
        "PrivateData=cloud,jobs",
        "JobSubmitPlugins=lua",
        *(f"AccountingStorageEnforce={words}" for words in ("associations,Limits", "safe", "all")),
    ],
)
def test_a_protective_setting_stops_the_start_until_it_is_excused(load, line):
    name = line.partition("=")[0]
    with pytest.raises(ConfError, match=f":1: .*protects users.*RowelIgnore={name}$"):
        load(line)
    assert load(line, f"RowelIgnore={name.lower()}")[1] == [f"1: {name}"]
    assert load(line, f"RowelIgnore={line}")[1] == [f"1: {name}"]


def test_a_password_is_neither_listed_nor_kept(load):
    assert "sesame" not in repr(load("AccountingStoragePass=sesame JobCompPass=sesame"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("KilWait=5", "unknown setting KilWait; did you mean KillWait?"),
        ("MaxTime=5", "MaxTime belongs on a line that begins with PartitionName="),
        ("KillWait=", "KillWait: '' is not a whole number"),
        ("DefMemPerCPU=2G", "DefMemPerCPU: '2G' is not a whole number"),
        ("Prolog=prolog.sh", "Prolog: 'prolog.sh' is not an absolute path"),
        ("SelectTypeParameters=CR_Core_Memroy", "SelectTypeParameters: 'CR_Core_Memroy' is not"),
        ("PreemptMode=CANCEL,REQUEUE", "PreemptMode: 'CANCEL,REQUEUE' names more than one mode"),
        ("SchedulerParameters=bf_window", "bf_window: '' is not a whole number"),
    ],
)
def test_errors_name_the_file_the_line_and_the_cause(load, line, cause):
    with pytest.raises(ConfError) as refusal:
        load("# first", line)
    assert f"/slurm.conf:2: {cause}" in refusal.value.detail


@pytest.mark.parametrize(
    ("text", "cause"),
    [("NodeName=a", "StateSaveLocation is missing"), ("StateSaveLocation=/s", "no NodeName line")],
)
def test_what_a_cluster_cannot_do_without(tmp_path, text, cause):
    (tmp_path / "slurm.conf").write_text(text)
    with pytest.raises(ConfError, match=cause):
        read_config(str(tmp_path / "slurm.conf"), ThisMachine())


VALUES = st.text(max_size=4) | st.sampled_from(
    ["0", "2", "-1", "9" * 30, "UNLIMITED", "YES", "ALL", "NONE", "/a", "n[1-2]", "a:1", "[", ","]
)


def lines_of(first, keys):
    pair = st.builds("{}={}".format, st.sampled_from(sorted(keys)), VALUES)
    return st.lists(pair, max_size=3).map(lambda pairs: " ".join([first, *pairs]))


@settings(max_examples=300)
@given(
    line=lines_of("", setting_keys.KEYS)
    | lines_of("NodeName=x[1-2]", node_keys.KEYS)
    | lines_of("PartitionName=p", partition_keys.KEYS)
    | lines_of("NodeSet=s", ["Nodes", "Feature"])
)
def test_any_value_loads_or_is_blamed_on_its_line(load, line):
    try:
        assert setting_keys.shown_settings(load(line)[0].settings)
    except ConfError as error:
        assert "/slurm.conf:" in error.detail
