"""`rowel backup` and `rowel restore`."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rowel.client.machine import ThisMachine
from rowel.commands.invocation import Invocation
from rowel.commands.reports import show_json
from rowel.commands.rowel import folders, lifecycle
from rowel.commands.rowel.shared_options import Address, Conf, Json, aimed, conf_path
from rowel.formatting.style import printable
from rowel.model.conf.config import read_config
from rowel.model.conf.settings import Settings
from rowel.model.errors import AlreadyExists, FailedPrecondition, InvalidArgument
from rowel.transport.files import flush

if TYPE_CHECKING:
    from rowel.controller.service.storage.restoring import Restore
    from rowel.controller.state.entry import Entry

File = Annotated[str, typer.Argument(metavar="FILE", help="The backup.")]


def backup(
    context: typer.Context,
    file: File,
    config: Conf = None,
    controller: Address = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    json: Json = False,
) -> None:
    """Write the running cluster's state, scripts and accounting to a file."""
    from rowel.controller.log.backup import Backup
    from rowel.controller.state.entry import decode

    invocation = aimed(context.obj, config, controller)
    path = _path(invocation, file)
    if os.path.lexists(path) and not force:
        raise AlreadyExists(f"{path} exists; --force replaces it")
    if path.exists() and not path.is_file():
        raise InvalidArgument(f"{path} is not a plain file")
    with _blaming(path), ExitStack() as stack:
        descriptor, name = tempfile.mkstemp(prefix=".rowel-backup-", dir=path.parent)
        stack.callback(Path(name).unlink, missing_ok=True)
        draft = stack.enter_context(open(descriptor, "w+b"))
        for piece in invocation.client.stream("Backup"):
            draft.write(piece.data)
        whole = decode(Backup(draft, str(path)).snapshot)
        os.fsync(descriptor)
        os.replace(name, path)
        flush(path.parent)
    _report(invocation, "Backed up {what} to {file}.", path, whole, json=json)


def restore(
    context: typer.Context,
    file: File,
    config: Conf = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace the cluster that is there, running or not.")
    ] = False,
    json: Json = False,
) -> None:
    """Put a backup where slurm.conf keeps the state: in SQLite, or with RowelEtcd in etcd.

    Run it on a controller's host, as the user who runs the controller.
    """
    from rowel.controller.log.backup import Backup
    from rowel.controller.service.storage.restoring import Restore

    invocation: Invocation = context.obj
    path, conf = _path(invocation, file), conf_path(invocation, config)
    own, _ = read_config(str(conf or lifecycle.usual_conf(invocation)), ThisMachine())
    with ExitStack() as stack:
        with _blaming(path):
            if path.exists() and not path.is_file():
                raise InvalidArgument(f"{path} is not a plain file")
            restoring = Restore(Backup(stack.enter_context(path.open("rb")), str(path)), own)
        with _blaming(Path(own.settings.state_dir)), _claimed(own.settings) as running:
            put = _into_etcd if own.settings.etcd else _into_sqlite
            invocation.address = own.settings.socket_dir
            put(invocation, restoring, own.settings, running, force)
    _report(invocation, "Restored {what}, as of {time}.", path, restoring.whole, json=json)


def _into_sqlite(
    invocation: Invocation, restoring: "Restore", settings: Settings, running: bool, force: bool
) -> None:
    from rowel.controller.service.storage.state_folder import StateFolder

    folder = StateFolder(Path(settings.state_dir))
    if running and folder.generation is not None:
        raise FailedPrecondition("the cluster runs on etcd: stop its controllers to leave it")
    try:
        restoring.stage(folder, force=force)
        if running:
            invocation.client.call("Restore")
            if folder.restoring.exists():
                raise FailedPrecondition(f"the controller that answers does not use {folder.path}")
            invocation.client.describe()
        else:
            folder.commit_restore()
            folder.prepare_for_sqlite()
    finally:
        shutil.rmtree(folder.restoring, ignore_errors=True)


def _into_etcd(
    invocation: Invocation, restoring: "Restore", settings: Settings, running: bool, force: bool
) -> None:
    from rowel.controller.service.storage.state_folder import StateFolder

    folder = StateFolder(Path(settings.state_dir))
    if running and folder.has_log:
        raise FailedPrecondition("the cluster runs on SQLite: stop it to move it into etcd")
    generation = restoring.into_etcd(force=force)
    if not running:
        folder.follow(generation)


@contextmanager
def _claimed(settings: Settings) -> Iterator[bool]:
    """Keeps other restores and new controllers out. Yields whether a controller is running."""
    folder = Path(settings.state_dir)
    lock = folder / folders.LOCK_FILE
    if lock.exists() and lock.stat().st_uid != os.geteuid():
        raise FailedPrecondition(f"only the user who runs the cluster in {folder} may restore it")
    with ExitStack() as stack:
        try:
            stack.callback(os.close, folders.claim_state(folder, folders.own_paths(settings)))
            running = False
        except FailedPrecondition:
            if not lock.exists():
                raise
            running = True
        stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield running


def _path(invocation: Invocation, file: str) -> Path:
    if file in ("", "-"):
        raise InvalidArgument("a backup needs the name of a file")
    return invocation.path(file)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FailedPrecondition(f"{path}: {error.strerror}") from None


def _report(invocation: Invocation, line: str, path: Path, whole: "Entry", *, json: bool) -> None:
    assert whole.config
    cluster = whole.config.settings.cluster_name
    counts = {"jobs": len(whole.jobs), "reservations": len(whole.reservations)}
    if json:
        facts = {"file": str(path), "cluster": cluster, "time": whole.time, "entry": whole.number}
        show_json(invocation, facts | counts)
        return
    what = "cluster {} with {jobs} job(s) and {reservations} reservation(s)".format(
        cluster, **counts
    )
    time = invocation.style().time(whole.time)
    invocation.say(printable(line.format(what=what, file=path, time=time)))
