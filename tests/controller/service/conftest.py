import pytest

from support.controller import Controller


@pytest.fixture
def controller(tmp_path, monkeypatch):
    with Controller(tmp_path, monkeypatch) as running:
        yield running
