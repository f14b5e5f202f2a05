"""A project that is pushed or pulled, with every run checked."""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness import Project, Result, Running, read_tree, wait_until, write_tree
from harness.sandbox import Sandbox
from harness.trees import Tree

from . import checks
from .lab import Call, Disk, Lab


class Sync:
    """`source` and `target` are the two trees, for a push or a pull. `back` is the other way."""

    def __init__(self, project: Project, way: str, sandbox: Sandbox, lab: Lab) -> None:
        self.project, self.laptop, self.cluster = project, project.laptop, project.cluster
        self.way = way
        self._sandbox, self._lab = sandbox, lab
        project.remote.mkdir(exist_ok=True)
        self._roots = {"push": project.local, "pull": project.remote}  # each way's source
        self._synced: checks.Versions = {}  # what both sides last agreed on
        self._made: dict[str, checks.Versions] = {"push": {}, "pull": {}}  # and who sent that

    @property
    def _other_way(self) -> str:
        return "pull" if self.way == "push" else "push"

    @property
    def source(self) -> Path:
        return self._roots[self.way]

    @property
    def target(self) -> Path:
        return self._roots[self._other_way]

    @property
    def back(self) -> "Sync":
        other = object.__new__(Sync)
        other.__dict__ = self.__dict__ | {"way": self._other_way}
        return other

    def write(self, tree: Tree) -> None:
        write_tree(self.source, tree)

    def write_target(self, tree: Tree) -> None:
        write_tree(self.target, tree)

    def remove(self, *names: str) -> None:
        for path in (self.source / name for name in names):
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()

    def begin(self, tree: Tree) -> None:
        """Makes both sides hold `tree`, as after a run."""
        self.write(tree)
        self.run(again=False)

    def trash(self) -> dict[str, Any]:
        return trash(self.target)

    def partials(self) -> list[Path]:
        names = filter(checks.TEMPORARY.fullmatch, checks.identities(self.target))
        return [self.target / name for name in names]

    def target_disk(self, **habits: Any) -> Disk:
        """Puts the target on an odd disk. The test's own reads and writes go around it."""
        disk = Disk(self._sandbox, self._lab, self.target, **habits)
        self._roots[self._other_way] = disk.backing
        if self.way == "pull":
            self.laptop.run("init")  # With other times, the project looks like a copy.
        return disk

    def source_disk(self, **habits: Any) -> Disk:
        return self.back.target_disk(**habits)

    def run(self, *args: str, **expected: Any) -> Result:
        """Runs `push ARGS` or `pull ARGS` (by default, `pull .`). See Run.finish."""
        __tracebackhide__ = True
        return Run(self, args).finish(**expected)

    @contextmanager
    def paused(
        self, disk: Disk, call: Call, glob: str, *args: str, offset: int = 0
    ) -> Iterator["Run"]:
        """Starts a run, and enters the block while the disk keeps it waiting in that call."""
        with disk.trap(call, glob, offset=offset):
            run = Run(self, args)
            wait_until(lambda: disk.sprung.exists() or run.command.process.poll() is not None)
            assert disk.sprung.exists(), run.command.wait(None)
            run.check_contents({})
            yield run


class Run:
    """One command, from the state before it to the checks after it."""

    def __init__(self, sync: Sync, args: Collection[str]) -> None:
        self._sync = sync
        named = any(not word.startswith("-") for word in args)
        self._args = [sync.way, "--json", *args, *([] if named or sync.way == "push" else ["."])]
        self._old = checks.versions(sync.target)
        self._outside = self._look_outside()
        self._witness = checks.Witness(sync.target)
        self.command: Running = sync.laptop.start(*self._args)

    def _look_outside(self) -> dict[str, tuple[int, ...]]:
        """All on both machines but the target, and the places where programs keep their state."""
        sync = self._sync
        laptop, cluster = sync.laptop, sync.cluster
        skip = [sync.project.local, sync.project.remote, laptop.runtime, cluster.root / "sshd.log"]
        skip += [home / name for home in (laptop.home, cluster.home) for name in (".cache", ".local")]
        found = checks.identities(sync.source)
        for machine in (laptop.home.parent, cluster.root):
            found |= {f"{machine}/{name}": it for name, it in checks.identities(machine, skip).items()}
        return found

    @contextmanager
    def meddling(self) -> Iterator[None]:
        """For the test's own changes while the run is paused."""
        sync = self._sync
        self.check_contents(self._witness.testify())
        before = checks.versions(sync.target)
        yield
        now = checks.versions(sync.target)
        changed = {name for name in before | now if before.get(name) != now.get(name)}
        self._old = {name: it for name, it in self._old.items() if name not in changed}
        self._old |= {name: now[name] for name in changed if name in now}
        self._outside = self._look_outside()
        self._witness = checks.Witness(sync.target)

    def check_contents(self, events: dict[str, list[int]], also: Collection[str] = ()) -> None:
        sync = self._sync
        now = checks.versions(sync.target)
        new = checks.versions(sync.source) | {name: now[name] for name in also if name in now}
        grown = checks.only_grew(sync.target, self._old, now) if sync.way == "pull" else ()
        checks.old_or_new(self._old, new, now, events, grown)
        may_change = self._old if "--force" in self._args else sync._synced
        trash = checks.trashed(sync.target)
        checks.nothing_lost(self._old, now, may_change, sync._made[sync.way], trash)

    def _remember(self) -> None:
        sync = self._sync
        source, target = checks.versions(sync.source), checks.versions(sync.target)
        for name, version in target.items():
            if version != self._old.get(name):
                sync._synced[name] = sync._made[sync.way][name] = version
                sync._made[sync._other_way].pop(name, None)
            elif version == source.get(name):
                sync._synced[name] = version

    def end(self, status: int | None, earlier: Collection[str] = ()) -> Result:
        """Waits, and makes the checks that hold even for a run that was killed."""
        __tracebackhide__ = True
        result = self.command.wait(status)
        try:
            self.check_contents(self._witness.testify(), earlier)
            assert self._look_outside() == self._outside, "something outside the target changed"
        except AssertionError as failure:
            raise AssertionError(f"{failure}\n{result}") from failure
        self._remember()
        return result

    def finish(
        self,
        status: int = 0,
        apart: Collection[str] | None = (),
        says: Collection[str] = (),
        earlier: Collection[str] = (),
        again: bool = True,
    ) -> Result:
        """Waits, and makes all five checks.

        apart    the paths in which the sides must still differ; None if that is open
        says     patterns that standard error must match
        earlier  paths that may get a version which the source has since changed; the test checks it
        again    whether a second run must have nothing to do
        """
        __tracebackhide__ = True
        sync = self._sync
        result = self.end(status, earlier)
        checks.explained(result, says)
        assert sync.partials() == [] and not os.path.lexists(sync.target / ".ccsync/lease"), result
        if apart is not None:
            target = checks.versions(sync.target)
            sent = sync._made["push"].items() if sync.way == "push" else ()
            due = [name for name, version in sent if target.get(name) == version]
            try:
                checks.in_step(checks.versions(sync.source), target, due, apart)
            except AssertionError as failure:
                raise AssertionError(f"{failure}\n{result}") from failure
        if again:
            # A replacement that fails has linked the old file for a moment, which sets its ctime.
            look = checks.versions if status == 1 else checks.identities
            before = look(sync.target)
            checks.idle(sync.laptop.run(*self._args, status=status))
            assert look(sync.target) == before, "a second run changed the target"
        return result


def trash(root: Path) -> dict[str, Any]:
    """A tree's trash, with the newest version of each path."""
    folder = root / ".ccsync/trash"
    tree = read_tree(folder) if folder.exists() else {}
    return {name.partition("/")[2]: text for name, text in tree.items() if text is not None}


def age_trash(root: Path, seconds: int) -> None:
    """Makes all in the cluster's trash that much older by the cluster's clock."""
    for batch in root.glob(".ccsync/trash/*"):
        os.utime(batch, (batch.stat().st_mtime - seconds,) * 2)
    for version in list(root.glob(".ccsync/previous/**/*~*")):
        start, time, size = version.name.rsplit("-", 2)
        version.rename(version.with_name(f"{start}-{int(time) - seconds}-{size}"))


def outcomes(result: Result) -> dict[str, str]:
    items = result.json()["items"]
    return {item["path"]: item["outcome"] for item in items if item["type"] != "folder"}


def conflicts(result: Result) -> list[str]:
    return [item["path"] for item in result.json()["items"] if item["outcome"] == "conflict"]
