from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

SLOWEST = ("test_viewer.py", "test_resume.py")


def pytest_collection_modifyitems(items):
    """Begin with the slowest files, so that no worker is left to finish alone."""
    items.sort(key=lambda item: item.path.name not in SLOWEST)


@pytest.fixture(scope="session")
def robogen_data():
    """RoboGen's examples, and measurements of it. They are not ours to ship."""
    folder = Path(__file__).parents[2] / "shared" / "robogen"
    if not folder.is_dir():
        pytest.skip("RoboGen's reference data is not in ../shared/robogen")
    return folder
