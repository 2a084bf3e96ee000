import os
import pwd

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support")

from support.cluster import Cluster  # noqa: E402

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def cluster():
    with Cluster() as running:
        yield running


@pytest.fixture(scope="session")
def me():
    return pwd.getpwuid(os.geteuid()).pw_name
