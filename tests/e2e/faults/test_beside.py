"""A push while a pull is under way."""

import os
from contextlib import contextmanager

import pytest

from harness.processes import wait_until

pytestmark = pytest.mark.root


@contextmanager
def stuck_pull(pull, *paths):
    """Enters the block while the laptop's disk keeps a pull from finishing its file `big`."""
    disk = pull.target_disk()
    with disk.trap("write", "*.part", offset=1 << 20):
        running = pull.laptop.start("pull", *paths)
        wait_until(disk.sprung.exists)
        yield running


def test_a_push_goes_ahead_beside_a_pull_and_neither_forgets_anything(project, pull):
    project.write({"a": "1", "gone": "1"})
    project.run("push")
    project.write({"same/x": "1"})
    project.write_remote({"out/big": os.urandom(3 << 20), "same/x": "1"})
    with stuck_pull(pull, "out", "a", "same") as running:
        (pull.target / "gone").unlink()
        pull.write_target({"a": "22", "new": "1"})
        project.run("push", "a", "new", "gone", timeout=10)
        assert (project.remote / "a").read_text() == "22" and running.process.poll() is None
    running.wait()

    # Each of these would be a conflict if its row had been lost.
    pull.write_target({"a": "333", "new": "22", "same/x": "22"})
    project.write_remote({"out/big": "newer"})
    project.run("pull", "out")
    assert project.run("push", "--json").json()["totals"]["updated"] == 3


def test_a_result_that_is_on_its_way_stays_one_when_the_pull_is_killed(project, pull):
    project.run("push")
    project.write_remote({"out/big": os.urandom(3 << 20)})
    with stuck_pull(pull, "out") as running:
        pull.write_target({"a": "1"})
        assert project.run("push", "--json", timeout=10).json()["totals"]["new"] == 1
        running.process.kill()
    running.wait(None)
    assert project.run("pull", "out", "--json").json()["totals"]["new"] == 1
    assert not pull.partials()


def test_a_push_of_the_very_file_waits_for_the_pull(project, pull):
    project.write({"big": "1"})
    project.run("push")
    theirs = os.urandom(3 << 20)
    project.write_remote({"big": theirs})
    with stuck_pull(pull, "big") as running:
        push = project.laptop.start("push", "--force")
        assert b"waiting" in push.process.stderr.readline()
    running.wait()
    push.wait()
    assert (project.remote / "big").read_bytes() == (project.local / "big").read_bytes() == theirs
