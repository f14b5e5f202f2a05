"""What a job's state leaves out: steps that failed, and the jobs that it submitted."""

from harness import wait_until
from jobs_support import GATE, QUICK, await_text, sbatch, script, set_hook, submit, wrap


def test_a_completed_job_tells_of_a_failed_step(project, slurm):
    project.write({"j.sh": script("srun true", "srun sh -c 'echo boom >&2; exit 3'", "echo done")})

    waited = project.run("submit", "--wait", "j.sh", env=QUICK)

    job = waited.stdout.split()[0]
    assert "step 1 (sh) ended as FAILED, with exit code 3" in waited.stderr and "boom" in waited.stderr
    shown = project.run("jobs", job, "--json").json()
    assert shown["state"] == "COMPLETED" and "step 1" in shown["failed_step"]
    assert "boom" in shown["last_lines"]
    assert "but step 1" in project.run("jobs", "--failed").stdout


def test_a_killed_step_is_told_of_only_for_its_own_task(project, slurm):
    body = "srun sh -c '[ $SLURM_ARRAY_TASK_ID = 1 ] || kill -9 $$'; echo end $SLURM_ARRAY_TASK_ID"
    project.write({"j.sh": script(body)})
    job = submit(project, "--mem=10M", "-a", "1-2", "j.sh")
    slurm.wait(job)

    wait_until(lambda: "in task 2, step 0" in project.run("jobs", job).stdout)
    assert project.run("jobs", job, "--json").json()["last_lines"][-1] == "end 2"
    assert project.run("jobs", f"{job}_1", "--json").json()["failed_step"] is None


def test_a_chain_that_the_controller_forgot_has_its_logs_fetched_and_hooks_run(project, slurm, cluster):
    project.write({"j.sh": script('echo "link $1"', "[ $1 = 3 ] || sbatch j.sh $(($1 + 1))")})
    set_hook(project, script("echo $CCSYNC_JOB_ID >>.ccsync/ran"))
    first = int(submit(project, "j.sh", "1"))
    chain = [str(first + link) for link in range(3)]
    wait_until(lambda: slurm.command("sacct", "-nXPj", chain[2], "-o", "State,WorkDir").startswith("COMPLETED|/"))
    other = sbatch(project, "--wrap true", cluster.home)
    slurm.wait(other)
    wrap(cluster, "squeue", "exit 0")
    project.run("pull-logs", chain[0])

    project.run("pull-logs")

    logs = project.local / "slurm-logs/cluster"
    assert sorted(folder.name for folder in logs.glob("[0-9]*")) == sorted(chain)
    assert (logs / chain[2] / f"slurm-{chain[2]}.out").read_text() == "link 3\n"
    calls = wrap(cluster, "sacct")
    project.run("pull-logs")
    assert (project.local / ".ccsync/ran").read_text().split() == chain and calls.read_text() == ""


def test_waiting_and_cancelling_mention_a_successor(project, slurm):
    project.write({"j.sh": script("sbatch -H --parsable j.sh", '[ -z "$1" ] || ' + GATE)})
    unrelated = submit(project, "--mem=1", "--", "bash", "-c", GATE)

    waited = project.run("submit", "--mem=1", "--wait", "j.sh", env=QUICK)
    job, log = waited.stdout.split()
    successor = (project.local / log).read_text().strip()
    assert f"`ccsync pull-logs --wait {successor}`" in waited.stderr
    assert f"`ccsync cancel {successor}`" in project.run("cancel", job).stderr
    assert project.run("jobs", successor, "--json").json()["parent"] == job
    assert project.run("cancel", unrelated).stderr == ""

    running = submit(project, "--mem=1", "j.sh", "stay")
    await_text(project.remote / f"slurm-{running}.out", "\n")
    queued = (project.remote / f"slurm-{running}.out").read_text().strip()
    assert f"`ccsync cancel {queued}`" in project.run("cancel", running).stderr
    assert slurm.queue()[queued] == "PENDING"
