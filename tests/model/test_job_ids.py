import pytest

from rowel.model.errors import InvalidArgument
from rowel.model.job_ids import JobId, split_job_ids


@pytest.mark.parametrize(
    ("text", "expected", "shown"),
    [
        ("12", JobId(12), "12"),
        ("12_0", JobId(12, "0"), "12_0"),
        ("12_*", JobId(12), "12"),
        ("12_[03]", JobId(12, "3"), "12_3"),
        ("12_[5,0-2%2]", JobId(12, "0-2,5"), "12_[0-2,5]"),
        ("12.batch", JobId(12, "", "batch"), "12.batch"),
        ("12_3.00", JobId(12, "3", "0"), "12_3.0"),
    ],
)
def test_parse_and_print(text, expected, shown):
    assert JobId.parse(text) == expected
    assert str(expected) == shown


@pytest.mark.parametrize(
    "text", ["", "0", "-1", "4294967296", "12_", "12.", "12_[]", "12_[3-1]", "12_1-3", "12x"]
)
def test_refused(text):
    with pytest.raises(InvalidArgument):
        JobId.parse(text)


def test_a_list_is_not_split_inside_brackets():
    assert split_job_ids("1,2_[3,4] 5,,6_[7") == ["1", "2_[3,4]", "5", "6_[7"]
