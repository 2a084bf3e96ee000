import pytest

from rowel.model.errors import InvalidArgument
from rowel.model.sizes import format_size, parse_size


@pytest.mark.parametrize(
    ("text", "megabytes"),
    [("0", 0), ("500", 500), ("512MB", 512), ("4g", 4096), ("1500K", 2), ("2T", 2 << 20)],
)
def test_parse(text, megabytes):
    assert parse_size(text) == megabytes


@pytest.mark.parametrize(
    "text", ["", "G", "1.5G", "4GiB", "100B", "-1", "1 G", "1\N{KELVIN SIGN}", "9999999T"]
)
def test_refused(text):
    with pytest.raises(InvalidArgument):
        parse_size(text)


@pytest.mark.parametrize(
    ("megabytes", "text"),
    [
        (0, "0"),
        (512, "512M"),
        (1536, "1.50G"),
        (2000, "2000M"),
        (1 << 20, "1T"),
        (1 << 50, "1024E"),
    ],
)
def test_format(megabytes, text):
    assert format_size(megabytes) == text


def test_without_conversion_sizes_stay_in_megabytes():
    assert format_size(2048, convert=False) == "2048M"
