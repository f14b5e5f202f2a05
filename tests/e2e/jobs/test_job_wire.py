"""What the commands on jobs cost: round trips, calls to Slurm, login shells and flushes."""

import re
from collections import Counter

import pytest
from harness import noise, wait_until
from jobs_support import QUICK, script, submit, wrap

PROGRAMS = ("sbatch", "squeue", "sacct", "scontrol", "scancel")


@pytest.fixture
def cost(project, slurm, cluster, relay):
    """cost(*words): runs ccsync, and counts its round trips and all else that is not zero."""
    logs = {program: wrap(cluster, program) for program in PROGRAMS}
    # The log of a job that has only just ended is read twice, so the cluster's clock is put on.
    wrap(cluster, "date", 'echo $(($("$real" +%s) + 10))')
    logs["logins"] = cluster.root / "logins"
    with (cluster.home / ".bash_profile").open("a") as profile:
        profile.write(f"echo >>{logs['logins']}\n")
    project.run("jobs")

    def measure(*words):
        for log in logs.values():
            log.write_text("")
        with relay.measure() as traffic:
            project.run(*words)
        calls = Counter({name: len(log.read_text().splitlines()) for name, log in logs.items()})
        return {"trips": traffic.round_trips, **+calls}

    return measure


def await_accounting(slurm, job, tasks=1):
    slurm.wait(job)
    wait_until(lambda: slurm.command("sacct", "-nXPj", job, "-o", "End").count("T") == tasks)


def test_submit_is_a_push_one_look_and_one_call(project, cost):
    body = ["cd ~/projects/def-prof/alice/thesis", "python train.py ~/thesis/train.py"]
    project.write({"j.sh": script("#SBATCH -o logs/%j", "date >out/a", *body), "train.py": ""})
    submit(project, "-H", "j.sh")
    calls = {"sbatch": 1, "squeue": 1, "logins": 1}

    assert cost("submit", "-H", "j.sh") == {"trips": 3, **calls}
    assert cost("submit", "-H", "--no-push", "j.sh") == {"trips": 3, **calls}
    assert cost("submit", "-H", "-a", "1-400", "-o", "runs/%a/o", "j.sh") == {"trips": 4, **calls}
    assert len(list(project.remote.glob("runs/*"))) == 400


def test_history_costs_no_trip_and_rerun_one_question(project, slurm, cost):
    project.write({"j.sh": script()})
    project.laptop.sh("git init -q . && git add . && git -c user.name=a -c user.email=a@b commit -qm x")
    job = submit(project, "j.sh")
    slurm.wait(job)

    assert cost("submit", "-H", "j.sh")["trips"] == 3
    assert cost("diff", "--job", job) == {"trips": 0}
    assert cost("rerun", "-H", job) == {"trips": 4, "sbatch": 1, "squeue": 2, "logins": 1}


def test_jobs_and_cancel_ask_once(project, slurm, cost):
    project.write({"j.sh": script("echo boom; exit 1")})
    failed, held = submit(project, "j.sh"), submit(project, "-H", "j.sh")
    project.cluster.sh("sbatch -H j.sh", project.remote)
    slurm.wait(failed)

    assert cost("jobs") == cost("jobs", held) == {"trips": 1, "squeue": 1, "sacct": 1}
    assert cost("jobs", failed) == {"trips": 2, "squeue": 1, "sacct": 1}
    assert cost("cancel", held) == {"trips": 2, "squeue": 1, "scancel": 1}


def test_logs_take_one_question_and_one_fetch(project, slurm, cluster, cost):
    project.write({"j.sh": script("echo hi")})
    job, forgotten = submit(project, "j.sh"), submit(project, "j.sh")
    array = cluster.sh("sbatch --parsable -a 1-12 --mem=1 j.sh", project.remote).stdout.strip()
    for number, tasks in ((job, 1), (forgotten, 1), (array, 12)):
        await_accounting(slurm, number, tasks)
    project.write_remote({f"slurm-{job}.out": noise(600_000)})

    assert cost("pull-logs", job) == {"trips": 2, "squeue": 1}
    assert cost("pull-logs", job) == {"trips": 2, "squeue": 1}
    assert cost("pull-logs", array) == {"trips": 2, "squeue": 1, "sacct": 1}
    assert len(list(project.local.glob(f"slurm-logs/cluster/{array}/*"))) == 12
    wrap(cluster, "squeue", "exit 0")
    assert cost("pull-logs") == {"trips": 2, "squeue": 1, "sacct": 1}
    assert (project.local / f"slurm-logs/cluster/{forgotten}/slurm-{forgotten}.out").exists()


def test_names_without_an_id_take_one_more_question_in_all(project, slurm, cost):
    project.write({"j.sh": script("#SBATCH -o %x.log", "echo hi")})
    jobs = [submit(project, "-J", name, "j.sh") for name in "abcd"]
    wait_until(lambda: not slurm.queue())

    assert cost("pull-logs", *jobs) == {"trips": 3, "squeue": 2}


def test_nothing_waits_for_the_laptops_disk(project, slurm, laptop):
    project.write({"j.sh": script("echo hi")})
    project.run("push")
    trace = laptop.home / "trace"
    strace = ["strace", "-f", "-o", trace, "-e", "trace=fsync,fdatasync,syncfs,rename,renameat"]
    # LeakSanitizer does not work under strace.
    env = QUICK | {"ASAN_OPTIONS": f"{laptop.env.get('ASAN_OPTIONS', '')}:detect_leaks=0"}

    laptop.command(*strace, laptop.program, "submit", "--wait", "j.sh", env=env)

    assert "rename" in trace.read_text() and not re.search(r"sync(fs)?\(", trace.read_text())
