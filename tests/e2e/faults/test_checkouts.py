"""Two checkouts with one destination."""

import os
import time

import pytest

from harness import noise, read_tree, wait_until, write_tree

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
    push.run(status=3, apart=["a"], says=["another copy of the project"])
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
        assert "another copy of the project" in desktop.run("push", "new", status=3).stderr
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
    age(lease, 90)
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


def age(link, seconds):
    os.utime(link, (link.lstat().st_mtime - seconds,) * 2, follow_symlinks=False)


@pytest.mark.root
@pytest.mark.parametrize("via", ["helper"])
def test_a_helper_that_loses_its_lease_stops(push, desktop):
    disk = push.target_disk()
    push.run()
    push.write({"a": noise(2_000_000)})
    desktop.sh("printf n >new")
    with push.paused(disk, "write", "*.part", offset=1_000_000) as run, run.meddling():
        age(push.target / ".ccsync/lease", 90)
        desktop.run("push", "new")
        second = int(time.time())
        wait_until(lambda: int(time.time()) > second)
    assert "another copy of the project" in run.command.wait(3).stderr
    assert (push.target / "a").read_text() == "1"


@pytest.mark.root
def test_of_two_checkouts_that_find_an_expired_lease_one_wins(push, desktop):
    disk = push.target_disk()
    push.run()
    lease = push.target / ".ccsync/lease"
    lease.symlink_to("ccsync-1-gone")
    age(lease, 90)
    push.write({"new": "1"})
    # It has seen that the lease is old, and is finding out the time, when the other takes it.
    with disk.trap("mkdir", ".ccsync/.ccsync-*.part"):
        command = push.laptop.start("push")
        wait_until(disk.sprung.exists)
        lease.unlink()
        lease.symlink_to("ccsync-1-winner")
    assert "another copy of the project" in command.wait(3).stderr
    assert os.readlink(lease) == "ccsync-1-winner" and not (push.target / "new").exists()


def test_a_takeover_holds_others_off_until_it_expires(push):
    push.begin({"a": "1"})
    lease, takeover = (push.target / ".ccsync" / name for name in ("lease", "takeover"))
    lease.symlink_to("ccsync-1-gone")
    takeover.symlink_to("ccsync-1-other")
    age(lease, 90)
    push.write({"new": "22"})
    assert "another copy of the project" in push.laptop.run("push", status=3).stderr
    age(takeover, 90)
    push.run()
    assert not takeover.is_symlink()


@pytest.mark.root
@pytest.mark.parametrize("via", ["sftp"])
@pytest.mark.parametrize("taken", [False, True])
def test_a_laptop_that_wakes_up_goes_on_only_if_the_lease_is_still_its_own(push, lab, taken):
    disk = push.target_disk()
    push.begin({"a": "1"})
    push.write({"a": noise(2_000_000)})
    lead = push.laptop.runtime / "lead"
    lab.warp(push.laptop, lead=lead)
    with disk.trap("write", "*.part", offset=1_000_000):
        command = push.laptop.start("push")
        wait_until(disk.sprung.exists)
        lead.symlink_to("90")
        if taken:
            (push.target / ".ccsync/lease").unlink()
    command.wait(3 if taken else 0)
    assert ((push.target / "a").stat().st_size == 1) == taken
