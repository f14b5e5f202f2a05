"""`ccsync ssh` and `forward`, beside OpenSSH with a warm master."""

import json
import signal
import socket
import time
from collections.abc import Callable
from functools import partial

from servers import reserve_port, serve

from ..inputs import MIB
from ..meter import Meter
from ..race import HELPER, Contender, Match, Race, Row
from ..site import Place, Site

_PEER = "OpenSSH"
_BULK = 256 * MIB
_PAGE = 20_000


def _with_ssh(script: str, size: int, site: Site) -> Race:
    """`script` must print the size."""
    size = site.scaled(size)
    site.sh("ccsync ssh cluster true")

    def run(ssh: str, meter: Meter) -> None:
        line = script.format(ssh=ssh, size=size)
        assert int(meter.command(["bash", "-c", line], site.laptop.home)) == size

    tools = {HELPER: "ccsync ssh cluster", _PEER: f"{site.ssh} peer"}
    return Race([Contender(tool, partial(run, ssh)) for tool, ssh in tools.items()])


def _answer(size: int, client: socket.socket) -> None:
    client.recv(1)
    for start in range(0, size, MIB):
        client.sendall(bytes(min(MIB, size - start)))


def _fetch(port: int, size: int, at_once: int, rounds: int) -> None:
    for _ in range(rounds):
        clients = [socket.create_connection(("127.0.0.1", port)) for _ in range(at_once)]
        for client in clients:
            client.sendall(b"?")
        for client in clients:
            with client:
                assert sum(map(len, iter(partial(client.recv, MIB), b""))) == size


def _running_job(site: Site) -> str:
    site.start_slurm()
    submit = "sbatch --parsable --output=/dev/null --wrap 'sleep 600'"
    return site.on_cluster(submit, site.cluster.home).strip()


def _our_port(site: Site, server: int, *job: str) -> int:
    command = site.laptop.start("forward", "--json", "-R", "cluster", *job, f"0:{server}")
    site.row_cleanup.callback(command.wait, None)
    site.row_cleanup.callback(command.signal, signal.SIGINT)
    return json.loads(command.process.stdout.readline())["ports"][0]["local"]


def _peers_port(site: Site, server: int) -> int:
    with reserve_port(site.sandbox) as holder:
        port = holder.getsockname()[1]
    site.sh(f"{site.ssh} -O forward -L {port}:localhost:{server} peer")
    return port


def _with_forward(
    size: Callable[[Site], int], at_once: int, rounds: int, site: Site, in_job: bool = False
) -> Race:
    with site.at_cluster():
        server = serve(site.sandbox, partial(_answer, size(site)))

    def run(port: int, meter: Meter) -> None:
        time.sleep(0.5)  # as between two clicks
        meter.action(partial(_fetch, port, size(site), at_once, rounds))

    job = [_running_job(site)] if in_job else []
    ports = {HELPER: _our_port(site, server, *job), _PEER: _peers_port(site, server)}
    return Race([Contender(tool, partial(run, port)) for tool, port in ports.items()])


_WORK = [
    ("ssh-command", "`ssh`, one short command", "home", partial(_with_ssh, "{ssh} echo {size}", 1)),
    ("ssh-down", "`ssh`, 256 MiB down", "campus",
     partial(_with_ssh, "{ssh} head -c {size} /dev/zero | wc -c", _BULK)),
    ("ssh-up", "`ssh`, 256 MiB up", "campus",
     partial(_with_ssh, "head -c {size} /dev/zero | {ssh} wc -c", _BULK)),
    ("forward-pages", "`forward`, 10 pages of 20 kB in turn", "home",
     partial(_with_forward, lambda site: _PAGE, 1, 10)),
    ("forward-burst", "`forward`, 6 pages of 20 kB at once", "home",
     partial(_with_forward, lambda site: _PAGE, 6, 1)),
    ("forward-job-pages", "`forward` to a job, 10 pages of 20 kB in turn", "home",
     partial(_with_forward, lambda site: _PAGE, 1, 10, in_job=True)),
    ("forward-job-burst", "`forward` to a job, 6 pages of 20 kB at once", "home",
     partial(_with_forward, lambda site: _PAGE, 6, 1, in_job=True)),
    ("forward-down", "`forward`, 256 MiB down", "campus",
     partial(_with_forward, lambda site: site.scaled(_BULK), 1, 1)),
]  # fmt: skip

ROWS = [
    Row("streams", name, work, Place(link), set_up, [Match(_PEER)])
    for name, work, link, set_up in sorted(_WORK, key=lambda row: row[2])
]
