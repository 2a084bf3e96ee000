import pytest

from rowel.client.machine import ThisMachine
from rowel.model.conf.syntax import ConfError, read_lines
from rowel.model.errors import InvalidArgument


@pytest.fixture
def read(tmp_path):
    def read(main, others=None, folder="etc"):
        for name, content in {"slurm.conf": main, **(others or {})}.items():
            path = tmp_path / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_lines(str(tmp_path / folder / "slurm.conf"), ThisMachine())

    return read


def pairs(lines):
    return [pair for line in lines for pair in line.pairs]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  A=1\tB=2 # C=3", {"A": "1", "B": "2"}),
        ("A = 1 B =2 C= 3", {"A": "1", "B": "2", "C": "3"}),
        ('A="two words" B=""', {"A": "two words", "B": ""}),
        ("A= B=2 C=", {"A": "", "B": "2", "C": ""}),
        ("A=x=1,y=2", {"A": "x=1,y=2"}),
        ("A = x=1,y=2", {"A": "x=1,y=2"}),
        ('A=19"rack', {"A": '19"rack'}),
        (r"A=x\#1#2", {"A": "x#1"}),
        (r"A=x\\#1", {"A": "x\\"}),
        ("A=x,\\\ny \\  # why\n  B=2\\", {"A": "x,y", "B": "2"}),
        ("A=x\\\\\nB=2", {"A": "x\\", "B": "2"}),
        ("# a comment \\\nA=1", {"A": "1"}),
        ("A=1\N{NO-BREAK SPACE}B=2", {"A": "1", "B": "2"}),
        ("Include=1", {"Include": "1"}),
    ],
)
def test_pairs(read, text, expected):
    assert dict(pairs(read(text))) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(read, encoding, newline):
    lines = read(newline.join(["A=1 # größe", "", "B=2 \\", " C=3", "D=4"]).encode(encoding))
    assert [(line.number, line.pairs) for line in lines] == [
        (1, [("A", "1")]),
        (3, [("B", "2"), ("C", "3")]),
        (5, [("D", "4")]),
    ]


def test_includes_are_read_in_place_and_found_beside_their_includer(read):
    lines = read(
        'ClusterName=Lab\nINCLUDE %c.conf\ninclude "d/*.conf" # all\nInclude none/*\nZ=1',
        {"lab.conf": "A=1", "d/2.conf": "C=1", "d/1.conf": "Include more", "d/more": "\nB=1"},
        folder="etc[old]",
    )
    assert [line.kind for line in lines] == ["clustername", "a", "b", "c", "z"]
    assert lines[2].place.endswith("/d/more:2")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nA=x, y", "slurm.conf:2: expected Key=Value, found 'y'"),
        ('A="open', "slurm.conf:1: expected Key=Value"),
        ("Include", "slurm.conf:1: expected Key=Value"),
        ("\nInclude gone", "slurm.conf:2: cannot read .*gone: No such file"),
        ("Include bad", "bad:3: expected Key=Value, found 'oops'"),
        ("Include loop", "loop:1: .*slurm.conf includes itself"),
        ("Include ./slurm.conf", "slurm.conf:1: Include is nested more than 16 deep"),
        ("Include %c.conf", "slurm.conf:1: %c needs a ClusterName"),
        ("A=/données".encode("latin-1"), "slurm.conf:1: this line is not UTF-8"),
        ("A=x\N{ZERO WIDTH SPACE}", r"slurm.conf:1: .* invisible character U\+200B"),
        ("A=x\0", r"slurm.conf:1: .* U\+0000"),
    ],
)
def test_errors_name_the_file_the_line_and_the_cause(read, text, message):
    with pytest.raises(ConfError, match=message):
        read(text, {"bad": "\n\noops", "loop": "Include slurm.conf"})


def test_includes_cannot_multiply_without_end(read):
    files = {str(depth): f"Include {depth + 1}\n" * 10 for depth in range(12)} | {"12": ""}
    with pytest.raises(ConfError, match="more than 10000 files"):
        read("Include 0", files)


@pytest.mark.parametrize("repeated", [" ", "a", "\\\\", "a\\\n"])
def test_a_long_line_is_refused_without_backtracking(read, repeated):
    with pytest.raises(ConfError):
        read("A= " + repeated * 100_000 + ' "')


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(InvalidArgument, match="Is a directory"):
        read_lines(str(tmp_path), ThisMachine())
