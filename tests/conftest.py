import os
import pwd
import signal

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support")

from support import residents  # noqa: E402
from support.cluster import Cluster  # noqa: E402

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    # A shell starts a background command with Ctrl-C ignored, and the commands would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    folder = residents.new_folder()
    os.environ["XDG_RUNTIME_DIR"] = str(folder)
    config.add_cleanup(lambda: residents.stop(folder))


@pytest.fixture
def cluster():
    with Cluster() as running:
        yield running


@pytest.fixture(scope="session")
def me():
    return pwd.getpwuid(os.geteuid()).pw_name
