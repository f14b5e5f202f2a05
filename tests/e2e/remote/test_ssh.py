"""`ccsync ssh`, by itself and under the real git, rsync, sftp and scp."""

import os
import random
import signal
import termios

import pytest
from harness import assert_same_tree, write_tree
from servers import echo_server

EVERY_BYTE = bytes(range(256)) + b"\n~.\r\n" + random.Random(1).randbytes(3_000_000)


def ssh(laptop, *args, **options):
    return laptop.run("ssh", *args, **options)


@pytest.mark.login
def test_every_byte_and_the_status_come_through(laptop, cluster, transport):
    result = ssh(laptop, "cluster", "cat; echo bad >&2;", "exit", 42, input=EVERY_BYTE, status=42)
    assert (os.fsencode(result.stdout), result.stderr) == (EVERY_BYTE, "bad\n")
    assert ssh(laptop, "cluster", input="pwd; echo $0").stdout == f"{cluster.home}\n-bash\n"
    assert ssh(laptop, "-n", "cluster", "cat", input="unread").stdout == ""
    ssh(laptop, "cluster", "kill -9 $$", status=255)
    ssh(laptop, "-s", "cluster", "nothing", status=255)
    assert laptop.sh("ccsync ssh cluster yes | head -1").stdout == "y\n"
    assert "No space" in laptop.sh("ccsync ssh cluster echo a >/dev/full", status=255).stderr
    assert cluster.logins() == 1


def test_input_goes_on_while_nobody_reads_the_output(laptop, cluster, transport):
    script = "head -c 30000000 /dev/zero & head -c 30000000 >got; wait"
    command = laptop.start("ssh", "cluster", script)
    command.process.stdin.write(bytes(30_000_000))
    assert len(command.wait().stdout) == (cluster.home / "got").stat().st_size == 30_000_000


def test_its_own_failures_exit_255(laptop, cluster, transport):
    assert "nowhere" in ssh(laptop, "nowhere", "true", status=255).stderr
    assert "HOST" in ssh(laptop, status=255).stderr
    command = laptop.start("ssh", "cluster", "echo on; sleep 1000")
    command.process.stdout.readline()
    cluster.drop_connections()
    command.wait(255)


def test_an_option_is_honoured_or_refused_by_name(laptop, cluster):
    for words, name in {
        "-L 1:a:2": "-L", "-R 1:a:2": "-R", "-D1080": "-D", "-TN": "-N", "-A": "-A", "-Z": "-Z",
        "-e ~": "-e", "-oForwardX11=yes": "ForwardX11", "-o localforward=1": "LocalForward",
        "-oNonsense=1": "nonsense", "--json": "--json", "-W here": "-W",
    }.items():  # fmt: skip
        assert name in ssh(laptop, *words.split(), "cluster", "touch ran", status=255).stderr
    assert cluster.logins() == 0

    assert "user bob\n" in ssh(laptop, "-G", "-l", "bob", "cluster").stdout
    assert "port 7\n" in ssh(laptop, "cluster", "-Gp7").stdout
    assert ssh(laptop, "-xaqT", "cluster", "-l", "alice", "--", "echo", "-p", "1").stdout == "-p 1\n"
    assert ssh(laptop, f"ssh://alice@cluster:{cluster.port}", "id", "-un").stdout == "alice\n"
    assert cluster.logins() == 1


@pytest.mark.cluster(sshd_config="AcceptEnv MY_*")
def test_variables_go_with_one_session_alone(laptop, cluster, transport):
    options = ["-oSendEnv=MY_A* OTHER", '-oSetEnv MY_B="b c"']
    show, env = "echo $MY_A1,$MY_B,$MY_C,$OTHER", {"MY_A1": "a", "MY_C": "c", "OTHER": "refused"}
    assert ssh(laptop, *options, "cluster", show, env=env).stdout == "a,b c,,\n"
    assert ssh(laptop, "cluster", show, env=env).stdout == ",,,\n"


def test_it_has_a_terminal_when_ssh_would(laptop, cluster, transport):
    write_tree(cluster.home, {".bash_profile": "PS1='ready> '\n"})
    terminal = laptop.terminal("ssh", "cluster")
    terminal.expect("ready> ")
    terminal.resize(50, 132)
    terminal.send("until [ \"$(stty size)\" = '50 132' ]; do sleep 0.05; done; exit 9\r")
    terminal.wait(9)
    assert termios.tcgetattr(terminal.fd)[3] & termios.ICANON

    laptop.terminal("ssh", "cluster", "test -t 0").wait(1)
    laptop.terminal("ssh", "-t", "cluster", "test -t 0").wait(0)
    ssh(laptop, "-t", "cluster", "test -t 0", status=1)
    ssh(laptop, "-tt", "cluster", "test -t 0")

    terminal = laptop.terminal("ssh", "cluster")
    terminal.expect("ready> ")
    terminal.signal(signal.SIGTERM)
    terminal.wait(-signal.SIGTERM)
    assert termios.tcgetattr(terminal.fd)[3] & termios.ICANON


def test_it_serves_as_a_proxy_command(laptop, cluster, transport, sandbox):
    target = f"127.0.0.1:{echo_server(sandbox)}"
    assert ssh(laptop, "-W", target, "cluster", input="hello").stdout == "hello"
    proxy = f"-oProxyCommand=ccsync ssh -W 127.0.0.1:{cluster.port} cluster"
    assert laptop.command("ssh", "-F", laptop.ssh_config, proxy, "cluster", "id -un").stdout == "alice\n"


@pytest.mark.cluster(sshd_config="AcceptEnv GIT_PROTOCOL")
def test_git_rsync_sftp_and_scp_share_one_login(laptop, cluster, transport):
    (laptop.bin / "ccsync-ssh").symlink_to(laptop.program)
    write_tree(laptop.project, {"data/a b": EVERY_BYTE, "data/sub/c": "3"})
    cluster.sh("git init -q --bare -b main repo.git")
    laptop.env["GIT_SSH_COMMAND"] = "ccsync ssh"
    laptop.sh("git init -qb main && git add . && git commit -qm a && git push -q cluster:repo.git main")
    address = f"ssh://cluster:{cluster.port}/~/repo.git"
    said = laptop.command("git", "clone", address, "clone", env={"GIT_TRACE_PACKET": "1"}).stderr
    assert "version 2" in said

    laptop.sh("rsync -a -e 'ccsync ssh' data/ alice@cluster:data && rsync -a -e ccsync-ssh cluster:data back")
    laptop.sh("sftp -S ccsync-ssh -b - cluster", input="put -r data sent\nget -r sent got\n")
    laptop.sh("scp -r -S ccsync-ssh cluster:sent copied")
    for copy in ("clone/data", "back/data", "got", "copied"):
        assert_same_tree(laptop.project / "data", laptop.project / copy)
    assert cluster.logins() == 1


@pytest.mark.cluster(access="sftp")
def test_sftp_works_on_an_account_without_a_shell(laptop, cluster):
    (laptop.bin / "ccsync-ssh").symlink_to(laptop.program)
    assert "projects" in laptop.sh("sftp -S ccsync-ssh -b - cluster", input="ls\n").stdout
