"""One login for many commands, and what happens when the keeper fails."""

import os
import select
import signal
import socket
import struct

import pytest
from logins import KEY_THEN_CODE, Askpass, keeper, keeper_socket, log_in, set_up

from harness import processes, wait_until, write_tree

pytestmark = pytest.mark.login


def running(name):
    return [process for process in processes.living() if process.name == name]


@pytest.mark.root
@pytest.mark.cluster(**KEY_THEN_CODE)
def test_twenty_mixed_commands_cause_one_prompt_and_one_login(laptop, cluster, slurm, transport):
    askpass = Askpass(laptop, cluster.code(0))
    write_tree(laptop.home, {"thesis/job.sh": "#!/bin/sh\n", "other/b": "b"})
    laptop.sh(
        """ccsync init cluster --group def-prof; ccsync status; ccsync push
        echo true >>job.sh; ccsync diff
        id=$(ccsync submit --hold job.sh); ccsync jobs; ccsync cancel $id; ccsync jobs $id
        ccsync run cp job.sh result; ccsync pull result; ccsync cp :result ../copy
        ccsync mkdir :made; ccsync mv :result :made; ccsync ls :made; ccsync rm -r :made
        ccsync scratch; ccsync shell <<<true; ccsync connect
        cd ../other; ccsync init cluster --dest other; ccsync push"""
    )
    assert (laptop.home / "copy").read_text() == "#!/bin/sh\ntrue\n"
    assert (len(askpass.questions), cluster.logins()) == (1, 1)


def test_commands_that_start_together_share_one_login(laptop, cluster, transport):
    commands = [laptop.start("run", "-R", "cluster", "echo", n) for n in range(6)]
    assert [command.wait().stdout for command in commands] == [f"{n}\n" for n in range(6)]
    assert (cluster.logins(), len(laptop.keepers())) == (1, 1)


def test_commands_take_turns_when_the_keeper_is_short_of_descriptors(laptop, cluster, transport):
    """The hard limit is low too, so the keeper cannot raise its own. None ends until one has to wait."""
    laptop.sh("ulimit -n 64; ccsync connect cluster")
    gate = f"until [ -e {cluster.home}/go ]; do sleep 0.1; done; echo $0"
    commands = [laptop.start("run", "-R", "cluster", "sh", "-c", gate, n) for n in range(40)]
    assert select.select([command.process.stderr for command in commands], [], [], processes.PATIENCE)[0]
    (cluster.home / "go").touch()
    assert [command.wait().stdout for command in commands] == [f"{n}\n" for n in range(40)]
    assert cluster.logins() == 1


def test_the_keeper_holds_nothing_of_the_caller(laptop, cluster, transport):
    script = "id=$(ccsync run -R cluster echo 7 2>&1 5>&1 9>lock); echo $id"
    assert laptop.sh(script).stdout == "7\n"
    [pid] = laptop.keepers()
    assert (os.getsid(pid), os.readlink(f"/proc/{pid}/cwd")) == (pid, "/")


def test_spellings_share_a_login_and_an_edited_config_is_obeyed(laptop, cluster, make_cluster):
    cluster.add_alias("narval.example.org")
    assert keeper(laptop) == keeper(laptop, "alice@narval.example.org")
    other = make_cluster("other")
    laptop.configure_ssh(f"Include {laptop.home}/conf.d/*")
    assert laptop.run("run", "-R", "cluster", "pwd").stdout == f"{cluster.home}\n"
    write_tree(laptop.home, {"conf.d/moved": f"Host cluster\nPort {other.port}\n"})
    assert laptop.run("run", "-R", "cluster", "pwd").stdout == f"{other.home}\n"
    assert (cluster.logins(), other.logins()) == (1, 1)


def test_match_exec_is_asked_again_for_each_command(laptop, cluster, make_cluster):
    other, flag = make_cluster("other"), laptop.home / "away"
    laptop.configure_ssh(f'Match exec "test -e {flag}"\nPort {other.port}')
    assert laptop.run("run", "-R", "cluster", "pwd").stdout == f"{cluster.home}\n"
    flag.touch()
    assert laptop.run("run", "-R", "cluster", "pwd").stdout == f"{other.home}\n"


def test_a_warm_command_starts_no_ssh_and_no_session(laptop, cluster, via, transport):
    write_tree(laptop.bin, {"ssh": f'#!/bin/sh\necho >>{laptop.home}/calls\nexec /usr/bin/ssh "$@"'})
    laptop.run("ls", "cluster:")
    before = (laptop.home / "calls").read_text(), cluster.log().count("Starting session")
    assert laptop.run("ls", "cluster:").stderr == ""
    assert ((laptop.home / "calls").read_text(), cluster.log().count("Starting session")) == before


def test_a_cold_login_takes_few_round_trips(laptop, cluster, relay):
    laptop.run("ls", "cluster:")
    with relay.measure() as warm:
        laptop.run("ls", "cluster:")
    laptop.run("disconnect")
    with relay.measure() as cold:
        laptop.run("ls", "cluster:")
    assert cold.round_trips - warm.round_trips <= 7


def test_disconnect_closes_one_or_all_and_leaves_no_process(laptop, cluster, make_cluster, transport):
    make_cluster("other")
    make_cluster("third")
    for host in "cluster", "other", "third":
        laptop.run("ls", f"{host}:")
    assert laptop.run("disconnect", "other", "--json").json() == {"closed": ["alice@127.0.0.1"]}
    assert not laptop.run("connect", "cluster", "--json").json()["new"]
    assert len(laptop.run("disconnect", "--json").json()["closed"]) == 2
    assert laptop.run("disconnect", "--json").json() == {"closed": []}
    wait_until(lambda: not (laptop.keepers() or running("ssh") or running("sh") or cluster.helpers()))
    assert {path.suffix for path in (laptop.runtime / "ccsync").iterdir()} == {".lock"}


def test_an_idle_keeper_ends_but_not_under_a_command(laptop, cluster):
    set_up(laptop, idle="1s")
    assert laptop.run("run", "-R", "cluster", "sh", "-c", "sleep 2; echo on").stdout == "on\n"
    wait_until(lambda: not laptop.keepers())
    assert cluster.logins() == 1


def test_a_killed_keeper_takes_its_ssh_along_and_is_replaced(laptop, cluster, transport):
    os.kill(keeper(laptop), signal.SIGKILL)
    wait_until(lambda: not laptop.keepers() and not running("ssh"))
    assert laptop.run("run", "-R", "cluster", "true").stderr == ""


def test_a_keeper_makes_way_for_another_version(laptop, cluster):
    old = keeper(laptop)
    with socket.socket(socket.AF_UNIX) as newer:
        newer.connect(str(keeper_socket(laptop)))
        newer.sendall(struct.pack(">II", 8, 1) + b"new\0")
        assert newer.recv(1) == b""
    wait_until(lambda: old not in laptop.keepers())
    log_in(laptop)


def test_a_helper_that_died_while_warm_is_replaced(laptop, cluster, transport):
    laptop.run("ls", "cluster:")
    [helper] = cluster.helpers()
    os.kill(helper, signal.SIGKILL)
    wait_until(lambda: "Close session" in cluster.log())
    assert "projects" in laptop.run("ls", "cluster:").stdout
    assert cluster.logins() == 1
