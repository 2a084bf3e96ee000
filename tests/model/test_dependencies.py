import pytest

from rowel.model.dependencies import Condition, Dependency, Kind, parse_dependency
from rowel.model.errors import Cause, InvalidArgument


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("afterok:1:2,singleton", "afterok:1,afterok:2,singleton"),
        ("afterok:1?AfterNotOk:2", "afterok:1?afternotok:2"),
        ("after:1+5:2", "after:1+5,after:2"),
        ("aftercorr:1_*,afterany:2_0", "aftercorr:1_*,afterany:2_0"),
        ("afterburstbuffer:1", "afterany:1"),
        ("1,2,1", "afterany:1,afterany:2"),
    ],
)
def test_parse_print_and_read_back(text, shown):
    dependency = parse_dependency(text)
    assert str(dependency).replace("(unfulfilled)", "") == shown
    assert parse_dependency(str(dependency)) == dependency


@pytest.mark.parametrize("text", ["", "0"])
def test_no_dependency(text):
    assert parse_dependency(text) is None


@pytest.mark.parametrize(
    "text",
    [
        *("afterok", "afterok:", "afterok:1,", "afterok:0", "afterok:x", "afterok:1+5", "1:2"),
        *("singleton:1", "before:1", "after:1,after:2?after:3", "afterok:1(failed)2"),
    ],
)
def test_refused(text):
    with pytest.raises(InvalidArgument) as refusal:
        parse_dependency(text)
    assert refusal.value.cause is Cause.DEPENDENCY


def test_one_failure_is_hopeless_only_when_all_are_needed():
    conditions = (Condition(Kind.AFTER_OK, 1, failed=True), Condition(Kind.AFTER_OK, 2))
    assert Dependency(conditions).hopeless
    assert not Dependency(conditions, any_one=True).hopeless
