"""Pull, results, and the trash."""

import os

import pytest

from faults.sync import outcomes, trash
from harness import Link, assert_same_tree, noise, read_tree

pytestmark = pytest.mark.quick


def test_results_come_back_with_their_times_and_are_not_pushed(project, via):
    project.write({"code": "c"})
    project.run("push")
    project.write_remote({"out/a.csv": "1", "out/ckpt": noise(2_000_000), "out/l": Link("ckpt")})
    os.utime(project.remote / "out/a.csv", (1_000_000, 1_000_000))
    project.run("pull", "-n", "out")
    assert not (project.local / "out").exists()
    project.run("pull", "out")
    assert_same_tree(project.local, project.remote)
    assert (project.local / "out/a.csv").stat().st_mtime == 1_000_000
    assert project.run("pull", "out", "--json").json()["items"] == []

    project.cluster.sh(f"rm -r {project.remote}/out")
    project.run("push", "--force")
    assert read_tree(project.remote) == {"code": "c"}
    project.write({"out/notes": "mine"})
    project.run("push")
    assert read_tree(project.remote) == {"code": "c", "out/notes": "mine"}


def test_a_result_is_pushed_when_named_or_tracked(project, via):
    project.write_remote({"named": "1", "tracked": "1"})
    project.run("pull", "named", "tracked")
    for name in ("named", "tracked"):
        (project.remote / name).unlink()
    project.laptop.sh("git init -q; git add tracked")
    project.run("push")
    assert read_tree(project.remote) == {"tracked": "1"}
    project.run("push", "named")
    assert read_tree(project.remote) == {"named": "1", "tracked": "1"}


def test_a_result_is_not_pushed_to_another_remote(project):
    project.write_remote({"result": "r"})
    project.run("pull", "result")
    project.write({"code": "c"})
    project.run("init", "cluster", "--as", "second", "--dest", "second")
    project.run("push", "-R", "second")
    assert read_tree(project.cluster.home / "second") == {"code": "c"}


def test_pull_mirrors_the_table_and_removes_nothing(project, via):
    project.write({name: "old" for name in ("fix", "mine", "both", "purged", "lost")})
    project.run("push")
    project.write({"mine": "here", "both": "here"})
    project.write_remote({"fix": "vim", "both": "there"})
    (project.remote / "purged").unlink()
    (project.local / "lost").unlink()
    expected = {"fix": "updated", "mine": "kept", "both": "conflict", "lost": "restored"}
    assert outcomes(project.run("pull", ".", "--json", status=3)) == expected
    assert read_tree(project.local) == {"fix": "vim", "mine": "here", "both": "here", "purged": "old", "lost": "old"}
    project.run("pull", "--force", "both")
    assert trash(project.local) == {"fix": "old", "both": "here"}
    project.write({"lost": "edited", "fix": "better"})
    project.run("push")
    assert_same_tree(project.local, project.remote)
    assert trash(project.remote) == {"fix": "vim"}


def test_globs_are_matched_on_the_cluster(project, via):
    project.write({"runs/": None})
    project.write_remote({"runs/1/m.csv": "1", "runs/2/deep/m.csv": "2", "runs/2/big.pt": "x" * 5000})
    project.write_remote({"runs/.hidden/m.csv": "h", "runs/a[1].txt": "b", "runs/2/.git/config": "g"})
    project.run("pull", "*/m.csv", cwd="runs")
    assert set(read_tree(project.local)) == {"runs/1/m.csv"}
    project.run("pull", "runs/**/*.csv", "runs/a[1].txt")
    assert set(read_tree(project.local)) == {"runs/1/m.csv", "runs/2/deep/m.csv", "runs/a[1].txt"}
    assert "big.pt" in project.run("pull", "runs", "--max-size", "1k").stderr
    assert not (project.local / "runs/2/big.pt").exists() and not (project.local / "runs/2/.git").exists()
    assert "*.none" in project.run("pull", "*.none", status=1).stderr
    project.run("pull", ".ccsync", status=2)
    project.run("pull", "runs", "--max-size", "much", status=2)


def test_a_glob_works_in_a_folder_with_brackets_in_its_name(project, via):
    project.write({"l=[1,2]/": None})
    project.write_remote({"l=[1,2]/m.csv": "both", "l=1/m.csv": "1", "l=3/m.csv": "3"})
    project.run("pull", "*.csv", cwd="l=[1,2]")
    assert read_tree(project.local) == {"l=[1,2]/m.csv": "both"}
    project.run("pull", "l=[23]/*.csv")
    assert read_tree(project.local) == {"l=[1,2]/m.csv": "both", "l=3/m.csv": "3"}


def test_a_named_link_to_scratch_is_followed(project, via):
    (project.cluster.scratch / "loss").write_text("0.1")
    project.write_remote({"outputs": Link(str(project.cluster.scratch))})
    project.run("pull", "outputs")
    assert read_tree(project.local) == {"outputs/loss": "0.1"}
    project.run("push")
    assert (project.remote / "outputs").is_symlink()


def test_a_link_that_the_cluster_made_is_not_written_through(project, via):
    project.write_remote({"d/out": Link(str(project.laptop.bin))})
    project.run("pull", "d")
    (project.remote / "d/out").unlink()
    project.write_remote({"d/out/ls": "#!/bin/sh\n"})
    project.run("pull", "d/out/ls", status=None)
    assert os.listdir(project.laptop.bin) == []


def test_restore_takes_the_newest_copy_from_either_trash(project, via):
    project.write({"d/a": "a", "d/l": Link("a"), "f": "mine"})
    project.run("push")
    project.laptop.sh("rm -r d")
    project.write_remote({"f": "vim"})
    project.run("push", "--force")
    listed = project.run("restore", "--json").json()["trash"]
    assert [(v["path"], v["side"]) for v in listed] == [("d/a", "remote"), ("d/l", "remote"), ("f", "remote")]
    project.run("restore", "d", "f")
    assert read_tree(project.local) == {"d/a": "a", "d/l": Link("a"), "f": "vim"}
    project.run("restore", "f")
    assert (project.local / "f").read_text() == "mine"
    assert "neither trash" in project.run("restore", "never", status=1).stderr


def test_the_local_trash_serves_without_a_connection(project):
    project.write({"f": "mine"})
    project.write_remote({"f": "theirs"})
    project.run("pull", "--force", "f")
    project.run("disconnect")
    project.cluster.stop()
    project.run("restore", "f", status=4)
    assert (project.local / "f").read_text() == "mine"


def test_a_chmod_on_the_cluster_can_be_pulled_after_an_edit_was_pushed(project, via):
    project.write({"tool": "1"})
    project.run("push")
    (project.remote / "tool").chmod(0o755)
    project.write({"tool": "22"})
    project.run("push")
    assert outcomes(project.run("pull", "tool", "--json")) == {"tool": "mode"}
    assert_same_tree(project.local, project.remote)


def test_a_file_that_became_a_folder_here_alone_is_kept(project, via):
    project.write({"f": "1"})
    project.run("push")
    project.laptop.sh("rm f; mkdir f")
    assert outcomes(project.run("pull", "f", "--json")) == {"f": "kept"}


def test_a_folder_that_left_the_cluster_is_not_pulled_from_memory(project, via):
    project.write({"d/code": "c"})
    project.run("push")
    project.write_remote({"d/result": "r"})
    project.run("pull", "d")
    project.laptop.sh(f"rm -r d {project.remote}/d")
    assert project.run("pull", ".", "--json").json()["items"] == []


def test_what_came_through_a_link_is_no_rival_to_that_link(project, via):
    (project.cluster.scratch / "loss").write_text("0.1")
    project.write_remote({"outputs": Link(str(project.cluster.scratch))})
    project.run("pull", "outputs")
    assert outcomes(project.run("pull", "--force", ".", "--json")) == {"outputs": "skipped"}
    assert read_tree(project.local) == {"outputs/loss": "0.1"}
