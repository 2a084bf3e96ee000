import json
import logging

import pytest

from rowel.commands.rowel import logs
from rowel.model.errors import InvalidArgument

HOSTILE = 'a"\n2030-01-01 controller INFO forged\x1b[2J\u2028\udcff'


def written(monkeypatch, kind):
    monkeypatch.setenv(logs.VARIABLE, kind)
    event = {"msg": "job %s", "args": (HOSTILE,), "levelname": "INFO", "facts": {"uid": 7}}
    return logs.formatter("controller").format(logging.makeLogRecord(event))


def test_a_name_cannot_forge_a_line_of_text(monkeypatch):
    line = written(monkeypatch, "")
    assert line.endswith(
        r'controller INFO job a"\n2030-01-01 controller INFO forged\x1b[2J\u2028\udcff'
    )


def test_json_keeps_a_name_whole_on_one_line(monkeypatch):
    line = written(monkeypatch, "json")
    event = json.loads(line)
    assert line.isascii() and line.isprintable()
    assert (event["message"], event["uid"], event["level"]) == (f"job {HOSTILE}", 7, "info")


def test_another_format_is_refused(monkeypatch):
    with pytest.raises(InvalidArgument, match="neither text nor json"):
        written(monkeypatch, "xml")
