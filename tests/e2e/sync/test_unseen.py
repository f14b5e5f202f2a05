"""The shortest stories in which a job once ran other files than the user saw, or a hint failed."""

import os

import pytest

from faults.sync import outcomes
from harness import Link, Project, noise, read_tree, write_tree
from jobs_support import script, submit


def pushed(project, *words, status=0):
    return outcomes(project.run("push", "--json", *words, status=status))


def test_an_edit_behind_a_link_that_a_pull_went_through_is_sent(project, via):
    disk = project.laptop.home / "disk"
    write_tree(disk, {"private": "p"})
    project.write({"old": Link(str(disk))})
    project.write_remote({"old/a.R": "1", "old/b.R": "1"})
    project.run("pull", "old")
    (disk / "b.R").unlink()
    assert pushed(project) == {}
    for edit in ("2", "3"):
        write_tree(disk, {"a.R": edit, "b.R": edit})
        assert pushed(project) == {"old/a.R": "updated", "old/b.R": "updated"}
        assert read_tree(project.remote) == {"old/a.R": edit, "old/b.R": edit}


def test_the_clusters_edit_of_a_pulled_file_is_named_until_it_is_pulled(project, via):
    files = {"a.R": "1", "touched.R": "t", "big": noise(2 << 20), "still": noise(2 << 20), "x.log": "1"}
    project.write({".gitignore": "*.log\n"})
    project.write_remote(files)
    project.run("pull", ".")
    project.run("push")
    project.write_remote({"a.R": "2", "big": noise(2 << 20, 1), "x.log": "2"})
    for name in ("big", "touched.R"):
        os.utime(project.remote / name, (1, 1))
    assert "a.R" in project.run("push", "-q").stderr
    assert pushed(project, "--force") == {"a.R": "kept", "big": "kept"}
    project.run("pull", "a.R", "big")
    assert pushed(project) == {}


def test_an_ignored_result_that_was_named_is_kept_up_to_date(project, via):
    project.write({".gitignore": "*.yaml\n"})
    project.write_remote({"a.yaml": "1"})
    project.run("pull", "a.yaml")
    project.run("push", "a.yaml")
    project.write({"a.yaml": "2"})
    project.run("push")
    assert (project.remote / "a.yaml").read_text() == "2"


def test_a_removed_folder_that_the_cluster_made_can_be_named_to_settle_it(project, via):
    project.write({".gitignore": "out\n", "out/a": "1"})
    project.write_remote({"out/theirs": "t"})
    project.run("push", "out")
    project.laptop.sh("rm -r out")
    assert "`ccsync push --delete out`" in project.run("push", status=3).stderr
    assert pushed(project, "--delete", "out") == {"out/a": "removed"}


def test_a_pull_through_a_link_on_each_side_ends_their_conflict(project, via):
    write_tree(project.laptop.home, {"disk/": None})
    write_tree(project.cluster.scratch, {"a": "1"})
    project.write({"data": Link(str(project.laptop.home / "disk"))})
    project.write_remote({"data": Link(str(project.cluster.scratch))})
    assert "`ccsync pull --force data`" in project.run("pull", ".", status=3).stderr
    project.run("pull", "--force", "data")
    project.run("pull", ".")
    assert (project.local / "data/a").read_text() == "1"


def test_a_path_behind_a_link_that_was_pushed_is_refused_for_that_reason(project):
    project.write({"runs/1/a": "1", "latest": Link("runs/1")})
    project.run("push")
    assert "behind latest" in project.run("push", "latest/a", status=1).stderr


def test_a_job_that_another_checkout_queued_holds_a_push(project, make_laptop, slurm):
    code = {"j.sh": script("cat a.py"), "a.py": "1"}
    desktop = Project(make_laptop("desktop"), project.cluster)
    for checkout in (project, desktop):
        checkout.write(code)
    job = submit(project, "-H", "j.sh")
    desktop.run("push")
    desktop.write({"a.py": "2"})
    assert f"job {job} " in desktop.run("push", status=3).stderr
    assert (project.remote / "a.py").read_text() == "1"


def test_an_edit_in_a_pulled_folder_that_moved_behind_a_link_is_sent(project, via):
    project.write_remote({"old/a.R": "1"})
    project.run("pull", "old")
    project.write({"old/b.R": "1"})
    project.run("push")
    project.laptop.sh("mv old ~/disk; ln -s ~/disk old; printf 2 >old/a.R")
    project.run("push")
    assert read_tree(project.remote) == {"old/a.R": "2", "old/b.R": "1"}


def test_a_removed_folder_that_is_a_link_on_the_cluster_is_no_failure(project, via):
    project.write({"data/a": "1"})
    project.run("push")
    project.laptop.sh(f"cd {project.remote}; mv data ../disk; ln -s ../disk data")
    project.run("push", "data")
    project.laptop.sh("rm -r data")
    assert pushed(project) == {"data/a": "removed"}
    assert read_tree(project.remote) == {"data": Link("../disk")}


def test_a_pull_settles_a_pushed_link_that_the_cluster_made_a_folder(project, via):
    write_tree(project.laptop.home, {"disk/": None})
    project.write({"data": Link("../disk")})
    project.run("push")
    (project.remote / "data").unlink()
    project.write_remote({"data/a": "1"})
    assert "`ccsync pull data`" in project.run("push").stderr
    project.run("pull", "data")
    assert pushed(project) == {}


def test_a_new_file_with_the_name_of_a_result_that_is_gone_is_sent(project, via):
    project.write_remote({"a.py": "theirs"})
    project.run("pull", ".")
    project.laptop.sh(f"rm a.py {project.remote}/a.py")
    project.run("pull", ".")
    project.write({"a.py": "mine"})
    assert pushed(project) == {"a.py": "new"}


def test_a_named_file_that_is_no_longer_ignored_is_removed_like_any_other(project, via):
    project.write({".gitignore": "a.py\n", "a.py": "1"})
    project.run("push", "a.py")
    project.laptop.sh("rm a.py .gitignore")
    assert pushed(project) == {"a.py": "removed"}


def test_a_named_file_stays_named_while_the_clusters_edit_is_kept(project, via):
    project.write({".gitignore": "*.yaml\n"})
    project.write_remote({"a.yaml": "1"})
    project.run("pull", "a.yaml")
    project.write_remote({"a.yaml": "22"})
    project.run("push", "a.yaml")
    assert pushed(project)["a.yaml"] == "kept"


@pytest.mark.parametrize("side", ["local", "remote"])
def test_an_edit_of_an_ignored_file_is_held_though_it_moved_behind_a_link(project, via, side):
    project.write({"data/a": "1"})
    project.run("push")
    project.laptop.sh("mv data ../disk; ln -s ../disk data", cwd=getattr(project, side))
    project.write({".gitignore": "data\n", "data/a": "2"})
    assert pushed(project, status=3)["data/a"] == "held"


def test_a_new_link_here_stops_at_a_link_that_was_followed_on_the_cluster(project, via):
    project.write({"data/a": "1"})
    project.run("push")
    for root in (project.remote, project.local):
        project.laptop.sh("mv data ../disk; ln -s ../disk data", cwd=root)
        assert "`ccsync push data`" in project.run("push", status=3).stderr
        project.run("push", "data")
    assert pushed(project) == {}


def test_removing_a_named_link_holds_the_removal_of_what_it_led_to(project, via):
    write_tree(project.laptop.home, {"disk/a": "1"})
    project.write({"data": Link("../disk")})
    project.run("push", "data")
    (project.local / "data").unlink()
    assert pushed(project, status=3) == {"data/a": "held"}
    assert pushed(project, "--delete", "data")["data/a"] == "removed"


def test_a_file_that_was_named_behind_a_link_is_removed_with_the_link(project, via):
    write_tree(project.laptop.home, {"disk/a": "1"})
    project.write({"data": Link("../disk")})
    project.run("push", "data/a")
    (project.local / "data").unlink()
    assert pushed(project) == {"data/a": "removed"}
    assert pushed(project) == {}


def test_a_new_file_is_no_result_where_one_went_with_its_link(project, via):
    (project.laptop.home / "disk").mkdir()
    project.write({"out": Link("../disk")})
    project.write_remote({"out/a": "1"})
    project.run("pull", "out")
    project.run("push", "out/a")
    (project.local / "out").unlink()
    project.run("push")
    assert read_tree(project.remote) == {"out/a": "1"}
    project.write({"out/a": "2"})
    assert pushed(project, status=3) == {"out/a": "conflict"}


def test_a_new_file_is_no_result_where_a_push_of_one_folder_saw_one_go(project, via):
    project.write({"out/keep": "1"})
    project.run("push")
    project.write_remote({"out/a": "1"})
    project.run("pull", "out")
    project.run("push", "out/a")
    for root in (project.local, project.remote):
        (root / "out/a").unlink()
    project.run("push", "out")
    project.write({"out/a": "2"})
    assert pushed(project) == {"out/a": "new"}


def test_a_named_folder_stays_in_the_project_when_delete_has_emptied_it(project, via):
    project.write({".gitignore": "data\n", "data/old": "1"})
    project.run("push", "data")
    (project.local / "data/old").unlink()
    project.run("push", "--delete", "data")
    assert not (project.remote / "data/old").exists()
    project.write({"data/new": "2"})
    project.run("push")
    assert (project.remote / "data/new").read_text() == "2"
