"""A whole slurm.conf, read into records."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from rowel.model import hostlist
from rowel.model.conf import (
    cgroup_file,
    gres_file,
    node_keys,
    partition_keys,
    replication_keys,
    setting_keys,
)
from rowel.model.conf.keys import Key, by_name, unknown_key
from rowel.model.conf.settings import Settings
from rowel.model.conf.side_files import lines_beside
from rowel.model.conf.syntax import ConfError, Line, Machine, blaming, read_lines, socket_dir
from rowel.model.errors import InvalidArgument
from rowel.model.features import matching_sets
from rowel.model.limits import MAX_HOSTS, check_name
from rowel.model.node import NodeAction, NodeSpec
from rowel.model.partition import Partition
from rowel.model.record import Record, replace
from rowel.model.values import split_list, unique

_NODE_SET_KEYS = by_name(Key("Nodes", "nodes"), Key("Feature", "feature"))
_DOWN_NODES_KEYS = by_name(*node_keys.STATE_KEYS)


class InitialState(Record, frozen=True):
    """A node that the file puts out of service."""

    node: str
    action: NodeAction
    reason: str


class Config(Record, frozen=True):
    settings: Settings = Settings()
    nodes: tuple[NodeSpec, ...] = ()
    partitions: tuple[Partition, ...] = ()
    initial_states: tuple[InitialState, ...] = ()


class Ignored(Record, frozen=True):
    """Something in the file that Rowel does not act on."""

    place: str
    setting: str


def read_config(path: str, machine: Machine) -> tuple[Config, list[Ignored]]:
    lines = read_lines(path, machine)
    reader = _Reader(lines, machine)
    # Settings first and partitions last, so that the order of the lines does not matter.
    kinds = {
        "nodename": reader.read_nodes,
        "downnodes": reader.read_down_nodes,
        "nodeset": reader.read_node_set,
        "partitionname": reader.read_partition,
    }
    for line in lines:
        if line.kind not in kinds:
            with blaming(line.place):
                reader.read_settings(line)
    reader.settle()
    for kind, read in kinds.items():
        for line in lines:
            if line.kind == kind:
                with blaming(line.place):
                    read(line)
    lines += reader.read_side_files(path)
    config = reader.finish(path)
    order = {line.place: index for index, line in enumerate(lines)}
    return config, sorted(reader.ignored, key=lambda each: order[each.place])


def _unknown_setting(name: str) -> InvalidArgument:
    """Often the line before has lost its final backslash."""
    owners = {"NodeName": node_keys.KEYS, "PartitionName": partition_keys.KEYS}
    if lines := [f"{first}=" for first, keys in owners.items() if name.lower() in keys]:
        return InvalidArgument(f"{name} belongs on a line that begins with {' or '.join(lines)}")
    return unknown_key(name, setting_keys.KEYS, setting_keys.INERT)


class _Assignment(NamedTuple):
    line: Line
    key: Key
    text: str

    def outranks(self, later: "_Assignment") -> bool:
        """The last word wins, but as in Slurm memory for each node wins over that for each CPU."""
        return self.key.name.endswith("MemPerNode") and later.key.name.endswith("MemPerCPU")


class _Reader:
    def __init__(self, lines: list[Line], machine: Machine) -> None:
        self._machine = machine
        self.ignored: list[Ignored] = []
        self._excused = {
            name.partition("=")[0].lower()
            for line in lines
            for key, value in line.pairs
            if key.lower() == "rowelignore"
            for name in split_list(value)
        }
        self._settings: dict[str, Any] = {"controller_hosts": (), "owner_uid": machine.own_uid()}
        self._assignments: dict[str, _Assignment] = {}
        self._inert: dict[str, str] = {}
        self._backups: list[tuple[Line, str]] = []
        self._nodes: dict[str, NodeSpec] = {}
        self._states: dict[str, InitialState] = {}
        self._node_sets: dict[str, set[str]] = {}
        self._partitions: dict[str, Partition] = {}
        self._default_partition: tuple[Line, str] | None = None
        self._node_defaults: dict[str, Any] = {}
        self._partition_defaults: dict[str, Any] = {}

    def read_settings(self, line: Line) -> None:
        for name, text in line.pairs:
            lower = setting_keys.ALIASES.get(name.lower(), name.lower())
            self._check_protection(name, text)
            if lower in ("slurmctldhost", "controlmachine"):
                self._read_controllers(line, name, text)
            elif lower in setting_keys.KEYS and lower not in self._excused:
                self._assign(self._assignments, _Assignment(line, setting_keys.KEYS[lower], text))
            elif lower != "rowelignore":
                self._pass_over(line, name, text)

    def settle(self) -> None:
        """Read the settings that no later line has replaced."""
        for line, key, text in self._assignments.values():
            with blaming(line.place):
                self._settings[key.field] = self._value(line, key, text)
                if key.field == "slurm_user":
                    self._read_slurm_user(line, text)
                elif key.field == "preempt_mode":
                    self._settings["gang"] = "GANG" in split_list(text.upper())
                elif key.name.lower() in setting_keys.PARAMETERS:
                    self._read_parameters(line, key.name, text)
        for line, backup in () if self._settings.get("etcd") else self._backups:
            self._ignore(line, backup)

    def _read_controllers(self, line: Line, name: str, text: str) -> None:
        for host in split_list(text):
            if self._settings["controller_hosts"]:
                self._backups.append((line, f"{name}={host} (a backup controller)"))
            self._settings["controller_hosts"] += (host,)

    def _read_slurm_user(self, line: Line, user: str) -> None:
        uid = self._machine.uid_of(user)
        self._settings["slurm_uid"] = uid or 0
        if uid is None:
            self._ignore(line, f"SlurmUser={user} (there is no such user)")

    def _read_parameters(self, line: Line, name: str, text: str) -> None:
        for word in split_list(text):
            parameter, _, argument = word.partition("=")
            if key := setting_keys.PARAMETERS[name.lower()].get(parameter.lower()):
                self._settings[key.field] = key.read(argument)
            else:
                self._ignore(line, f"{name}={word}")

    def _check_protection(self, name: str, text: str) -> None:
        protects = name.lower() not in self._excused and setting_keys.PROTECTIVE.get(name.lower())
        if protects and any(map(protects, split_list(text.lower()))):
            raise InvalidArgument(
                f"{name}={text} protects users, and Rowel does not enforce it;"
                f" to run without it, add RowelIgnore={name}"
            )

    def _pass_over(self, line: Line, name: str, text: str) -> None:
        lower = name.lower()
        if lower not in self._excused and lower not in setting_keys.INERT:
            raise _unknown_setting(name)
        name = setting_keys.INERT.get(lower, name)
        if lower not in setting_keys.SECRET:
            self._inert[name] = text
        self._ignore(line, name)

    def read_nodes(self, line: Line) -> None:
        pattern = line.pairs[0][1]
        values = self._node_defaults | self._values(line, node_keys.KEYS, node_keys.INERT)
        if pattern.upper() == "DEFAULT":
            self._node_defaults = values
            return
        port = self._settings.get("agent_port", Settings().agent_port)
        specs = node_keys.node_specs(pattern, values, port)
        for spec in specs:
            if spec.name in self._nodes:
                raise InvalidArgument(f"node {spec.name} is defined twice")
            self._nodes[spec.name] = spec
        if len(self._nodes) > MAX_HOSTS:
            raise InvalidArgument(f"a cluster has at most {MAX_HOSTS} nodes")
        if values.get("cpus", cpus := specs[0].cpus) != cpus:
            self._ignore(line, f"CPUs={values['cpus']} (sockets, cores and threads make {cpus})")
        self._set_states((spec.name for spec in specs), values)

    def read_down_nodes(self, line: Line) -> None:
        values = {"state": NodeAction.DOWN} | self._values(line, _DOWN_NODES_KEYS, {})
        self._set_states(self._members(line.pairs[0][1]), values)

    def read_node_set(self, line: Line) -> None:
        name = line.pairs[0][1]
        check_name("the node set's name", name)
        if name in self._nodes or name in self._node_sets:
            raise InvalidArgument(f"{name} is the name of a node or of another node set")
        values = self._values(line, _NODE_SET_KEYS, {})
        self._node_sets[name] = {
            *self._members(values.get("nodes", "")),
            *(self._featured(values["feature"]) if "feature" in values else ()),
        }

    def read_partition(self, line: Line) -> None:
        name = line.pairs[0][1]
        own = self._values(line, partition_keys.FILE_KEYS, partition_keys.INERT)
        if "priority" in own:
            own = dict.fromkeys(partition_keys.PRIORITY_FIELDS, own.pop("priority")) | own
        values = self._partition_defaults | own
        if name.upper() == "DEFAULT":
            self._partition_defaults = values
            return
        check_name("the partition name", name)
        if name in self._partitions:
            raise InvalidArgument(f"partition {name} is defined twice")
        if values.get("default"):
            self._make_default(line, name)
        values["nodes"] = self._members(values.get("nodes", ""))
        self._partitions[name] = Partition(name, **values)

    def _make_default(self, line: Line, name: str) -> None:
        """The last default wins, as in Slurm."""
        if self._default_partition:
            earlier_line, earlier = self._default_partition
            self._partitions[earlier] = replace(self._partitions[earlier], default=False)
            self._ignore(earlier_line, f"Default=YES ({name} is the default)")
        self._default_partition = line, name

    def read_side_files(self, path: str) -> list[Line]:
        def unused(place: str, setting: str) -> None:
            if Ignored(place, setting) not in self.ignored:
                self.ignored.append(Ignored(place, setting))

        devices = lines_beside(path, gres_file.FILE_NAME, self._machine)
        self._nodes = gres_file.with_devices(self._nodes, devices, unused)
        cgroups = lines_beside(path, cgroup_file.FILE_NAME, self._machine)
        plugins = self._settings.get("task_plugins", ())
        self._settings["cgroup"] = cgroup_file.read_cgroup_settings(cgroups, plugins, unused)
        return devices + cgroups

    def finish(self, path: str) -> Config:
        settings = Settings(path=path, inert=tuple(self._inert.items()), **self._settings)
        if not settings.state_dir:
            raise ConfError(f"{path}: StateSaveLocation is missing")
        if not self._nodes:
            raise ConfError(f"{path}: no NodeName line defines a node")
        with blaming(path):
            replication_keys.check(settings)
        settings = replace(
            settings,
            socket_dir=socket_dir(settings.socket_dir, settings.state_dir),
            spool_dir=settings.spool_dir or f"{settings.state_dir.rstrip('/')}/spool",
        )
        return Config(
            settings,
            tuple(self._nodes[name] for name in hostlist.in_order(self._nodes)),
            tuple(self._partitions.values()),
            tuple(self._states.values()),
        )

    def _values(self, line: Line, keys: dict[str, Key], inert: dict[str, str]) -> dict[str, Any]:
        assignments: dict[str, _Assignment] = {}
        for name, text in line.pairs[1:]:
            lower = name.lower()
            if lower in keys:
                self._assign(assignments, _Assignment(line, keys[lower], text))
            elif lower in inert or lower in self._excused:
                self._ignore(line, name)
            else:
                raise unknown_key(name, keys, inert)
        return {field: self._value(*each) for field, each in assignments.items()}

    def _assign(self, assignments: dict[str, _Assignment], new: _Assignment) -> None:
        old = assignments.get(new.key.field, new)
        kept, lost = (old, new) if old.outranks(new) else (new, old)
        assignments[new.key.field] = kept
        if (lost.key, lost.text) != (kept.key, kept.text):
            winner = f"{kept.key.name}={kept.text}"
            self._ignore(lost.line, f"{lost.key.name}={lost.text} ({winner} overrides it)")

    def _value(self, line: Line, key: Key, text: str) -> Any:
        value = key.read(text)
        for part in key.unused(text):
            self._ignore(line, f"{key.name}={part}")
        return value

    def _members(self, pattern: str) -> tuple[str, ...]:
        members: set[str] = set()
        for name in unique(hostlist.expand(pattern)):
            if name in self._nodes:
                members.add(name)
            elif name in self._node_sets or name.upper() == "ALL":
                members.update(self._node_sets.get(name, self._nodes))
            else:
                raise InvalidArgument(f"no NodeName line defines {name}")
        return hostlist.in_order(members)

    def _featured(self, constraint: str) -> list[str]:
        @cache
        def suits(features: tuple[str, ...]) -> bool:
            return any(matching_sets(constraint, features.__contains__))

        return [spec.name for spec in self._nodes.values() if suits(spec.features)]

    def _set_states(self, nodes: Iterable[str], values: dict[str, Any]) -> None:
        if action := values.get("state"):
            reason = values.get("reason", "Set in slurm.conf")
            self._states |= {name: InitialState(name, action, reason) for name in nodes}

    def _ignore(self, line: Line, setting: str) -> None:
        self.ignored.append(Ignored(line.place, setting))
