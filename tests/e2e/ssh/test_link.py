"""Links that break or go silent, and servers with limits."""

import os
import shutil
import signal
import time

import pytest
from jobs_support import QUICK, await_text, script, submit
from logins import KEY_THEN_CODE, Askpass, keeper, log_in, set_up

from harness import Project, as_root, assert_same_tree, noise, processes, wait_until, write_tree

pytestmark = pytest.mark.login


def go_by(way, laptop, cluster):
    """Forces a transport, or for "master" opens the user's own ControlMaster."""
    if way == "master":
        laptop.configure_ssh(f"ControlPersist 600\nControlPath {laptop.runtime}/m")
        laptop.command("ssh", "-M", "-F", laptop.ssh_config, cluster.host, "true")
    else:
        set_up(laptop, transport=way)


def signal_all(pids, number):
    with as_root():
        for pid in pids:
            os.kill(pid, number)


def test_a_cut_link_is_reconnected_and_the_push_resumes(laptop, relay, cluster, transport):
    project = Project(laptop, cluster)
    project.write({"big": noise(3 << 20)})
    relay.cut(after=2 << 20)
    project.run("push")
    assert_same_tree(project.local, project.remote)
    assert cluster.logins() == 2


@pytest.mark.root
@pytest.mark.cluster(**KEY_THEN_CODE)
def test_reconnecting_asks_or_exits_4(laptop, relay, cluster):
    askpass = Askpass(laptop, cluster.code(0), cluster.code(1))
    project = Project(laptop, cluster)
    project.write({"big": noise(1 << 20)})
    relay.cut(after=500_000)
    project.run("push")
    assert len(askpass.questions) == 2
    project.write({"more": noise(1 << 20, seed=1)})
    relay.cut(after=500_000)
    assert "ccsync connect" in project.run("push", env={"SSH_ASKPASS_REQUIRE": None}, status=4).stderr


def test_a_login_node_that_reboots_does_not_end_a_wait(project, laptop, slurm, relay):
    """The ssh on the PATH words an early close as OpenSSH 9.5 and later do."""
    tries, said = laptop.home / "tries", laptop.home / "said"
    closes = f"echo >>{tries}; echo 'Connection closed by 127.0.0.1 port 22' >&2; exit 255"
    real = f'exec {shutil.which("ssh")} "$@"'
    write_tree(laptop.bin, {"ssh": script(f"if [ $1 = -NT -a -e {tries} ]; then {closes}; fi", real)})
    laptop.run("disconnect", "--all")
    set_up(laptop, transport="ssh")
    project.write({"j.sh": script("true")})
    job = submit(project, "-H", "j.sh")
    with said.open("w") as err:
        waiting = laptop.start("pull-logs", job, "--wait", env=QUICK, stderr=err)
    await_text(said, "PENDING")

    tries.touch()
    relay.cut()
    await_text(tries, "\n")
    tries.unlink()
    slurm.command("scontrol", "release", job)

    assert waiting.wait().stdout.endswith(f"slurm-{job}.out\n")


@pytest.mark.parametrize("after", [1, 200])
def test_a_server_that_hangs_up_is_not_blamed_on_its_algorithms(laptop, cluster, relay, after):
    set_up(laptop, transport="libssh2")
    relay.cut(after=after, direction="down")
    said = laptop.run("connect", "cluster", status=4).stderr
    assert "closed the connection" in said and "algorithms" not in said


def test_a_command_whose_link_is_cut_exits_4_and_is_not_repeated(laptop, relay, cluster, transport):
    command = laptop.start("run", "-R", "cluster", "sh", "-c", "echo >>ran; echo on; cat")
    command.process.stdout.readline()
    relay.cut()
    command.process.wait(processes.PATIENCE)
    assert "lost" in command.wait(4).stderr
    assert (cluster.home / "ran").read_text() == "\n"


@pytest.mark.parametrize("way", ["libssh2", "ssh", "master"])
def test_a_command_killed_while_its_channel_opens_costs_no_login(laptop, cluster, way):
    go_by(way, laptop, cluster)
    log_in(laptop)
    peer = "sshd" if way == "libssh2" else "ssh"
    stopped = [process.pid for process in processes.living() if process.name == peer]
    signal_all(stopped, signal.SIGSTOP)
    command = laptop.start("run", "-R", "cluster", "true")
    wait_until(processes.all_asleep)
    command.signal(signal.SIGKILL)
    command.wait(-signal.SIGKILL)
    wait_until(processes.all_asleep)
    signal_all(stopped, signal.SIGCONT)
    assert laptop.run("run", "-R", "cluster", "echo", "on").stdout == "on\n"
    assert cluster.logins() == 1


def test_ctrl_c_ends_a_command_whose_link_is_silent(laptop, cluster, relay):
    command = laptop.start("run", "-R", "cluster", "sh", "-c", "echo on; exec sleep 1000")
    command.process.stdout.readline()
    relay.freeze()
    command.signal(signal.SIGINT)
    command.wait(-signal.SIGINT)
    relay.mend()
    assert not laptop.run("connect", "cluster", "--json").json()["new"]


def test_packets_that_vanish_are_noticed_and_the_work_goes_on(make_laptop, make_cluster):
    """Each case has its own laptop and cluster, so that all share the one wait of 30 s."""
    transfers, commands = [], []
    for n, (way, access, verb) in enumerate([
        ("libssh2", "shell", "push"), ("libssh2", "sftp", "pull"), ("ssh", "shell", "pull"),
        ("ssh", "sftp", "push"), ("master", "shell", "push"),
    ]):  # fmt: skip
        laptop, cluster = make_laptop(f"l{n}"), make_cluster(f"c{n}", access=access)
        relay = cluster.add_relay()
        go_by(way, laptop, cluster)
        project = Project(laptop, cluster)
        (project.write if verb == "push" else project.write_remote)({"big": noise(2 << 20)})
        if access == "shell":
            project.remote.mkdir(exist_ok=True)
            commands.append(laptop.start("run", "sh", "-c", "echo; cat"))
            commands[-1].process.stdout.readline()
        relay.freeze(after=1 << 20, direction="up" if verb == "push" else "down")
        transfers.append((project, laptop.start(verb, "big")))
    for project, transfer in transfers:
        said = transfer.wait().stderr
        assert "gone silent" in said and "was lost; reconnecting" in said and "disk" not in said
        assert_same_tree(project.local, project.remote)
        assert project.cluster.logins() == 2
    for command in commands:
        assert "was lost" in command.wait(4).stderr


def test_after_a_sleep_dead_links_are_replaced_and_live_ones_kept(make_laptop, cluster, relay):
    """Stopped keepers see what a laptop's does: a gap in time. One more never wakes."""
    *laptops, stuck = [make_laptop(f"l{n}") for n in range(5)]
    for laptop, way in zip(laptops, ["libssh2", "ssh"] * 2):
        set_up(laptop, transport=way)
    pids = [keeper(laptop) for laptop in laptops[:2]]
    relay.freeze()
    pids += [keeper(laptop) for laptop in laptops[2:]]
    signal_all([*pids, keeper(stuck)], signal.SIGSTOP)
    replacing = stuck.start("connect", "cluster", "--json")
    time.sleep(10.5)
    signal_all(pids, signal.SIGCONT)
    commands = [laptop.start("connect", "cluster", "--json") for laptop in laptops]
    assert [command.wait().json()["new"] for command in commands] == [True, True, False, False]
    assert replacing.wait().json()["new"]


@pytest.mark.cluster(sshd_config="ClientAliveInterval 1\nClientAliveCountMax 1")
def test_the_servers_own_pings_are_answered(laptop, cluster):
    keeper(laptop)
    time.sleep(3.5)
    assert not laptop.run("connect", "cluster", "--json").json()["new"]


# ---- Servers with limits ----


@pytest.mark.cluster(sshd_config="RekeyLimit 256K\nMaxSessions 1")
@pytest.mark.usefixtures("libssh2_leaks")
def test_rekeying_and_one_channel_give_the_same_trees(laptop, cluster, via, transport):
    project = Project(laptop, cluster)
    big = noise(3 << 20)
    project.write({"big": big, **{f"src/{n}": noise(20_000, n) for n in range(40)}})
    project.run("push")
    project.write({"big": big[:999_999] + b"edit" + big[999_999:]})
    project.run("push")
    project.write_remote({"result": noise(3 << 20, seed=99)})
    project.run("pull", "result")
    assert_same_tree(project.local, project.remote)
    assert cluster.logins() == 1


@pytest.mark.cluster(sshd_config="MaxSessions 1")
def test_one_session_serves_commands_in_turn(laptop, cluster, via, transport):
    project = Project(laptop, cluster)
    project.write({"a": "1"})
    project.run("push")
    if via == "helper":
        holder = laptop.start("run", "sh", "-c", "echo on; cat")
        holder.process.stdout.readline()
        waiter = laptop.start("ls", ":")
        assert b"waiting" in waiter.process.stderr.readline()
        holder.wait()
        assert "a" in waiter.wait().stdout.split()
    for command in [laptop.start("ls", ":") for _ in range(3)]:
        assert "a" in command.wait().stdout.split()
    assert cluster.logins() == 1


@pytest.mark.cluster(sshd_config="RekeyLimit 256K")
@pytest.mark.usefixtures("libssh2_leaks")
def test_frequent_rekeying_harms_no_channel(laptop, cluster, transport):
    data = [noise(3 << 20, seed) for seed in range(3)]
    write_tree(laptop.project, {f"in{n}": content for n, content in enumerate(data)})
    laptop.sh(
        """for n in 0 1 2; do ccsync run -R cluster tee /dev/stderr <in$n >out$n 2>err$n & p+=($!); done
        for n in 0 1 2 3 4 5; do ccsync run -R cluster true </dev/null; done
        for n in 0 1 2; do wait ${p[n]}; cmp in$n out$n; cmp in$n err$n; done"""
    )
    assert cluster.logins() == 1


def test_a_reader_that_stalls_holds_up_no_other_command(laptop, cluster, transport):
    stalled = laptop.start("run", "-R", "cluster", "head", "-c", 20_000_000, "/dev/zero")
    first = os.read(stalled.process.stdout.fileno(), 1)
    assert laptop.run("run", "-R", "cluster", "echo", "free").stdout == "free\n"
    assert len(first) + len(stalled.wait().stdout) == 20_000_000
