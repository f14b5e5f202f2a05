"""Post-job hooks, and ccsync inside other programs as docs/reference/jobs.md shows it."""

import os
import re
import signal

from harness import REPO, wait_until
from jobs_support import GATE, QUICK, sbatch, script, set_hook, submit


def example(language, holding):
    blocks = re.findall(rf"```{language}\n(.*?)```", (REPO / "docs/reference/jobs.md").read_text(), re.S)
    [block] = [block for block in blocks if holding in block]
    return block


def test_the_hook_runs_once_for_an_array_however_many_wait(project, slurm):
    project.write({"j.sh": script("echo hi; exit $SLURM_ARRAY_TASK_ID"), "sub/": None})
    set_hook(project, script("env | grep ^CCSYNC_JOB | sort >>ran", 'cat $CCSYNC_LOGS >>ran; echo noise'))
    job = submit(project, "-a", "0-1", "-J", "$(touch x)", "j.sh")

    words = ["pull-logs", job, "--wait"]
    waiters = [project.laptop.start(*words, cwd="sub", env=QUICK) for _ in range(3)]

    for waiter in waiters:
        assert len(waiter.wait(5).stdout.splitlines()) == 2
    project.run("pull-logs", job, "--hook", 'echo "$CCSYNC_REMOTE $CCSYNC_EXIT_CODE" >>ran')
    assert (project.local / "ran").read_text().splitlines() == [
        f"CCSYNC_JOB_ID={job}",
        "CCSYNC_JOB_NAME=$(touch x)",
        "CCSYNC_JOB_STATE=FAILED",
        *("hi", "hi", "cluster 1"),
    ]


def test_a_hook_stays_due_until_it_starts_and_then_needs_its_job_named(project, slurm):
    ran = project.local / "ran"
    project.write({"j.sh": script("echo hi")})
    job = submit(project, "j.sh")
    slurm.wait(job)

    set_hook(project, "#!/no/such/shell\n")
    assert "`ccsync pull-logs` then runs it" in project.run("pull-logs", status=1).stderr
    set_hook(project, script("echo failed >>ran; exit 7"))
    assert "exited with 7" in project.run("pull-logs", status=1).stderr
    project.run("pull-logs")

    set_hook(project, script("echo interrupted >>ran", GATE))
    running = project.laptop.start("pull-logs", job)
    wait_until(lambda: "interrupted" in ran.read_text())
    project.run("pull-logs", job)
    os.killpg(running.pid, signal.SIGKILL)
    running.wait(None)
    project.run("pull-logs")

    set_hook(project, script("echo done >>ran"))
    for _ in range(2):
        project.run("pull-logs", job)
    assert ran.read_text().split() == ["failed", "interrupted", "done"]


def test_cron_runs_the_example_hooks_for_jobs_that_ended_unseen(project, slurm, laptop):
    project.write({"j.sh": script("mkdir -p results; echo 42 >results/r; echo hi")})
    project.run("push")
    job = sbatch(project, "j.sh")
    elsewhere = sbatch(project, "--wrap true", project.cluster.home)
    wait_until(lambda: not slurm.queue())
    set_hook(project, (REPO / "configs/hooks/pull-results").read_text())
    (laptop.bin / "notify-send").write_text(script('echo "$*" >notified'))
    (laptop.bin / "notify-send").chmod(0o755)
    (laptop.bin / "notify").write_text((REPO / "configs/hooks/notify").read_text())

    command = example("crontab", "pull-logs").split(maxsplit=5)[5]
    result = laptop.command("/bin/sh", "-c", command, cwd="/", env={"TERM": None, "LANG": None})
    project.run("pull-logs", job, "--hook", f"sh {laptop.bin}/notify")

    assert result.stdout == "" and (project.local / "results/r").read_text() == "42\n"
    assert not (project.local / "slurm-logs/cluster" / elsewhere).exists()
    assert (project.local / "notified").read_text() == f"-- Job {job}: COMPLETED j.sh on cluster\n"


def test_the_make_and_git_examples(project, slurm, laptop):
    project.write({"Makefile": example("make", "submit"), "train.sh": script("echo 9 >results/score.txt")})
    laptop.sh("git init -q . && git add .")
    hook = project.local / ".git/hooks/post-commit"
    hook.write_text(example("sh", "ccsync push"))
    hook.chmod(0o755)

    laptop.sh("git commit -qm first")
    assert (project.remote / "train.sh").exists()
    laptop.sh("make && make -q", env=QUICK)
    assert (project.local / "results/score.txt").read_text() == "9\n"
