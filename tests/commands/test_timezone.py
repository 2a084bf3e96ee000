import os
import subprocess
from datetime import UTC, datetime
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rowel.commands.timezone import zone_of

BERLIN = files("tzdata").joinpath("zoneinfo/Europe/Berlin").read_bytes()
EVERY_HOUR_OF_2035 = range(2051222400, 2051222400 + 365 * 86400, 3600)
WINTER_AND_SUMMER = (2052444600, 2064297909)


def by_the_c_library(setting, instants):
    environment = {"PATH": os.environ["PATH"]} | ({} if setting is None else {"TZ": setting})
    lines = "".join(f"@{instant}\n" for instant in instants)
    command = ["date", "-f-", "+%FT%T"]
    return subprocess.check_output(command, input=lines, env=environment, text=True).split()


def by_rowel(setting, instants):
    zone = zone_of(setting)
    return [datetime.fromtimestamp(instant, zone).isoformat()[:19] for instant in instants]


@pytest.mark.parametrize(
    "setting",
    [
        "America/New_York",
        ":Australia/Lord_Howe",
        "EST5EDT,M3.2.0,M11.1.0",
        "AAA3BBB1,M10.1.0,M3.3.0/0",
        "IST-1GMT0,M10.5.0,M3.5.0/1",
        "IST-2IDT,M3.4.4/26,M10.5.0",
        "<-03>3<-02>,M3.5.0/-2,M10.5.0/-1",
        "AAA3BBB,J60,J300",
    ],
)
def test_clocks_change_when_the_c_library_says(setting):
    assert by_rowel(setting, EVERY_HOUR_OF_2035) == by_the_c_library(setting, EVERY_HOUR_OF_2035)


@pytest.mark.parametrize(
    "setting",
    [
        *(
            None,
            "",
            ":",
            "UTC",
            "Etc/GMT+5",
            "UTC+3",
            "IST-5:30",
            "<+03>-3",
            "CET-1CEST",
            "AAA3:15:20",
        ),
        *("Europe/Nowhere", "America", "zone.tab", "__init__/x", "/dev/null", "AB3", "+05:30"),
    ],
)
def test_offsets_agree_with_the_c_library(setting):
    assert by_rowel(setting, WINTER_AND_SUMMER) == by_the_c_library(setting, WINTER_AND_SUMMER)


@pytest.mark.parametrize("prefix", ["", ":"])
def test_a_file(tmp_path, prefix):
    (tmp_path / "zone").write_bytes(BERLIN)
    setting = f"{prefix}{tmp_path}/zone"
    assert by_rowel(setting, WINTER_AND_SUMMER) == ["2035-01-15T04:30:00", "2035-06-01T10:05:09"]


@pytest.mark.parametrize("length", [4, 50, 200, -10, -1])
def test_a_file_that_is_cut_short_means_utc(tmp_path, length):
    (tmp_path / "zone").write_bytes(BERLIN[:length])
    assert zone_of(f"{tmp_path}/zone") is UTC


@given(st.lists(st.sampled_from(["AAA", "24", "23", "M3.2.0", *"-+,:<>J90\n\udc80"]), max_size=8))
def test_any_rule_gives_a_usable_zone(pieces):
    zone = zone_of("AAA" + "".join(pieces))
    assert all(datetime.fromtimestamp(each, zone).timestamp() == each for each in WINTER_AND_SUMMER)


@pytest.mark.parametrize("setting", ["AAA24", "AAA-23BBB", "AAA3BBB24", "AAA3BBB-24,J1,J300"])
def test_an_offset_of_a_whole_day_is_passed_over(setting):
    assert [time[:4] for time in by_rowel(setting, WINTER_AND_SUMMER)] == ["2035", "2035"]
