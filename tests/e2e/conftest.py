"""Fixtures for the end-to-end tests, which run the built programs on real hosts."""
import pytest

from harness import Hosts


@pytest.fixture(scope="session")
def hosts(tmp_path_factory):
    return Hosts(tmp_path_factory.mktemp("hosts"))


@pytest.fixture(autouse=True)
def in_scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
