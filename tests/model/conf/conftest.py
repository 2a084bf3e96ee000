import pytest

from rowel.client.machine import ThisMachine
from rowel.model.conf.config import read_config

ESSENTIALS = "StateSaveLocation=/state\nNodeName=n[1-4]\n"


@pytest.fixture
def load(tmp_path):
    """Reads a file that begins with these lines: the config, and what is listed as ignored."""

    def load(*lines):
        path = tmp_path / "slurm.conf"
        path.write_text("\n".join([*lines, ESSENTIALS]))
        config, ignored = read_config(str(path), ThisMachine())
        return config, [f"{each.place.rpartition(':')[2]}: {each.setting}" for each in ignored]

    return load
