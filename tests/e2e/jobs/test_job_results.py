"""Results that come with a job's logs, and `pull --job`."""

import os
import time

import pytest
from harness import read_tree, wait_until
from jobs_support import QUICK, script, set_hook, submit, use_helper
from logins import set_up

WRITES = script("mkdir -p out; echo $1 >out/r; echo big >out/model.pt; echo $1 >top.csv; echo hi")


@pytest.fixture(autouse=True)
def quick(laptop):
    laptop.env |= QUICK


def beside_logs(project, job):
    tree = read_tree(project.local / "slurm-logs/cluster" / job)
    assert tree.pop(f"slurm-{job}.out") == "hi\n"
    return tree


@pytest.mark.parametrize("helper", ["yes", "no"])
def test_named_results_and_those_of_the_setting_arrive_before_the_hook(project, slurm, helper):
    use_helper(project, helper)
    set_up(project.laptop, results="sub/*.csv never", auto_fetch="no")
    project.write({"sub/j.sh": WRITES})
    set_hook(project, script("cat sub/out/r sub/top.csv >ran"))

    result = project.run("submit", "--wait", "--pull", "out/r", "j.sh", "1", cwd="sub")

    assert (project.local / "ran").read_text() == "1\n1\n"
    assert not (project.local / "sub/out/model.pt").exists()
    assert "2 results" in result.stderr and "nothing at never" in result.stderr


def test_pull_logs_counts_the_results_that_the_follower_fetched(project, slurm, laptop):
    project.write({"j.sh": WRITES})
    job = project.run("submit", "--pull", "out", "j.sh", "1").stdout.strip()
    wait_until(lambda: (project.local / "out/r").exists() and not laptop.followers())

    assert f"2 results of job {job} arrived" in project.run("pull-logs").stderr


def test_a_pattern_that_cannot_be_pulled_queues_nothing(project, slurm):
    project.write({"j.sh": WRITES})
    for pattern in ("../x", ".git/config", ""):
        project.run("submit", "--pull", pattern, "j.sh", status=2)
    assert not slurm.queue() and not project.remote.exists()


def test_an_edit_here_is_kept_and_the_hint_settles_it(project, slurm, laptop):
    project.write({"j.sh": WRITES, ".ccsyncignore": "top.csv\n", "top.csv": "mine"})
    job = submit(project, "--pull", "top.csv", "j.sh", "1")
    wait_until(lambda: not laptop.followers())

    hint = project.run("status").stderr.split("`")[1]
    assert project.run("pull-logs", status=3).stdout.endswith(f"slurm-{job}.out\n")
    assert (project.local / "top.csv").read_text() == "mine"
    laptop.sh(hint)
    assert (project.local / "top.csv").read_text() == "1\n"


def test_snapshot_jobs_keep_their_results_apart_and_a_rerun_has_them_too(project, slurm, laptop):
    project.write({"j.sh": WRITES})
    jobs = {n: submit(project, "--snapshot", "--pull", "out/r", "j.sh", n) for n in "12"}
    wait_until(lambda: not laptop.followers())
    again = project.run("rerun", jobs["2"]).stdout.strip()
    wait_until(lambda: not laptop.followers())

    for n, job in [*jobs.items(), ("2", again)]:
        assert beside_logs(project, job) == {"out/r": f"{n}\n"}
    project.run("pull", "--job", jobs["1"], "--exclude", "*.pt")
    assert beside_logs(project, jobs["1"]) == {"out/r": "1\n", "top.csv": "1\n"}
    project.run("pull", "--job", "last", "--into", "../all")
    assert read_tree(laptop.home / "all").items() >= {("out/model.pt", "big\n"), ("top.csv", "2\n")}
    assert not (project.local / "out").exists() and not (laptop.home / "all/j.sh").exists()


@pytest.mark.parametrize("helper", ["yes", "no"])
def test_pull_job_takes_what_changed_while_it_ran(project, slurm, helper):
    use_helper(project, helper)
    set_up(project.laptop, auto_fetch="no")
    project.write({"j.sh": WRITES})
    project.run("push")
    project.write_remote({"earlier/r": "0", "out/earlier": "0"})
    written = int(time.time())
    wait_until(lambda: time.time() > written + 1)
    job = submit(project, "j.sh", "1")
    slurm.wait(job)
    ended = int(time.time())
    wait_until(lambda: time.time() > ended + 1.02)
    project.write_remote({"out/later": "2"})

    project.run("pull", "--job", job, "top.csv", "out/later")
    assert not (project.local / "out/later").exists() and not (project.local / "out/r").exists()
    project.run("pull", "--job", job)

    assert sorted(os.listdir(project.local)) == [".ccsync", "j.sh", "out", "top.csv"]
    assert read_tree(project.local / "out") == {"r": "1\n", "model.pt": "big\n"}


def test_pull_job_says_why_there_is_nothing(project, slurm):
    project.write({"j.sh": WRITES})
    held = submit(project, "-H", "j.sh")
    assert "has not run" in project.run("pull", "--job", held, status=1).stderr
    assert "knows no job" in project.run("pull", "--job", "999999", status=1).stderr
    project.run("pull", "--job", "x", status=2)
    project.run("pull", "--job", held, "--watch", status=2)


def test_a_plain_pull_points_to_the_snapshot_whose_logs_are_no_results(project, slurm):
    set_up(project.laptop, auto_fetch="no")
    project.write({"j.sh": WRITES})
    job = submit(project, "--snapshot", "j.sh", "1")
    slurm.wait(job)
    again = project.run("rerun", job).stdout.strip()
    slurm.wait(again)

    assert f"`ccsync pull --job {again} out`" in project.run("pull", "out", status=1).stderr
    for number in job, again:
        project.run("pull", "--job", number)
        assert set(read_tree(project.local / "slurm-logs/cluster" / number)) == {"out/r", "out/model.pt", "top.csv"}
