import signal

import pytest

from rowel.model import values
from rowel.model.errors import InvalidArgument
from rowel.model.limits import UNLIMITED
from rowel.model.signals import parse_signal


@pytest.mark.parametrize(
    ("parse", "text", "expected"),
    [
        (values.parse_integer, "+007", 7),
        (values.parse_count, "2k", 2048),
        (values.parse_count, "1M", 1 << 20),
        (values.parse_limit, "Infinite", UNLIMITED),
        (values.parse_count_range, "3", (3, 3)),
        (values.parse_count_range, "2-1k", (2, 1024)),
        (values.parse_yes_no, "Yes", True),
        (values.parse_yes_no, "0", False),
        (values.split_list, ",a,,b c,", ("a", "b c")),
        (parse_signal, "usr1", signal.SIGUSR1),
        (parse_signal, "SIGTERM", signal.SIGTERM),
        (parse_signal, "9", signal.SIGKILL),
    ],
)
def test_read(parse, text, expected):
    assert parse(text) == expected


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        *((values.parse_integer, text) for text in ("", "-1", "1_0", " 1", "٣", "2147483648")),
        *((values.parse_count, text) for text in ("k", "2g", "1kb")),
        *((values.parse_count_range, text) for text in ("0", "4-2", "2-", "-2", "1-2-3")),
        (values.parse_yes_no, "maybe"),
        *((parse_signal, text) for text in ("", "0", "65", "SIG_DFL", "-9")),
    ],
)
def test_refused(parse, text):
    with pytest.raises(InvalidArgument):
        parse(text)


@pytest.mark.parametrize("text", ["big", "9999999999k"])
def test_a_refused_count_is_quoted_whole(text):
    with pytest.raises(InvalidArgument, match=f"'{text}'"):
        values.parse_count(text)
