import math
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

SLOWEST = ("test_viewer.py", "test_page.py", "test_resume.py", "test_processors.py")


def pytest_collection_modifyitems(items):
    """Begin with the slowest files, so that no worker is left to finish alone."""
    items.sort(key=lambda item: item.path.name not in SLOWEST)


@pytest.fixture(scope="session", autouse=True)
def _own_data_folder(tmp_path_factory):
    """So that the tests' Python files are not recorded among those that the developer trusts."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session", autouse=True)
def _workers_stay_threads():
    """So that what a test patches holds for all its work. The tests of workers undo this."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("evobot.executors.worker.SECONDS_AS_A_THREAD", math.inf)
        yield


@pytest.fixture(scope="module")
def browser():
    from tests.browser import chromium

    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def robogen_data():
    """RoboGen's examples, and measurements of it. They are not ours to ship."""
    folder = Path(__file__).parents[2] / "shared" / "robogen"
    if not folder.is_dir():
        pytest.skip("RoboGen's reference data is not in ../shared/robogen")
    return folder
