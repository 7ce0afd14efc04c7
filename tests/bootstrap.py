"""A pytest plugin, loaded before pytest-django: starts real PostgreSQL and Redis in a scratch data folder."""

import os
import tempfile
from contextlib import ExitStack

import pytest

from herdid.services.installation import Installation


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(early_config):
    if "PYTEST_XDIST_WORKER" in os.environ:  # two processes with a thread for each core slow each other fivefold
        os.environ["OMP_NUM_THREADS"] = str(max(1, os.cpu_count() // 2))
    stack = ExitStack()
    early_config.add_cleanup(stack.close)
    os.environ["HERDID_DATA_DIR"] = stack.enter_context(tempfile.TemporaryDirectory(prefix="herdid-tests-"))
    for variable in ("DATABASE_URL", "REDIS_URL"):  # never a developer's own servers
        os.environ.pop(variable, None)
    stack.enter_context(Installation())
    return (yield)
