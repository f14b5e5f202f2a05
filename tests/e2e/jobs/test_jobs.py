"""jobs, and what all commands on jobs share: remotes, outages, and names that must stay text."""

import pytest
from harness import Project, wait_until
from jobs_support import GATE, QUICK, await_text, fetch, sbatch, script, set_hook, submit, use_helper, wrap
from logins import set_up


def test_jobs_shows_an_outcome_and_what_to_run_again(project, slurm):
    body = "seq 30; echo boom $SLURM_ARRAY_TASK_ID; exit $((SLURM_ARRAY_TASK_ID > 1 ? 3 : 0))"
    project.write({"j.sh": script("#SBATCH -t 10 --mem=2G", body)})
    job = submit(project, "--array=1-3,7", "j.sh")
    slurm.wait(job)

    def outcome():
        return project.run("jobs", job, "--json").json()

    wait_until(lambda: outcome()["memory_asked"] == 2 << 30)
    shown = outcome()
    assert shown["tasks"] == {"COMPLETED": 1, "FAILED": 3} and shown["rerun"] == "2-3,7"
    assert (shown["state"], shown["exit_code"], shown["time_limit"]) == ("FAILED", 3, 600)
    assert shown["last_lines"] == [*map(str, range(22, 31)), "boom 2"]
    assert "--array=2-3,7" in project.run("jobs", job).stdout
    assert project.run("jobs", f"{job}_1", "--json").json()["state"] == "COMPLETED"
    assert "no task" in project.run("jobs", f"{job}_5", status=1).stderr


def test_tasks_that_are_cancelled_while_they_wait_show_as_cancelled(project, slurm, cluster):
    project.write({"j.sh": script("true")})
    job = submit(project, "-H", "-a", "1-10", "j.sh")
    wait_until(lambda: "[1-10]" in slurm.command("sacct", "-nXPj", job))
    calls = wrap(cluster, "scancel")

    project.run("cancel", f"{job}_[3-5]", f"{job}_9")

    assert calls.read_text() == f"{job}_[3-5,9]\n"
    [listed] = [one for one in project.run("jobs", "--json").json()["jobs"] if one["id"] == job]
    assert listed["tasks"] == {"PENDING": 6, "CANCELLED": 4}
    assert project.run("jobs", job, "--json").json()["rerun"] == "3-5,9"


def test_a_job_that_the_controller_turned_down_is_not_shown_as_killed(project, slurm):
    project.write({"j.sh": script("true")})
    project.run("submit", "--mem=999T", "-J", "greedy", "j.sh", status=1)

    [line] = [line for line in project.run("jobs").stdout.splitlines() if "greedy" in line]
    assert "FAILED" in line and line.endswith("it never started")


def test_memory_is_set_against_what_was_asked_for(project, make_slurm):
    sampling = "JobAcctGatherType=jobacct_gather/linux\nJobAcctGatherFrequency=1"
    slurm = make_slurm(project.cluster, extra_conf=sampling)
    project.write({"j.sh": script("#SBATCH -t 90 --mem=1G", "printf -v x %50000000s", GATE)})
    job = submit(project, "j.sh")

    def peak():
        return project.cluster.sh(f"sstat -nPo MaxRSS --noconvert -j {job}.batch", status=None).stdout

    wait_until(lambda: int(peak().strip() or 0) > 50_000_000)
    project.write_remote({"go": ""})
    slurm.wait(job)

    wait_until(lambda: "M of 1G (" in project.run("jobs", job).stdout)
    assert " of 1:30:00 (" in project.run("jobs", job).stdout
    assert project.run("jobs", job, "--json").json()["memory_used"] > 50_000_000


def test_hostile_job_names_stay_text(project, slurm, laptop):
    name = "\x1b]0;x\x07 $(touch a) `touch b`; '\" \u202e\udcff\n   StdOut=fake|*"
    log = r"printf 'a\tb \033[31mred\033[m \033]0;x\a\n'; exit 2"
    project.write({"j.sh": script("#SBATCH -o %x-%j.out", log)})
    set_hook(project, script('printf %s "$CCSYNC_JOB_NAME" >name; cat "$CCSYNC_LOGS" >copy'))
    job = submit(project, "-J", name, "j.sh")

    shown = {}
    for words in (["--follow", job], [job]):
        shown[words[0]] = laptop.terminal("pull-logs", *words, env=QUICK).wait(None).stdout
    for words in (["jobs"], ["jobs", job]):
        shown[words[-1] + " table"] = laptop.terminal(*words, env={"NO_COLOR": "1"}).wait().stdout

    for text in shown.values():
        assert not any(raw in text for raw in ("\x1b]", "\x07", "\u202e", "\udcff", "\n   StdOut"))
    assert r"\x1b]0;x\x07 $(touch a)" in shown["jobs table"]
    assert r"    a       b red \x1b]0;x\x07" in shown[f"{job} table"]
    assert (project.local / "name").read_bytes() == name.encode(errors="surrogateescape")
    assert (project.local / "copy").read_text().startswith("a\tb")
    [fetched] = project.run("pull-logs", job, "--json").json()["jobs"]
    for entry in (fetched, project.run("jobs", job, "--json").json()):
        start, end = name.split("\udcff")
        assert entry["name"].startswith(start) and entry["name"].endswith(end)
    for root in (project.local, project.remote, project.cluster.home):
        assert not (root / "a").exists() and not (root / "b").exists()


def test_a_host_serves_outside_a_project(laptop, cluster, slurm):
    wrapped = "sbatch --parsable --wrap"
    done = cluster.sh(f"{wrapped} 'echo hi'").stdout.strip()
    held = cluster.sh(f"{wrapped} true -H").stdout.strip()
    host = ["-R", "alice@cluster"]

    assert "-R" in laptop.run("jobs", status=2).stderr
    hook = ["--hook", 'cp "$CCSYNC_LOGS" copy']
    path = laptop.run("pull-logs", *host, done, "--wait", *hook, env=QUICK).stdout.strip()
    assert path == f"slurm-logs/alice@cluster/{done}/slurm-{done}.out"
    assert (laptop.project / "copy").read_text() == "hi\n"
    assert f"{held} " in laptop.run("jobs", *host).stdout
    laptop.run("cancel", *host, held)
    assert slurm.queue() == {} and not (laptop.project / ".ccsync").exists()


def test_an_id_leads_to_the_remote_that_it_was_submitted_to(project, make_slurm, make_cluster):
    other = make_cluster("other")
    first, second = (make_slurm(cluster, accounting=0) for cluster in (project.cluster, other))
    project.run("init", "other", "--group", "def-prof")
    project.write({"j.sh": script("true")})
    namesake = sbatch(project, "-H --wrap true", project.cluster.home)
    project.run("jobs")

    assert submit(project, "-R", "other", "-H", "j.sh") == namesake
    project.run("cancel", namesake)

    assert (first.queue(), second.queue()) == ({namesake: "PENDING"}, {})


def test_a_stopped_controller_is_named_and_ends_no_job(project, make_slurm):
    slurm = make_slurm(project.cluster, accounting=0)
    project.write({"j.sh": script("echo hi", GATE)})
    set_hook(project, script("touch ran"))
    job = submit(project, "j.sh")
    await_text(project.remote / f"slurm-{job}.out", "hi")
    slurm.stop()
    with slurm.conf.open("a") as conf:
        conf.write("MessageTimeout=1\n")

    for words in (["submit", "j.sh"], ["jobs"], ["jobs", job], ["cancel", job]):
        said = project.run(*words, status=1).stderr
        assert "Unable to contact slurm controller" in said and "try again" in said
    assert fetch(project) == {f"slurm-{job}.out": "hi\n"}
    assert not (project.local / "ran").exists()


def test_accounting_tells_of_a_job_while_the_controller_is_down(project, make_slurm):
    slurm = make_slurm(project.cluster)
    project.run("push")
    job = sbatch(project, "--wrap 'echo boom; exit 3'")
    wait_until(lambda: "sbatch" in slurm.command("sacct", "-nXPj", job, "-s", "FAILED", "-o", "SubmitLine"))
    slurm.stop()
    with slurm.conf.open("a") as conf:
        conf.write("MessageTimeout=1\n")

    result = project.run("jobs", job, "--json")
    shown = result.json()
    assert (shown["state"], shown["exit_code"], shown["last_lines"]) == ("FAILED", 3, ["boom"])
    assert "Unable to contact slurm controller" in result.stderr
    assert "Unable to contact" in project.run("jobs", "99999", status=1).stderr


def test_a_job_that_runs_out_of_time_is_no_success(project, slurm):
    project.write({"j.sh": script("trap 'exit 0' TERM", "echo begun", GATE)})
    set_hook(project, script('echo "$CCSYNC_JOB_STATE $CCSYNC_EXIT_CODE" >outcome'))
    job = submit(project, "-t", "5", "j.sh")
    await_text(project.remote / f"slurm-{job}.out", "begun")
    slurm.command("scontrol", "update", f"JobId={job}", "EndTime=now+2")

    result = project.run("pull-logs", job, "--wait", env=QUICK, status=5)

    assert "TIMEOUT" in result.stderr
    assert "DUE TO TIME LIMIT" in (project.local / result.stdout.strip()).read_text()
    assert (project.local / "outcome").read_text() == "TIMEOUT 1\n"
    shown = project.run("jobs", job).stdout
    assert "TIMEOUT" in shown and "DUE TO TIME LIMIT" in shown


def test_a_job_that_ccsync_cancelled_is_known_as_such_once_slurm_has_forgotten_it(project, slurm, cluster):
    project.write({"j.sh": script("true")})
    wrap(cluster, "sacct", "echo 'Slurm accounting storage is disabled' >&2; exit 1")
    single, array = submit(project, "-H", "j.sh"), submit(project, "-H", "-a", "1-3", "j.sh")
    project.run("cancel", single, f"{array}_1")
    project.run("cancel", f"{array}_3")
    wrap(cluster, "squeue", "exit 0")

    assert "CANCELLED, it never started" in project.run("jobs", single).stdout
    assert project.run("jobs", array, "--json").json()["tasks"] == {"CANCELLED": 2, "UNKNOWN": 1}


def test_an_unknown_end_is_put_right_by_accounting_even_if_its_list_lacks_the_job(project, slurm, cluster):
    project.write({"j.sh": script("true")})
    wrap(cluster, "sacct", "echo 'Slurm accounting storage is disabled' >&2; exit 1")
    job = submit(project, "-H", "j.sh")
    slurm.command("scancel", job)
    wait_until(lambda: "CANCELLED" in slurm.command("sacct", "-nXPj", job, "-u", "alice", "-o", "State"))
    wrap(cluster, "squeue", "exit 0")

    def state():
        return {row["id"]: row["state"] for row in project.run("jobs", "--json").json()["jobs"]}[job]

    assert state() == "UNKNOWN"
    wrap(cluster, "sacct")
    assert state() == "CANCELLED"


def test_a_job_that_ran_out_of_memory_has_no_made_up_signal(project, slurm, cluster):
    project.write({"j.sh": script("exit 3")})
    wrap(cluster, "sacct", '"$real" "$@" | sed "s/FAILED/OUT_OF_MEMORY/; s/:3:0@/:0:125@/"; exit $PIPESTATUS')
    job = submit(project, "j.sh")
    wait_until(lambda: "sbatch" in slurm.command("sacct", "-nXPj", job, "-s", "FAILED", "-o", "SubmitLine"))
    wrap(cluster, "squeue", "exit 0")

    shown = project.run("jobs", job, "--json").json()

    assert (shown["state"], shown["exit_code"]) == ("OUT_OF_MEMORY", 1)


def test_without_a_link_jobs_says_why_and_shows_what_was_recorded(make_laptop, cluster, slurm, relay):
    """Each case has its own laptop, so that all share the one wait."""
    cases = []
    for n, (way, helper) in enumerate([("libssh2", "yes"), ("ssh", "yes"), ("libssh2", "no")]):
        laptop = make_laptop(f"l{n}")
        set_up(laptop, transport=way)
        project = Project(laptop, cluster)
        use_helper(project, helper)
        cases.append((laptop, submit(project, "-H", "--wrap", "true")))
    relay.freeze()

    for command, job in [(laptop.start("jobs", job), job) for laptop, job in cases]:
        result = command.wait(4)
        assert f"{job} wrap: PENDING" in result.stdout and "may be out of date" in result.stderr
        assert "gone silent" in result.stderr and "disk" not in result.stderr
    relay.cut(refuse=True)
    laptop, job = cases[0]
    wait_until(lambda: not laptop.keepers())
    assert job in laptop.run("jobs", status=4).stdout
    assert "jobs" not in laptop.run("jobs", "--json", status=4).json()


def test_silent_accounting_is_not_taken_for_an_unknown_job(project, slurm, cluster):
    wrap(cluster, "sacct", "echo 'sacct: error: Problem talking to the database' >&2; exit 1")

    assert "may be missing" in project.run("jobs").stderr
    for command in ("jobs", "pull-logs"):
        assert "accounting does not answer" in project.run(command, "99999", status=1).stderr


@pytest.mark.cluster(access="sftp")
def test_sftp_alone_says_why_it_has_no_slurm(project):
    project.write({"j.sh": script("#SBATCH -o logs/%j")})

    for words in (["submit", "j.sh"], ["jobs"], ["jobs", "5"], ["cancel", "5"]):
        assert "only SFTP" in project.run(*words, status=1).stderr
    assert not (project.remote / "logs").exists()
