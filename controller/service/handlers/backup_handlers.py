"""The calls that back a running cluster up, and put a backup in its place."""

import asyncio
from collections.abc import AsyncIterator, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from rowel.controller.log.backup import Packer, Part
from rowel.controller.service.context import Context
from rowel.controller.service.storage.replica import blobs_named
from rowel.controller.service.storage.state_folder import StateFolder
from rowel.controller.state.entry import encode
from rowel.model.errors import FailedPrecondition
from rowel.model.identity import User
from rowel.model.record import replace
from rowel.proto import backup_pb2 as pb
from rowel.proto.common_pb2 import Receipt

_PIECE_BYTES = 1 << 20


async def back_up(
    context: Context, request: pb.BackupRequest, user: User
) -> AsyncIterator[pb.BackupPiece]:
    """Changes wait only while the ledger's last few rows are read, and all is of that moment."""
    context.state.require_keeper(user, "back the cluster up")
    writer, ledger, packer = context.writer, context.writer.ledger, Packer()

    def framed(part: Part, bodies: Iterable[bytes]) -> AsyncIterator[pb.BackupPiece]:
        return _in_thread(piece for body in bodies for piece in _cut(packer.frame(part, body)))

    yield pb.BackupPiece(data=packer.opening)
    began_at = ledger.position
    async for piece in framed(Part.HISTORY, ledger.export(0)):
        yield piece
    with ExitStack() as stack:
        async with writer.turn:
            whole = replace(context.state.as_entry(), time=context.clock())
            stack.enter_context(writer.keeping(blobs := blobs_named(whole)))
            latest = await asyncio.to_thread(list, ledger.export(began_at))
        for part, bodies in ((Part.HISTORY, latest), (Part.SNAPSHOT, map(encode, [whole]))):
            async for piece in framed(part, bodies):
                yield piece
        for name in blobs:
            frame = await asyncio.to_thread(packer.frame, Part.BLOB, await writer.blob(name))
            for piece in _cut(frame):
                yield piece
    yield pb.BackupPiece(data=packer.seal())


async def restore(context: Context, request: pb.RestoreRequest, user: User) -> Receipt:
    settings = context.state.settings
    context.state.require_keeper(user, "restore the cluster")
    if settings.etcd:
        raise FailedPrecondition("the cluster runs on etcd: stop its controllers to leave it")
    folder = StateFolder(Path(settings.state_dir))
    if folder.restoring.exists():
        folder.commit_restore()
        context.writer.close()
    return Receipt()


def _cut(data: bytes) -> Iterator[pb.BackupPiece]:
    for at in range(0, len(data), _PIECE_BYTES):
        yield pb.BackupPiece(data=data[at : at + _PIECE_BYTES])


async def _in_thread(
    pieces: Generator[pb.BackupPiece, None, None],
) -> AsyncIterator[pb.BackupPiece]:
    """Always in the same thread, as a reader of SQLite must be."""
    thread = ThreadPoolExecutor(1, "backup")
    try:
        while piece := await asyncio.wrap_future(thread.submit(next, pieces, None)):
            yield piece
    finally:
        thread.submit(pieces.close)
        thread.shutdown(wait=False)
