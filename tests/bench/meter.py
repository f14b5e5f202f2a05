"""Measures one run: time, bytes on the wire, memory, threads or round trips."""

import mmap
import os
import select
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from harness import wait_until

from .site import PATIENCE, Site

_MADV_POPULATE_WRITE = 23


@dataclass
class Sample:
    seconds: float = 0
    up: int = 0
    down: int = 0
    command_memory: int = 0  # each the peak of resident bytes
    keeper_memory: int = 0
    helper_memory: int = 0
    helper_threads: int = 0
    round_trips: int | None = None


class TooSlow(Exception):
    """A run was stopped, since it could no longer be the better variant."""


def _peak(pids: list[int], field: str) -> int:
    values = [0]
    for pid in pids:
        with suppress(OSError, IndexError):
            values.append(int(Path(f"/proc/{pid}/status").read_text().split(field)[1].split()[0]))
    return max(values)


def _warm_memory(size: int) -> None:
    """A virtual machine may hand free memory to its host, and then takes seconds to get it back."""
    with mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS) as memory:
        memory.madvise(mmap.MADV_HUGEPAGE)
        memory.madvise(_MADV_POPULATE_WRITE)


class Meter:
    """Measures what `command` or `action` runs, on the way to `host`, into `sample`."""

    def __init__(self, site: Site, host: str, limit: float = PATIENCE, warm_bytes: int = 0) -> None:
        self.sample = Sample()
        self._site = site
        self._host = host
        self._limit = limit
        self._warm_bytes = warm_bytes
        self._helpers: list[int] = []

    @contextmanager
    def _measuring(self) -> Iterator[None]:
        site, sample = self._site, self.sample
        self._helpers = site.cluster.helpers() if self._host == "cluster" else []
        for pid in (*self._helpers, *site.laptop.keepers()):
            with suppress(OSError):
                Path(f"/proc/{pid}/clear_refs").write_text("5")  # resets the peak
        if site.relays:
            with site.relays[self._host].measure() as traffic:
                yield
            sample.up, sample.down = traffic.up, traffic.down
            sample.round_trips = traffic.round_trips
            return
        os.sync()
        if self._warm_bytes:
            _warm_memory(self._warm_bytes)
        if site.slowfs:
            time.sleep(1.1)  # until the kernel has forgotten what the last run asked the disk
        up, down = site.network.bytes()
        started = time.perf_counter()
        yield
        sample.seconds = time.perf_counter() - started
        sample.up, sample.down = (now - then for now, then in zip(site.network.bytes(), (up, down)))
        sample.keeper_memory = _peak(site.laptop.keepers(), "VmHWM:") * 1024
        if self._host == "cluster":
            sample.helper_memory = _peak(site.cluster.helpers(), "VmHWM:") * 1024

    def action(self, act: Callable[[], object]) -> None:
        with self._measuring():
            act()

    def command(self, argv: list[str], cwd: Path) -> str:
        """Returns the command's standard output. It must exit 0."""
        # A child's own peak would count this process's memory, from before the exec.
        memory, output, errors = (self._site.sandbox.root / name for name in ("rss", "out", "err"))
        with output.open("w") as stdout, errors.open("w") as stderr, self._measuring():
            process = self._site.laptop.spawn(
                "/usr/bin/time", "-f", "%M", "-o", memory, *argv,
                cwd=cwd, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr,
            ).process  # fmt: skip
            self._watch(process)
        assert process.returncode == 0, f"{argv[0]} failed: {errors.read_text(errors='replace')}"
        self.sample.command_memory = int(memory.read_text()) * 1024
        return output.read_text(errors="replace")

    def _watch(self, process: "subprocess.Popen[bytes]") -> None:
        deadline = time.monotonic() + self._limit
        with os.fdopen(os.pidfd_open(process.pid)) as ended:
            while True:
                done = select.select([ended], [], [], 0.02)[0]
                threads = _peak(self._helpers, "Threads:")
                self.sample.helper_threads = max(self.sample.helper_threads, threads)
                if done:
                    process.wait()
                    return
                if time.monotonic() > deadline:
                    os.killpg(process.pid, signal.SIGKILL)
                    process.wait()
                    wait_until(self._link_is_quiet)
                    raise TooSlow

    def _link_is_quiet(self) -> bool:
        before = self._site.network.bytes()
        time.sleep(0.3)
        return self._site.network.bytes() == before
