"""What a mistake or a conflict says to do next, and that doing so works."""

import re
import shlex

from harness import read_tree


def offered(result, word):
    """The arguments of the one suggested command that has this word."""
    (line,) = [line for line in re.findall(r"`ccsync ([^`]+)`", result.stderr) if word in line]
    return shlex.split(line)


def test_a_missing_path_suggests_the_near_name_or_the_missing_folder(project, via):
    project.write({"job.sh": "x"})
    project.write_remote({"résultats/été-préféré.csv": "1"})
    hints = {
        "resultats": "did you mean `résultats`?",
        "résultats/ete-prefere.csv": "did you mean `été-préféré.csv`?",
        "resultats/a/b": "thesis/resultats; did you mean `résultats`?",
        "résultats/june/a/b": "thesis/résultats/june",
        "unlike-any": "check the path",
    }
    for path, hint in hints.items():
        assert project.run("pull", path, status=1).stderr.endswith(f"{hint}\n")
    for command in (["ls"], ["du"], ["rm"], ["cp"], ["mv"]):
        target = {"cp": ["."], "mv": [":other"]}.get(command[0], [])
        assert hints["resultats"] in project.run(*command, ":resultats", *target, status=1).stderr
    assert "did you mean `job.sh`?" in project.run("push", "jbo.sh", status=1).stderr


def test_init_suggests_the_folder_beside_a_mistyped_destination(laptop, cluster, via):
    (cluster.scratch / "rnaseq").mkdir()

    assert "did you mean `rnaseq`?" in laptop.run("init", "cluster", "--dest", cluster.scratch / "rnasek").stderr
    for name in ("rnaseq", "thesis"):
        assert "did you mean" not in laptop.run("init", "cluster", "--dest", cluster.scratch / name).stderr


def test_submit_suggests_the_near_script_and_the_command_for_r_and_python(project, slurm):
    project.write({"job.sh": "#!/bin/sh\n", "model.R": "1\n", "fit.py": "print('fitted')\n"})

    assert "did you mean `job.sh`?" in project.run("submit", "jbo.sh", status=1).stderr
    refused = project.run("submit", "--time=5", "model.R", "a b", status=1)
    assert offered(refused, "submit") == ["submit", "--time=5", "--", "Rscript", "model.R", "a b"]
    project.run(*offered(project.run("submit", "fit.py", status=1), "python3 fit.py"))
    assert "fitted" in project.run("pull-logs", "last", "--follow", env={"CCSYNC_POLL_SECONDS": "1"}).stdout


def test_pull_takes_addresses_in_a_destination(project):
    second = project.cluster.scratch / "second"
    project.run("init", "cluster", "--as", "two", "--dest", second)
    project.write({"sub/keep": ""})
    project.write_remote({"a": "1", "b": "1", "c": "1", "never": "1"})
    second.mkdir()
    for name in "de":
        (second / name).write_text("2")

    project.run("pull", ":a", cwd="sub")
    project.run("pull", "cluster:b", ":c")
    project.run("pull", "two:d", f"two:{second}/e")
    assert "one remote" in project.run("pull", "two:d", "cluster:never", status=2).stderr
    assert "one remote" in project.run("pull", "-R", "two", "cluster:never", status=2).stderr
    for words in (["cluster:a", "."], ["cluster:/never"], ["cluster:~/never"]):
        assert "ccsync cp -r" in project.run("pull", *words, status=2).stderr
    project.run("pull", ":../never", status=2)
    assert read_tree(project.local) == {"sub/keep": "", "a": "1", "b": "1", "c": "1", "d": "2", "e": "2"}


def test_two_remotes_are_refused_before_either_is_touched(project):
    project.run("init", "cluster", "--as", "two", "--dest", project.cluster.scratch / "second")
    project.write({"a": "1"})

    assert "both cluster and two" in project.run("push", "-R", "cluster", "-R", "two", status=2).stderr
    assert not project.remote.exists() and not (project.cluster.scratch / "second").exists()
    project.run("push", "-R", "two", "--remote=two")


def test_a_conflict_shows_both_versions_and_force_says_where_the_other_went(project):
    project.write({"src/f": "old\n"})
    project.run("push")
    project.write({"src/f": "mine\n"})
    project.write_remote({"src/f": "theirs\n"})
    conflict = project.run("push", status=3)

    assert project.run(*offered(conflict, "diff")).stdout.startswith("--- cluster/src/f\n+++ laptop/src/f\n")
    project.run(*offered(conflict, "--into"))
    assert read_tree(project.local) == {"src/f": "mine\n", "from-cluster/src/f": "theirs\n"}

    forced = project.run(*offered(conflict, "push --force"))
    assert "is now in the cluster's trash" in forced.stderr
    assert read_tree(project.remote) == {"src/f": "mine\n"}
    project.run(*offered(forced, "restore"))
    assert (project.local / "src/f").read_text() == "theirs\n"

    project.write({"src/f": "mine again\n"})
    forced = project.run("pull", "--force", "src/f")
    assert "is now in the laptop's trash" in forced.stderr
    project.run(*offered(forced, "restore"))
    assert (project.local / "src/f").read_text() == "mine again\n"
