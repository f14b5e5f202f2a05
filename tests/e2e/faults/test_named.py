"""What later commands do with the links and the ignored paths that an earlier one named."""

import shutil

import pytest

from harness import Link, read_tree, write_tree

from .sync import outcomes


@pytest.fixture
def disk(project, via):
    """A folder outside the project, such as an external disk."""
    (project.laptop.home / "disk").mkdir()
    return project.laptop.home / "disk"


@pytest.mark.parametrize("again", [[], ["."], [".", "far/one"]], ids=["plain", "dot", "both"])
def test_naming_one_file_behind_a_link_never_sends_its_neighbours(project, disk, again):
    write_tree(disk, {"one": "1", "secret": "key"})
    project.write({"far": Link(str(disk))})
    project.run("push", "far/one")
    write_tree(disk, {"one": "22"})
    project.run("push", *again)
    assert read_tree(project.remote) == {"far/one": "22"}


def test_a_pushed_folder_that_moves_behind_a_link_stays_on_the_cluster(project, disk):
    project.write({"data/a": "1", "data/b": "1"})
    project.run("push")
    (project.local / "data").rename(disk / "data")
    project.write({"data": Link(str(disk / "data"))})
    project.run("push", "data/a")
    write_tree(disk, {"data/b": "22"})
    project.run("push")
    assert read_tree(project.remote) == {"data/a": "1", "data/b": "22"}


def test_a_named_link_that_comes_to_lead_nowhere_replaces_nothing(project, disk):
    files = {"model": "weights", "data/a": "1"}
    write_tree(disk, files)
    project.write({"model": Link(str(disk / "model")), "data": Link(str(disk / "data"))})
    project.run("push", "model", "data")
    shutil.rmtree(disk)
    assert project.run("push", "--json").json()["items"] == []
    project.run("push", "--force")
    named = project.run("push", "--force", "--json", "model", "data")
    assert outcomes(named) == {"model": "skipped", "data": "skipped"}
    assert "leads nowhere" in named.stderr
    assert read_tree(project.remote) == files


def test_a_link_in_place_of_a_named_folder_does_not_replace_it(project, disk):
    project.write({".gitignore": "data/\n.*\n", "data/a": "1"})
    project.run("push", "data")
    (project.local / "data").rename(disk / "data")
    project.write({"data": Link(str(disk / "data")), "data/a": "22"})
    assert outcomes(project.run("push", "--force", "--json", status=3)) == {"data": "conflict"}
    assert read_tree(project.remote) == {"data/a": "1"}
    project.run("push", "data")
    assert read_tree(project.remote) == {"data/a": "22"}


def test_a_link_that_results_were_pulled_through_is_not_pushed(project, disk):
    project.write({"out": Link(str(disk))})
    project.write_remote({"out/loss": "0.1"})
    project.run("pull", "out")
    for flags in ([], ["--force"]):
        assert project.run("push", "--json", *flags).json()["items"] == []
    assert read_tree(project.remote) == {"out/loss": "0.1"}


def test_a_named_file_is_pushed_through_the_link_that_a_pull_followed(project, via):
    write_tree(project.cluster.scratch, {"out/loss": "0.1"})
    project.write_remote({"out": Link(str(project.cluster.scratch / "out"))})
    project.run("pull", "out")
    project.write({"out/plot.py": "1"})
    project.run("push", "out/plot.py")
    project.run("push")
    assert read_tree(project.cluster.scratch / "out") == {"loss": "0.1", "plot.py": "1"}


@pytest.mark.parametrize("way", ["push", "pull"])
def test_a_version_is_restored_behind_the_link_that_was_followed(project, disk, way):
    write_tree(disk, {"f": "ours", "other": "1"})
    project.write({"data": Link(str(disk))})
    project.write_remote({"data/f": "theirs"})
    project.run(way, "--force", "data")
    project.run("restore", "data/f")
    assert (project.local / "data").is_symlink()
    assert read_tree(disk) == {"f": "theirs" if way == "push" else "ours", "other": "1"}


@pytest.mark.parametrize("rule", ["key", "/data/deep/", "data/deep/k*"])
def test_a_new_rule_in_ccsyncignore_ends_the_updates_of_a_named_file(project, via, rule):
    project.write({".gitignore": "data/\n.*\n", ".ccsyncignore": "old/\n"})
    project.write({"data/deep/key": "1", "data/set": "1", "old/a": "1"})
    project.run("push", "data", "old")
    project.write({".ccsyncignore": f"old/\n{rule}\n"})
    project.write({"data/deep/key": "22", "data/set": "22", "old/a": "22"})
    assert outcomes(project.run("push", "--json")) == {"data/set": "updated", "old/a": "updated"}
    (project.remote / "data/deep/key").unlink()
    assert project.run("push", "--json").json()["items"] == []


def test_a_pull_by_force_replaces_a_link_with_the_clusters_that_leads_nowhere(project, disk):
    write_tree(disk, {"f": "ours"})
    project.write({"data": Link(str(disk))})
    project.write_remote({"data": Link("/nowhere")})
    project.run("pull", "data", status=3)
    project.run("pull", "--force", "data")
    assert read_tree(project.local) == {"data": Link("/nowhere")} and read_tree(disk) == {"f": "ours"}


def test_a_file_in_a_folder_that_a_conflict_kept_is_still_looked_after(project, disk):
    project.write({"data/a": "a"})
    project.run("push")
    project.laptop.sh(f"mv data/a {disk}; rmdir data; ln -s {disk} data")
    (project.remote / "data/a").rename(project.remote / "data/b")
    project.run("push", status=3)
    project.run("pull", "--force", "data")
    project.run("push")
    assert read_tree(project.remote) == {"data/a": "a", "data/b": "a"}


def test_a_pull_that_stops_offers_only_what_ends_the_stop(project):
    write_tree(project.cluster.scratch, {"out/loss": "0.1"})
    project.write_remote({"out": Link(str(project.cluster.scratch / "out")), "f": "theirs"})
    project.write({"f": "ours"})
    project.run("pull", "out")
    assert "`ccsync pull out`" not in project.run("pull", ".", status=3).stderr
    assert "`ccsync pull out`" in project.run("pull", "--force", ".").stderr
