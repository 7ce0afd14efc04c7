"""A pytest plugin, loaded before pytest-django: starts real PostgreSQL and Redis in a scratch data folder."""

import os
import tempfile
from contextlib import ExitStack

import pytest

from herdid.services.installation import Installation


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(early_config):
    stack = ExitStack()
    early_config.add_cleanup(stack.close)
    os.environ["HERDID_DATA_DIR"] = stack.enter_context(tempfile.TemporaryDirectory(prefix="herdid-tests-"))
    for variable in ("DATABASE_URL", "REDIS_URL"):  # never a developer's own servers
        os.environ.pop(variable, None)
    stack.enter_context(Installation())
    return (yield)
