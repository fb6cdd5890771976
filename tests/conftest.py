import logging
import os
from pathlib import Path

import pytest
from hypothesis import settings

from wsis_jax.cli.app import main

os.environ.setdefault("JAX_PLATFORMS", "cpu")  # several processes run at once, and each would take most of a GPU
settings.register_profile("quick", max_examples=50, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache."""
    os.environ["WSIS_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and the independent scorer, beside the checkout."""
    if not (SHARED / "data").is_dir():
        pytest.skip("../shared is absent")
    return SHARED


@pytest.fixture
def wsis(capsys):
    """Run a command in this process, and give its exit code, stdout and stderr."""

    def run(*words):
        capsys.readouterr()
        code = main([str(word) for word in words])
        return code, *capsys.readouterr()

    yield run
    logging.getLogger("wsis_jax").handlers = []  # they write to this test's stderr
