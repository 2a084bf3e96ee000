import pytest

from rowel.model.gpus import bound_gpus


@pytest.mark.parametrize(
    ("binding", "expected"),
    [
        ("", [[1, 2, 4]] * 3),
        ("verbose,closest", [[1, 2, 4]] * 3),
        ("single:2", [[1], [1], [2]]),
        ("per_task:2", [[1, 2], [1, 4], [2, 4]]),
        ("map_gpu:4*2,2", [[4], [4], [2]]),
        ("map_gpu:2,0", [[2], [1], [2]]),
        ("mask_gpu:0x16,9", [[1, 2, 4], [1], [1, 2, 4]]),
    ],
)
def test_a_task_is_bound_within_its_steps_gpus(binding, expected):
    assert [bound_gpus(binding, [1, 2, 4], task) for task in range(3)] == expected
