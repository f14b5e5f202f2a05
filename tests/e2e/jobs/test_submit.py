"""submit, cancel and the warning about queued jobs, against a real Slurm."""

import pytest
from harness import wait_until
from jobs_support import GATE, QUICK, fetch, script, submit, use_helper, wrap


@pytest.mark.parametrize("helper", ["yes", "no"])
def test_submit_pushes_prepares_folders_and_passes_words_on(project, slurm, helper):
    use_helper(project, helper)
    job = script(
        "#SBATCH -o logs/%x/%j/out.txt",
        'printf "%s|" "$PWD" "$SLURM_SUBMIT_DIR" "$@"',
        "set -e; echo r > results/a/r.txt",
        "mkdir own; echo r > own/r.txt",
    )
    project.write({".gitignore": "*.sh\n", "jobs/j.sh": job, "exp/keep": ""})

    words = ["--wait", "-J", "my job", "-Q", "../jobs/j.sh", "a b", "$HOME", "--wait"]
    number, log = project.run("submit", *words, cwd="exp", env=QUICK).stdout.splitlines()

    there = project.remote / "exp"
    assert log == f"../slurm-logs/cluster/{number}/out.txt"
    assert (project.local / "exp" / log).read_text() == f"{there}|{there}|a b|$HOME|--wait|"
    assert (there / "results/a/r.txt").exists() and (there / "own/r.txt").exists()


def test_the_job_gets_the_logins_environment_and_the_controllers_names(project, slurm, cluster):
    login = "module() { echo loaded $1; }; export -f module; export SBATCH_OUTPUT=site-%j.txt\n"
    (cluster.home / ".bash_profile").write_text(login)
    project.write({"j.sh": script("module gcc", 'echo "${LC_ALL-}${SLURM_TIME_FORMAT-}."')})
    job = submit(project, "-Q", "--comment=mine", "j.sh")
    slurm.wait(job)

    assert b"site-%j.txt" in (project.local / ".ccsync/jobs/cluster" / job).read_bytes()
    assert fetch(project, job) == {f"site-{job}.txt": "loaded gcc\n.\n"}


def test_a_script_that_was_edited_on_the_cluster_is_checked_there(project, slurm):
    project.write({"j.sh": script("true")})
    project.run("push")
    project.write_remote({"j.sh": script("#SBATCH -o theirs/%j", "true")})

    submit(project, "-H", "j.sh")

    assert (project.remote / "theirs").is_dir()


@pytest.mark.parametrize("helper", ["yes", "no"])
def test_what_would_fail_is_not_submitted(project, slurm, helper):
    use_helper(project, helper)
    good = script("true")
    refused = {
        "crlf.sh": (good.replace("\n", "\r\n"), "CRLF"),
        "bom.sh": ("\ufeff" + good, "byte order mark"),
        "bare.sh": ("true\n", "#!"),
        "tilde.sh": (script("#SBATCH -o ~/logs/%j"), "neither ~ nor variables"),
        "closed.sh": (script("#SBATCH -o /usr/logs/a/%j"), "/usr/logs: permission denied"),
        "file.sh": (script("#SBATCH -o good.sh/%j"), "cannot create the folder"),
        "partition.sh": (script("#SBATCH -p nowhere"), "invalid partition specified: nowhere"),
    }
    project.write({"good.sh": good} | {name: text for name, (text, _) in refused.items()})
    for name, (_, cause) in refused.items():
        result = project.run("submit", "-H", name, status=1)
        assert cause in result.stderr and result.stdout == ""
    assert "missing.sh" in project.run("submit", "missing.sh", status=1).stderr
    assert "the value of --bogus" in project.run("submit", "--bogus", "good.sh", status=2).stderr
    assert "nothing was submitted" in project.run("submit", "--bogus=1", "good.sh", status=1).stderr
    assert project.run("submit", "--json", "--test-only", "good.sh").json()["id"] is None

    project.write({"good.sh": good + "# here\n"})
    project.write_remote({"good.sh": good + "# there\n"})
    assert "not submitted" in project.run("submit", "-H", "good.sh", status=3).stderr
    assert slurm.queue() == {} and not (project.remote / "~").exists()


def test_submit_warns_of_paths_that_mean_something_else_on_the_cluster(project, slurm, laptop):
    (laptop.home / "corpus").mkdir()
    old = project.cluster.home / "old"
    old.mkdir()
    for name in ("j.sh", "train.py", "sound.sh"):
        (old / name).touch()
    job = script(f"python train.py --data=data/x ~/corpus {project.local}/train.py", "cd ~/old")
    sound = script(f"cd {project.cluster.home}/projects/def-prof/alice/thesis", "python train.py")
    project.write({".gitignore": "data/\n", "data/x": "", "train.py": ""})
    project.write({"j.sh": job + "#SBATCH -t 5\n", "sound.sh": sound})

    said = project.run("submit", "-H", "j.sh").stderr

    for words in ("`ccsync push data/x`", "~/corpus, which is on this laptop", "laptop's path"):
        assert words in said
    assert f"{old}, which looks like another copy" in said and "ignores line 4" in said
    assert "warning" not in project.run("submit", "-H", "sound.sh").stderr


def test_a_script_that_asks_sbatch_to_wait_still_gives_its_outcome(project, slurm):
    project.write({"j.sh": script("#SBATCH --wait", "exit 3")})

    job, log = project.run("submit", "j.sh", env=QUICK, status=5).stdout.splitlines()

    assert log.endswith(f"slurm-{job}.out")


def test_a_lost_answer_never_submits_twice(project, slurm, cluster):
    project.write({"j.sh": script("true")})
    timeout = "echo 'sbatch: error: Socket timed out on send/recv operation' >&2; exit 1"
    calls = wrap(cluster, "sbatch", '"$real" "$@" >/dev/null', timeout)
    first = submit(project, "-H", "j.sh")
    unsure = project.run("submit", "-H", "--comment=mine", "j.sh", status=1)
    assert "may or may not" in unsure.stderr

    wrap(cluster, "sbatch", '"$real" "$@" >/dev/null', "touch sent", GATE)
    running = project.laptop.start("submit", "-H", "j.sh")
    wait_until((project.remote / "sent").exists)
    cluster.drop_connections()
    third = running.wait().stdout.strip()

    assert len(calls.read_text().splitlines()) == len(slurm.queue()) == 3
    assert {first, third} < set(slurm.queue())


def test_many_submissions_share_one_login_and_are_cancelled(project, slurm, cluster):
    project.write({"j.sh": script("true")})
    loop = "for i in $(seq 10); do ccsync submit -H j.sh $i; done"
    ids = project.laptop.sh(loop).stdout.split()
    array = submit(project, "-H", "--array=1-4", "--wrap", "true")

    listed = {job["id"]: job for job in project.run("jobs", "--json").json()["jobs"]}
    assert {(listed[i]["state"], listed[i]["reason"]) for i in ids} == {("PENDING", "JobHeldUser")}
    assert f"{array} " in project.run("jobs").stdout and listed[array]["tasks"] == {"PENDING": 4}

    project.run("cancel", *ids, f"{array}_[2-4]")
    assert slurm.queue() == {f"{array}_1": "PENDING"} and cluster.logins() == 1
    again = project.run("cancel", "--json", ids[0], "99999", status=1).json()["jobs"]
    assert [job["result"] for job in again] == ["ended", "unknown"]
    assert "not a job id" in project.run("cancel", "--", "--me", status=2).stderr


@pytest.mark.cluster(access="restricted")
def test_a_wrapper_that_admits_slurm_is_enough(project, slurm, cluster):
    project.write({"j.sh": script("#SBATCH -o logs/%A_%a.txt", 'echo "$PWD $1"')})
    result = project.run("submit", "--json", "--wait", "-a", "1-2", "j.sh", "x=1", env=QUICK).json()
    job = result["id"]

    assert fetch(project, job) == {f"{job}_{n}.txt": f"{project.remote} x=1\n" for n in (1, 2)}
    assert project.run("jobs", job, "--json").json()["tasks"] == {"COMPLETED": 2}
    project.run("cancel", submit(project, "-H", "j.sh"))
    assert slurm.queue() == {} and "sacct" not in cluster.wrapper_log.read_text()


def test_a_key_for_slurm_alone_submits_what_another_pushed(project, slurm, make_cluster):
    robot = make_cluster("robot", access="restricted", allowed=["echo", "sbatch", "squeue"])
    robot.attach(slurm)
    with (project.local / ".ccsync/config").open("a") as config:
        config.write(f"[remote robot]\nhost = robot\npath = {project.remote}\n")
    project.write({"j.sh": script("true")})
    project.run("push")

    job = submit(project, "-R", "robot", "--no-push", "-H", "j.sh")

    shown = project.run("jobs", job, "--json").json()
    assert (shown["remote"], shown["folder"]) == ("robot", str(project.remote))


def test_slurm_is_found_on_a_login_path_whatever_the_users_settings(laptop, make_cluster, slurm):
    cluster = make_cluster("other", env={"SQUEUE_USERS": "nobody", "SQUEUE_PARTITION": "none"})
    cluster.attach(slurm)
    calls = wrap(cluster, "squeue")
    hidden = cluster.home / "opt"
    hidden.mkdir()
    (cluster.bin / "squeue").rename(hidden / "squeue")
    (cluster.home / ".bash_profile").write_text(f"echo Welcome\nPATH={hidden}:$PATH\n")
    job = cluster.sh("sbatch --parsable -H --wrap true").stdout.strip()

    assert laptop.run("jobs", "-R", "other", job, "--json").json()["reason"] == "JobHeldUser"
    assert calls.read_text() != ""


def test_a_log_that_would_be_written_over_unfetched_is_warned_of(project, slurm):
    project.write({"j.sh": script("#SBATCH -o %x.log", "echo hi")})

    def warns(*words):
        return f"write over {project.remote}/j.sh.log, the log of job" in project.run("submit", *words, "j.sh").stderr

    assert not warns("--wait")
    assert not warns("-H")
    assert warns("-H")
    assert not warns("-H", "-J", "other")
    assert not warns("-H", "--open-mode=append")
