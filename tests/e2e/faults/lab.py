"""Odd disks (tests/lab/oddfs.c) and odd clocks (tests/lab/warp.c)."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Literal

from harness import REPO, Laptop, as_root, wait_until
from harness.sandbox import Sandbox, Workspace, unmount

Call = Literal[
    "stat", "list", "open", "create", "read", "churn", "write", "garble", "close", "mkdir", "rename",
    "renamed", "fsync", "fsyncdir",
]


class Lab:
    """Compiles each program when it is first needed."""

    def __init__(self, workspace: Workspace) -> None:
        self._folder = workspace.bin

    def _compile(self, name: str, flags: str) -> Path:
        program = self._folder / name
        source = (REPO / f"tests/lab/{name}.c").read_bytes()
        subprocess.run(f"cc -x c - -o {program} {flags}", shell=True, input=source, check=True)
        return program

    @cached_property
    def oddfs(self) -> Path:
        return self._compile("oddfs", "$(pkg-config --cflags --libs fuse3)")

    @cached_property
    def _warp(self) -> Path:
        return self._compile("warp", "-shared -fPIC")

    def warp(self, laptop: Laptop, lead: int | Path = 0, hurry: Path | None = None) -> None:
        """Sets the laptop's clock for all later commands."""
        if str(self._warp) not in (others := str(laptop.env.get("LD_PRELOAD", ""))):
            laptop.env["LD_PRELOAD"] = f"{self._warp} {others}"
        laptop.env |= {"WARP_LEAD": str(lead), "WARP_HURRY": hurry}


class Disk:
    """Moves a folder onto an odd disk. `backing` holds the same files, without the oddities."""

    def __init__(
        self,
        sandbox: Sandbox,
        lab: Lab,
        folder: Path,
        fold: bool = False,
        tick: int = 0,
        lead: int = 0,
        plain: bool = False,
        stale: bool = False,
        silly: bool = False,
        miss_seconds: int = 0,
        attr_seconds: int = 0,
    ) -> None:
        sandbox.need_root("a mount")
        home = sandbox.folder(f"disks/{sandbox.workspace.new_path('d').name}")
        self._traps = home / "traps"
        self._traps.mkdir()
        self.sprung = self._traps / "sprung"
        self.backing = folder.rename(home / "files")
        folder.mkdir()
        nfs = (stale, silly, miss_seconds, attr_seconds)
        habits = [str(int(habit)) for habit in (fold, tick, lead, plain, *nfs)]
        argv = [lab.oddfs, self.backing, folder, self._traps, *habits]
        with as_root():
            self._server = subprocess.Popen(argv, stdin=subprocess.DEVNULL)
        wait_until(lambda: os.path.ismount(folder) or self._server.poll() is not None)
        assert self._server.returncode is None, "oddfs did not start"
        sandbox.cleanup.callback(self._close, folder)

    def _close(self, folder: Path) -> None:
        unmount(folder)
        with as_root():
            self._server.kill()
        self._server.wait()

    @contextmanager
    def trap(
        self, call: Call, glob: str, error: int = 0, offset: int = 0, once: bool = False
    ) -> Iterator[None]:
        """Within the block, the call fails with `error` on paths that match, or else it hangs."""
        self.sprung.unlink(missing_ok=True)
        if once:
            (self._traps / "once").touch()
        (self._traps / call).write_text(f"{error} {offset} {glob}")
        try:
            yield
        finally:
            for name in (call, "once"):
                (self._traps / name).unlink(missing_ok=True)
        assert self.sprung.exists(), f"there was no {call} of {glob}"
