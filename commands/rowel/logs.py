"""The daemons' logs: a line to an event, as text or as JSON."""

import json
import logging
import os
from datetime import UTC, datetime
from typing import Any

from rowel.model.errors import InvalidArgument

VARIABLE = "ROWEL_LOG_FORMAT"


def configure(daemon: str, level: int = logging.INFO) -> None:
    """Code adds its own fields to an event with `extra={"facts": {...}}`."""
    handler = logging.StreamHandler()
    handler.setFormatter(formatter(daemon))
    logging.raiseExceptions = False  # a line that a full disk refuses is dropped
    logging.basicConfig(level=level, handlers=[handler])


def formatter(daemon: str) -> logging.Formatter:
    kinds = {"text": _Text, "json": _Json}
    wanted = os.environ.get(VARIABLE) or "text"
    if wanted not in kinds:
        raise InvalidArgument(f"{VARIABLE}={wanted!r} is neither text nor json")
    return kinds[wanted](daemon)


class _Text(logging.Formatter):
    """Nothing that a user has named can begin a line, or reach a terminal as a control code."""

    def __init__(self, daemon: str) -> None:
        super().__init__()
        self._daemon = daemon

    def format(self, record: logging.LogRecord) -> str:
        lines = [f"{self.formatTime(record)} {self._daemon} {record.levelname} "]
        lines[0] += record.getMessage()
        if record.exc_info:
            lines += self.formatException(record.exc_info).split("\n")
        return "\n    ".join(map(_escaped, lines))


class _Json(_Text):
    def format(self, record: logging.LogRecord) -> str:
        event: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "daemon": self._daemon,
            "message": record.getMessage(),
            **getattr(record, "facts", {}),
        }
        if record.exc_info:
            event["traceback"] = self.formatException(record.exc_info)
        return json.dumps(event, default=str)


def _escaped(text: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
