import pytest
from ClusterShell.NodeSet import NodeSet
from hypothesis import given
from hypothesis import strategies as st

from rowel.model.errors import Cause, InvalidArgument
from rowel.model.hostlist import expand, fold, in_order
from rowel.model.limits import MAX_HOSTS

names = st.lists(st.text("ab-019", min_size=1, max_size=5), max_size=20)


@st.composite
def brackets(draw):
    width = draw(st.integers(1, 3))
    spans = draw(
        st.lists(st.tuples(st.integers(0, 120), st.integers(0, 4)), min_size=1, max_size=3)
    )
    return "[" + ",".join(f"{low:0{width}}-{low + more:0{width}}" for low, more in spans) + "]"


@st.composite
def patterns(draw):
    numbered = draw(st.lists(brackets(), min_size=1, max_size=2))
    return "".join(map("".join, zip(("rack", "n"), numbered, strict=False))) + draw(
        st.sampled_from(["", "-ib"])
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        ("a[1-3,7]", "a1 a2 a3 a7"),
        ("a[08-11]", "a08 a09 a10 a11"),
        ("a[8-11]", "a8 a9 a10 a11"),
        ("a[001-3]", "a001 a002 a003"),
        ("a[1,01,001]", "a1 a01 a001"),
        ("a[3,1,1]", "a3 a1 a1"),
        ("r[1-2]n[01-02]", "r1n01 r1n02 r2n01 r2n02"),
        ("a[1-2].example.org,b", "a1.example.org a2.example.org b"),
        ("a1 a2,,\na3,", "a1 a2 a3"),
    ],
)
def test_expand(text, expected):
    assert expand(text) == expected.split()


@pytest.mark.parametrize(
    ("hosts", "expected"),
    [
        ("", ""),
        ("a1", "a1"),
        ("a3 a1 a2", "a[3,1-2]"),
        ("a9 a10", "a[9-10]"),
        ("a099 a100", "a[099-100]"),
        ("a1 a02 a3", "a[1,02,3]"),
        ("a a1 a2 a", "a,a[1-2],a"),
        ("a1-ib a2-ib", "a1-ib,a2-ib"),
        ("r1n1 r1n2 r2n1", "r1n[1-2],r2n1"),
    ],
)
def test_fold(hosts, expected):
    assert fold(hosts.split()) == expected


def test_numbers_sort_by_value_and_less_padding_comes_first():
    hosts = expand("r10n1,a10,r9n1,a02,a3,a3,a")
    assert in_order(hosts) == ("a", "a3", "a02", "a10", "r9n1", "r10n1")


@given(names)
def test_folding_loses_neither_order_nor_repeats(hosts):
    assert expand(fold(hosts)) == hosts


@given(names)
def test_the_order_does_not_depend_on_the_input(hosts):
    assert in_order(hosts) == in_order(reversed(hosts))


@given(patterns())
def test_clustershell_agrees(pattern):
    hosts = set(NodeSet(pattern))
    assert set(expand(pattern)) == hosts
    assert set(NodeSet(fold(in_order(hosts)))) == hosts


@pytest.mark.parametrize(
    "text", ["a[3-1]", "a[1-", "a1]", "a[]", "a[1,]", "a[x]", "a[[1]]", "a[1-2-3]", "a[-1]", "a[٣]"]
)
def test_malformed_lists_are_refused(text):
    with pytest.raises(InvalidArgument) as refusal:
        expand(text)
    assert refusal.value.cause is Cause.INVALID_NODE_NAME


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (f"a[0-{MAX_HOSTS}]", "more than 262144 hosts"),
        ("a[1-999999999999999999]", "more than 262144 hosts"),
        ("a[1-999]b[1-999]c[1-999]", "more than 262144 hosts"),
        ("a" * 1025, "longer than 1024"),
        ("[999999999999999999]" * 60, "longer than 1024"),
        ("[000000000000000001]" * 50 + "[1-200000]", "its names take more than"),
    ],
    ids=lambda text: text[:25],
)
def test_limits_are_checked_before_expanding(text, why):
    with pytest.raises(InvalidArgument, match=why):
        expand(text)
