import gc
import os

import pytest
from hypothesis import settings

# The tests start thousands of processes, each of which would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
pytest.register_assert_rewrite("tests.support")
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    # Each full collection would otherwise walk every module that the tests import.
    gc.freeze()


@pytest.fixture(autouse=True)
def _work_outside_the_checkout(tmp_path, monkeypatch):
    (tmp_path / "cwd").mkdir()
    monkeypatch.chdir(tmp_path / "cwd")


@pytest.fixture
def book(tmp_path):
    return tmp_path / "book"
