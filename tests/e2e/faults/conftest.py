"""Fixtures for a checked sync, through the helper and through SFTP.

    def test_an_edit_arrives(sync):      # runs four times; `push` and `pull` give one direction
        sync.write({"a": "1"})
        sync.run()                       # makes all the checks of checks.py
"""

from collections.abc import Callable

import pytest

from harness import Project
from harness.sandbox import Sandbox, Workspace

from .lab import Lab
from .sync import Sync


@pytest.fixture(scope="session")
def lab(workspace: Workspace) -> Lab:
    return Lab(workspace)


@pytest.fixture
def make_sync(project: Project, via: str, sandbox: Sandbox, lab: Lab) -> Callable[[str], Sync]:
    return lambda way: Sync(project, way, sandbox, lab)


@pytest.fixture(params=["push", "pull"])
def sync(make_sync: Callable[[str], Sync], request: pytest.FixtureRequest) -> Sync:
    return make_sync(request.param)


@pytest.fixture
def push(make_sync: Callable[[str], Sync]) -> Sync:
    return make_sync("push")


@pytest.fixture
def pull(make_sync: Callable[[str], Sync]) -> Sync:
    return make_sync("pull")
