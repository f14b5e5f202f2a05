"""Ways to interrupt a command at a seeded point: a system call, or a byte of the stream."""

import os
import random
import re
import signal
import subprocess
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import Project, Relay, Result, as_root, processes, wait_until
from harness.accounts import PRIVILEGED

# Those that change a disk or send something.
CALLS = "/^(rename|unlink|mkdir|rmdir|link|symlink|f?chmod|utime|p?write|ftruncate|fsync|sendto)"

Call = tuple[str, int]  # the name, and how many of them its thread had made


def calls_in(log: Path) -> list[Call]:
    made: Counter[tuple[str, str]] = Counter()
    calls = []
    for thread, name in re.findall(r"^(\d+) +(\w+)\(", log.read_text("latin-1"), re.MULTILINE):
        made[thread, name] += 1
        calls.append((name, made[thread, name]))
    return calls


def kill(pids: list[int]) -> None:
    with as_root():
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


class Saboteur:
    """`rehearse` learns the points of one command. `strike` runs it again, and hits one of them."""

    def __init__(self, project: Project, relay: Relay, words: list[str]) -> None:
        self.laptop, self.cluster = project.laptop, project.cluster
        self.relay, self.words = relay, words
        self.logs = {name: self.laptop.home / f"{name}.trace" for name in ("command", "server")}
        self.calls: dict[str, list[Call]] = {}
        self.bytes: dict[str, int] = {}

    def rehearse(self) -> None:
        up, down = self.relay.up, self.relay.down
        with self._tracing_server([]):
            self._trace_command([], status=0)
        self.bytes = {"up": self.relay.up - up, "down": self.relay.down - down}
        self.calls = {name: calls_in(log) for name, log in self.logs.items() if log.exists()}

    def strike(self, chance: random.Random) -> tuple[str, Result] | None:
        """Says what it did, and how the command ended. None if the point was not reached."""
        victim = chance.choice(["command", "server", "keeper", "laptop", "stream"])
        if victim in self.calls and chance.random() < 0.75:
            return self._strike_at_call(victim, chance)
        return self._strike_at_byte(victim, chance)

    def _strike_at_call(self, victim: str, chance: random.Random) -> tuple[str, Result] | None:
        name = chance.choice(sorted({name for name, _ in self.calls[victim]}))
        _, number = chance.choice([call for call in self.calls[victim] if call[0] == name])
        options = ["-e", f"inject={name}:signal=KILL:when={number}"]
        if victim == "command":
            result = self._trace_command(options, status=None)
        else:
            with self._tracing_server(options):
                result = self.laptop.run(*self.words, status=None)
        hit = "killed by SIGKILL" in self.logs[victim].read_text("latin-1")
        return (f"{victim} killed at {name} number {number}", result) if hit else None

    def _strike_at_byte(self, victim: str, chance: random.Random) -> tuple[str, Result] | None:
        direction = chance.choice(["up", "down"])
        share = chance.random() ** chance.choice([1, 8, 1 / 8])  # large files fill the middle
        offset = 1 + int(self.bytes[direction] * share)
        (self.relay.cut if victim == "stream" else self.relay.freeze)(offset, direction)
        command = self.laptop.start(*self.words)
        wait_until(lambda: self.relay.tripped.is_set() or command.process.poll() is not None)
        hit = command.process.poll() is None
        if hit and victim in ("command", "laptop"):
            command.signal(signal.SIGKILL)
        if hit and victim in ("keeper", "laptop"):
            kill(self.laptop.keepers())
        if hit and victim == "server":
            kill(self._servers())
        self.relay.mend()
        result = command.wait(status=None)
        return (f"{victim} ended after {offset} bytes {direction}", result) if hit else None

    def _servers(self) -> list[int]:
        """The helper, or else the SFTP server."""
        found = []
        for process in processes.living():
            with suppress(OSError):
                if b"internal-sftp" in Path(f"/proc/{process.pid}/cmdline").read_bytes():
                    found.append(process.pid)
        return found or self.cluster.helpers()

    def _strace(self, victim: str, options: list[str]) -> list[str]:
        return ["strace", "-f", "-s0", "-o", str(self.logs[victim]), f"--trace={CALLS}", *options]

    def _trace_command(self, options: list[str], status: int | None) -> Result:
        env = {"LSAN_OPTIONS": "detect_leaks=0"}  # which cannot be done under strace
        argv = [*self._strace("command", options), self.laptop.program, *self.words]
        return self.laptop.command(*argv, env=env, status=status)

    @contextmanager
    def _tracing_server(self, options: list[str]) -> Iterator[None]:
        """Only root may attach to sshd's children. Others kill the server at a byte instead."""
        if not PRIVILEGED:
            yield
            return
        (pid,) = wait_until(lambda: (found := self._servers()) and len(found) == 1 and found)
        with as_root():
            argv = [*self._strace("server", options), "-p", str(pid)]
            tracer = subprocess.Popen(argv, stderr=subprocess.PIPE)
        try:
            assert b"attached" in (said := tracer.stderr.readline()), said
            yield
        finally:
            with as_root():
                tracer.terminate()
            tracer.communicate()
