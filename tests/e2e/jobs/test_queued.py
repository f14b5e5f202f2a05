"""A job runs the code that it was submitted with."""

import os
import shutil

import pytest
from harness import read_tree, wait_until
from jobs_support import GATE, await_text, sbatch, script, submit, use_helper, wrap

CODE = {"j.sh": script("cat a.py"), "a.py": "one", "lib/b.py": "b"}
NO_JOBS = {"holding": [], "paths": [], "updated": [], "running": []}


@pytest.fixture(params=["helper", "sftp"])
def both_ways(request, project):
    """The account keeps its shell, for Slurm."""
    if request.param == "sftp":
        use_helper(project, "no")


def start(project, *options):
    """Submits a job that runs until the file "go" appears, and waits until it does run."""
    project.write({"long.sh": script("echo up >>started", GATE, "echo saved >ckpt/last")})
    job = submit(project, *options, "long.sh")
    await_text(project.remote / "started", "up")
    return job


def test_each_of_three_submissions_runs_its_own_edit(project, slurm, both_ways):
    project.write(CODE)
    job, text = submit(project, "-H", "j.sh"), "one"
    for edit in ("two", "three"):
        project.write({"a.py": edit})
        stopped = project.run("submit", "-H", "j.sh", status=3)
        assert f"job {job} " in stopped.stderr and "a.py" in stopped.stderr
        assert stopped.stdout == "" and list(slurm.queue()) == [job]

        slurm.command("scontrol", "release", job)
        slurm.wait(job)
        assert (project.remote / f"slurm-{job}.out").read_text() == text
        job, text = submit(project, "-H", "j.sh"), edit


@pytest.mark.parametrize("change", ["echo x >lib/b.py", "mv lib/b.py c.py", "rm lib/b.py"])
def test_a_held_push_changes_nothing_even_by_force(project, slurm, change):
    project.write(CODE)
    job = submit(project, "-H", "j.sh")
    before = read_tree(project.remote)
    project.laptop.sh(f"{change}; echo new >new.py")

    held = project.run("push", "--force", "--delete", "-q", "--json", status=3)
    assert job in held.stderr and "lib/b.py" in held.stderr
    assert held.json()["jobs"] == NO_JOBS | {"holding": [job], "paths": ["lib/b.py"]}
    assert {item["outcome"] for item in held.json()["items"]} == {"waiting"}
    assert project.run("push", "-n", "--json", status=3).json()["jobs"] == held.json()["jobs"]
    assert f"job {job} has yet to start" in project.run("status").stderr
    assert read_tree(project.remote) == before

    slurm.command("scancel", job)
    project.run("push")
    assert read_tree(project.remote) == read_tree(project.local)


def test_new_files_and_the_jobs_own_scripts_are_not_held(project, slurm):
    project.write(CODE | {"k.sh": script("true")})
    submit(project, "-H", "j.sh")
    submit(project, "-H", "../k.sh", cwd="lib")
    project.write({"new.py": "n", "j.sh": script("echo edited"), "k.sh": script("false")})
    submit(project, "-H", "j.sh")
    assert read_tree(project.remote) == read_tree(project.local)


def test_a_job_that_can_never_start_holds_nothing(project, slurm):
    project.write(CODE)
    first = submit(project, "-H", "j.sh")
    second = submit(project, f"--dependency=afterok:{first}", "j.sh")
    third = submit(project, f"--dependency=afterany:{second}", "--array=1-2", "j.sh")
    submit(project, f"--dependency=singleton,afterok:{third}", "j.sh")
    either = submit(project, f"--dependency=afterok:{second}?after:{first}+100", "j.sh")
    slurm.command("scancel", first)
    wait_until(lambda: "Never" in slurm.command("squeue", "-hj", second, "-o", "%r"))
    project.write({"a.py": "two"})
    assert project.run("push", "--json", status=3).json()["jobs"]["holding"] == [either]
    slurm.command("scancel", either)
    assert project.run("push", "--json").json()["jobs"] == NO_JOBS


def test_an_arrays_waiting_task_holds_while_another_runs(project, slurm):
    project.write(CODE)
    job = start(project, "--array=1-2%1")
    project.write({"a.py": "two"})
    assert project.run("push", "--json", status=3).json()["jobs"]["holding"] == [job]


@pytest.mark.parametrize(
    "command",
    [
        "sbatch -H j.sh an-argument",
        "sbatch -H --parsable --chdir=/ -o /dev/null --wrap=true",
        "bash launch.sh",
    ],
)
def test_a_job_that_run_submitted_holds_a_push(project, slurm, command):
    project.write(CODE | {"launch.sh": "sbatch -H ./j.sh\n"})
    project.run("push")
    job = project.run("run", *command.split()).stdout.split()[-1]
    if "--wrap=true" not in command:
        project.write({"j.sh": script("echo edited")})
        project.run("push")
    project.write({"a.py": "two"})
    assert project.run("push", "--json", status=3).json()["jobs"]["holding"] == [job]


def test_a_job_of_another_folder_or_destination_holds_nothing(project, slurm, cluster):
    project.write(CODE)
    project.run("push")
    project.run("pull-logs", sbatch(project, "-H --wrap=true", cluster.home), status=None)
    project.write({"a.py": "two"})
    submit(project, "-H", "j.sh")

    project.run("init", cluster.host, "--dest", "other")
    project.run("push")
    project.write({"a.py": "three"})
    project.run("push")
    assert (project.remote / "a.py").read_text() == "two"


def test_without_an_answer_from_slurm_the_ledger_decides(project, slurm, cluster):
    wrap(cluster, "squeue")
    project.write(CODE)
    job = submit(project, "-H", "j.sh")
    for program in ("squeue", "sacct"):
        wrap(cluster, program, "echo 'Unable to contact slurm controller' >&2; exit 1")
    project.write({"a.py": "two"})
    said = project.run("push", status=3).stderr
    assert job in said and "may be out of date" in said


def test_slurm_is_asked_only_while_a_job_is_unfinished_and_a_file_is_replaced(project, slurm, cluster):
    calls = wrap(cluster, "squeue")
    project.write(CODE)
    job = submit(project, "-H", "j.sh")

    def questions(tree):
        calls.write_text("")
        project.write(tree)
        project.run("push")
        return len(calls.read_text().splitlines())

    assert questions({}) == questions({"new.py": "n"}) == 0
    slurm.command("scancel", job)
    assert [questions({"a.py": text}) for text in ("two", "three")] == [1, 0]


def test_update_jobs_is_remembered_for_those_jobs_alone(project, slurm):
    project.write(CODE)
    first = submit(project, "-H", "j.sh")
    project.write({"a.py": "two"})
    project.run("push", "-n", "--update-jobs")
    said = project.run("submit", "-H", "j.sh", "an argument", status=3).stderr
    (hint,) = [word for word in said.split("`") if "--update-jobs" in word]
    second = project.laptop.sh(hint).stdout.strip()

    project.write({"a.py": "three"})
    said = project.run("push", "--json", status=3)
    assert said.json()["jobs"]["holding"] == [second]
    project.laptop.sh(next(word for word in said.stderr.split("`") if "cancel" in word))
    assert project.run("push", "--json").json()["jobs"] == NO_JOBS | {"updated": [first]}
    assert project.run("jobs", first, "--json").json()["takes_updates"]
    assert (project.remote / "a.py").read_text() == "three"


def test_on_a_terminal_it_asks(project, slurm):
    project.write(CODE)
    submit(project, "-H", "j.sh")
    project.write({"a.py": "two"})
    for answer, status, text in (("", 3, "one"), ("y", 0, "two")):
        terminal = project.laptop.terminal("push")
        terminal.expect(r"a\.py[\s\S]*new code\?")
        terminal.send(answer + "\n")
        terminal.wait(status)
        assert (project.remote / "a.py").read_text() == text


@pytest.mark.parametrize("theirs, status, outcome", [("six", 0, None), ("TWO", 3, "conflict")])
def test_an_edit_on_the_cluster_is_seen_for_what_it_is_while_a_job_waits(
    project, slurm, both_ways, theirs, status, outcome
):
    project.write(CODE)
    project.run("push")
    project.write({"a.py": "two"})
    submit(project, "-H", "j.sh")
    before = (path := project.remote / "a.py").stat()
    path.write_text(theirs)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    project.write({"a.py": "six"})
    items = project.run("push", "--json", status=status).json()["items"]
    assert outcome is None or [(each["path"], each["outcome"]) for each in items] == [("a.py", outcome)]
    assert path.read_text() == theirs


def test_a_push_under_a_running_job_names_it_and_is_noted(project, slurm, both_ways):
    project.write(CODE)
    job = start(project)
    project.laptop.sh("echo two >a.py; mv lib/b.py lib/c.py; echo >>long.sh; echo n >new.py")
    assert project.run("status", "--json").json()["jobs"]["running"] == [job]
    assert project.run("jobs", job, "--json").json()["changed"] == []

    assert f"job {job} is running" in project.run("push", "-q").stderr
    project.write({"a.py": "three"})
    project.run("push")
    assert project.run("jobs", job, "--json").json()["changed"] == ["a.py", "lib/b.py"]
    assert "lib/b.py" in project.run("jobs", job).stdout


def test_a_folder_stays_while_jobs_are_unfinished(project, slurm, both_ways):
    project.write({"ckpt/": None, "out/deep/": None})
    job = start(project)
    for folder in ("ckpt", "out"):
        shutil.rmtree(project.local / folder)
    project.run("push")
    project.write_remote({"go": ""})
    slurm.wait(job)

    project.run("push")
    assert (project.remote / "ckpt/last").read_text() == "saved\n"
    assert not (project.remote / "out").exists()


@pytest.mark.parametrize("words", [["k.sh"], ["--", "bash", "j.sh"], ["--wrap=sh j.sh"]])
def test_a_script_that_another_job_runs_is_held_for_that_job(project, slurm, words):
    project.write(CODE | {"k.sh": script(". ./j.sh")})
    submit(project, "-H", "j.sh")
    other = submit(project, "-H", *words)
    project.write({"k.sh": script("true")} if words == ["k.sh"] else {})
    project.run("push")
    project.write({"j.sh": script("echo edited")})
    assert project.run("push", "--json", status=3).json()["jobs"]["holding"] == [other]


def test_a_job_holds_a_push_through_another_remote_for_its_folder(project, slurm, cluster):
    project.write(CODE)
    job = submit(project, "-H", "j.sh")
    settings = project.local / ".ccsync/config"
    remote = settings.read_text().partition("[remote cluster]")[2]
    settings.write_text(f"{settings.read_text()}\n[remote gpu]{remote}")
    project.run("push", "-R", "gpu")
    project.write({"a.py": "two"})
    assert project.run("push", "-R", "gpu", "--json", status=3).json()["jobs"]["holding"] == [job]

    project.run("push", "-R", "gpu", "--update-jobs")
    assert project.run("jobs", "-R", "cluster", job, "--json").json()["takes_updates"]
    assert not (project.local / ".ccsync/jobs/gpu" / job).exists()


def test_no_push_comes_between_a_submissions_push_and_its_job(project, slurm, cluster, tmp_path):
    go, said = cluster.root / "go", tmp_path / "said"
    calls = wrap(cluster, "sbatch", f"until [ -e {go} ]; do sleep 0.05; done", 'exec "$real" "$@"')
    project.write(CODE)
    submitting = project.laptop.spawn(project.laptop.program, "submit", "-H", "j.sh")
    wait_until(calls.read_text)
    project.write({"a.py": "two"})
    with said.open("w") as errors:
        pushing = project.laptop.spawn(project.laptop.program, "push", stderr=errors)
    wait_until(said.read_text)
    go.touch()
    assert (submitting.process.wait(60), pushing.process.wait(60)) == (0, 3)
    assert (project.remote / "a.py").read_text() == "one"
