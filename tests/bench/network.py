"""Two network namespaces joined by an emulated link, and a disk that is slow at metadata."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from harness import REPO, as_root, linux, wait_until
from harness.sandbox import Sandbox, unmount

# Reserved for documentation, and routed nowhere but between the two namespaces.
LAPTOP_ADDRESS = "192.0.2.1"
CLUSTER_ADDRESS = "192.0.2.2"
SLOWFS_MICROSECONDS = 500


class Shape(NamedTuple):
    round_trip_ms: int
    up_mbit: int
    down_mbit: int
    mtu: int
    send_buffer: int = 4 << 20  # the most that TCP may take; this is Linux's default


LINKS = {
    "home": Shape(40, 20, 100, 1500),
    "campus": Shape(10, 1000, 1000, 9000),
    "far": Shape(70, 1000, 1000, 9000),
    "far-tuned": Shape(70, 1000, 1000, 9000, 16 << 20),
    "local": Shape(0, 0, 0, 9000),  # a plain veth pair
}


def _compiled(sandbox: Sandbox, name: str, libraries: str = "") -> Path:
    program = sandbox.workspace.bin / name
    if not program.exists():
        with as_root():
            script = f'cc -O2 -o "$0" "$1" {libraries}'
            subprocess.run(["sh", "-c", script, program, REPO / f"tests/lab/{name}.c"], check=True)
    return program


def mount_slowfs(sandbox: Sandbox, backing: Path, folder: Path) -> None:
    """Shows `backing` at `folder`, with a delay on each metadata call."""
    program = _compiled(sandbox, "slowfs", "$(pkg-config --cflags --libs fuse3)")
    with as_root():
        subprocess.run([program, backing, folder, str(SLOWFS_MICROSECONDS)], check=True)
    sandbox.cleanup.callback(unmount, folder)


class Network:
    """Moves this thread, and so all that it starts, to the laptop's end of a new link."""

    def __init__(self, sandbox: Sandbox, shape: Shape) -> None:
        self._sandbox = sandbox
        with as_root():
            self._cluster = self._new_namespace()
            self._laptop = self._new_namespace()
        if shape.round_trip_ms:
            argv = ["nice", "-n", "-10", _compiled(sandbox, "link"), "wan0", "wan1", *shape[:3]]
            with as_root():
                self._emulator = subprocess.Popen(list(map(str, argv)))
            wait_until(lambda: "wan1" in self._counters(), timeout=10)
        else:
            self._ip("link add wan0 type veth peer name wan1")
        self._ip(f"link set wan1 netns /proc/self/fd/{self._cluster}")
        self._raise("wan0", LAPTOP_ADDRESS, shape)
        with self.at_cluster():
            self._raise("wan1", CLUSTER_ADDRESS, shape)

    def _new_namespace(self) -> int:
        linux.unshare(linux.CLONE_NEWNET)
        fd = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
        self._sandbox.cleanup.callback(os.close, fd)
        return fd

    def _ip(self, command: str) -> None:
        with as_root():
            subprocess.run(["ip", *command.split()], check=True, pass_fds=[self._cluster])

    def _raise(self, device: str, address: str, shape: Shape) -> None:
        self._ip("link set lo up")
        self._ip(f"address add {address}/24 dev {device}")
        self._ip(f"link set {device} mtu {shape.mtu} txqueuelen 10000 up")
        self._ip(f"route replace 192.0.2.0/24 dev {device} congctl cubic")
        with as_root():  # One connection must not inherit what TCP learnt from another.
            Path("/proc/sys/net/ipv4/tcp_no_metrics_save").write_text("1")
            Path("/proc/sys/net/ipv4/tcp_wmem").write_text(f"4096 16384 {shape.send_buffer}")

    @contextmanager
    def at_cluster(self) -> Iterator[None]:
        """What is started in this block runs at the cluster's end."""
        with as_root():
            linux.setns(self._cluster, linux.CLONE_NEWNET)
        try:
            yield
        finally:
            with as_root():
                linux.setns(self._laptop, linux.CLONE_NEWNET)

    @staticmethod
    def _counters() -> dict[str, list[str]]:
        lines = Path("/proc/thread-self/net/dev").read_text().splitlines()[2:]
        return {name.strip(): rest.split() for name, rest in (line.split(":") for line in lines)}

    def bytes(self) -> tuple[int, int]:
        """Sent and received by the laptop so far, packet headers included."""
        counters = self._counters()["wan0"]
        return int(counters[8]), int(counters[0])
