"""Finding jobs: the project's own, those that failed, several at once, and `last`."""

from jobs_support import QUICK, fetch, sbatch, script, submit


def listed(project, *words):
    return [line.split()[0] for line in project.run("jobs", *words).stdout.splitlines()[1:]]


def test_a_project_lists_and_cancels_only_its_own_jobs(project, slurm, cluster):
    own = submit(project, "-H", "--", "true")
    by_hand = sbatch(project, "-H --wrap true")
    other = sbatch(project, "-H --wrap true", cluster.home)

    assert listed(project) == [own, by_hand]
    assert "`ccsync jobs --all`" in project.run("jobs").stderr
    assert other in listed(project, "--all")
    marks = {job["id"]: job["in_project"] for job in project.run("jobs", "--json").json()["jobs"]}
    assert [marks[own], marks[by_hand], marks[other]] == [True, True, False]

    project.run("cancel", "--all", own, status=2)
    project.run("cancel", status=2)
    project.laptop.run("cancel", "--all", "-R", "cluster", cwd=project.laptop.home, status=2)
    assert len(slurm.queue()) == 3
    assert project.run("cancel", "--all").stdout == f"{own}: cancelled\n{by_hand}: cancelled\n"
    assert list(slurm.queue()) == [other]
    assert "no job in the queue" in project.run("cancel", "--all").stderr


def test_failed_jobs_are_picked_out_and_several_are_shown_at_once(project, slurm):
    good, bad = submit(project, "--", "true"), submit(project, "--", "ls", "missing")
    slurm.wait(good)
    slurm.wait(bad)

    assert listed(project, "--failed") == [bad]
    first, second = project.run("jobs", good, bad, "--json").json()["jobs"]
    assert (first["id"], second["id"]) == (good, bad) and "missing" in second["last_lines"][0]
    shown = project.run("jobs", good, "999999", bad, status=1)
    assert "COMPLETED" in shown.stdout and "FAILED" in shown.stdout and "999999" in shown.stderr


def test_last_stands_for_the_job_that_was_last_submitted(project, slurm):
    assert "knows of none" in project.run("jobs", "last", status=2).stderr
    first = submit(project, "-H", "--", "true")
    second = submit(project, "--mem=1", "-d", "afterany:last", "-a", "1-2", "--", "echo", "hi")
    sbatch(project, "-H --wrap true")

    assert f"afterany:{first}" in slurm.command("squeue", "-ho", "%E", "-j", second)
    assert project.run("jobs", "last", "--json").json()["id"] == second
    assert project.run("cancel", "last_2", first).stdout.startswith(f"{second}_2: cancelled")
    assert fetch(project, "--wait", "last_1", env=QUICK) == {f"slurm-{second}_1.out": "hi\n"}


def test_each_task_of_a_sweep_has_its_values_state_and_last_line(project, slurm):
    body = 'seq 2000; echo "got $1"; echo; echo "oops $1" >&2; [ "$1" = a ]'
    project.write({"j.sh": script("#SBATCH --mem=1 -e %A_%a.err", body)})
    job = submit(project, "--each", "x=a,b c", "j.sh", "{x}")
    slurm.wait(job)

    assert project.run("jobs", job, "--json").json()["sweep"] == [
        {"id": f"{job}_0", "values": {"x": "a"}, "state": "COMPLETED", "last_line": "got a"},
        {"id": f"{job}_1", "values": {"x": "b c"}, "state": "FAILED", "last_line": "oops b c"},
    ]
    shown = " ".join(project.run("jobs", "--failed", job).stdout.split())
    assert f"{job}_1 x='b c' FAILED oops b c" in shown and f"{job}_0 x=a" not in shown
