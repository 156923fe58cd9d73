"""The module's tests run from the repository's root, as the program's do."""

import os

import pytest


@pytest.fixture(autouse=True)
def in_root(root, monkeypatch):
    monkeypatch.chdir(root)


@pytest.fixture(scope="session")
def child_environment(root):
    """For other interpreters, which must find the module of this build."""
    return {**os.environ, "PYTHONPATH": str(root / "build/python")}
