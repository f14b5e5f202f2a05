"""Two checkouts with one destination."""

import os

import pytest

from harness import noise, read_tree, write_tree

from .sync import outcomes


@pytest.fixture
def desktop(push, make_laptop):
    """A second checkout. Both hold what was pushed, and this one pushed last."""
    files = {"a": "1", "b": "1", "c": "1"}
    other = make_laptop("desktop")
    write_tree(other.project, files)
    other.run("init", "cluster", "--group", push.cluster.group)
    push.begin(files)
    other.run("push")
    return other


def test_the_older_checkout_never_undoes_the_newer(push, desktop):
    push.run()
    desktop.sh("git init -q; git add .; ccsync push; printf 22 >a; git rm -qf b; printf n >new")
    desktop.run("push", "--force")
    push.remove("c")
    result = push.run(status=3, apart=["a", "b", "c"])
    assert outcomes(result) == {"a": "conflict", "b": "conflict", "c": "held"}
    assert read_tree(push.target) == {"a": "22", "c": "1", "new": "n"}


def test_an_edit_of_an_outdated_copy_is_a_conflict(push, desktop):
    desktop.sh("printf 2 >a")
    desktop.run("push")
    push.write({"a": "3"})
    push.run(status=3, apart=["a"], says=["another checkout"])
    push.run("--force")
    assert push.trash() == {"a": "2"}


@pytest.mark.root
@pytest.mark.parametrize("lead", [0, 7200, -7200])
def test_of_two_pushes_at_once_the_second_waits_its_turn(push, desktop, lead):
    disk = push.target_disk(lead=lead)
    push.run()
    push.write({"a": noise(2_000_000)})
    desktop.sh("printf 22 >a; printf n >new")
    with push.paused(disk, "write", "*.part", offset=1_000_000) as run:
        assert "another checkout" in desktop.run("push", "new", status=3).stderr
    run.finish()
    assert outcomes(desktop.run("push", "--json", status=3))["a"] == "conflict"


@pytest.mark.root
def test_a_push_that_another_overtakes_replaces_nothing(push, desktop):
    disk = push.source_disk()
    push.run()
    push.write({"a": "older"})
    desktop.sh("printf newer >a")
    with push.paused(disk, "open", "a") as run, run.meddling():
        overtook = desktop.run("push", "--force", "a", status=None).returncode == 0
    run.finish(status=3 if overtook else 0, apart=["a"] if overtook else [])


@pytest.mark.root
@pytest.mark.parametrize("lead", [7200, -7200])
def test_an_abandoned_lease_expires_by_the_disks_clock(push, lead):
    push.target_disk(lead=lead)
    push.begin({"a": "1"})
    lease = push.target / ".ccsync/lease"
    lease.symlink_to("ccsync-1-other")
    os.utime(lease, (lease.lstat().st_mtime - 90,) * 2, follow_symlinks=False)
    push.write({"b": "1"})
    push.run()


@pytest.mark.root
def test_two_commands_in_one_checkout_take_turns(push):
    disk = push.target_disk()
    push.begin({"a": "1"})
    push.write({"a": "22"})
    with push.paused(disk, "write", "*.part") as run:
        second = push.laptop.start("push", "--json")
    run.finish()
    assert second.wait().json()["items"] == []
