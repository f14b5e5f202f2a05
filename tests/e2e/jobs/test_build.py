"""The setting `build`: what runs before sbatch, where, and what stops the job."""

import shutil
import signal

import pytest
from harness import wait_until, write_tree
from jobs_support import GATE, QUICK, script, submit, wrap

MAKEFILE = "all: prog build/prog\nprog build/prog: source\n\tmkdir -p build; cat source >$@; chmod +x $@\n"


def set_build(project, line):
    with (project.local / ".ccsync/config").open("a") as config:
        config.write(f'build = "{line}"\n')


def test_it_runs_at_the_top_in_a_login_after_the_push_and_before_sbatch(project, slurm, cluster):
    write_tree(cluster.home, {".bash_profile": "umask 077; module() { echo loaded $2; }\n"})
    project.write({"source": "pushed\n", "sub/j.sh": script("cat ../made")})
    set_build(project, "module load gcc && cp source made; cat; printf 'a\\tb' >&2")
    result = project.run("submit", "--wait", "--json", "j.sh", cwd="sub", env=QUICK)

    assert "loaded gcc\n" in result.stderr and "a       b\n" in result.stderr
    assert (project.remote / f"sub/slurm-{result.json()['id']}.out").read_text() == "pushed\n"
    assert (project.remote / "made").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("place", ["--no-snapshot", "--snapshot"])
def test_a_build_that_fails_submits_nothing(project, slurm, cluster, place):
    calls = wrap(cluster, "sbatch")
    project.write({"j.sh": script("true")})
    set_build(project, "echo no such header >&2; exit 7")
    result = project.run("submit", place, "j.sh", status=1)

    assert "no such header" in result.stderr and "exited 7" in result.stderr
    assert result.stdout == calls.read_text() == "" and not list(project.remote.glob("slurm-runs/*/*/j.sh"))
    project.run("submit", place, "--test-only", "j.sh")
    assert submit(project, place, "--no-build", "j.sh").isdigit()


def test_its_output_comes_at_once_and_ctrl_c_ends_it(project, slurm):
    project.write({"j.sh": script("true"), "slow": script("trap 'touch ended; exit' INT", "echo begun", GATE)})
    set_build(project, "./slow")
    terminal = project.laptop.terminal("submit", "j.sh")
    terminal.expect("begun")
    terminal.send("\x03")

    terminal.wait(-signal.SIGINT)
    wait_until((project.remote / "ended").exists)


@pytest.mark.parametrize("helper", ["yes", "no"])
def test_each_snapshot_builds_its_own_code_whatever_the_destination_has_built(project, slurm, helper):
    project.write({"Makefile": MAKEFILE, "source": "first", "j.sh": script("true")})
    project.write_remote({"tool": "#!/bin/sh\n", "data/x": ""})
    set_build(project, f'make; echo >>built"\nhelper = "{helper}')
    submit(project, "--wait", "j.sh", env=QUICK)
    jobs = {}
    for version in ("second", "third", "second"):
        project.write({"source": version})
        jobs[submit(project, "--snapshot", "--hold", "j.sh")] = version

    for job, version in jobs.items():
        folder = project.remote / "slurm-runs" / job
        assert (folder / "prog").read_text() == (folder / "build/prog").read_text() == version
        assert (folder / "tool").exists() and (folder / "data").is_symlink()
    assert (project.remote / "build/prog").read_text() == "first"
    submit(project, "--in", job, "--hold", "j.sh")
    assert (folder / "built").read_text() == "\n"


@pytest.mark.cluster(sshd_config="MaxSessions 1")
def test_one_session_is_enough(project, slurm):
    project.write({"j.sh": script("true")})
    set_build(project, "touch made")

    assert submit(project, "j.sh").isdigit() and (project.remote / "made").exists()


@pytest.mark.cluster(access="restricted")
def test_an_account_without_a_shell_is_told_before_the_push(project):
    project.write({"j.sh": script("true")})
    set_build(project, "make")

    assert "needs a shell" in project.run("submit", "j.sh", status=1).stderr
    assert not project.remote.exists()


def test_a_copy_of_the_project_runs_no_build_until_it_is_adopted(project):
    project.write({"j.sh": script("true")})
    project.run("push")
    set_build(project, "touch made")
    copy = shutil.copytree(project.local, project.local.with_name("copy"), symlinks=True)

    project.run("submit", "j.sh", cwd=copy, status=2)
    assert not (project.remote / "made").exists()
    shown = project.run("init", cwd=copy)
    assert "build = touch made" in shown.stdout + shown.stderr


@pytest.mark.cluster(shell="/bin/tcsh")
def test_the_line_is_for_sh_whatever_the_login_shell(project, slurm):
    project.write({"j.sh": script("true")})
    set_build(project, "for word in a module; do echo $word; done >made 2>&1")
    submit(project, "j.sh")

    assert (project.remote / "made").read_text() == "a\nmodule\n"
