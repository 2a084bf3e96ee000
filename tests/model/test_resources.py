import pytest

from rowel.model.errors import Cause, InvalidArgument
from rowel.model.resources import format_counted, parse_gres, parse_licenses


@pytest.mark.parametrize(
    ("parse", "text", "expected"),
    [
        (parse_gres, "NONE", ""),
        (parse_gres, "gpu", "gpu:1"),
        (parse_gres, "gpu:a100", "gpu:a100:1"),
        (parse_gres, "gres/gpu:2080:2,gres:mps:0", "gpu:2080:2,mps:0"),
        (parse_gres, "gpu:1g.10gb", "gpu:1g.10gb:1"),
        (parse_gres, "gpu:1,gpu:2", "gpu:3"),
        (parse_gres, "scratch:4T", f"scratch:{4 << 40}"),
        (parse_licenses, "matlab*4;solver@db,ansys:2k", "matlab:4,solver@db:1,ansys:2048"),
    ],
)
def test_read(parse, text, expected):
    assert format_counted(parse(text)) == expected


@pytest.mark.parametrize(
    "text", ["gpu:", ":1", "gpu:-1", "gpu:a:b", "gpu 1", "gpu:" + "9" * 20, "gpu:600T,gpu:600T"]
)
@pytest.mark.parametrize(
    ("parse", "cause"), [(parse_gres, Cause.INVALID_GRES), (parse_licenses, Cause.INVALID_LICENSE)]
)
def test_refused(parse, cause, text):
    with pytest.raises(InvalidArgument) as refusal:
        parse(text)
    assert refusal.value.cause is cause
