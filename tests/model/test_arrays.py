import pytest
from hypothesis import given
from hypothesis import strategies as st

from rowel.model.arrays import TaskSet, parse_array
from rowel.model.errors import Cause, InvalidArgument

indexes = st.sets(st.integers(0, 30))
ranges = st.lists(
    st.tuples(st.integers(0, 60), st.integers(0, 15), st.integers(1, 4)), min_size=1, max_size=4
)


@pytest.mark.parametrize(
    ("text", "shown", "throttle"),
    [
        ("3", "3", 0),
        ("0-12:3", "0,3,6,9,12", 0),
        ("0-16:3", "0-15:3", 0),
        ("0-10:2", "0,2,4,6,8,10", 0),
        ("0-6:2,8-12:2", "0-12:2", 0),
        ("0,2,4-6", "0,2,4-6", 0),
        ("7,2,2,1", "1-2,7", 0),
        ("1,2,", "1-2", 0),
        ("1-100%10", "1-100", 10),
        ("[1-3%2]", "1-3", 2),
        ("[1-3]%2", "1-3", 2),
        ("2000001-4000000,0-2000000", "0-4000000", 0),
    ],
)
def test_parse_and_print(text, shown, throttle):
    tasks, limit = parse_array(text)
    assert (str(tasks), limit) == (shown, throttle)


@pytest.mark.parametrize(
    "text",
    [
        *("", ",", "3-1", "1-3:0", "5:2", "1 2", "-1", "a", "1%", "1%x", "%2", "1%2%3"),
        *("4000001", "0-9999999999", "0-3999999:3,1-3999999:3"),
    ],
)
def test_refused(text):
    with pytest.raises(InvalidArgument) as refusal:
        parse_array(text)
    assert refusal.value.cause is Cause.INVALID_ARRAY


@given(ranges)
def test_the_same_indexes_give_the_same_value_however_they_are_written(written):
    text = ",".join(f"{low}-{low + more}:{step}" for low, more, step in written)
    expected = {i for low, more, step in written for i in range(low, low + more + 1, step)}
    assert TaskSet.parse(text) == TaskSet.of(expected)


@given(indexes, indexes)
def test_it_behaves_as_a_set(ours, theirs):
    tasks, others = TaskSet.of(ours), TaskSet.of(theirs)
    assert (list(tasks), len(tasks)) == (sorted(ours), len(ours))
    assert {index for index in range(-1, 32) if index in tasks} == ours
    assert set(tasks.common(others)) == ours & theirs
    assert set(tasks.without(others)) == ours - theirs


@given(indexes.filter(bool))
def test_taking_the_first_task_leaves_a_set_that_prints_and_reads_back(left):
    tasks = TaskSet.of(left)
    for index in sorted(left):
        assert (tasks.first, tasks.last) == (index, max(left))
        assert str(tasks) == str(TaskSet.of(tasks))
        assert list(TaskSet.parse(str(tasks))) == list(tasks)
        tasks = tasks.without(TaskSet.of([index]))
    assert tasks.without(TaskSet.of([0])) == TaskSet()


@given(ranges, ranges)
def test_stepped_ranges_behave_as_sets(ours, theirs):
    tasks, others = (
        TaskSet.parse(",".join(f"{low}-{low + more}:{step}" for low, more, step in written))
        for written in (ours, theirs)
    )
    assert tasks.common(others) == TaskSet.of(set(tasks) & set(others))
    assert TaskSet.union([tasks, others]) == TaskSet.of(set(tasks) | set(others))
    assert list(tasks.without(others)) == sorted(set(tasks) - set(others))


def test_the_largest_arrays_are_cut_by_their_ranges():
    everything = TaskSet.parse("0-4000000")
    assert str(everything.without(TaskSet.parse("7,100-3000000"))) == "0-6,8-99,3000001-4000000"
    assert str(TaskSet.parse("0-4000000:4").common(TaskSet.parse("2-4000000:6"))) == "8-3999992:12"


def test_the_largest_arrays_are_joined_by_their_ranges():
    def union(*texts):
        return str(TaskSet.union(map(TaskSet.parse, texts), limited=True))

    assert union("0-3000000", "7", "10-2000000:5", "5-4000000") == "0-4000000"
    assert union("0-3000000:2", "6-4000000:2") == "0-4000000:2"
    with pytest.raises(InvalidArgument, match="overlap or have steps"):
        union("0-4000000:2", "0-4000000:3")


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("0-15:3", [0, 3, 6, 9, 12]),
        ("0-12:3", [0, 3, 6, 9, 12]),
        ("0-10:2", [0, 2, 4, 6, 8, 10]),
        ("0-12:2,20", [0, 2, 4, 6, 8, 10, 12, 20]),
        ("0-20", list(range(21))),
    ],
)
def test_like_slurms_squeue_leaves_out_the_last_task_of_the_step_form_alone(text, rows):
    assert list(TaskSet.parse(text).as_squeue_expands()) == rows
