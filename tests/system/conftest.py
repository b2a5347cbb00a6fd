import shutil
import sys

import pytest

from tests.support.windows_pc import current_exe

# So that no long file starts last, and runs alone while the other core waits.
LONGEST_FIRST = ("windows_gpu", "suite_on_windows", "linux", "windows_cpu", "doctor", "wsl", "interruptions", "docker")


def pytest_collection_modifyitems(config, items):
    places = {f"test_{name}": place for place, name in enumerate(LONGEST_FIRST)}
    if config.option.markexpr == "system":
        items.sort(key=lambda item: places.get(item.path.stem, len(places)))


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.system)
    item.add_marker(pytest.mark.skipif(sys.platform != "linux", reason="the system tests run on Debian"))


@pytest.fixture(scope="session")
def exe():
    return current_exe()


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    """For installations of several GB, which pytest would otherwise keep."""
    folder = tmp_path_factory.mktemp("s")
    yield folder
    shutil.rmtree(folder)
