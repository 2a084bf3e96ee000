import pytest

from rowel.model.edits import ListEdit
from rowel.model.errors import InvalidArgument


@pytest.mark.parametrize(
    ("sign", "text", "expected"),
    [
        ("", "c,c", "c"),
        ("", "", ""),
        ("+", "c,a", "a b c"),
        ("+", "", "a b"),
        ("-", "a,z", "b"),
        ("", "+c,-a", "b c"),
        ("", "+n[1-2,4],+x-1", "a b n[1-2,4] x-1"),
    ],
)
def test_applied(sign, text, expected):
    assert ListEdit.parse(text, sign).applied_to("ab") == tuple(expected.split())


@pytest.mark.parametrize("text", ["a,+b", "-a,b", "+", "+a,-"])
def test_refused(text):
    with pytest.raises(InvalidArgument):
        ListEdit.parse(text)
