"""Deltas over SFTP alone: only the change is sent, and only a file of our own is built upon."""

import os
import time

import pytest

from harness import noise

pytestmark = pytest.mark.cluster(access="sftp")

SIZE = 6_000_000
OLD = noise(SIZE, seed=1)
NEW = OLD[:1_000_000] + b"inserted" + OLD[1_000_000:5_900_000] + noise(100_000, seed=2)
SMALL = SIZE // 15


@pytest.fixture
def model(project, relay):
    """The cluster's copy of a file that was pushed, and has since changed here."""
    project.write({"model.pt": OLD})
    project.run("push")
    project.write({"model.pt": NEW})
    return project.remote / "model.pt"


def push(project, relay, *flags):
    with relay.measure() as traffic:
        project.run("push", *flags)
    assert (project.remote / "model.pt").read_bytes() == (project.local / "model.pt").read_bytes()
    assert not list(project.remote.glob(".*.part"))
    return traffic


def overwrite(path, offset, content, hidden=False):
    before = path.stat()
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)
    if hidden:
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_only_the_change_is_sent_time_after_time(project, relay, model):
    assert push(project, relay).total < SMALL
    project.write({"model.pt": NEW[3_000_000:] + NEW[:2_500_000]})
    assert push(project, relay).total < SMALL


def test_cp_sends_only_the_change(project, relay, cluster):
    for content in OLD, NEW:
        project.write({"model.pt": content})
        with relay.measure() as traffic:
            project.run("cp", "model.pt", f"cluster:{cluster.scratch}/")
    assert (cluster.scratch / "model.pt").read_bytes() == NEW
    assert traffic.total < SMALL


def test_an_edit_on_the_cluster_is_never_built_upon(project, relay, model):
    overwrite(model, 3_000_000, b"theirs")
    project.run("push", status=3)
    assert push(project, relay, "--force").up > SIZE


def test_a_file_that_somebody_else_dated_is_not_built_upon(project, relay, model):
    os.utime(model, (1e9, 1e9))
    assert push(project, relay).up > SIZE


@pytest.mark.parametrize("offset, length", [(0, 1), (3_000_000, 800_000)], ids=["start", "middle"])
def test_samples_find_a_hidden_edit(project, relay, model, offset, length):
    overwrite(model, offset, bytes(byte ^ 1 for byte in OLD[offset : offset + length]), hidden=True)
    assert push(project, relay).up > SIZE


def test_checksum_finds_any_hidden_edit(project, relay, model):
    overwrite(model, 3_000_000, b"theirs", hidden=True)
    push(project, relay, "--checksum", "--force")


def test_an_unreadable_old_version_is_replaced_whole(project, relay, model):
    model.chmod(0o200)
    project.run("push")
    model.chmod(0o600)
    assert model.read_bytes() == NEW


def test_an_edit_during_the_delta_is_kept(project, laptop, relay, model):
    relay.freeze(after=50_000)
    running = laptop.start("push", cwd=project.local)
    deadline = time.monotonic() + 20
    while not any(part.stat().st_size for part in project.remote.glob(".*.part")):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    overwrite(model, 3_000_000, b"theirs")
    relay.mend()
    running.wait(status=3)
    assert model.read_bytes() == OLD[:3_000_000] + b"theirs" + OLD[3_000_006:]


def test_a_cut_delta_is_made_good(project, relay, model):
    relay.cut(after=50_000)
    push(project, relay)


def test_holes_stay_holes(project, relay):
    project.write({"model.pt": OLD + bytes(32 << 20) + b"end"})
    project.run("push")
    project.write({"model.pt": NEW + bytes(32 << 20) + b"end"})
    assert push(project, relay).total < SIZE // 4
    assert (project.remote / "model.pt").stat().st_blocks * 512 < SIZE + 2_000_000


@pytest.mark.root
def test_a_full_disk_leaves_the_old_version(project, tmpfs):
    project.remote.mkdir(parents=True, exist_ok=True)
    tmpfs(project.remote, size="9m")
    project.write({"model.pt": OLD})
    project.run("push")
    project.write({"model.pt": NEW})
    project.run("push", status=1)
    assert (project.remote / "model.pt").read_bytes() == OLD
    assert not list(project.remote.glob(".*.part"))
