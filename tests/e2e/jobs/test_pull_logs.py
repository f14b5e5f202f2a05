"""pull-logs against a real Slurm, and against an account that has only SFTP."""

import os
import signal
import time

import pytest
from harness import REPO, noise, wait_until, write_tree
from jobs_support import (
    GATE, QUICK, await_text, fetch, sbatch, script, set_hook, submit, use_helper, wrap,
)  # fmt: skip
from logins import set_up

BOTH = "echo out $SLURM_ARRAY_TASK_ID; echo err $SLURM_ARRAY_TASK_ID >&2"


@pytest.fixture(params=["yes", "no"], ids=["helper", "sftp"])
def either(project, request):
    """The project, with its files going through the helper and then through SFTP."""
    use_helper(project, request.param)
    return project


def test_every_kind_of_name_is_found(either, slurm, cluster):
    project = either
    project.write({"j.sh": script(BOTH), "o/": None, "e/": None, "50%j [x]/": None})
    project.run("push")
    (project.remote / "link").symlink_to(cluster.scratch)
    both = "out\nerr\n"
    node = "node1" if slurm.version() >= (25, 11) else "localhost"  # earlier, its host's name
    cases = {
        "j.sh": {"slurm-{}.out": both},
        "-D '50%j [x]' j.sh": {"slurm-{}.out": both},
        "-J 'a b*' -o link/%x-%u-%j.log -e ~/e%j j.sh": {"a b*-alice-{}.log": "out\n", "e{}": "err\n"},
        "-o %N-%J-%s-%t%% j.sh": {node + "-{}-batch-0%": both},
        "-o 'x\\%j' j.sh": {"x%j": both},
        "-J $'a\\nb' -o o/../%x.%j j.sh": {"a_b.{}": both},
        "-a 1,2 j.sh": {"slurm-{}_1.out": "out 1\nerr 1\n", "slurm-{}_2.out": "out 2\nerr 2\n"},
        "-a 5 -o o/%3a -e e/%3a j.sh": {"o_005": "out 5\n", "e_005": "err 5\n"},
    }
    jobs = {sbatch(project, words): logs for words, logs in cases.items()}
    tasks = sbatch(project, "-a 1-2 -o t%j j.sh")
    wait_until(lambda: not slurm.queue())

    project.run("pull-logs", *jobs)
    for job, logs in jobs.items():
        assert fetch(project, job) == {name.format(job): text for name, text in logs.items()}
    [(name, text)] = fetch(project, f"{tasks}_1").items()
    assert text == "out 1\nerr 1\n" and fetch(project, name[1:]) == {name: text}
    project.laptop.sh("git init -q . && ! git status --porcelain | grep slurm-logs")


def test_only_new_bytes_travel_and_a_rewrite_keeps_the_old_text(either, slurm, relay):
    project = either
    project.write({"j.sh": script("#SBATCH -o big.log", "echo ready", GATE)})
    job = submit(project, "j.sh")
    there, here = project.remote / "big.log", project.local / f"slurm-logs/cluster/{job}/big.log"
    await_text(there, "ready")
    versions = [noise(1_500_000)]
    there.write_bytes(versions[0])
    os.utime(there, (0, 2e9))
    project.run("pull-logs", job)

    versions[0] += b"more"
    there.write_bytes(versions[0])
    os.utime(there, (0, 2e9 + 1))
    with relay.measure() as traffic:
        project.run("pull-logs", job)
    assert here.read_bytes() == versions[0] and traffic.down < 40_000

    edited = versions[0][:700_000] + b"EDIT" + versions[0][700_004:]
    for text in (edited, b"new start" + edited, b"short"):
        versions.insert(0, text)
        there.write_bytes(text)
        assert "rewritten" in project.run("pull-logs", job).stderr
    kept = [here, *(here.with_name(f"big.log.{n}") for n in (1, 2, 3))]
    assert [path.read_bytes() for path in kept] == versions


def test_each_of_several_large_logs_arrives_whole_and_grows(either, slurm):
    project = either
    project.write({"j.sh": script("#SBATCH -e %j.err", "echo ready", GATE)})
    job = submit(project, "j.sh")
    await_text(project.remote / f"slurm-{job}.out", "ready")
    logs = {f"slurm-{job}.out": b"", f"{job}.err": b""}
    here = project.local / "slurm-logs/cluster" / job

    for step in range(2):
        logs = {name: text + noise(2_500_000, seed=step) for name, text in logs.items()}
        project.write_remote(logs)
        project.run("pull-logs", job)
        assert {path.name: path.read_bytes() for path in here.iterdir()} == logs
    for name in logs:
        assert (here / name).stat().st_mode == (project.remote / name).stat().st_mode

    project.write_remote({name: text[:100_000] for name, text in logs.items()})
    project.run("pull-logs", job)
    for name, text in logs.items():
        assert (here / name).read_bytes() == text[:100_000]
        assert (here / f"{name}.1").read_bytes() == text


@pytest.mark.parametrize("name", ["%j.out", "train.log"])
def test_text_that_is_added_to_a_complete_log_arrives_when_its_job_is_named(either, slurm, name):
    project = either
    project.write({"j.sh": script(f"#SBATCH -o {name}", "seq 5000")})
    set_hook(project, script("echo >>ran"))
    job = submit(project, "j.sh")
    [(name, text)] = fetch(project, job, "--wait", env=QUICK).items()
    with (project.remote / name).open("a") as log:
        log.write("epilogue\n")

    assert fetch(project) == {}
    assert fetch(project, job) == {name: text + "epilogue\n"}
    (project.remote / name).unlink()
    assert project.run("pull-logs", job).stderr == ""
    assert fetch(project, job) == {name: text + "epilogue\n"}
    assert (project.local / "ran").read_text() == "\n"


def test_a_complete_log_with_no_id_is_replaced_only_after_a_requeue(project, slurm):
    project.write({"j.sh": script("#SBATCH -o run.log", "echo run ${SLURM_RESTART_COUNT:-0}; exit 3")})
    set_hook(project, script('echo "$CCSYNC_JOB_STATE $CCSYNC_EXIT_CODE" >>ran'))
    job = project.run("submit", "--json", "--wait", "j.sh", env=QUICK, status=5).json()["id"]

    (project.remote / "run.log").write_text("changed\n")
    assert fetch(project, job) == {"run.log": "run 0\n"} and fetch(project) == {}

    slurm.command("scontrol", "requeue", job)
    slurm.command("scontrol", "update", "job", job, "StartTime=now")
    assert fetch(project, "--wait", env=QUICK, status=5) == {"run.log": "run 1\n"}
    assert (project.local / f"slurm-logs/cluster/{job}/run.log.1").read_text() == "run 0\n"
    assert (project.local / "ran").read_text() == "FAILED 3\n" * 2


def test_a_reused_name_is_never_taken_for_the_earlier_jobs_log(project, slurm):
    project.write({"j.sh": script("#SBATCH -o train.log", "echo $1")})
    first = submit(project, "j.sh", "first")
    second = submit(project, f"--dependency=afterany:{first}", "j.sh", "second")
    slurm.wait(second)

    lost = project.run("pull-logs", first, status=1)

    assert lost.stdout == "" and f"job {second} has written over" in lost.stderr
    assert fetch(project, "-o", "all") == {f"{second}_train.log": "second\n"}
    for folder in (".ccsync/hooks", ".git"):
        project.run("pull-logs", second, "-o", folder, status=2)
        assert not (project.local / folder).exists()


@pytest.mark.parametrize("shown", [True, False])
def test_an_older_log_does_not_pass_for_that_of_a_job_in_its_prolog(project, make_slurm, tmp_path, shown):
    write_tree(tmp_path, {"prolog": script(f"PATH=/usr/bin:/bin; cd {tmp_path}; touch begun", GATE)})
    conf = f"Prolog={tmp_path}/prolog\n" + ("PrologFlags=Alloc" if shown else "")
    make_slurm(project.cluster, accounting=0, extra_conf=conf)
    project.write({"j.sh": script("#SBATCH -o train.log", "echo new")})
    project.write_remote({"train.log": "old\n"})
    os.utime(project.remote / "train.log", (0, time.time() - 5))
    job = submit(project, "j.sh")
    wait_until((tmp_path / "begun").exists)

    early = project.run("pull-logs", job, status=1)
    assert early.stdout == "" and ("no log yet" if shown else "has not opened") in early.stderr
    following = project.laptop.start("pull-logs", job, "--follow")
    time.sleep(1.5)  # for a read of the file between two questions to Slurm
    (tmp_path / "go").touch()
    assert following.wait().stdout == "new\n"
    assert fetch(project, job) == {"train.log": "new\n"}
    assert not (project.local / f"slurm-logs/cluster/{job}/train.log.1").exists()


@pytest.mark.parametrize("fate", ["written over", "removed"])
def test_a_complete_copy_serves_another_folder_once_the_clusters_is_gone(project, slurm, fate):
    project.write({"j.sh": script("#SBATCH -o train.log", "echo $1")})
    job = submit(project, "j.sh", "first")
    assert fetch(project, job, "--wait", env=QUICK) == {"train.log": "first\n"}
    if fate == "removed":
        (project.remote / "train.log").unlink()
    else:
        slurm.wait(submit(project, "j.sh", "second"))

    assert fetch(project, job, "-o", "paper") == {"train.log": "first\n"}
    assert fetch(project, job) == {"train.log": "first\n"}
    project.run("push")
    assert not (project.remote / "paper/train.log").exists()


def test_a_missing_log_is_explained(project, slurm):
    project.write({"j.sh": script("true"), "no.sh": script("false")})
    project.run("push")
    cancelled = sbatch(project, "-H j.sh")
    slurm.command("scancel", cancelled)
    removed, empty, failed = sbatch(project, "j.sh"), sbatch(project, "j.sh"), sbatch(project, "no.sh")
    reasons = {
        cancelled: "cancelled before it started",
        sbatch(project, "-o /dev/null j.sh"): "/dev/null",
        removed: f"no log at {project.remote}/slurm-{removed}.out",
        "99999": "knows no job 99999",
    }
    if slurm.version() < (23, 2):  # Later ones make the folder.
        reasons[sbatch(project, "-o nowhere/x j.sh")] = "the folder does not exist"
    wait_until(lambda: not slurm.queue())
    (project.remote / f"slurm-{removed}.out").unlink()
    reasons[sbatch(project, "-H j.sh")] = "pending (JobHeldUser)"

    result = project.run("pull-logs", "--json", *reasons, status=1).json()

    for job, reason in zip(result["jobs"], reasons.values(), strict=True):
        assert reason in job["problem"] and job["logs"] == []
    assert "ccsync pull" in project.run("pull-logs", empty).stderr
    stuck = sbatch(project, f"-d afterok:{failed} j.sh")
    assert "never start" in project.run("pull-logs", stuck, "--wait", env=QUICK, status=5).stderr


def test_forgotten_jobs_are_found_with_and_without_accounting(project, make_slurm, make_cluster):
    set_up(project.laptop, auto_fetch="no")  # The follower would see the jobs end.
    plain = make_cluster("plain")
    slurms = [make_slurm(project.cluster, min_job_age=2), make_slurm(plain, min_job_age=2, accounting=0)]
    project.run("init", "plain", "--group", "def-prof")
    bare = plain.group_folder / "alice/thesis"
    project.write({"j.sh": script("#SBATCH -o logs/%x.log -e logs/%j.err", BOTH), "k.sh": script(BOTH)})
    set_hook(project, script('echo "$CCSYNC_REMOTE $CCSYNC_JOB_ID $CCSYNC_JOB_STATE" >>ran'))

    ours = submit(project, "-J", "ours", "j.sh")
    by_script = sbatch(project, "-J hand j.sh")
    by_option = sbatch(project, "-a 1-2 -o logs/%A-%a.txt k.sh")
    by_search = project.cluster.sh(
        "SBATCH_OUTPUT=logs/env-%j.out sbatch --parsable k.sh", project.remote
    ).stdout.strip()
    # Without accounting, a wait must ask more often than the controller forgets.
    held, queries = submit(project, "-R", "plain", "-H", "k.sh"), wrap(plain, "squeue")
    waiting = project.laptop.start("pull-logs", "-R", "plain", held, "--wait")
    wait_until(lambda: len(queries.read_text().splitlines()) >= 9)
    project.run("cancel", "-R", "plain", held)
    waiting.wait(5)
    unseen = submit(project, "-R", "plain", "-J", "ours", "j.sh")
    stranger = plain.sh("sbatch --parsable -a 1-2 -o logs/%A_%a.out k.sh", bare).stdout.strip()
    wait_until(lambda: not any(s.command("squeue", "-h", "-t", "all") for s in slurms))

    assert fetch(project, "-R", "cluster", ours) == {"ours.log": "out\n", f"{ours}.err": "err\n"}
    assert fetch(project, "-R", "cluster", by_script) == {"hand.log": "out\n", f"{by_script}.err": "err\n"}
    assert set(fetch(project, "-R", "cluster", by_option)) == {f"{by_option}-1.txt", f"{by_option}-2.txt"}
    assert fetch(project, "-R", "cluster", by_search) == {f"env-{by_search}.out": "out\nerr\n"}
    assert fetch(project) == {"ours.log": "out\n", f"{unseen}.err": "err\n"}
    assert f"plain {unseen} UNKNOWN\n" in (project.local / "ran").read_text()
    assert list(fetch(project, "-R", "plain", f"{stranger}_2")) == [f"{stranger}_2.out"]
    assert len(fetch(project, "-R", "plain", stranger, "--wait", status=5)) == 2
    assert "UNKNOWN" in project.run("jobs", "-R", "plain").stdout


@pytest.mark.cluster(access="sftp")
def test_sftp_alone_searches_by_name(project):
    logs = {"slurm-4811023_1.out": "1", "a/b/logs/x-4811023_2.err": "2"}
    others = {"model-4811023.pt": "", "slurm-48110234.out": "", "a/b/c/d/4811023.out": ""}
    project.write_remote(logs | others)
    (project.remote / "slurm-4811023_1.out").chmod(0o600)
    set_hook(project, script("touch ran"))

    assert fetch(project, "4811023") == {"slurm-4811023_1.out": "1", "x-4811023_2.err": "2"}
    copy = project.local / "slurm-logs/cluster/4811023/slurm-4811023_1.out"
    assert copy.stat().st_mode & 0o777 == 0o600
    project.write_remote({"slurm-4811023_1.out": "1 more"})
    assert fetch(project, "4811023_1") == {"slurm-4811023_1.out": "1 more"}
    assert "cannot wait" in project.run("pull-logs", "4811023", "--wait", status=1).stderr
    assert "4811024 in its name" in project.run("pull-logs", "4811024", status=1).stderr
    assert not (project.local / "ran").exists()


def test_follow_survives_a_cut_link_and_an_outage(project, make_slurm, relay):
    slurm = make_slurm(project.cluster, accounting=0, extra_conf="MessageTimeout=4")
    steps = ["echo one", GATE, "rm go; echo two", GATE, "echo three"]
    project.write({"j.sh": script(*steps)})
    job = submit(project, "j.sh")
    shown, said = project.local / "shown", project.local / "said"
    with shown.open("w") as out, said.open("w") as err:
        words = ["pull-logs", job, "--follow", "--hook", "echo $CCSYNC_JOB_STATE >>ran"]
        following = project.laptop.start(*words, env=QUICK, stdout=out, stderr=err)
    await_text(shown, "one")

    relay.cut(refuse=True)
    await_text(said, "still waiting")
    slurm.stop()
    relay.mend()
    project.write_remote({"go": ""})
    await_text(shown, "two")
    await_text(said, "squeue failed")
    project.write_remote({"go": ""})
    await_text(shown, "three")
    assert not (project.local / "ran").exists()
    slurm.start()

    following.wait()
    assert shown.read_text() == "one\ntwo\nthree\n"
    assert (project.local / "ran").read_text() == "COMPLETED\n"


def test_a_bare_follow_shows_every_stream_of_every_job_once(project, slurm):
    project.write({"j.sh": script("#SBATCH --mem=1 -e %j.err", BOTH, GATE, "echo end")})
    jobs = [submit(project, "-a", "1-2", "j.sh"), submit(project, "j.sh")]
    shown = project.laptop.home / "shown"
    with shown.open("w") as out:
        words = ["pull-logs", "--follow", "--hook", "echo $CCSYNC_JOB_ID >>ran"]
        following = project.laptop.start(*words, env=QUICK, stdout=out)
    wait_until(lambda: len(shown.read_text().splitlines()) == 6)
    project.write_remote({"go": ""})

    assert f"==> slurm-{jobs[0]}_2.out <==" in following.wait().stderr
    lines = [f"{stream}{task}" for stream in ("err", "out") for task in ("", " 1", " 2")]
    assert sorted(shown.read_text().splitlines()) == ["end"] * 3 + lines
    assert sorted((project.local / "ran").read_text().split()) == sorted(jobs)


def test_waiting_asks_once_for_all_jobs_and_ctrl_c_leaves_them(project, slurm, cluster):
    project.write({"j.sh": script("true")})
    jobs = [submit(project, "-H", "j.sh") for _ in range(3)]
    queries, accounts = wrap(cluster, "squeue"), wrap(cluster, "sacct")

    waiting = project.laptop.start("pull-logs", "--wait", *jobs, env=QUICK)
    wait_until(lambda: len(queries.read_text().splitlines()) >= 2)
    waiting.signal(signal.SIGINT)

    said = waiting.wait(-signal.SIGINT).stderr
    assert "not cancelled" in said and "JobHeldUser" in said and set(slurm.queue()) == set(jobs)
    for query in queries.read_text().splitlines():
        assert "--me" in query and query.endswith(",".join(jobs))
    assert accounts.read_text() == ""


def test_logs_put_into_the_project_are_not_pushed_back(project, slurm):
    project.write({"j.sh": script("#SBATCH -o logs/%j.out", "echo one", GATE, "echo two")})
    job = submit(project, "j.sh")
    await_text(project.remote / f"logs/{job}.out", "one")
    assert fetch(project, job, "-o", "logs") == {f"{job}.out": "one\n"}
    project.write_remote({"go": ""})
    slurm.wait(job)

    project.run("push", "--force")

    assert (project.remote / f"logs/{job}.out").read_text() == "one\ntwo\n"
    assert "needs a folder" in project.run("pull-logs", job, "-o", "", status=2).stderr


def test_a_stored_record_is_read_and_a_newer_one_refused(project, slurm):
    record = project.local / ".ccsync/jobs/cluster/4811023"
    record.parent.mkdir(parents=True)
    stored = (REPO / "tests/fixtures/job-record-1").read_bytes()
    record.write_bytes(stored)
    shown = project.run("jobs", "4811023", "--json").json()
    assert (shown["name"], shown["rerun"], shown["exit_code"]) == ("sweep", "2", 3)

    record.write_bytes(stored.replace(b"job\0\0\0\0\1", b"job\0\0\0\0\3"))
    assert "newer version" in project.run("jobs", "4811023", status=2).stderr
    record.write_bytes(stored[:40])
    assert "damaged" in project.run("jobs", "4811023", status=1).stderr
