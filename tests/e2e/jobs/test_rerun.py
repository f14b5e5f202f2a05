"""rerun submits a job again as it was, changed only by the options that it is given."""

import re
import shutil

from harness import noise
from jobs_support import QUICK, sbatch, script, submit


def ended(project, slurm, *words, **options):
    job = submit(project, *words, **options)
    slurm.wait(job)
    return job


def rerun(project, slurm, *words, **options):
    (job,) = project.run("rerun", *words, **options).stdout.split()
    slurm.wait(job)
    return job


def log(project, job, folder=""):
    return (project.remote / folder / f"slurm-{job}.out").read_text().strip()


def task_logs(project, job):
    paths = project.remote.glob(f"slurm-{job}_*.out")
    return {int(path.stem.split("_")[1]): path.read_text().strip() for path in paths}


def shown(slurm, job, field):
    return re.search(rf"\b{field}=(\S*)", slurm.command("scontrol", "show", "job", job))[1]


def test_a_job_runs_again_with_its_words_and_the_new_options(project, slurm):
    project.write({"sub/j.sh": script('echo "$SLURM_JOB_NAME $LR [$1] ${PWD##*/}"')})
    line = "cd sub && LR=0.5 ccsync submit --note first -J one -t 5 --mem=10 --export=ALL,LR j.sh 'a b'"
    job = project.laptop.sh(line).stdout.strip()
    slurm.wait(job)

    again = rerun(project, slurm, job, "--time", "9", "--mem-per-cpu=20")
    assert log(project, again, "sub") == log(project, job, "sub") == "one 0.5 [a b] sub"
    assert (shown(slurm, again, "TimeLimit"), shown(slurm, again, "MinMemoryCPU")) == ("00:09:00", "20M")
    third = rerun(project, slurm, "-J", "two", again)
    assert (shown(slurm, third, "TimeLimit"), log(project, third, "sub")) == ("00:09:00", "two 0.5 [a b] sub")
    page = project.run("jobs", third).stdout
    assert f"repeats  job {again}" in page and "first" in page and "--time 9" in page


def test_an_array_reruns_the_tasks_that_did_not_succeed(project, slurm):
    cases = "case $SLURM_ARRAY_TASK_ID in 1) ;; 4) scancel ${SLURM_ARRAY_JOB_ID}_4; sleep 9;; *) exit 1;; esac"
    project.write({"j.sh": script("#SBATCH --array=1-4%4", cases)})
    job = ended(project, slurm, "j.sh")

    def tasks(*words):
        (new,) = project.run("rerun", "--hold", "--json", *words).json()["jobs"]
        assert new["rerun_of"] == job
        return shown(slurm, new["id"], "ArrayTaskId")

    assert tasks(job) == "2-4%4"
    assert tasks(job, "--only", "failed") == "2-3%4"
    assert tasks(job, "--only=Cancelled,timeout", "--array=%1") == "4%1"
    assert tasks(f"{job}_1", f"{job}_3") == "1,3%4"
    assert tasks(job, "--array=7-8") == "7-8"
    nothing = project.run("rerun", job, "--only", "timeout")
    assert nothing.stdout == "" and "none is rerun" in nothing.stderr


def test_commands_and_sweeps_keep_their_values(project, slurm):
    project.write({"data/b.csv": "", "data/c.csv": "bad"})
    command = ended(project, slurm, "--", "echo", "a  $b")
    wrapped = ended(project, slurm, "--wrap", "echo wrapped")
    sweep = ended(project, slurm, "--each", "f=data/*.csv", "--", "sh", "-c", 'echo $0; [ ! -s "$0" ]', "{f}")
    project.write({"data/a.csv": ""})

    jobs = project.run("rerun", sweep, wrapped, command, "--wait", "--json", status=5, env=QUICK).json()["jobs"]
    new = {job["rerun_of"]: job["id"] for job in jobs}
    assert (log(project, new[command]), log(project, new[wrapped])) == ("a  $b", "wrapped")
    assert task_logs(project, new[sweep]) == {1: "data/c.csv"}
    assert project.run("jobs").stdout.count("'{f}' for f='data/*.csv'") == 2


def test_changed_code_is_refused_until_it_is_forced(project, slurm):
    project.write({"j.sh": script("cat version"), "version": "1"})
    job = ended(project, slurm, "j.sh")
    project.write({"version": "2"})

    refused = project.run("rerun", job, "-t", "7", status=3)
    assert "version" in refused.stderr and f"diff --job {job}" in refused.stderr
    assert slurm.queue() == {} and (project.remote / "version").read_text() == "1"
    assert log(project, rerun(project, slurm, "--no-push", job)) == "1"

    forced = project.laptop.sh(re.search(r"`(ccsync rerun .*?)`", refused.stderr)[1]).stdout.strip()
    slurm.wait(forced)
    assert (log(project, forced), shown(slurm, forced, "TimeLimit")) == ("2", "00:07:00")
    project.run("rerun", "--no-push", job, status=3)

    project.write({"version": "1"})
    assert log(project, rerun(project, slurm, job)) == "1"


def test_an_edit_on_the_cluster_is_changed_code_too(project, slurm):
    project.write({"j.sh": script("cat version"), "version": "1"})
    job = ended(project, slurm, "j.sh")
    project.write_remote({"version": "edited there"})
    assert "on the cluster: version" in project.run("rerun", job, status=3).stderr

    forced = rerun(project, slurm, job, "--force")
    assert log(project, rerun(project, slurm, forced)) == "edited there"


def test_a_hold_and_a_dependency_last_only_until_the_job_has_run(project, slurm):
    project.write({"j.sh": script()})
    first = submit(project, "--hold", "j.sh")
    second = submit(project, f"--dependency=afterok:{first}", "j.sh")
    assert "PENDING" in project.run("rerun", first, status=3).stderr
    project.run("cancel", second, first)

    one, two = project.run("rerun", second, first).stdout.split()
    assert shown(slurm, one, "Reason") == "JobHeldUser"
    assert shown(slurm, two, "Dependency").startswith(f"afterok:{one}")
    project.cluster.sh(f"scontrol release {one}")
    slurm.wait(two)
    for job in project.run("rerun", one).stdout.split() + project.run("rerun", two).stdout.split():
        assert project.run("jobs", job, "--json").json()["command"] == "ccsync submit j.sh"


def test_a_queued_job_holds_the_push_of_a_rerun(project, slurm):
    project.write({"j.sh": script(), "a": "1"})
    job = ended(project, slurm, "j.sh")
    submit(project, "--hold", "j.sh")
    project.write({"a": "2"})
    said = project.run("rerun", job, "--force", "-H", status=3).stderr
    assert project.laptop.sh(re.search(r"`(ccsync rerun .*?)`", said)[1]).stdout.strip() in slurm.queue()


def test_a_mistake_submits_nothing(project, slurm):
    project.write({"j.sh": script()})
    job = ended(project, slurm, "j.sh")
    by_hand = sbatch(project, "j.sh")
    slurm.wait(by_hand)

    assert "timeout" in project.run("rerun", job, "--only", "late", status=2).stderr
    assert "not a job id" in project.run("rerun", job, "j.sh", status=2).stderr
    project.run("rerun", job, "--only", "failed", "--array=1", status=2)
    project.run("rerun", job, "--time", status=2)
    project.run("rerun", job, "999999", status=1)
    project.run("rerun", job, f"{job}_0", status=1)
    assert "no record" in project.run("rerun", job, by_hand, status=1).stderr
    assert "time" in project.run("rerun", job, "--time=soon", status=1).stderr
    assert int(submit(project, "-H", "j.sh")) == int(by_hand) + 1


def test_a_snapshot_job_finds_its_checkpoint_and_its_old_script(project, slurm):
    resume = 'if [ -e "saved$1" ]; then echo "resumed $1"; else touch "saved$1"; [ "$1" = a ]; fi'
    project.write({"sub/j.sh": script(resume)})
    job = project.laptop.sh("cd sub && ccsync submit --snapshot --each x=a,b j.sh {x}").stdout.strip()
    slurm.wait(job)
    shutil.rmtree(project.local / "sub")

    again = rerun(project, slurm, job)
    assert log(project, f"{again}_1", f"slurm-runs/{job}/sub") == "resumed b"
    assert not (project.remote / f"slurm-runs/{again}/sub/slurm-{again}_0.out").exists()
    assert (project.remote / "sub/j.sh").exists()
    assert project.run("diff", "--job", job, again).stdout == ""


def test_code_that_is_gone_is_rebuilt_from_the_history_and_git_or_refused(project, slurm):
    first, second = noise(1_200_000), noise(1_200_000, seed=1)
    project.write({"j.sh": script("cat edited; wc -c <big"), "edited": "0", "big": first})
    project.laptop.sh("git init -q . && git add . && git -c user.name=a -c user.email=a@b commit -qm x")
    project.write({"edited": "uncommitted "})
    job = ended(project, slurm, "--snapshot", "j.sh")
    project.write({"big": second})
    unkept = ended(project, slurm, "--snapshot", "j.sh")
    project.write({"edited": "later", "big": "later", "j.sh": script("exit 1")})
    project.run("push")
    shutil.rmtree((project.remote / "slurm-runs" / job).resolve().parent)

    assert "big" in project.run("rerun", unkept, status=1).stderr and slurm.queue() == {}
    again = rerun(project, slurm, job)
    assert log(project, again, f"slurm-runs/{again}") == "uncommitted 1200000"
    assert (project.remote / "slurm-runs" / again / "big").read_bytes() == first


def test_a_snapshots_rerun_gives_the_command_for_the_new_code(project, slurm):
    project.write({"sub/j.sh": script('echo old "$1"; [ "$1" = b.csv ]'), "sub/b.csv": "", "sub/c,d.csv": ""})
    job = ended(project, slurm, "--snapshot", "--each", "f=*.csv", "j.sh", "{f}", cwd="sub")
    same = project.run("rerun", job)
    assert "old code" not in same.stderr
    slurm.wait(same.stdout.strip())
    project.write({"sub/j.sh": script('echo new "$1"'), "sub/a.csv": ""})

    again = project.run("rerun", "--force", "last")
    assert "old code" in again.stderr and "sub/j.sh" in again.stderr
    new = project.laptop.sh(re.search("and run `(.*)`", again.stderr)[1]).stdout.strip()
    for number, text in (again.stdout.strip(), "old c,d.csv"), (new, "new c,d.csv"):
        slurm.wait(number)
        logs = (project.remote / f"slurm-runs/{number}/sub").glob(f"slurm-{number}_*.out")
        assert [path.read_text().strip() for path in logs] == [text]
