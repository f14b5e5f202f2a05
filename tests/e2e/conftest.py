"""Fixtures for end-to-end tests: the built program on a laptop, against a real sshd and Slurm.

    /usr/bin/python3 -m pytest tests/e2e/sync/test_push.py [-k NAME] [-n auto]

    def test_an_edit_arrives(project, via):       # runs twice: through the helper, and SFTP alone
        project.write({"src/a.py": "1", "empty/": None})
        project.run("push")                       # fails the test unless it exits 0
        assert_same_tree(project.local, project.remote)

    @pytest.mark.cluster(shell="/bin/tcsh", sshd_config="MaxSessions 1")
    def test_a_missing_file_is_named(laptop, cluster):
        assert "nothing" in laptop.run("ls", "cluster:nothing", status=1).stderr

$CCSYNC_BUILD names the build folder (default build/). $CCSYNC_KEEP=1 keeps each test's files.

A test's own code, the program and the cluster's account all have one unprivileged user id, whoever
started pytest. So plain pathlib and subprocess calls work on either side and meet real permissions.
When a test ends, so does every process that it started, and any sanitizer report fails it.
"""

import signal
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

pytest.register_assert_rewrite("harness")

from harness import Cluster, Laptop, Project, Relay, Slurm  # noqa: E402
from harness.accounts import PRIVILEGED, as_user  # noqa: E402
from harness.sandbox import Sandbox, Workspace  # noqa: E402
from logins import set_up  # noqa: E402


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as failed")


def pytest_configure() -> None:
    """A run in the background or under nohup ignores these, and so would the program."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if item.get_closest_marker("root") and not PRIVILEGED:
            item.add_marker(pytest.mark.skip(reason=f"{item.name} needs root"))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> Iterator[None]:
    report = (yield).get_result()
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
        report.longrepr = f"skipped under --no-skips: {report.longrepr}"
    if report.failed and report.when == "call":
        for log in item.funcargs["sandbox"].root.glob("*/sshd.log"):
            report.sections.append((str(log), log.read_text(errors="replace")[-1500:]))


@pytest.fixture(scope="session", autouse=True)
def workspace() -> Iterator[Workspace]:
    with Workspace() as made, as_user():
        yield made


@pytest.fixture(autouse=True)
def sandbox(workspace: Workspace, request: pytest.FixtureRequest) -> Iterator[Sandbox]:
    """This test's folder and processes."""
    made = Sandbox(workspace, may_use_root=bool(request.node.get_closest_marker("root")))
    yield made
    made.close()


@pytest.fixture
def tmp_path(sandbox: Sandbox) -> Path:
    """Replaces pytest's own, which the unprivileged user could not enter."""
    return sandbox.folder("tmp")


@pytest.fixture
def tmpfs(sandbox: Sandbox) -> Callable[..., Path]:
    """tmpfs(folder, size="1m", inodes=None, options=""): see Sandbox.tmpfs. Needs the root mark."""
    return sandbox.tmpfs


@pytest.fixture
def make_laptop(sandbox: Sandbox) -> Callable[..., Laptop]:
    """make_laptop("desktop"): another machine, with its own keeper. It knows every cluster."""
    return lambda name: Laptop(sandbox, name)


@pytest.fixture
def laptop(sandbox: Sandbox) -> Laptop:
    return Laptop(sandbox, "laptop")


@pytest.fixture
def make_cluster(sandbox: Sandbox) -> Callable[..., Cluster]:
    """make_cluster("other", **options): another login node, under that ssh alias."""
    return lambda host="cluster", **options: Cluster(sandbox, host, **options)


@pytest.fixture(params=["helper", "sftp"])
def via(request: pytest.FixtureRequest) -> str:
    """Runs a test twice. For "sftp", the `cluster` fixture allows SFTP and nothing else."""
    return request.param


@pytest.fixture(params=["libssh2", "ssh"])
def transport(laptop: Laptop, request: pytest.FixtureRequest) -> str:
    """Runs a test twice, with each transport forced in the laptop's settings."""
    set_up(laptop, transport=request.param)
    return request.param


@pytest.fixture
def libssh2_leaks(laptop: Laptop) -> None:
    """Excuses its loss of an ECDSA key file's number, of method lists, and of a rekeyed host key."""
    path = laptop.home / "leaks"
    path.write_text("leak:libssh2.so\nleak:libcrypto.so\n")
    laptop.env["LSAN_OPTIONS"] = f"suppressions={path}:print_suppressions=0"


@pytest.fixture
def cluster(sandbox: Sandbox, request: pytest.FixtureRequest) -> Cluster:
    """The login node with the alias "cluster". Takes options from @pytest.mark.cluster(...)."""
    options: dict[str, Any] = {}
    for mark in reversed(list(request.node.iter_markers("cluster"))):
        options.update(mark.kwargs)
    if "via" in request.fixturenames and request.getfixturevalue("via") == "sftp":
        options["access"] = "sftp"
    return Cluster(sandbox, "cluster", **options)


@pytest.fixture
def relay(cluster: Cluster) -> Relay:
    """Sends the alias "cluster" through a relay that counts, cuts and freezes."""
    return cluster.add_relay()


@pytest.fixture
def project(laptop: Laptop, cluster: Cluster, request: pytest.FixtureRequest) -> Project:
    """An empty project after `ccsync init cluster --group def-prof`, so with a warm keeper."""
    if "relay" in request.fixturenames:
        request.getfixturevalue("relay")
    return Project(laptop, cluster)


@pytest.fixture(scope="session")
def shared_slurm(workspace: Workspace) -> Iterator[Slurm]:
    with Slurm(workspace) as made:
        yield made


@pytest.fixture
def slurm(shared_slurm: Slurm, cluster: Cluster) -> Iterator[Slurm]:
    """A Slurm with default settings for `cluster`.

    It serves one test at a time and its queue starts empty, but it remembers earlier tests' jobs.
    """
    cluster.attach(shared_slurm)
    yield shared_slurm
    shared_slurm.reset()


@pytest.fixture
def make_slurm(sandbox: Sandbox) -> Callable[..., Slurm]:
    """make_slurm(cluster, min_job_age=2): a private Slurm, with tests/lab/slurm-lab's settings."""

    def make(cluster: Cluster, **settings: object) -> Slurm:
        made = sandbox.cleanup.enter_context(Slurm(sandbox.workspace, **settings))
        cluster.attach(made)
        return made

    return make
