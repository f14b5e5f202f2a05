"""`forward`, and the promise that one login serves everything."""

import json
import os
import random
import signal
import socket
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest
from harness import Project, assert_same_tree, processes, wait_until
from jobs_support import GATE, QUICK, script, submit, wrap
from logins import KEY_THEN_CODE, Askpass, set_up
from long_link import LongLink
from servers import echo_server, reserve_port, serve

PATIENCE = processes.PATIENCE


def forward(laptop, *args):
    """Starts it, and returns it with the local ports."""
    command = laptop.start("forward", "--json", *args, env=QUICK)
    return command, read_ports(command)


def read_ports(command):
    said = json.loads(command.process.stdout.readline())
    assert "ports" in said, said
    return [port["local"] for port in said["ports"]]


def connect(port):
    return socket.create_connection(("127.0.0.1", port), timeout=PATIENCE)


def exchange(port, data):
    """Sends it all, ends the sending, and returns all that comes back."""
    with connect(port) as client:

        def send():
            client.sendall(data)
            client.shutdown(socket.SHUT_WR)

        threading.Thread(target=send).start()
        return client.makefile("rb").read()


def await_line(command, words):
    while words not in (line := command.process.stderr.readline().decode()):
        assert line, f"it ended without {words!r}"


def queue_job(project, *options):
    project.write({"job.sh": script(GATE)})
    return submit(project, *options, "job.sh")


@pytest.fixture
def other_address(cluster):
    """The node's address is not that of its loopback, where the tests' servers listen."""
    wrap(cluster, "sinfo", "echo 127.0.0.2")


@pytest.mark.cluster(sshd_config="MaxSessions 1")
def test_many_connections_pass_at_once_and_take_no_session(laptop, cluster, transport, sandbox):
    greeter = serve(sandbox, lambda client: client.sendall(b"hello"))
    command, ports = forward(laptop, "-R", "cluster", f"0:{echo_server(sandbox)}", f"0:{greeter}")
    idle = [connect(ports[0]) for _ in range(30)]
    texts = [random.Random(seed).randbytes(300_000) for seed in range(40)]
    with ThreadPoolExecutor(40) as pool:
        assert list(pool.map(lambda text: exchange(ports[0], text), texts)) == texts
    assert exchange(ports[1], b"") == b"hello"
    assert laptop.run("run", "-R", "cluster", "echo", "a").stdout == "a\n"
    for client in idle:
        with client:
            client.sendall(b"x")
            assert client.recv(1) == b"x"

    listening = laptop.command("ss", "-Hltn", f"sport = :{ports[0]}").stdout.splitlines()
    assert {line.split()[3].rpartition(":")[0] for line in listening} <= {"127.0.0.1", "[::1]"}
    assert cluster.logins() == 1 and command.process.poll() is None


def test_it_waits_reaches_the_nodes_loopback_and_ends_with_the_job(
    laptop, transport, other_address, project, slurm, sandbox
):
    holder, job = reserve_port(sandbox), queue_job(project, "--hold")
    command = laptop.start("forward", "last", f"0:{holder.getsockname()[1]}", env=QUICK)
    await_line(command, "waiting")
    slurm.command("scontrol", "release", job)
    url = command.process.stdout.readline().decode()
    assert url.startswith("http://localhost:")
    port = int(url.rpartition(":")[2])

    with connect(port) as early:
        assert early.recv(1) == b""
    await_line(command, "nothing is listening")
    echo_server(sandbox, holder)
    text = random.Random(1).randbytes(5_000_000)
    assert exchange(port, text) == text

    (project.remote / "go").touch()
    assert "has ended" in command.wait().stderr
    assert "not running" in laptop.run("forward", job, "0:8888", status=1).stderr


def relay_ports(cluster):
    return [line.split()[3] for line in cluster.sh("ss -Hltn src 127.0.0.2").stdout.splitlines()]


def test_the_relay_serves_no_stranger_and_ends_with_the_command(
    other_address, project, slurm, sandbox
):
    visits, job = [], queue_job(project)
    server = serve(sandbox, visits.append)
    command, _ = forward(project.laptop, job, f"0:{server}")
    relay = slurm.command("scontrol", "listpids", job)
    sockets = project.cluster.sh("ss -Hltnp src 127.0.0.2").stdout.splitlines()
    pids = [line.split()[0] for line in relay.splitlines()[1:]]
    [address] = [line.split()[3] for line in sockets if any(f"pid={pid}," in line for pid in pids)]
    with socket.create_connection(address.split(":"), timeout=PATIENCE) as stranger:
        stranger.sendall(b"a" * 32 + server.to_bytes(4, "big"))
        with suppress(ConnectionResetError):
            assert stranger.recv(1) == b""
    assert not visits

    command.process.kill()
    wait_until(lambda: address not in relay_ports(project.cluster))
    assert slurm.queue() == {job: "RUNNING"}


def test_connections_to_a_job_wait_for_no_channel_to_open(project, relay, slurm, sandbox):
    visits = []

    def answer(client):
        visits.append(client.recv(1))
        client.sendall(b"page")

    _, [port] = forward(project.laptop, queue_job(project), f"0:{serve(sandbox, answer)}")
    for _ in range(2):
        with relay.measure() as traffic, ExitStack() as stack:
            clients = [stack.enter_context(connect(port)) for _ in range(6)]
            for client in clients:
                client.sendall(b"?")
            assert [client.recv(4) for client in clients] == [b"page"] * 6
        assert traffic.round_trips <= 4  # it takes 7 if each must open a channel
    assert visits == [b"?"] * 12


def test_ready_connections_that_the_relay_gave_up_are_not_used(sandbox, laptop, cluster, slurm):
    link = LongLink(sandbox, cluster)
    job = queue_job(Project(laptop, cluster))
    link.delay = 0.2
    command, [port] = forward(laptop, job, f"0:{echo_server(sandbox)}")
    command.signal(signal.SIGSTOP)
    link.delay = 0.0
    time.sleep(12)  # The relay waits 10 s for its secret.
    command.signal(signal.SIGCONT)
    wait_until(processes.all_asleep)
    assert [exchange(port, b"page") for _ in range(8)] == [b"page"] * 8


def test_without_the_helper_it_reaches_the_nodes_own_address(laptop, cluster, slurm, sandbox):
    set_up(laptop, helper="no")
    project = Project(laptop, cluster)
    command, [port] = forward(laptop, queue_job(project), f"0:{echo_server(sandbox)}")
    assert exchange(port, b"hello") == b"hello"
    (project.remote / "go").touch()
    assert "only on the localhost" in command.wait().stderr


def test_a_requeued_job_is_waited_for_again(project, slurm, sandbox):
    job = queue_job(project)
    command, _ = forward(project.laptop, job, f"0:{echo_server(sandbox)}")
    slurm.command("scontrol", "requeuehold", job)
    await_line(command, "waiting")
    project.run("cancel", job)
    assert "has ended" in command.wait().stderr


def test_the_users_own_master_carries_it_and_outlives_a_closed_port(laptop, cluster, sandbox):
    master = laptop.runtime / "master"
    laptop.configure_ssh(f"ControlPath {master}")
    laptop.spawn("ssh", "-F", laptop.ssh_config, "-MN", "cluster")
    wait_until(master.exists)
    holder = reserve_port(sandbox)
    command, [port] = forward(laptop, "-R", "cluster", f"0:{holder.getsockname()[1]}")
    with connect(port) as early:
        assert early.recv(1) == b""
    await_line(command, "nothing listening")
    echo_server(sandbox, holder)
    assert exchange(port, b"hello") == b"hello" and cluster.logins() == 1


def test_it_goes_on_after_the_link_breaks(laptop, cluster, transport, sandbox):
    command, [port] = forward(laptop, "-R", "cluster", f"0:{echo_server(sandbox)}")
    cluster.drop_connections()
    await_line(command, "reconnecting")
    assert exchange(port, b"hello") == b"hello"


def test_a_port_in_use_or_a_wrong_one_is_refused_before_any_login(laptop, cluster, sandbox):
    taken = echo_server(sandbox)
    said = laptop.run("forward", "-R", "cluster", taken, status=1).stderr
    assert f"port {taken} is in use" in said and f"0:{taken}" in said
    for words in ("0", "x", "1:", "1:2:3", "5 70000", "4811023", "last", "0:1 x"):
        laptop.run("forward", "-R", "cluster", *words.split(), status=2)
    assert cluster.logins() == 0


def test_a_first_number_that_is_no_job_is_a_port(project, slurm, sandbox):
    taken = echo_server(sandbox)
    assert f"port {taken} is in use" in project.run("forward", taken, "0:9", status=1).stderr
    assert "no job" in project.run("forward", "999999", "0:9", status=1).stderr


@pytest.mark.cluster(sshd_config="AllowTcpForwarding no")
def test_a_site_that_forbids_forwarding_is_obeyed(laptop, transport, project, slurm, sandbox):
    visits = []
    port = f"0:{serve(sandbox, visits.append)}"
    held, running = queue_job(project, "--hold"), queue_job(project)
    wait_until(lambda: slurm.queue()[running] == "RUNNING")
    for job in ([], [held], [running]):
        result = laptop.run("forward", *job, port, status=1)
        assert "does not allow forwarding" in result.stderr and result.stdout == ""
    assert not visits


def test_a_site_that_allows_only_some_ports_is_obeyed(laptop, make_cluster, transport, sandbox):
    allowed, other = echo_server(sandbox), echo_server(sandbox)
    make_cluster(sshd_config=f"PermitOpen localhost:{allowed}")
    _, [port] = forward(laptop, "-R", "cluster", f"0:{allowed}")
    assert exchange(port, b"hello") == b"hello"
    assert "does not allow" in laptop.run("forward", "-R", "cluster", f"0:{other}", status=1).stderr


def serve_page(client):
    while client.recv(1) not in (b"\n", b""):
        pass
    client.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: 9\r\n\r\n<p>hi</p>")
    while client.recv(4096):
        pass


def fetch_page(port):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{port}/", timeout=PATIENCE) as page:
        return page.read()


@pytest.mark.root
@pytest.mark.login
@pytest.mark.cluster(**KEY_THEN_CODE)
def test_one_prompt_serves_everything(laptop, cluster, transport, other_address, slurm, sandbox):
    askpass = Askpass(laptop, cluster.code(0), cluster.code(1))
    project = Project(laptop, cluster)
    project.write({"src/a.py": "1"})
    project.run("push")
    assert_same_tree(project.local, project.remote)

    cluster.sh("git init -q repo && cd repo && echo a >a && git add a && "
               "git -c user.name=a -c user.email=a@example.org commit -qm a")  # fmt: skip
    laptop.sh("GIT_SSH_COMMAND='ccsync ssh' git clone -q cluster:repo", cwd=laptop.home)
    assert (laptop.home / "repo/a").read_text() == "a\n"
    laptop.sh(f"rsync -a -e 'ccsync ssh' cluster:{project.remote}/src .", cwd=laptop.home)
    assert (laptop.home / "src/a.py").read_text() == "1"

    job = queue_job(project)
    command, [port] = forward(laptop, job, f"0:{serve(sandbox, serve_page)}")
    assert fetch_page(port) == b"<p>hi</p>"
    terminal = laptop.terminal("shell", "--job", job)
    terminal.expect(r"\$ ")
    terminal.send("echo in $SLURM_JOB_ID; exit\r")
    assert f"in {job}\r\n" in terminal.wait().stdout

    (project.remote / "go").touch()
    command.wait()
    assert (len(askpass.questions), cluster.logins()) == (1, 1)


class Flood:
    """A server that sends for as long as it can."""

    def __init__(self, sandbox):
        self.sent = 0
        self.port = serve(sandbox, self._send)

    def _send(self, client):
        while True:
            self.sent += client.send(bytes(1 << 16))


def test_a_slow_reader_stalls_no_other_stream(laptop, transport, project, slurm, sandbox):
    flood = Flood(sandbox)
    _, ports = forward(laptop, queue_job(project), f"0:{flood.port}", f"0:{echo_server(sandbox)}")
    reader = laptop.start("ssh", "cluster", "cat /dev/zero")
    with connect(ports[0]) as stalled:
        assert stalled.recv(1) == os.read(reader.process.stdout.fileno(), 1) == b"\0"
        wait_until(lambda: (sent := flood.sent) and processes.all_asleep() and flood.sent == sent)

        text = random.Random(1).randbytes(8_000_000)
        assert exchange(ports[1], text) == text
        project.write({"big": text})
        project.run("push")
        assert os.fsencode(laptop.run("ssh", "cluster", "cat", project.remote / "big").stdout) == text

        # What was not read waits at its source, and then comes.
        assert (held := flood.sent) < 100_000_000
        assert len(stalled.makefile("rb").read(held + 1)) == held + 1
        assert len(reader.process.stdout.read(20_000_000)) == 20_000_000
