import pytest

from rowel.model.errors import Cause, InvalidArgument
from rowel.model.features import matching_sets

# Each of eight nodes has another combination of the three features.
A, B, C = 0b11110000, 0b11001100, 0b10101010
NODES = {"a": A, "b": B, "c": C}


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [
        ("a", [A]),
        ("a,b", [A & B]),
        ("a|b&c", [(A | B) & C]),
        ("a&b|c", [A & B | C]),
        ("a|(b&c)", [A | B & C]),
        ("[a|b]", [A, B]),
        ("c&[a|b]", [A & C, B & C]),
        ("[a&b|c]", [A & B, C]),
        ("[(a|(b&c))|c]", [A | B & C, C]),
    ],
)
def test_matching(constraint, expected):
    assert matching_sets(constraint, NODES.__getitem__) == expected


@pytest.mark.parametrize(
    ("constraint", "why"),
    [
        *((text, "name is missing") for text in ("", "a&", "|a", "()", "[a|]")),
        ("(a", r"'\)' is missing"),
        ("[a|b", "']' is missing"),
        ("a b", "unexpected 'b'"),
        ("[a*2&b*1]", "not supported"),
        ("[a|b]&[b|c]", "one pair of brackets"),
        ("(" * 20 + "a" + ")" * 20, "nested"),
        pytest.param("a|" * 2000 + "a", "more than 2048", id="long"),
    ],
)
def test_refused(constraint, why):
    with pytest.raises(InvalidArgument, match=why) as refusal:
        matching_sets(constraint, NODES.__getitem__)
    assert refusal.value.cause is Cause.INVALID_FEATURE
