"""The follower: logs, results and hooks arrive with no terminal open, and nothing lingers."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from faults.lab import Lab
from harness import Project, processes, wait_until, write_tree
from jobs_support import GATE, QUICK, await_text, script, set_hook, submit, wrap
from logins import KEY_THEN_CODE, Askpass, set_up

JOB = script(GATE, "mkdir -p out; echo 42 >out/r; echo hi")
# Leaves a line that shows what had arrived by then.
HOOK = script('echo "$CCSYNC_JOB_ID" $(cat $CCSYNC_LOGS out/r) >>ran')


@pytest.fixture(autouse=True)
def quick(laptop):
    laptop.env |= QUICK


def start_job(project, *words):
    project.write({"j.sh": JOB})
    set_hook(project, HOOK)
    job = submit(project, "--pull", "out", *words, "j.sh")
    await_following(project)
    return job


def await_following(project):
    wait_until(lambda: list(project.laptop.home.glob(".local/state/ccsync/followers/*/wake")))


def await_exit(project):
    wait_until(lambda: not project.laptop.followers())


def end_job(project, slurm, job):
    project.write_remote({"go": ""})
    slurm.wait(job)


def assert_came_home(project, job):
    await_text(project.local / "ran", job)
    await_exit(project)
    assert (project.local / "ran").read_text() == f"{job} hi 42\n"


def test_logs_and_results_arrive_after_the_terminal_is_closed(project, slurm, laptop):
    project.write({"j.sh": JOB})
    set_hook(project, HOOK + "echo said so\n")
    terminal = laptop.terminal("submit", "--wait", "--pull", "out", "j.sh")
    await_following(project)
    os.killpg(terminal.pid, signal.SIGHUP)
    [job] = slurm.queue()

    end_job(project, slurm, job)

    assert_came_home(project, job)
    assert project.run("push", "-q").stderr == ""
    news = f"cluster: job {job} COMPLETED; 1 log arrived in slurm-logs/cluster/{job}; 1 result arrived"
    assert news in project.run("status").stderr.splitlines()
    shown = project.run("jobs", job)
    assert "said so" in shown.stdout and "arrived" not in shown.stderr
    reported = project.run("pull-logs")
    assert reported.stdout == f"slurm-logs/cluster/{job}/slurm-{job}.out\n"
    assert "said so" in reported.stderr and project.run("pull-logs").stdout == ""
    assert_came_home(project, job)
    assert project.cluster.logins() == 1


def test_one_process_asks_once_a_minute_for_all_jobs_and_sleeps_between(
    project, slurm, laptop, workspace
):
    del laptop.env["CCSYNC_POLL_SECONDS"]
    calls = wrap(project.cluster, "squeue")
    project.run("disconnect")
    project.write({"j.sh": JOB})
    for _ in range(3):
        submit(project, "--begin=now+1hour", "j.sh")
    await_following(project)
    wait_until(lambda: len(laptop.followers()) == 1 and processes.all_asleep())
    assert len(calls.read_text().splitlines()) == 3

    # A minute after the submits, by the clock of a follower that starts in that one's place.
    os.kill(laptop.followers()[0], signal.SIGKILL)
    await_exit(project)
    Lab(workspace).warp(laptop, lead=70)
    project.run("connect")
    wait_until(lambda: len(calls.read_text().splitlines()) == 4)
    os.kill(laptop.followers()[0], signal.SIGKILL)
    await_exit(project)
    for _ in range(3):
        project.run("connect")
    wait_until(lambda: len(laptop.followers()) == 1 and processes.all_asleep())
    assert len(calls.read_text().splitlines()) == 4


def test_it_keeps_the_login_until_the_last_job_and_then_leaves_nothing(project, slurm, laptop):
    project.run("disconnect")
    set_up(laptop, idle="1s")
    calls = wrap(project.cluster, "squeue")
    job = start_job(project)
    wait_until(lambda: len(calls.read_text().splitlines()) > 2)

    end_job(project, slurm, job)

    assert_came_home(project, job)
    wait_until(lambda: not laptop.keepers() and not project.cluster.helpers())
    assert project.cluster.logins() == 2


def test_it_carries_on_after_a_cut_link(project, slurm, relay, transport):
    job = start_job(project)
    relay.cut(refuse=True)
    wait_until(lambda: not project.laptop.keepers())
    end_job(project, slurm, job)
    assert project.laptop.followers()

    relay.mend()

    assert_came_home(project, job)


# The server asks nothing, and waits while the user taps.
PHONE = {**KEY_THEN_CODE, "pam": "auth optional pam_exec.so /bin/sleep 4\nauth required pam_permit.so"}


@pytest.mark.root
@pytest.mark.parametrize(
    ("login", "way"), [(KEY_THEN_CODE, "libssh2"), (KEY_THEN_CODE, "ssh"), (PHONE, "auto")]
)
def test_it_spends_no_second_factor_and_resumes_with_any_login(
    laptop, make_cluster, shared_slurm, login, way
):
    set_up(laptop, transport=way)
    cluster = make_cluster(**login)
    cluster.attach(shared_slurm)
    relay = cluster.add_relay()
    Askpass(laptop, cluster.code(0), cluster.code(1))
    project = Project(laptop, cluster)
    job = start_job(project)

    cluster.drop_connections()
    await_exit(project)
    end_job(project, shared_slurm, job)
    assert relay.connections == 1

    laptop.run("connect", "cluster", cwd=laptop.home)
    assert_came_home(project, job)
    assert relay.connections == 2


@pytest.mark.parametrize("words", [[], ["--all"]])
@pytest.mark.parametrize("link", ["up", "down"])
def test_disconnect_ends_it(project, slurm, relay, laptop, link, words):
    del laptop.env["CCSYNC_POLL_SECONDS"]
    start_job(project)
    if link == "down":
        project.cluster.drop_connections()
        wait_until(lambda: not laptop.keepers() and processes.all_asleep())
        assert laptop.followers()

    project.run("disconnect", *words)

    await_exit(project)
    assert not laptop.keepers() and relay.connections == 1


def test_it_can_be_turned_off(project, slurm, laptop):
    set_up(laptop, auto_fetch="no")
    project.write({"j.sh": JOB})
    submit(project, "j.sh")
    assert not laptop.followers()


def test_jobs_that_will_not_start_by_themselves_do_not_count(project, slurm, laptop):
    project.write({"j.sh": script("echo hi"), "bad.sh": script("exit 1")})
    held = submit(project, "-H", "j.sh")
    after_held = submit(project, "-d", f"afterok:{held}", "j.sh")
    assert not laptop.followers()

    bad = submit(project, "bad.sh")
    stuck = submit(project, "-d", f"afterok:{bad}", "j.sh")
    submit(project, "-d", f"afterok:{stuck}", "j.sh")
    await_exit(project)
    assert f"job {bad} FAILED" in project.run("status").stderr

    project.run("run", "scontrol", "release", held)
    await_text(project.local / f"slurm-logs/cluster/{after_held}/slurm-{after_held}.out", "hi")


def test_a_job_that_submit_held_for_its_log_folder_is_followed(project, slurm):
    project.write({"j.sh": script("#SBATCH -o runs/%j/log", "echo hi")})
    job = submit(project, "j.sh")
    await_text(project.local / f"slurm-logs/cluster/{job}/log", "hi")


def test_jobs_that_jobs_and_hooks_submit_are_followed(project, slurm):
    project.write({"first.sh": script("sbatch -J second j.sh"), "j.sh": script("true")})
    again = '[ $CCSYNC_JOB_NAME != second ] || ccsync submit -J third j.sh'
    set_hook(project, script("echo $CCSYNC_JOB_NAME >>../ran", again))
    submit(project, "-J", "first", "first.sh")

    await_text(project.local / "../ran", "third")
    await_exit(project)
    assert (project.local / "../ran").read_text().split() == ["first", "second", "third"]


@pytest.mark.parametrize("status", [0, 7])
def test_a_wait_that_races_it_reports_the_one_run_of_the_hook(project, slurm, laptop, status):
    job = start_job(project)
    set_hook(project, HOOK + script("echo said so", GATE, f"exit {status}"))
    waiter = laptop.start("pull-logs", job, "--wait", "--json")
    end_job(project, slurm, job)
    await_text(project.local / "ran", job)
    assert waiter.process.poll() is None

    project.write({"go": ""})

    result = waiter.wait(1 if status else 0)
    assert result.json()["jobs"][0]["hook"] == ("failed" if status else "succeeded")
    assert "said so" in result.stderr
    assert_came_home(project, job)
    assert job not in project.run("status").stderr


def test_pull_logs_waits_for_its_hook_but_a_hooks_own_command_does_not(project, slurm, laptop):
    project.write({"j.sh": script("echo hi; exit 3")})
    own = "ccsync pull-logs && ccsync pull-logs $CCSYNC_JOB_ID --wait"
    set_hook(project, script(own, "echo $CCSYNC_JOB_ID >>../ran", GATE, "touch ../ended"))
    job = submit(project, "j.sh")
    await_text(project.local / "../ran", job)

    # Other jobs' logs arrive meanwhile.
    other = submit(project, "j.sh")
    await_text(project.local / f"slurm-logs/cluster/{other}/slurm-{other}.out", "hi")
    waiter = laptop.terminal("pull-logs", "--wait")
    waiter.expect(f"waiting for the hook of job {job}")
    project.write({"go": ""})

    waiter.wait(5)
    assert f"slurm-{job}.out" in waiter.output and f"slurm-{other}.out" in waiter.output
    assert (project.local / "../ended").exists()
    assert (project.local / "../ran").read_text().split() == [job, other]


def test_the_next_command_says_what_failed_and_how_to_try_again(project, slurm):
    project.write({"j.sh": script("echo hi; exit 3")})
    set_hook(project, script("echo no such module; exit 7"))
    job = submit(project, "j.sh")
    await_exit(project)

    said = project.run("push").stderr
    assert f"job {job} FAILED" in said and f"exited with 7 for job {job}" in said
    assert project.run("jobs", job, "--json").json()["hook_output"] == ["no such module"]
    set_hook(project, script("touch ran"))
    assert f"`ccsync pull-logs {job}` runs it again" in said
    project.run("pull-logs", job)
    assert (project.local / "ran").exists()


def test_what_it_cannot_mend_does_not_keep_it_running(project, slurm):
    project.write({"j.sh": script("echo hi"), "locked.sh": script("chmod 0 slurm-$SLURM_JOB_ID.out")})
    set_hook(project, HOOK).chmod(0o644)
    job, locked = submit(project, "j.sh"), submit(project, "locked.sh")
    await_exit(project)

    said = project.run("push").stderr
    assert f"not executable, so it has not run yet for job {job}" in said
    assert f"`ccsync pull-logs {locked}` tries again" in said
    assert not project.laptop.followers()


def test_it_exits_when_its_project_is_removed(project, slurm):
    del project.laptop.env["CCSYNC_POLL_SECONDS"]
    start_job(project)
    wait_until(processes.all_asleep)
    shutil.rmtree(project.local)
    project.laptop.run("connect", "cluster", cwd=project.laptop.home)
    project.cluster.drop_connections()

    await_exit(project)
    assert not project.local.exists()


def test_an_upgraded_program_takes_its_place(project, slurm, laptop):
    program = laptop.bin / "ccsync"
    shutil.copy(laptop.program, program)
    shutil.copy(laptop.program.with_name("ccsync-helper"), laptop.bin)
    original, laptop.program = laptop.program, program
    job = start_job(project)
    [old] = laptop.followers()

    Path(shutil.copy(original, laptop.bin / "new")).rename(program)

    wait_until(lambda: old not in laptop.followers())
    end_job(project, slurm, job)
    assert_came_home(project, job)


def test_one_follower_serves_every_remote(project, slurm, make_cluster, laptop):
    make_cluster("other").attach(slurm)
    project.run("init", "other", "--group", "def-prof")
    write_tree(project.local, {"j.sh": script("echo hi")})
    waiting = submit(project, "--begin=now+1hour", "j.sh")
    job = submit(project, "-R", "other", "j.sh")

    await_text(project.local / f"slurm-logs/other/{job}/slurm-{job}.out", "hi")
    project.run("disconnect", "other")
    assert len(laptop.followers()) == 1
    project.run("cancel", waiting)
    await_exit(project)
