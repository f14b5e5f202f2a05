"""Previous versions, each side's clock, and the room that the trash takes."""

import os

import pytest

from faults.lab import Disk, Lab
from faults.sync import age_trash, trash
from harness import Link, noise, read_tree
from jobs_support import GATE, QUICK, await_text, script, submit

DAY = 24 * 3600


@pytest.fixture(scope="module")
def lab(workspace):
    return Lab(workspace)


def versions(project, *paths):
    return project.run("restore", "--json", "--list", *paths).json()["trash"]


def sizes(project, *paths):
    return [version["size"] for version in versions(project, *paths)]


def push_each(project, name, *contents):
    for content in contents:
        project.write({name: content})
        project.run("push")


def test_a_good_checkpoint_survives_an_empty_one(project, via):
    for content in ("weights", ""):
        project.write_remote({"best.pt": content})
        project.run("pull", "best.pt")
    project.run("restore", "best.pt")
    assert (project.local / "best.pt").read_text() == "weights"


@pytest.mark.parametrize("name", ["src/a.py", "d/a~1-2-3", "n" * 255], ids=["plain", "odd", "long"])
def test_what_a_push_replaces_is_linked_privately_and_restored(project, via, name):
    push_each(project, name, "one")
    inode = (project.remote / name).stat().st_ino
    push_each(project, name, "two")
    (version,) = versions(project)
    assert version["short_lived"] and (project.remote / version["stored_as"]).stat().st_ino == inode
    (folder,) = (project.remote / ".ccsync/previous").iterdir()
    assert folder.stat().st_mode & 0o077 == 0
    project.run("restore", name)
    assert (project.local / name).read_text() == "one"


def test_a_replaced_link_and_what_a_move_replaces_are_kept(project, via):
    project.write({"latest": Link("a"), "a": "first", "b": "second"})
    project.run("push")
    (project.local / "latest").unlink()
    (project.local / "a").rename(project.local / "b")
    project.write({"latest": Link("b")})
    project.run("push")
    project.run("restore", "latest", "b")
    assert read_tree(project.local) == {"latest": Link("a"), "b": "second"}


def test_an_older_version_is_restored_by_its_id(project):
    push_each(project, "a", "1", "22", "333")
    listed = versions(project, "a")
    assert [version["size"] for version in listed] == [2, 1]
    assert listed[1]["id"] in project.run("restore").stdout
    project.run("restore", "--id", listed[1]["id"], "a")
    assert (project.local / "a").read_text() == "1"
    assert "neither trash" in project.run("restore", "--id", "nothing", "a", status=1).stderr


def test_keeping_a_version_costs_no_round_trip(project, relay, via):
    def cost(tree):
        project.write(tree)
        with relay.measure() as traffic:
            project.run("push")
        return traffic.round_trips

    cost({"src/a": "1"})
    assert max(cost({"src/a": "22"}), cost({"src/a": "333"})) <= (2 if via == "helper" else 7)
    assert sizes(project) == [2, 1]


def test_previous_versions_go_after_a_day_by_the_clusters_clock(project, via, lab):
    push_each(project, "d/good", "x" * 100, "", "y", "z")
    push_each(project, "d/code", "1", "22", "333")
    lab.warp(project.laptop, 2 * DAY)
    project.run("push")
    assert sizes(project, "d/good") == [1, 100] and sizes(project, "d/code") == [2]
    lab.warp(project.laptop, 4 * DAY)
    age_trash(project.remote, 2 * DAY)
    project.run("push")
    assert os.listdir(project.remote / ".ccsync/previous") == []


def test_previous_versions_take_at_most_a_gigabyte(project):
    for tail in (b"1", b"22"):
        for name in ("a", "b"):
            project.write_remote({name: b""})
            with (project.remote / name).open("r+b") as file:
                file.seek(510_000_000)
                file.write(tail)
            project.run("pull", name)
    assert [version["path"] for version in versions(project)] == ["b"]


def test_a_laptop_whose_clock_is_ahead_leaves_the_clusters_trash(project, via, lab):
    push_each(project, "gone", "weeks")
    (project.local / "gone").unlink()
    project.run("push")
    lab.warp(project.laptop, 40 * DAY)
    project.run("push")
    assert trash(project.remote) == {"gone": "weeks"}


def test_rows_that_a_job_writes_to_a_replaced_file_can_be_restored(project, slurm, lab):
    lines = ["exec 3>>results.csv", "echo open >state", GATE, "echo row >&3"]
    project.write({"results.csv": "head\n", "job.sh": script(*lines)})
    job = submit(project, "job.sh")
    await_text(project.remote / "state", "open")
    push_each(project, "results.csv", "header\n", "headers\n", "headings\n")
    lab.warp(project.laptop, 2 * DAY)
    project.run("push")
    project.write_remote({"go": ""})
    project.run("pull-logs", "--wait", job, env=QUICK)
    lab.warp(project.laptop, 4 * DAY)
    project.run("push")
    project.run("restore", "--id", versions(project, "results.csv")[-1]["id"], "results.csv")
    assert (project.local / "results.csv").read_text() == "head\nrow\n"


@pytest.mark.root
def test_a_reader_on_another_node_keeps_a_replaced_file(project, via, sandbox, lab):
    project.remote.mkdir(exist_ok=True)
    Disk(sandbox, lab, project.remote, stale=True)
    push_each(project, "data", "old")
    with (project.remote / "data").open() as reader:
        push_each(project, "data", "newer", "newest")
        assert reader.read() == "old"


@pytest.fixture
def small(project, tmpfs):
    """A destination with room for two files of 400 kB, and not for three."""
    project.remote.mkdir(exist_ok=True)
    tmpfs(project.remote, size="1m")
    return project


@pytest.mark.root
def test_previous_versions_make_way_for_a_transfer(small, via):
    push_each(small, "a", *(noise(400_000, seed) for seed in range(3)))
    assert sizes(small) == [400_000]
    push_each(small, "b", noise(400_000, 9))
    assert read_tree(small.remote) == read_tree(small.local) and sizes(small) == []


@pytest.mark.root
def test_they_make_way_for_a_copy_too(small, via):
    push_each(small, "a", noise(400_000, 1), noise(400_000, 2))
    assert sizes(small) == [400_000]
    small.run("cp", "a", ":b")
    assert sizes(small) == []


@pytest.mark.root
def test_they_make_way_for_a_large_push_only_if_it_then_fits(project, tmpfs):
    project.remote.mkdir(exist_ok=True)
    tmpfs(project.remote, size="70m")
    push_each(project, "a", noise(30_000_000), "")
    project.write({"b": bytes(90_000_000)})
    assert "will not fit" in project.run("push", status=1).stderr
    assert sizes(project) == [30_000_000]
    push_each(project, "b", bytes(60_000_000))
    assert sizes(project) == []
    (project.local / "b").unlink()
    assert "60.0 MB went to the trash" in project.run("push", "--delete").stderr


@pytest.mark.root
def test_a_trash_that_fills_the_disk_is_named_and_can_be_emptied(small, via):
    push_each(small, "old", noise(800_000))
    (small.local / "old").unlink()
    small.run("push", "--delete")
    small.write({"new": noise(800_000, 1)})
    command = "ccsync trash --empty --only cluster"
    assert f"`{command}`" in small.run("push", status=1).stderr
    assert f"`{command}`" in small.run("doctor", status=None).stdout
    assert [side["bytes"] for side in small.run("trash", "--json").json()["sides"]] == [0, 800_000]
    small.laptop.sh(command)
    small.run("push")


def test_emptying_takes_both_trashes_or_the_one_that_is_named(project, via):
    push_each(project, "a", "1", "22")
    project.run("restore", "a")
    assert "2 B in 1 file" in project.run("trash").stdout
    project.run("trash", "--empty", "--only", "neither", status=2)
    project.run("trash", "--empty", "--only", "here")
    assert [version["side"] for version in versions(project)] == ["remote"]
    project.run("trash", "--empty")
    assert versions(project) == []
