"""Finds, watches and ends the descendants of this process, and no others."""

import os
import signal
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from .accounts import as_root

T = TypeVar("T")

PATIENCE = 120.0  # seconds; only a hang should ever reach it

# Children that outlive a test, with all below them.
long_lived: set[int] = set()
_SLURM_COMMANDS = ("sbatch", "squeue", "sacct", "scontrol", "scancel")


class Process(NamedTuple):
    pid: int
    parent: int
    name: str
    state: str


def wait_until(condition: Callable[[], T], timeout: float = PATIENCE) -> T:
    """Returns the first true value of `condition()`, or fails the test."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{condition} was still false after {timeout} s"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value


def _read(pid: str) -> Process | None:
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            head, _, tail = file.read().decode(errors="replace").rpartition(")")
        state, parent, _ = tail.split(maxsplit=2)
    except (OSError, ValueError):
        return None
    return Process(int(pid), int(parent), head.partition("(")[2], state)


def descendants(ancestor: int | None = None, spare: Iterable[int] = ()) -> list[Process]:
    """Those of `ancestor` or of this process, zombies included, less `spare` and the long-lived."""
    spared = long_lived.union(spare)
    children: dict[int, list[Process]] = {}
    for name in os.listdir("/proc"):
        if name.isdigit() and (process := _read(name)) and process.pid not in spared:
            children.setdefault(process.parent, []).append(process)
    found = children.pop(ancestor or os.getpid(), [])
    for process in found:
        found += children.pop(process.pid, [])
    return found


def living(ancestor: int | None = None, spare: Iterable[int] = ()) -> list[Process]:
    return [process for process in descendants(ancestor, spare) if process.state != "Z"]


def _texts(pid: int, name: str) -> list[bytes]:
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes().split(b"\0")
    except OSError:
        return []


def environment(pid: int) -> list[bytes]:
    return _texts(pid, "environ")


def words(pid: int) -> list[bytes]:
    return _texts(pid, "cmdline")


def kill(processes: Iterable[Process]) -> None:
    with as_root():
        for process in processes:
            with suppress(ProcessLookupError):
                os.kill(process.pid, signal.SIGKILL)


def end_all(spare: Iterable[int]) -> None:
    def none_left() -> bool:
        left = descendants(spare=spare)
        kill(left)
        for process in left:
            with suppress(ChildProcessError):
                os.waitpid(process.pid, os.WNOHANG)
        return not left

    wait_until(none_left)


def _sleepers() -> dict[str, str] | None:
    """Each thread's count of context switches, or None unless all of them are asleep."""
    counts = {}
    try:
        watched = living()
        # While one of Slurm's commands waits for a daemon, that daemon's work counts too.
        if any(process.name in _SLURM_COMMANDS for process in watched):
            watched += [process for pid in long_lived for process in living(pid)]
        for process in watched:
            for thread in os.listdir(f"/proc/{process.pid}/task"):
                status = Path(f"/proc/{process.pid}/task/{thread}/status").read_text("latin-1")
                if "State:\tR" in status or "State:\tD" in status:
                    return None
                counts[thread] = status[status.index("voluntary_ctxt_switches") :]
    except (OSError, ValueError):
        return None
    return counts


def all_asleep() -> bool:
    """True if there was an instant during this call at which no descendant had work to do."""
    first = _sleepers()
    return first is not None and first == _sleepers()
