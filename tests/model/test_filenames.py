import pytest

from rowel.model.filenames import FileContext, default_output, expand_path

BATCH = FileContext(128, "fit", "alice")
TASK = FileContext(130, "/etc/%j", "bob", 128, 12, node="n03", node_index=1, step="0", rank=3)


@pytest.mark.parametrize(
    ("pattern", "context", "expected"),
    [
        (default_output(False), BATCH, "/work/slurm-128.out"),
        (default_output(True), TASK, "/work/slurm-128_12.out"),
        ("/logs/%x-%u", BATCH, "/logs/fit-alice"),
        ("%A_%a %J %s %N", BATCH, "/work/128_4294967294 128 batch %N"),
        ("%J %s %N %n %t %b", TASK, "/work/130.0 0 n03 1 3 2"),
        ("%4j %2t %5J %3s %9N", TASK, "/work/0130 03 00130.0 000 n03"),
        ("%00005j %20j", BATCH, "/work/00128 0000000128"),
        ("100%%j %z %", BATCH, "/work/100%j %z %"),
        (r"%j\%j", BATCH, "/work/%j%j"),
        (r"a\\%j", BATCH, r"/work/a\%j"),
        ("%x.out", TASK, "/work//etc/%j.out"),
    ],
)
def test_expand(pattern, context, expected):
    assert expand_path(pattern, "/work", context) == expected
