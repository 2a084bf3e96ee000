from rowel.formatting.style import Style
from rowel.formatting.timeline import Chart
from rowel.model.calendar import Kind, Span

HOUR = 3600
NOON = 2_064_312_000  # 1 June 2035


def drawn(cpus, spans, width=43, rows=24):
    chart = Chart(cpus, Style(NOON), 10 * HOUR, width, rows)
    for kind, name, start, end, *rest in spans:
        chart.add(Span(kind, name, NOON + start * HOUR, NOON + end * HOUR, *rest))
    return [line.plain.rstrip() for line in chart.lines()]


def test_a_row_for_each_node():
    spans = [
        (Kind.RUNNING, "train", -1, 4, ("n1",), "7", 8),
        (Kind.RUNNING, "small", -1, 1, ("n2",), "8", 2),
        (Kind.PLANNED, "wide", 4, 6, ("n1", "n2"), "9", 16),
        (Kind.MAINTENANCE, "works", 7, 9, ("n1", "n2", "n3")),
        (Kind.UNAVAILABLE, "fan", 0, 10, ("n3",)),
    ]
    assert drawn(dict.fromkeys(("n1", "n2", "n3"), 8), spans) == [
        "   Jun 1",
        "   12:00       15:00       18:00",
        "   ┬───────────┬───────────┬───────────────",
        "n1 █ 7 train ██████░ 9 ░░░░····AAAAAAAA····",
        "n2 ▂▂▂▂············░ 9 ░░░░····AAAAAAAA····",
        "n3 xxxxxxxxxxxxxxxxxxxxxxxxxxxxAAAAAAAAxxxx",
        "",
        "▂▅█ running   ░ planned",
        "x out of service   A works (maintenance)",
        "A column is 15 min.",
    ]


def test_ten_thousand_nodes_share_a_screen():
    names = [f"n{number:05}" for number in range(10_000)]
    spans = [(Kind.RUNNING, "job", 0, 5, (name,), "1", 64) for name in names[:5000:2]]
    spans += [(Kind.RESERVATION, f"r{n}", 6, 8, tuple(names[n::200])) for n in range(100)]
    lines = drawn(dict.fromkeys(names, 64), spans, width=80, rows=20)
    assert max(map(len, lines)) <= 80
    assert lines[3].startswith("n[00000-00499] ▄▄▄▄")
    assert lines[22].startswith("n[09500-09999] ····")
    assert "# 75 more reservations" in lines[-2]
    assert len(lines) < 35


def test_a_name_cannot_steer_the_terminal():
    lines = drawn({"n1": 1}, [(Kind.RUNNING, "\x1b[2J[red]", 0, 9, ("n1",), "1", 1)])
    assert r"█ 1 \x1b[2J[red] █" in lines[3]
