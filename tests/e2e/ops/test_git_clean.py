"""What ccsync keeps in a project outlasts git's ways of clearing ignored files."""

import shutil

import pytest

from jobs_support import QUICK, script, set_hook, submit


@pytest.fixture(params=["ignored", "committed"])
def repository(project, request):
    """A repository with a result, and a version in the trash. Its settings may be committed."""
    project.write({"a": "1", "job.sh": script("true")})
    track = "git add -f .ccsync/config" if request.param == "committed" else "true"
    project.laptop.sh(f"git init -q; git add -A; {track}; git commit -qm first")
    assert (".ccsync/config" in project.laptop.sh("git ls-files").stdout) == (track != "true")
    project.run("push")
    project.write({"out": "mine"})
    project.write_remote({"out": "theirs", "result": "r"})
    project.run("pull", "--force", "out", "result")
    return project


def assert_whole(project):
    listed = project.run("restore", "--json").json()["trash"]
    assert [version["path"] for version in listed] == ["out"]
    project.write({"a": "22"})
    items = project.run("push", "--json").json()["items"]
    assert [(item["path"], item["outcome"]) for item in items] == [("a", "updated")]


def test_a_jobs_code_and_its_snapshot_survive_git_clean(repository, slurm):
    repository.write({"a": "uncommitted\n"})
    job = submit(repository, "--snapshot", "job.sh")
    repository.laptop.sh("git checkout -q a; git clean -xfd")
    assert "\n-uncommitted\n" in repository.run("diff", "--job", job).stdout
    slurm.wait(job)
    assert repository.run("rerun", "-H", job).stdout.strip() in slurm.queue()


def test_the_trash_ledger_and_hooks_survive_git_clean(repository, slurm):
    job = submit(repository, "job.sh")
    set_hook(repository, script("touch $HOME/hooked"))
    sh = repository.laptop.sh
    sh("git clean -xfd; git add -A")
    assert sh("git status --porcelain").stdout == ""
    assert (repository.local / f".ccsync/jobs/cluster/{job}").exists()
    repository.run("pull-logs", "--wait", env=QUICK)
    assert (repository.laptop.home / "hooked").exists()
    assert_whole(repository)


@pytest.mark.parametrize(
    "command",
    ["git clean -Xfd", "git stash -u; git stash pop", "git stash -a", "git stash -a; git stash pop"],
)
def test_the_project_works_after_git_has_cleared_it(repository, command):
    repository.laptop.sh(command)
    assert_whole(repository)


def test_a_project_of_an_earlier_version_is_protected_by_its_next_command(repository):
    state = repository.local / ".ccsync"
    shutil.rmtree(state / "saved")
    for mark in state.glob("*/.git"):
        mark.unlink()
    (repository.local / ".git/info/exclude").unlink()
    repository.run("status")
    repository.laptop.sh("git clean -xfd; git add -A")
    assert_whole(repository)


def test_a_worktree_stays_clean(laptop, cluster):
    laptop.sh("git init -q; git commit -qm first --allow-empty; git worktree add -q ../other")
    laptop.run("init", "cluster", "--group", cluster.group, cwd="../other")
    assert laptop.sh("git clean -xfdq; git status --porcelain", cwd="../other").stdout == ""
    laptop.run("push", cwd="../other")


def test_nothing_is_saved_through_a_link(project):
    project.laptop.sh("git init -q")
    (project.local / ".ccsync/saved").symlink_to(project.laptop.bin)
    project.run("status")
    assert list(project.laptop.bin.iterdir()) == []


def test_a_hook_can_be_committed(repository):
    set_hook(repository, script("true"))
    repository.laptop.sh("git update-index --add .ccsync/hooks/post-job; git commit -qm hook")
    assert ".ccsync/hooks/post-job" in repository.laptop.sh("git clean -xfdq; git ls-files").stdout
    assert_whole(repository)
