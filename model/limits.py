"""The limits on input. docs/compatibility.md states them."""

from collections.abc import Mapping

from rowel.model.errors import InvalidArgument

# Stands for "no limit" among durations, counts and sizes, and compares as the greatest.
UNLIMITED = 1 << 50

MAX_COUNT = (1 << 31) - 1
MAX_DURATION = 100 * 366 * 86400
MAX_MEGABYTES = 1 << 40
LAST_TIME = 253_370_764_800  # the start of the year 9999, which every zone can still print

MAX_HOSTS = 1 << 18
MAX_NAME_LENGTH = 1024
MAX_TEXT_LENGTH = 1 << 16
MAX_SCRIPT_BYTES = 4 << 20
MAX_ENVIRONMENT_BYTES = 4 << 20
MAX_ARRAY_SIZE = 4_000_001
MAX_FORMAT_WIDTH = 1 << 17
MAX_INCLUDE_DEPTH = 16
MAX_MESSAGE_BYTES = 32 << 20

# In one request.
MAX_REQUEST_BYTES = 4 << 20
MAX_SUBMISSION_BYTES = MAX_SCRIPT_BYTES + MAX_ENVIRONMENT_BYTES + (1 << 20)
MAX_REQUEST_VALUES = 600_000
MAX_LIST_ITEMS = MAX_HOSTS
MAX_JOB_IDS = 1 << 17
MAX_DENIED_JOBS = 5000
MAX_EDIT_ITEMS = 1 << 16
MAX_COLUMNS = 1024
MAX_SUBMISSIONS = 64
MAX_SORT_KEYS = 64
MAX_TASK_ROWS = 1_000_000

# For one user at a time.
MAX_OPEN_CALLS = 1 << 14
MAX_OPEN_BYTES = 256 << 20
MAX_OPEN_LISTINGS = 64
MAX_SILENT_CONNECTIONS = 512


def check_text(what: str, text: str, limit: int = MAX_TEXT_LENGTH) -> None:
    if len(text) > limit:
        raise InvalidArgument(f"{what} is longer than {limit} characters")
    if "\0" in text:
        raise InvalidArgument(f"{what} holds a NUL character")


def check_name(what: str, name: str) -> None:
    """Names stand in comma-separated lists and in lines of Key=Value words."""
    check_text(what, name, MAX_NAME_LENGTH)
    if not name or not name.isprintable() or " " in name or "," in name:
        raise InvalidArgument(f"{what} {name!r} is empty or holds a space, comma or control code")


def check_texts(owner: str, fields: Mapping[str, object]) -> None:
    for name, value in fields.items():
        if isinstance(value, str):
            check_text(f"{owner}'s {name}", value)
