"""The frames between the launcher and the resident process, and output that is run again."""

import io
import os
import socket
import sys
import tempfile
from contextlib import suppress
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rowel.commands import launcher
from rowel.commands.launcher import MAX_FRAME_BYTES, frame, read_frame
from rowel.commands.resident.call import Request
from rowel.commands.resident.replay import RepeatedOutput

from support import residents

WORDS = st.binary(max_size=8).filter(lambda word: b"\0" not in word)


class Dribble:
    def __init__(self, data, most):
        self._data, self._most = io.BytesIO(data), most

    def recv(self, count):
        return self._data.read(min(count, self._most))


@given(
    st.lists(st.tuples(st.integers(0, 7), st.binary(max_size=300))), st.integers(1, 9), st.data()
)
def test_frames_arrive_whole_or_not_at_all(frames, most, data):
    sent = [frame(*each) for each in frames]
    cut = data.draw(st.integers(0, sum(map(len, sent))))
    peer, received = Dribble(b"".join(sent)[:cut], most), []
    with pytest.raises(ConnectionError):
        while True:
            received.append(read_frame(peer))
    whole = sum(sum(map(len, sent[: n + 1])) <= cut for n in range(len(sent)))
    assert received == frames[:whole]


def test_a_frame_past_the_limit_is_neither_sent_nor_read():
    with pytest.raises(ConnectionError, match="too long"):
        frame(0, bytes(MAX_FRAME_BYTES + 1))
    with pytest.raises(ConnectionError, match="too long"):
        read_frame(Dribble(b"\0" + (MAX_FRAME_BYTES + 1).to_bytes(4), 5))


@given(st.lists(WORDS), st.dictionaries(WORDS.filter(lambda name: b"=" not in name), WORDS))
def test_a_request_keeps_every_byte(words, variables):
    arguments = list(map(os.fsdecode, words))
    with (
        mock.patch.object(sys, "argv", ["path", *arguments]),
        mock.patch.object(launcher.posix, "environ", variables),
    ):
        request = Request.decode(launcher.Handover()._request(b"key", b"010", "sinfo"))
    assert request.words == ["sinfo", *arguments]
    assert request.environment == {os.fsdecode(k): os.fsdecode(v) for k, v in variables.items()}


@given(st.lists(st.sampled_from([b"", b"1", b"010", b"a=b", b"-1", b"\xff"]), max_size=10))
def test_any_other_bytes_are_a_request_or_are_refused(fields):
    with suppress(ValueError):
        assert Request.decode(b"\0".join(fields)).words


def test_nonsense_does_the_resident_process_no_harm(regular):
    resident = regular.resident
    (path,) = residents.sockets(regular.folder)
    for nonsense in (frame(launcher.EXIT), frame(launcher.REQUEST, b"x"), b"\0\xff\xff\xff\xff"):
        with socket.socket(socket.AF_UNIX) as peer:
            peer.connect(str(path))
            peer.sendall(nonsense)
            while (answer := read_frame(peer)[0]) == launcher.PULSE:
                pass
            assert answer == launcher.YOURSELF
    assert regular.resident == resident


def resumed(written, pieces):
    with tempfile.TemporaryFile() as file:
        with io.BufferedWriter(RepeatedOutput(file.fileno(), written), 4) as again:
            again.writelines(pieces)
        file.seek(0)
        return written + file.read()


@given(st.lists(st.text("ab \n", max_size=9).map(str.encode)), st.data())
def test_output_that_is_run_again_is_written_once(pieces, data):
    whole = b"".join(pieces)
    assert resumed(whole[: data.draw(st.integers(0, len(whole)))], pieces) == whole


def test_times_may_move_on_but_rows_may_not_shift():
    assert resumed(b"1 0:59\n", [b"1 10:00\n2 0:01\n"]) == b"1 0:59\n2 0:01\n"
    with pytest.raises(OSError, match="has since changed"):
        resumed(b"1 0:59\n", [b"2 0:01\n3 0:01\n"])
