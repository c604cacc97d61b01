"""Fixtures for the tests of --push."""
import os

import pytest

from pyroscope import Pyroscope


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    for name in [name for name in os.environ if name.startswith("RTPROF_PUSH_")]:
        monkeypatch.delenv(name)


@pytest.fixture(name="server")
def server_fixture():
    with Pyroscope() as running:
        yield running
    assert running.violations == []
