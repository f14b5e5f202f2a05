"""Commands and sweeps that need no script, and a remote's default options."""

import pytest
from jobs_support import script, submit

SMALL = "--mem=1"


def settings(project, text):
    with (project.local / ".ccsync/config").open("a") as config:
        config.write(text + "\n")


def outputs(project, slurm, job):
    """The log of each task, in their order."""
    slurm.wait(job)
    logs = project.remote.glob(f"slurm-{job}_*.out")
    return [log.read_text() for log in sorted(logs, key=lambda log: int(log.stem.split("_")[1]))]


def shown(project, job):
    return project.run("jobs", job, "--json").json()


def test_a_command_runs_after_the_prelude_with_its_words_as_typed(project, slurm):
    settings(project, "prelude = export GREETING=hi; say() { printf '<%s>' \"$GREETING\" \"$@\"; }")
    job = submit(project, "--time=1:00:00", "--", "say", "a b", "$(touch x)", "", "{print}", "--wait")
    slurm.wait(job)

    assert (project.remote / f"slurm-{job}.out").read_text() == "<hi><a b><$(touch x)><><{print}><--wait>"
    assert (shown(project, job)["name"], shown(project, job)["time_limit"]) == ("say", 3600)


def test_a_prelude_that_fails_stops_the_command(project, slurm):
    settings(project, "prelude = (exit 7)")
    job = submit(project, "--", "touch", "ran")
    slurm.wait(job)

    assert shown(project, job)["exit_code"] == 7 and not (project.remote / "ran").exists()


def test_a_job_script_after_the_dashes_is_still_one(project, slurm):
    project.write({"j.sh": script("#SBATCH -t 7", "true")})
    (project.local / "j.sh").chmod(0o755)

    for name in ("j.sh", "./j.sh"):
        assert shown(project, submit(project, "-H", "--", name))["time_limit"] == 420


def test_default_options_give_way_to_the_jobs_own(project, slurm):
    settings(project, "sbatch = --time 5 --mem=100M -J 'by default'")
    project.write({"j.sh": script("#SBATCH -t 7 --mem-per-cpu=10M", "true")})

    def asked(*words):
        return slurm.command("squeue", "-ho", "%l %m %j", "-j", submit(project, "-H", *words)).strip()

    assert asked("--", "true") == "5:00 100M by default"
    assert asked("j.sh") == "7:00 10M by default"
    assert asked("--time=9", "--job=mine", "j.sh") == "9:00 10M mine"


def test_a_sweep_is_one_array_over_the_grid_and_values_stay_text(project, slurm):
    odd = "data/b '$(touch x)' {lr}.csv"
    project.write({"data/a.csv": "", odd: "", "data/c.txt": ""})
    each = ["--each", r"lr=0.10,1e-3\,x", "--each", "f=data/*.csv"]
    job = submit(project, SMALL, *each, "--", "printf", "%s|", "--lr={lr}", "{f}", "{{f}}${f}")

    assert outputs(project, slurm, job) == [
        f"--lr={lr}|{f}|{{f}}${{f}}|" for lr in ("0.10", "1e-3,x") for f in ("data/a.csv", odd)
    ]


@pytest.mark.parametrize("text", [
    script("#SBATCH -t 7", "", 'echo "$1 $LINENO"'),
    "#!/usr/bin/env python3\n#SBATCH -t 7\nimport sys\nprint(sys.argv[1], sys._getframe().f_lineno)\n",
])  # fmt: skip
def test_a_sweep_fills_in_a_scripts_arguments(project, slurm, text):
    project.write({"job": text})
    job = submit(project, SMALL, "--array=%2", "--each", "seed={08..09}", "job", "s{seed}")

    assert outputs(project, slurm, job) == ["s08 4\n", "s09 4\n"]
    assert (shown(project, job)["name"], shown(project, job)["time_limit"]) == ("job", 420)


def test_a_pattern_stands_for_the_files_that_the_job_will_find(project, slurm):
    project.write({".gitignore": "data/\n", "data/sample.csv": "", "in/old": "", "in/kept": ""})
    project.run("push")
    project.write_remote({"data/real.csv": ""})
    (project.local / "in/old").unlink()
    job = submit(project, SMALL, "--each", "f=data/*.csv,in/*", "--", "echo", "{f}")

    assert outputs(project, slurm, job) == ["data/real.csv\n", "in/kept\n"]


def test_bad_input_is_refused_before_anything_is_pushed(project, slurm):
    project.write({".gitignore": "data/\n", "data/a.csv": "", "new.py": ""})
    for words, cause in [
        ("--each lr=1,2 -- echo {lrr}", "did you mean {lr}"),
        ("--each f=*.csv -- echo {f}", "matches nothing"),
        ("--each f=data/*.csv -- echo {f}", "ccsync push -R cluster data/"),
        ("--each a={1..40} --each b={1..40} -- echo {a}{b}", "1600 tasks"),
        ("--each lr -- echo {lr}", "a name and its values"),
        ("--each lr=1, -- echo {lr}", "empty value"),
        ("--each lr=1 --each lr=2 -- echo {lr}", "two --each"),
        ("--each lr=1 -o {lr}.log -- echo {lr}", "sbatch's options"),
        ("--each lr=1,2 --array=1-2 -- echo {lr}", "the sweep has the tasks 0-1"),
        ("--each lr=1,2 --array=%x -- echo {lr}", "--array cannot be %x"),
    ]:
        assert cause in project.run("submit", *words.split(), status=2).stderr
    assert "bash -c" in project.run("submit", "--", "echo a >b", status=2).stderr
    settings(project, "sbatch = account=def-prof")
    assert "is no option" in project.run("submit", "--", "true", status=2).stderr

    assert not (project.remote / "new.py").exists() and not slurm.queue()


def test_a_sweep_may_be_larger_than_a_command_line(project, slurm):
    project.write({f"data/{'x' * 200}{number}": "" for number in range(1001)})
    job = submit(project, "-H", "--each", "f=data/*", "--", "echo", "{f}")

    assert shown(project, job)["tasks"] == {"PENDING": 1001}


@pytest.mark.cluster(access="restricted")
def test_a_wrapper_account_runs_a_sweep_with_any_words(project, slurm):
    project.write({"a b.csv": ""})
    job = submit(project, SMALL, "--each", "f=*.csv", "--", "echo", "it's", "{f}")

    assert outputs(project, slurm, job) == ["it's a b.csv\n"]


def test_array_chooses_among_the_tasks_of_a_sweep(project, slurm):
    words = ["--each", "n=10,20,30", "--", "echo", "{n}"]
    assert "3 tasks, for 3 values of n" in project.run("submit", "--test-only", *words).stderr
    job = submit(project, "--array=1", *words)
    slurm.wait(job)
    assert [path.read_text() for path in project.remote.glob(f"slurm-{job}_*.out")] == ["20\n"]

    project.write({"a.csv": ""})
    refused = project.run("submit", "--array=1", "--each", "f=*.csv", "--", "echo", "{f}", status=2)
    assert "the tasks 0-0" in refused.stderr
