"""Which cluster a command talks to. Its address is the folder that holds its sockets."""

import pwd
from collections.abc import Mapping
from pathlib import Path

from rowel.client.machine import ThisMachine
from rowel.client.recall import while_unchanged
from rowel.model.conf.syntax import last_value, read_lines, socket_dir
from rowel.model.errors import Cause, InvalidArgument, Unavailable

SITE_CONF = Path("/etc/slurm/slurm.conf")


def personal_folder(environment: Mapping[str, str], uid: int) -> Path:
    """Where `rowel up` keeps a cluster that has no slurm.conf of its own."""
    configured = Path(environment.get("XDG_STATE_HOME", ""))
    if configured.is_absolute():
        return configured / "rowel"
    try:
        return Path(environment.get("HOME") or pwd.getpwuid(uid).pw_dir, ".local/state/rowel")
    except KeyError:
        raise InvalidArgument("neither HOME nor XDG_STATE_HOME is set") from None


def find_controller(environment: Mapping[str, str], directory: str, uid: int) -> str:
    if conf := environment.get("SLURM_CONF"):
        return configured_address(Path(directory, conf))
    if address := environment.get("ROWEL_CONTROLLER"):
        return parse_address(address, directory)
    personal = socket_dir("", str(personal_folder(environment, uid)))
    if _exists(Path(personal)):
        return personal
    if _exists(SITE_CONF):
        return configured_address(SITE_CONF)
    detail = "no cluster is running: start one with `rowel up`, or set SLURM_CONF"
    raise Unavailable(detail, Cause.UNREACHABLE)


def configured_address(conf: Path) -> str:
    return _address_in(str(conf))


@while_unchanged
def _address_in(conf: str, machine: ThisMachine) -> str:
    lines = read_lines(conf, machine)
    folder, state = last_value(lines, "RowelSocketDir"), last_value(lines, "StateSaveLocation")
    if not (folder or state):
        raise InvalidArgument(f"{conf}: StateSaveLocation is missing")
    return socket_dir(folder, state)


def parse_address(address: str, directory: str) -> str:
    """The sockets' folder or a socket in it, with or without `unix:` before it."""
    if not address:
        raise InvalidArgument("the controller's address is empty")
    path = Path(directory, address.removeprefix("unix://").removeprefix("unix:"))
    return str(path.parent if path.suffix == ".sock" else path)


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except PermissionError:
        return False
