"""The folders of a cluster: claiming them, and making them safe."""

import fcntl
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rowel.agent import spool
from rowel.agent.shepherd import NO_ROOM
from rowel.commands.rowel.personal import CONF_FILE, NODES_FILE
from rowel.model.conf.settings import Settings
from rowel.model.errors import FailedPrecondition

LOCK_FILE = "rowel.lock"
_HOST_LOCK_FILE = "rowel.host.lock"
_OWN_MARKS = (LOCK_FILE, "rowel.db")
_NOT_FOREIGN = {CONF_FILE, NODES_FILE, "lost+found"}


def claim_state(folder: Path, own_paths: Iterable[str] = ()) -> int:
    """Lock the state folder for as long as the returned descriptor, or a copy of it, is open."""
    prepare_state(folder, own_paths)
    return _lock(folder / LOCK_FILE, f"a cluster is already running on {folder}")


def holds_state(folder: Path, lock: int) -> bool:
    """Not once the lock's file has been removed: another cluster may then start there."""
    try:
        return os.path.samestat(os.fstat(lock), (folder / LOCK_FILE).stat())
    except OSError as error:
        return not isinstance(error, FileNotFoundError)


def claim_host(settings: Settings) -> int:
    """One daemon serves a host's sockets and nodes, be it `rowel up` or `rowel agent`."""
    folder = Path(settings.state_dir)
    lock = _lock(folder / _HOST_LOCK_FILE, f"an agent is already running on {folder}")
    claim_sockets(Path(settings.socket_dir))
    return lock


def claim_spool(settings: Settings, node: str, host: str) -> Path:
    folder = for_node(settings.spool_dir, node, host) / f"rowel.{node}"
    make_reachable(folder)
    spool.claim(folder)
    return folder


def prepare_state(folder: Path, own_paths: Iterable[str]) -> None:
    """`own_paths` are files that the configuration puts there."""
    if folder.is_dir() and not any((folder / name).exists() for name in _OWN_MARKS):
        inside = (
            Path(path).relative_to(folder)
            for path in own_paths
            if Path(path).is_relative_to(folder)
        )
        own = _NOT_FOREIGN | {part for path in inside for part in path.parts[:1]}
        foreign = sorted(
            n for n in os.listdir(folder) if n not in own and not n.startswith("rowel.")
        )
        if foreign:
            raise FailedPrecondition(
                f"{folder} holds another program's files, such as {foreign[0]};"
                " point StateSaveLocation at an empty folder"
            )
    make_reachable(folder)
    for each in folder.iterdir():  # as after `chmod -R a+w`
        with suppress(OSError):
            if not each.is_symlink() and (mode := stat.S_IMODE(each.stat().st_mode)) & stat.S_IWOTH:
                each.chmod(mode & 0o755)


def _lock(path: Path, refusal: str) -> int:
    lock = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        raise FailedPrecondition(refusal) from None
    return lock


def own_paths(settings: Settings) -> list[str]:
    return [
        *(settings.path, settings.socket_dir, settings.spool_dir),
        *(settings.controller_pid_file, settings.controller_log_file),
        *(settings.agent_pid_file, settings.agent_log_file),
    ]


def make_reachable(folder: Path) -> None:
    """Everyone may pass through it, to a socket or to their own script. Only we may write."""
    make_parents(folder)
    folder.mkdir(exist_ok=True)
    status = folder.stat()
    if os.geteuid() not in (0, status.st_uid):
        raise FailedPrecondition(f"{folder} belongs to another user")
    folder.chmod(stat.S_IMODE(status.st_mode) & 0o755 | 0o711)


def claim_sockets(folder: Path) -> None:
    make_reachable(folder)
    if folder.stat().st_uid != os.geteuid():  # its owner could put their own sockets there
        raise FailedPrecondition(f"{folder} belongs to another user")


def make_parents(path: Path) -> None:
    """Whatever the umask, which would otherwise shut the cluster's users out."""
    for parent in reversed(path.parents):
        if not parent.exists():
            parent.mkdir(exist_ok=True)
            parent.chmod(0o755)


def closed_to_others(folder: Path) -> Path | None:
    return next((each for each in folder.parents if not each.stat().st_mode & stat.S_IXOTH), None)


def for_node(pattern: str, node: str, host: str) -> Path:
    return Path(pattern.replace("%n", node).replace("%h", host))


def files_for(pattern: str, nodes: Iterable[str], host: str) -> list[Path]:
    """Log or pid files, with their folders made. An empty pattern names none."""
    paths = [for_node(pattern, node, host) for node in nodes if pattern]
    for path in paths:
        make_parents(path)
    return paths


def write_pid(paths: Iterable[Path], pid: int) -> None:
    """A full disk must not keep a daemon from starting."""
    for path in paths:
        try:
            make_parents(path)
            path.write_text(f"{pid}\n")
        except OSError as error:
            if error.errno not in NO_ROOM:
                raise


def remove_pid(paths: Iterable[Path], pid: int) -> None:
    for path in paths:
        with suppress(OSError):
            if path.read_bytes().strip() in (b"", b"%d" % pid):  # else it is a successor's
                path.unlink()


@contextmanager
def file_errors(otherwise: str = "cannot start") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FailedPrecondition(f"{error.filename or otherwise}: {error.strerror}") from None
