"""Each job can be told apart later: by its command, its commit and its code."""

import re
import shutil
import time

import pytest
from harness import REPO, Link, noise, read_tree
from jobs_support import script, submit, use_helper

GIT = "git -c user.name=a -c user.email=a@example.org"
REPORT = script('echo "[${CCSYNC_GIT_COMMIT-}] [${CCSYNC_GIT_DIRTY-}]"')


def commit(project, options=""):
    line = f"git init -q . && git add -A && {GIT} commit -qm x {options} && git rev-parse HEAD"
    return project.laptop.sh(line).stdout.strip()


def amend_and_prune(project):
    commit(project, "--amend")
    project.laptop.sh("git reflog expire --expire=now --all && git gc -q --prune=now")


def held(project, *words):
    return submit(project, "--update-jobs", "--hold", *words)


def printed(project, slurm, *words, **options):
    job = submit(project, *words, **options)
    slurm.wait(job)
    return (project.remote / f"slurm-{job}.out").read_text().strip()


def stored(project):
    return sum(path.stat().st_size for path in (project.local / ".ccsync/history").iterdir())


def test_jobs_shows_the_command_the_date_the_note_and_the_commit(project, slurm):
    project.write({"sub/train.sh": REPORT})
    head = commit(project)
    job = held(project, "--note", "wider net", "--time=5", "sub/train.sh", "--lr", "0.1", "a b")
    by_hand = project.cluster.sh("sbatch --parsable -H sub/train.sh 7", project.remote).stdout.strip()

    rows = {row.split()[0]: row for row in project.run("jobs").stdout.splitlines()}
    assert re.search(r"\d{4}-\d\d-\d\d \d\d:\d\d .* --lr 0.1 'a b' +# wider net", rows[job])
    assert re.search(r"\d{4}-\d\d-\d\d", rows[by_hand])

    line = "ccsync submit --hold --time=5 sub/train.sh --lr 0.1 'a b'"
    shown = project.run("jobs", job, "--json").json()
    assert (shown["command"], shown["commit"], shown["dirty"], shown["note"]) == (line, head, False, "wider net")
    assert abs(shown["submit_time"] - time.time()) < 100
    assert all(part in project.run("jobs", job).stdout for part in (line, head, "wider net"))


@pytest.mark.parametrize("git, helper", [(True, "yes"), (False, "no")])
def test_diff_rebuilds_the_code_of_each_job(project, slurm, git, helper):
    use_helper(project, helper)
    project.write({"j.sh": REPORT, "a b.py": "0\n", "gone.py": "old\n", "same": "same\n"})
    if git:
        commit(project)
    versions = {}
    for edit in ({}, {"a b.py": "1\n", "lib/new.py": "new"}, {"a b.py": "2\n"}):
        project.write(edit)
        versions[held(project, "j.sh")] = read_tree(project.local)
    project.write({"a b.py": "3\n"})
    (project.local / "gone.py").unlink()
    project.run("disconnect")

    for job, files in versions.items():
        project.laptop.sh(f"cp -r . ../{job} && ccsync diff --job {job} | patch -d ../{job} -R -p1")
        assert read_tree(project.local.parent / job) == files
    assert project.laptop.keepers() == []
    _, second, third = versions
    assert project.run("diff", "--job", second, third).stdout.endswith("@@\n-1\n+2\n")
    listed = project.run("diff", "--job", second, "gone.py", "--json").json()["files"]
    assert [file["path"] for file in listed] == ["gone.py"]


def test_what_has_no_lines_is_said_to_differ(project, slurm):
    project.write({"j.sh": REPORT, "big": noise(1_100_000), "link": Link("a"), "tool": "x"})
    job = held(project, "j.sh")
    assert project.run("diff", "--job", job).stdout == "" and stored(project) < 2000

    (project.local / "link").unlink()
    (project.local / "tool").chmod(0o755)
    project.write({"big": noise(1_100_000, seed=1), "link": Link("b"), "__init__.py": ""})
    assert project.run("diff", "--job", job).stdout.splitlines() == [
        f"Path __init__.py differs: nothing in job {job}, a file of 0 B here",
        f"Path big differs: a file of 1.1 MB in job {job}, a file of 1.1 MB here",
        f"Path link differs: a symlink to a in job {job}, a symlink to b here",
        "Path tool is executable only here",
    ]


def test_named_folders_and_results_are_not_code_but_a_named_file_is(project, slurm):
    project.write({".gitignore": "data/\n*.sh\n*.ini\n", "data/x": noise(500_000), "j.sh": REPORT, "a.ini": "1\n"})
    project.run("push", "data", "a.ini")
    job = held(project, "j.sh")
    project.write_remote({"result": "r"})
    project.run("pull", "result")
    project.write({"data/x": "other", "data/y": "new", "a.ini": "2\n"})

    assert [file["path"] for file in project.run("diff", "--job", job, "--json").json()["files"]] == ["a.ini"]
    assert stored(project) < 2000


def test_content_is_stored_once_and_a_further_job_costs_little(project, slurm):
    project.write({"j.sh": REPORT, **{f"flat/{n}": f"{n}\n" for n in range(1500)}})
    project.write({"one": noise(300_000), "two": noise(300_000)})
    held(project, "j.sh")
    first = stored(project)
    held(project, "j.sh")
    assert 300_000 < first == stored(project) < 450_000

    project.write({"flat/7": "edited"})
    held(project, "j.sh")
    assert stored(project) - first < 8000


def test_an_amended_commit_is_survived_or_the_loss_is_named(project, slurm):
    """Of what is committed, the history copies only the newest 2 MB."""
    project.write({"j.sh": REPORT, "old.py": "old\n", "other.py": "kept\n"})
    time.sleep(0.02)
    project.write({f"blob{n}": noise(900_000, seed=n) for n in range(4)})
    time.sleep(0.02)
    project.write({"new.py": "new\n"})
    commit(project)
    project.write({"second": ""})
    commit(project)
    project.write({"old.py": "OLD\n"})
    time.sleep(0.02)
    project.write({f"blob{n}": noise(900_000, seed=n + 4) for n in range(4)})
    time.sleep(0.02)
    project.write({"new.py": "NEW\n"})
    head = commit(project)
    job = held(project, "j.sh")
    assert stored(project) < 3_000_000

    project.write({"old.py": "amended\n", "new.py": "amended\n", "other.py": "amended\n"})
    commit(project, "--amend")
    assert re.findall(r"^-(\w+)", project.run("diff", "--job", job).stdout, re.M) == ["NEW", "OLD", "kept"]

    amend_and_prune(project)
    result = project.run("diff", "--job", job, status=1)
    assert re.findall(r"^-(\w+)", result.stdout, re.M) == ["NEW", "kept"]
    assert f"what old.py held in job {job} is lost" in result.stderr and head in result.stderr


@pytest.mark.parametrize("how", ["plain", "option", "directive", "list", "login"])
def test_the_job_is_told_its_commit(project, slurm, cluster, how):
    directive = "#SBATCH --export=NONE\n" if how == "directive" else ""
    project.write({"j.sh": REPORT.replace("\n", "\n" + directive, 1) + 'echo "${FROM_LOGIN-}"'})
    profile = "export FROM_LOGIN=$PPID\n" + ("export SBATCH_EXPORT=NONE\n" if how == "login" else "")
    (cluster.home / ".bash_profile").write_text(profile)
    head = commit(project)
    options = {"option": ["--export=NONE"], "list": ["--export=A=1"]}.get(how, [])

    lines = printed(project, slurm, *options, "j.sh").splitlines()
    assert lines[0] == f"[{head}] [0]" and len(lines) == (2 if how == "plain" else 1)


@pytest.mark.cluster(access="restricted")
def test_so_is_the_job_of_a_wrapper_account(project, slurm):
    project.write({"j.sh": REPORT})
    head = commit(project)
    assert printed(project, slurm, "j.sh") == f"[{head}] [0]"


def test_dirty_means_that_the_job_does_not_run_the_commit(project, slurm):
    def dirty(*options):
        return project.run("jobs", held(project, *options, "j.sh"), "--json").json()["dirty"]

    project.write({"j.sh": REPORT, "a": "1", ".ccsyncignore": "notes\n"})
    assert printed(project, slurm, "j.sh") == "[] []"
    commit(project)
    project.write({"notes": "are not pushed"})
    assert dirty() is dirty("--no-push") is False
    project.write({"lib/new.py": ""})
    assert dirty()
    commit(project)
    project.write({"a": "2"})
    head = commit(project)
    assert dirty("--no-push") and not dirty()
    project.write_remote({"a": "edited there"})
    assert printed(project, slurm, "j.sh") == f"[{head}] [1]"


def test_no_push_records_the_code_that_the_cluster_has(project, slurm):
    project.write({"j.sh": REPORT, "a": "pushed\n"})
    commit(project)
    project.run("push")
    project.write({"a": "unsent\n"})
    commit(project)
    assert project.run("diff", "--job", held(project, "--no-push", "j.sh")).stdout.endswith("-pushed\n+unsent\n")


def test_a_stale_repository_in_the_destination_is_named(project, slurm):
    project.write({"j.sh": REPORT})
    old = commit(project)
    project.run("push")
    shutil.copytree(project.local / ".git", project.remote / ".git")
    assert ".git" not in project.run("submit", "-H", "j.sh").stderr

    project.write({"a": ""})
    commit(project)
    said = project.run("submit", "-H", "j.sh").stderr
    assert "thesis/.git" in said and old in said and "$CCSYNC_GIT_COMMIT" in said


def test_a_job_without_a_history_is_named(project, slurm):
    project.write({"j.sh": REPORT})
    head = commit(project)
    job = held(project, "j.sh")
    by_hand = project.cluster.sh("sbatch --parsable -H j.sh", project.remote).stdout.strip()
    project.run("jobs")

    assert "not a job id" in project.run("diff", "--job", "x", status=2).stderr
    assert "no record" in project.run("diff", "--job", "99999", status=1).stderr
    assert "not recorded" in project.run("diff", "--job", by_hand, status=1).stderr
    assert "not part of the code" in project.run("diff", "--job", job, "typo", status=1).stderr
    shutil.rmtree(project.local / ".ccsync/history")
    assert f"git diff {head}" in project.run("diff", "--job", job, status=1).stderr


@pytest.mark.parametrize("name", ["content", "index"])
def test_a_history_that_was_cut_short_mends_itself(project, slurm, name):
    project.write({"j.sh": REPORT, "a": "1\n"})
    first = held(project, "j.sh")
    project.write({"a": "2\n"})
    held(project, "j.sh")
    file = project.local / ".ccsync/history" / name
    file.write_bytes(file.read_bytes()[:-7])
    third = held(project, "j.sh")
    assert project.run("diff", "--job", first, third).stdout.endswith("-1\n+2\n")


def test_version_1_is_read_and_a_newer_history_stops_no_job(project, slurm):
    sample, state = REPO / "tests/fixtures/history-1", project.local / ".ccsync"
    shutil.copytree(sample, state / "history", ignore=shutil.ignore_patterns("job"))
    (state / "jobs/cluster").mkdir(parents=True)
    shutil.copy(sample / "job", state / "jobs/cluster/900001")
    project.write({"j.sh": REPORT, "a": "now\n"})
    assert project.run("diff", "--job", "900001").stdout.endswith("-then\n+now\n")

    index = state / "history/index"
    index.write_bytes(index.read_bytes().replace(b"history 1", b"history 2"))
    before = read_tree(state / "history")
    assert "newer version" in project.run("submit", "-H", "j.sh").stderr
    assert "upgrade" in project.run("diff", "--job", "900001", status=2).stderr
    assert read_tree(state / "history", ignore=["lock"]) == {k: v for k, v in before.items() if k != "lock"}
