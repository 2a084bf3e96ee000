"""A whole slurm.conf, read into records."""

from collections.abc import Iterable
from typing import Any

from rowel.model import hostlist
from rowel.model.conf import node_keys, partition_keys, setting_keys
from rowel.model.conf.keys import Key, by_name, unknown_key
from rowel.model.conf.settings import Settings
from rowel.model.conf.syntax import ConfError, Line, Machine, blaming, read_lines, socket_dir
from rowel.model.errors import InvalidArgument
from rowel.model.limits import MAX_HOSTS, check_name
from rowel.model.node import NodeAction, NodeSpec
from rowel.model.partition import Partition
from rowel.model.record import Record, replace
from rowel.model.values import split_list

_NODE_SET_KEYS = by_name(Key("Nodes", "nodes"), Key("Feature", "feature"))
_RESOURCE_KINDS = {"CR_CPU", "CR_CORE", "CR_MEMORY", "CR_CPU_MEMORY", "CR_CORE_MEMORY"}
_OFF = ("", "0", "no", "none")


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
    for kind, read in {"": reader.read_settings, **kinds}.items():
        for line in lines:
            first = line.pairs[0][0].lower()
            if kind == (first if first in kinds else ""):
                with blaming(line.place):
                    read(line)
    return reader.finish(path), reader.ignored


class _Reader:
    def __init__(self, lines: list[Line], machine: Machine) -> None:
        self._machine = machine
        self.ignored: list[Ignored] = []
        self._excused = {
            name.lower()
            for line in lines
            for key, value in line.pairs
            if key.lower() == "rowelignore"
            for name in split_list(value)
        }
        self._settings: dict[str, Any] = {"controller_hosts": (), "owner_uid": machine.own_uid()}
        self._inert: dict[str, str] = {}
        self._nodes: dict[str, NodeSpec] = {}
        self._states: dict[str, InitialState] = {}
        self._node_sets: dict[str, list[str]] = {}
        self._partitions: dict[str, Partition] = {}
        self._node_defaults: dict[str, Any] = {}
        self._partition_defaults: dict[str, Any] = {}

    def read_settings(self, line: Line) -> None:
        for name, value in line.pairs:
            lower = setting_keys.ALIASES.get(name.lower(), name.lower())
            if lower in ("slurmctldhost", "controlmachine"):
                self._settings["controller_hosts"] += (value,)
                if len(self._settings["controller_hosts"]) > 1:
                    self._ignore(line, f"{name}={value} (a backup controller)")
            elif lower in setting_keys.PARAMETERS:
                self._read_parameters(line, name, value)
            elif lower in setting_keys.KEYS and lower not in self._excused:
                self._read_setting(line, setting_keys.KEYS[lower], value)
            elif lower != "rowelignore":
                self._pass_over(line, name, value)

    def _read_setting(self, line: Line, key: Key, value: str) -> None:
        self._settings[key.field] = key.read(value)
        words = split_list(value.upper())
        if key.field == "slurm_user":
            uid = self._machine.uid_of(value)
            self._settings["slurm_uid"] = uid or 0
            unused = [] if uid is not None else [f"{value} (there is no such user)"]
        elif key.field == "preempt_mode":
            self._settings["gang"] = "GANG" in words
            unused = [word for word in words if word in ("GANG", "WITHIN")]
        elif key.field == "select_parameters":
            unused = [word for word in words if word not in _RESOURCE_KINDS]
        elif key.field == "priority_type":
            unused = [value] if "MULTIFACTOR" in value.upper() else []
        else:
            unused = [value] if key.field in ("controller_port", "agent_port") else []
        for word in unused:
            self._ignore(line, f"{key.name}={word}")

    def _read_parameters(self, line: Line, name: str, value: str) -> None:
        keys = setting_keys.PARAMETERS[name.lower()]
        for word in split_list(value):
            parameter, _, argument = word.partition("=")
            if key := keys.get(parameter.lower()):
                self._settings[key.field] = key.read(argument)
            else:
                self._ignore(line, f"{name}={word}")
        if whole := setting_keys.KEYS.get(name.lower()):
            self._settings[whole.field] = value
        else:
            self._inert[setting_keys.INERT[name.lower()]] = value

    def _pass_over(self, line: Line, name: str, value: str) -> None:
        lower = name.lower()
        if lower not in self._excused:
            if lower not in setting_keys.INERT:
                raise unknown_key(name, setting_keys.KEYS, setting_keys.INERT)
            if lower in setting_keys.PROTECTIVE and value.lower() not in _OFF:
                raise InvalidArgument(
                    f"{name}={value} protects users, and Rowel does not enforce it;"
                    f" to run without it, add RowelIgnore={name}"
                )
        name = setting_keys.INERT.get(lower, name)
        if lower not in setting_keys.SECRET:
            self._inert[name] = value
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
        self._set_states((spec.name for spec in specs), values)

    def read_down_nodes(self, line: Line) -> None:
        values = self._values(line, by_name(*node_keys.STATE_KEYS), {})
        self._set_states(self._members(line.pairs[0][1]), {"state": NodeAction.DOWN} | values)

    def read_node_set(self, line: Line) -> None:
        values = self._values(line, _NODE_SET_KEYS, {})
        featured = [s.name for s in self._nodes.values() if values.get("feature") in s.features]
        self._node_sets[line.pairs[0][1]] = self._members(values.get("nodes", "")) + featured

    def read_partition(self, line: Line) -> None:
        name = line.pairs[0][1]
        own = self._values(line, partition_keys.KEYS, partition_keys.INERT)
        for key, value in line.pairs[1:]:
            field = known.field if (known := partition_keys.KEYS.get(key.lower())) else ""
            if field in partition_keys.SHOWN_ONLY or (
                field == "oversubscribe" and ":" in own[field]
            ):
                self._ignore(line, f"{key}={value}")
        values = self._partition_defaults | own
        if name.upper() == "DEFAULT":
            self._partition_defaults = values
            return
        check_name("the partition name", name)
        if name in self._partitions:
            raise InvalidArgument(f"partition {name} is defined twice")
        if values.get("default"):  # the last default wins, as in Slurm
            self._partitions = {n: replace(p, default=False) for n, p in self._partitions.items()}
        values["nodes"] = hostlist.in_order(self._members(values.get("nodes", "")))
        self._partitions[name] = Partition(name, **values)

    def finish(self, path: str) -> Config:
        settings = Settings(path=path, inert=tuple(self._inert.items()), **self._settings)
        if not settings.state_dir:
            raise ConfError(f"{path}: StateSaveLocation is missing")
        if not self._nodes:
            raise ConfError(f"{path}: no NodeName line defines a node")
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
        values = {}
        for name, value in line.pairs[1:]:
            if key := keys.get(name.lower()):
                values[key.field] = key.read(value)
            elif name.lower() in inert or name.lower() in self._excused:
                self._ignore(line, name)
            else:
                raise unknown_key(name, keys, inert)
        return values

    def _members(self, pattern: str) -> list[str]:
        members: list[str] = []
        for name in hostlist.expand(pattern):
            if name in self._nodes:
                members.append(name)
            elif name in self._node_sets or name.upper() == "ALL":
                members += self._node_sets.get(name, self._nodes)
            else:
                raise InvalidArgument(f"no NodeName line defines {name}")
        return members

    def _set_states(self, nodes: Iterable[str], values: dict[str, Any]) -> None:
        if action := values.get("state"):
            reason = values.get("reason", "Set in slurm.conf")
            self._states |= {name: InitialState(name, action, reason) for name in nodes}

    def _ignore(self, line: Line, setting: str) -> None:
        self.ignored.append(Ignored(line.place, setting))
