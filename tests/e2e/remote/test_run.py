"""`run` and `shell`, and the environment in which ccsync runs Slurm's commands."""

import os
import signal
import termios

import pytest
from logins import set_up

from harness import Project, processes, wait_until, write_tree

AWKWARD = ["", "a b", "it's", '"', "$HOME", "`id`", "*", "!!", "a\nb", "\\", "%s", "é", "-n", b"\xff"]

NOISE = "echo Welcome; echo Warning >&2\n"
CSH_NOISE = "echo Welcome\n"
START_UP = {
    "/bin/bash": {".bashrc": NOISE, ".bash_profile": f"{NOISE}export SITE=narval; cd /\n"},
    "/bin/zsh": {".zshenv": NOISE, ".zprofile": "export SITE=narval; cd /\n"},
    "/bin/dash": {".profile": f"{NOISE}export SITE=narval; cd /\n"},
    "/bin/tcsh": {".tcshrc": CSH_NOISE, ".login": "setenv SITE narval\ncd /\n"},
}


def run(laptop, *args, **options):
    return laptop.run("run", "-R", "cluster", *args, **options)


@pytest.mark.login
@pytest.mark.parametrize("shell", START_UP)
def test_every_shell_gives_exact_arguments_its_login_and_no_noise(laptop, make_cluster, shell):
    cluster = make_cluster(shell=shell)
    write_tree(cluster.home, START_UP[shell])
    folder = cluster.home / "it's a $folder!"
    laptop.run("init", "cluster", "--dest", folder)
    write_tree(laptop.project, {"a": "1"})
    assert "SFTP" not in laptop.run("push").stderr
    result = laptop.run("run", "printf", "%s\\0", *AWKWARD)
    assert (result.stdout.split("\0")[:-1], result.stderr) == (list(map(os.fsdecode, AWKWARD)), "")
    assert laptop.run("run", "sh", "-c", 'pwd; echo "$SITE"').stdout == f"{folder}\nnarval\n"


@pytest.mark.login
def test_input_both_outputs_and_the_status_come_through(laptop, cluster, transport):
    result = run(laptop, "sh", "-c", "cat; echo bad >&2; exit 42", input=b"\0\xff\r\n", status=42)
    assert (os.fsencode(result.stdout), result.stderr) == (b"\0\xff\r\n", "bad\n")
    run(laptop, "sh", "-c", "kill -9 $$", status=137)
    assert "bash -c" in run(laptop, "ls | wc", status=127).stderr
    assert run(laptop, "--json", "sh", "-c", r"printf 'a\0\377'; echo b >&2; exit 3", status=3).json() == {
        "remote": "cluster", "status": 3, "stdout": "a\0\udcff", "stderr": "b\n",
    }  # fmt: skip


@pytest.mark.login
def test_a_noisy_bashrc_is_quoted_where_it_breaks_sftp(laptop, cluster, transport):
    write_tree(cluster.home, {".bashrc": NOISE})
    set_up(laptop, helper="no")
    said = laptop.run("ls", "cluster:", status=4).stderr
    assert '"Welcome"' in said and "~/.bashrc" in said
    write_tree(cluster.home, {".bashrc": ""})
    assert "projects" in laptop.run("ls", "cluster:").stdout
    assert cluster.logins() == 1


def test_output_that_cannot_be_written_is_a_failure(laptop, cluster):
    assert "No space" in laptop.sh("ccsync run -R cluster echo a >/dev/full", status=1).stderr


def test_a_function_of_the_login_shell_runs(laptop, cluster):
    write_tree(cluster.home, {".bash_profile": 'module() { echo "loaded $2"; return 7; }\n'})
    assert run(laptop, "module", "load", "python", status=7).stdout == "loaded python\n"


def test_nothing_runs_outside_a_missing_destination(project):
    assert "ccsync push" in project.run("run", "touch", "stray", status=1).stderr
    project.run("shell", input="touch stray\n", status=1)
    assert not (project.cluster.home / "stray").exists()


@pytest.mark.parametrize("line", ["exec zsh -l", "read -r answer"])
def test_a_profile_that_changes_shell_or_reads_does_not_get_the_input(laptop, cluster, line):
    write_tree(cluster.home, {".bash_profile": f"export SITE=narval; {line}\n"})
    result = run(laptop, "sh", "-c", 'echo "$SITE"; cat; exit 3', input="touch ran\n", status=3)
    assert result.stdout == "narval\ntouch ran\n" and not (cluster.home / "ran").exists()
    terminal = laptop.terminal("run", "-R", "cluster", "stty", "size")
    assert terminal.wait().stdout == "24 80\r\n"


def test_a_profile_that_exits_is_blamed(laptop, cluster):
    write_tree(cluster.home, {".bash_profile": "echo Account locked >&2; exit 0\n"})
    assert "Account locked" in run(laptop, "true", status=1).stderr


def test_a_long_command_arrives_and_one_past_the_limit_is_refused(laptop, cluster, transport):
    assert run(laptop, "echo", "x" * 28_000).stdout == "x" * 28_000 + "\n"
    assert "too long" in run(laptop, "echo", "x" * 40_000, status=2).stderr


def test_a_signal_or_a_closed_pipe_ends_the_program_there(laptop, cluster, transport):
    command = laptop.start("run", "-R", "cluster", "sh", "-c", "echo on; exec sleep 1000")
    command.process.stdout.readline()
    command.signal(signal.SIGINT)
    command.wait(-signal.SIGINT)
    assert laptop.sh("ccsync run -R cluster yes | head -1").stdout == "y\n"
    wait_until(lambda: not {"sleep", "yes"} & {process.name for process in processes.living()})


@pytest.mark.login
def test_the_shell_has_a_terminal_that_resizes(laptop, cluster, transport):
    project = Project(laptop, cluster)
    project.remote.mkdir(exist_ok=True)
    write_tree(cluster.home, {".bash_profile": "PS1='ready> '\n"})
    terminal = laptop.terminal("shell")
    terminal.expect("ready> ")
    terminal.send("stty size; pwd -P; echo $TERM\r")
    terminal.expect(f"24 80\r\n{project.remote}\r\nxterm\r\n")
    terminal.resize(50, 132)
    terminal.send("until [ \"$(stty size)\" = '50 132' ]; do sleep 0.05; done; echo $((6*7)); cat\r")
    terminal.expect("42\r\n")
    terminal.send("typed\r")
    terminal.expect("typed\r\ntyped\r\n")
    terminal.send("\x03")
    terminal.expect("ready> ")
    terminal.send("exit 9\r")
    terminal.wait(9)
    assert termios.tcgetattr(terminal.fd)[3] & termios.ICANON


@pytest.mark.cluster(sshd_config="PermitTTY no")
def test_a_server_that_gives_no_terminal_loses_no_output(laptop, cluster, transport):
    terminal = laptop.terminal("run", "-R", "cluster", "sh", "-c", "echo a; echo b >&2; exit 3")
    assert sorted(terminal.wait(3).stdout.splitlines(keepends=True)) == ["a\r\n", "b\r\n"]


@pytest.mark.cluster(sshd_config="MaxSessions 1")
def test_a_signal_that_finds_no_session_to_travel_by_is_reported(laptop, cluster):
    command = laptop.start("run", "-R", "cluster", "sh", "-c", "echo on; exec sleep 1000")
    command.process.stdout.readline()
    command.signal(signal.SIGINT)
    assert "may still be running" in command.wait(-signal.SIGINT).stderr


def test_a_program_on_a_terminal_may_handle_ctrl_c_itself(laptop, cluster):
    script = "trap 'echo caught; exit 5' INT; test -t 0 && echo on; while :; do sleep 0.1; done"
    terminal = laptop.terminal("run", "-R", "cluster", "sh", "-c", script)
    terminal.expect("on\r\n")
    terminal.send("\x03")
    assert "caught" in terminal.wait(5).stdout


@pytest.mark.parametrize("helper", ["yes", "no"])
@pytest.mark.parametrize("sessions", [1, 10])
def test_sbatch_runs_in_the_login_environment_as_it_is_now(laptop, make_cluster, helper, sessions):
    cluster = make_cluster(sshd_config=f"MaxSessions {sessions}")
    set_up(laptop, helper=helper)
    profile = "PATH=~/site:$PATH; module() { echo ok; }; export -f module\n"
    write_tree(cluster.home, {".bash_profile": profile + NOISE, ".bashrc": "export ACCOUNT=old\n"})
    sbatch = '#!/bin/bash\necho "$(module) ${ACCOUNT-unset}" >~/seen; echo $$\n'
    write_tree(cluster.home, {"site/sbatch": sbatch})
    Project(laptop, cluster).write({"job.sh": "#!/bin/sh\n"})
    for _ in range(2):
        laptop.run("submit", "job.sh")
    assert (cluster.home / "seen").read_text() == "ok old\n"
    write_tree(cluster.home, {".bashrc": ""})
    laptop.run("submit", "job.sh")
    assert (cluster.home / "seen").read_text() == "ok unset\n"


# ---- Restricted accounts ----


@pytest.mark.parametrize("server", ["internal-sftp", "/usr/lib/openssh/sftp-server"])
def test_an_sftp_only_account_says_what_it_lacks(laptop, make_cluster, server):
    make_cluster(sshd_config=f"ForceCommand {server}\nMaxSessions 1")
    assert laptop.run("ls", "cluster:").stderr.count("SFTP") == 1
    assert laptop.run("ls", "cluster:").stderr == ""
    assert "only SFTP" in run(laptop, "true", status=1).stderr
    assert "only SFTP" in laptop.run("shell", "-R", "cluster", status=1).stderr


@pytest.mark.cluster(shell="/usr/sbin/nologin", sshd_config="Subsystem sftp internal-sftp")
def test_an_account_without_a_shell_has_sftp(laptop, cluster):
    assert "projects" in laptop.run("ls", "cluster:").stdout
    assert "only SFTP" in run(laptop, "id", status=1).stderr


@pytest.mark.cluster(access="restricted")
def test_a_wrapper_is_obeyed_and_its_refusal_is_a_failure(project, cluster):
    project.write({"a": "1"})
    project.run("push")
    assert project.run("run", "id", "-un").stdout == "alice\n"
    write_tree(cluster.home, {"a": "not the project's"})
    assert "plain commands" in project.run("run", "rm", "a", status=1).stderr
    assert "sacct" in project.run("run", "sacct", status=1).stderr
    assert "plain words" in project.run("run", "echo", "a;b", status=1).stderr
    assert "no shell" in project.run("shell", status=1).stderr
    assert (cluster.home / "a").exists() and not (cluster.home / ".cache").exists()
    assert cluster.wrapper_log.read_text().count("/bin/sh") == 1


@pytest.mark.cluster(access="restricted", allowed=["squeue"])
def test_a_key_without_sftp_says_so(laptop, cluster):
    assert "not allow this key to use SFTP" in laptop.run("ls", "cluster:", status=1).stderr
