"""The headline table: everyday work, each with a target against the best peer for it."""

import itertools
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from ..contenders import BINARY, TEXT, Fill, first_push, into_new_folder, pushed, rclone, rsync
from ..inputs import (
    GIB, MIB, edit_and_insert, edit_three, files_in, go_tree, small_tree, write_noise,
)  # fmt: skip
from ..meter import Meter
from ..race import HOSTS, SFTP, Contender, Match, Race, Row
from ..site import Place, Site

WARM_BYTES = 4 * GIB  # a new copy of 1 GiB, and another below a loop device

_ARRAY_JOB = """#!/bin/sh
#SBATCH --output=logs/%A_%a.out
seq -f "task $SLURM_ARRAY_TASK_ID, epoch %g: loss 0.123456, accuracy 0.987654" 40
"""


def unchanged(site: Site) -> Race:
    tree = pushed(site, go_tree, shared=True)
    return Race([tree.ours(), *tree.rsyncs(TEXT)])


def edited(site: Site, cold: bool = False, sizes: range = range(GIB)) -> Race:
    tree = pushed(site, go_tree, shared=True)
    sources = [path for path in files_in(tree.local) if path.suffix == ".go"]
    sources = [path for path in sources if path.stat().st_size in sizes]
    ours = tree.ours(before="ccsync disconnect" if cold else None)
    peers = tree.rsyncs(TEXT, host="peer-cold" if cold else "peer")
    return Race([ours, *peers], partial(edit_three, sources))


def after_first(site: Site) -> Race:
    tree = pushed(site, go_tree)

    def push_anew() -> None:
        tree.remote = site.new_remote()
        site.init(tree.local, tree.remote)
        site.sh("ccsync push", cwd=tree.local)

    return Race([tree.ours(), *tree.rsyncs(TEXT)], push_anew)


def renamed(site: Site) -> Race:
    tree = pushed(site, go_tree, shared=True)
    numbers = itertools.count()

    def rename() -> None:
        next(tree.local.glob("cmd*")).rename(tree.local / f"cmd{next(numbers)}")

    return Race([tree.ours(), *tree.rsyncs(TEXT, "--delete")], rename)


def touched(site: Site) -> Race:
    tree = pushed(site, go_tree, shared=True)
    files = files_in(tree.local)
    return Race([tree.ours(), *tree.rsyncs(TEXT)], lambda: [path.touch() for path in files])


def first(fill: Fill, variants: Sequence[str], site: Site) -> Race:
    fill(site, source := site.new_local())
    return Race(first_push(site, source, variants))


def big(size: int, site: Site, folder: Path) -> None:
    write_noise(folder / "big.bin", site.scaled(size, MIB))


def big_edited(size: int, site: Site, peers: Sequence[str] = BINARY) -> Race:
    project = pushed(site, partial(big, size))
    change = partial(edit_and_insert, project.local / "big.bin")
    return Race([project.ours(), *project.rsyncs(peers)], change, WARM_BYTES)


def big_rewritten(site: Site) -> Race:
    fill = partial(big, 256 * MIB)
    project = pushed(site, fill)
    return Race([project.ours(), *project.rsyncs(BINARY)], partial(fill, site, project.local))


def big_down(site: Site, new: bool, edit: Callable[[Path], None] = edit_and_insert) -> Race:
    """Fetches a file that a job wrote: all of it each time if `new`, or else after edits."""
    remote, project = site.new_remote(), site.new_local()
    remote.mkdir()
    big(GIB, site, remote)

    def fetch(command: list[str], folder: Path, meter: Meter) -> None:
        if new:
            site.remove(folder / "big.bin")
            if folder == project:
                site.init(project, remote)
        meter.command(command, folder)
        site.check_same(remote, folder)

    pull = ["ccsync", "pull", "big.bin", "--max-size", "2G"]
    contenders = [Contender("ccsync", partial(fetch, pull, project))]
    for variant in BINARY:
        folder = site.new_local()
        command = rsync(site, f"peer:{remote}", folder, variant)
        contenders.append(Contender("rsync", partial(fetch, command, folder), variant))
        if not new:
            site.mirror(remote, folder)
    if new:
        return Race(contenders)
    site.init(project, remote)
    site.sh(" ".join(pull), cwd=project)
    return Race(contenders, partial(edit, remote / "big.bin"), WARM_BYTES)


def sftp_unchanged(site: Site) -> Race:
    tree = pushed(site, small_tree, SFTP)
    return Race([tree.ours(), tree.peer("rclone", partial(rclone, site, tree.local))])


def copy(site: Site) -> Race:
    small_tree(site, source := site.new_local())

    def contender(tool: str, host: str, *program: str) -> Contender:
        if tool in HOSTS:
            site.sh(f"ccsync ls {host}:")
        run = into_new_folder(site, source, lambda to: [*program, str(source), f"{host}:{to}"])
        return Contender(tool, run)

    ours = [contender(tool, host, "ccsync", "cp", "-r") for tool, host in HOSTS.items()]
    return Race([*ours, contender("scp", "peer", "scp", "-F", str(site.laptop.ssh_config), "-r")])


def array_logs(site: Site) -> Race:
    remote, names = site.new_remote(), site.new_local() / "names"
    (logs := remote / "logs").mkdir(parents=True)
    (remote / "job.sh").write_text(_ARRAY_JOB)
    tasks = site.scaled(400, 3)
    site.start_slurm()
    job = site.run_job(f"--array=1-{tasks} job.sh", remote)
    time.sleep(4)  # The log of a job that has only just ended is read again after a pause.
    names.write_text("".join(f"{job}_{task}.out\n" for task in range(1, tasks + 1)))

    def ours(meter: Meter) -> None:
        site.init(project := site.new_local(), remote)
        paths = meter.command(["ccsync", "pull-logs", job], project).splitlines()
        assert len(paths) == tasks, f"{len(paths)} logs for {tasks} tasks"
        site.check_same(logs, (project / paths[0]).parent)

    def peer(variant: str, meter: Meter) -> None:
        folder = site.new_local()
        meter.command(rsync(site, f"peer:{logs}", folder, variant, f"--files-from={names}"), folder)
        site.check_same(logs, folder)

    peers = [Contender("rsync", partial(peer, variant), variant) for variant in TEXT]
    return Race([Contender("ccsync", ours), *peers])


def _rsync(target: float) -> list[Match]:
    return [Match("rsync", target)]


_HOME, _LOCAL, _CAMPUS = Place("home"), Place("local"), Place("campus")
_first_tree = partial(first, go_tree, TEXT)
_row = partial(Row, "main")

ROWS = [
    _row("tree-unchanged", "8,000-file tree, nothing changed", _HOME, unchanged, _rsync(8)),
    _row("tree-edit", "8,000-file tree, 3 files edited", _HOME, edited, _rsync(11)),
    _row("tree-edit-200k", "8,000-file tree, 3 files of 100 to 200 KB edited", _HOME,
         partial(edited, sizes=range(100_000, 200_001)), _rsync(11)),
    _row("tree-after-first", "8,000-file tree, the push right after the first", _HOME, after_first,
         _rsync(8)),
    _row("tree-edit-cold", "8,000-file tree, 3 files edited, no keeper and no master", _HOME,
         partial(edited, cold=True), _rsync(1.5)),
    _row("tree-rename", "8,000-file tree, a large folder renamed", _HOME, renamed, _rsync(10)),
    _row("tree-touch", "8,000-file tree, every file touched", _HOME, touched, _rsync(10)),
    _row("tree-first", "8,000-file tree, first push", _HOME, _first_tree, _rsync(1.15)),
    _row("sftp-first", "358 files, first push", _HOME, partial(first, small_tree, TEXT),
         [Match("rclone", 12, SFTP)]),
    _row("sftp-unchanged", "358 files, nothing changed", _HOME, sftp_unchanged,
         [Match("rclone", 10, SFTP)]),
    _row("cp", "`cp -r` of 358 files", _HOME, copy, [Match("scp", 80), Match("scp", 25, SFTP)]),
    _row("array-logs", "`pull-logs` of a 400-task array", _HOME, array_logs, _rsync(1.5)),
    _row("tree-edit-local", "8,000-file tree, 3 files edited", _LOCAL, edited, _rsync(3)),
    _row("tree-first-local", "8,000-file tree, first push", _LOCAL, _first_tree, _rsync(1.2)),
    _row("tree-edit-slowfs", "8,000-file tree, 3 files edited", Place("home", slowfs=True), edited,
         _rsync(12)),
    _row("tree-first-slowfs", "8,000-file tree, first push", Place("campus", slowfs=True),
         _first_tree, [Match("rsync", 8), Match("tar+zstd", 3)]),
    _row("big-edit-up", "1 GiB file, 20 edits and an insertion, up", _CAMPUS,
         partial(big_edited, GIB), _rsync(2.5)),
    _row("big-edit-down", "1 GiB file, 20 edits and an insertion, down", _CAMPUS,
         partial(big_down, new=False), _rsync(2.5)),
    _row("big-rewrite", "256 MiB file, wholly rewritten", _CAMPUS, big_rewritten, _rsync(1.8)),
    _row("big-new-up", "1 GiB new, incompressible, up", _CAMPUS,
         partial(first, partial(big, GIB), BINARY), _rsync(1)),
    _row("big-new-down", "1 GiB new, incompressible, down", _CAMPUS,
         partial(big_down, new=True), _rsync(1)),
    _row("big-new-far", "512 MiB new, incompressible, up", Place("far"),
         partial(first, partial(big, 512 * MIB), BINARY), _rsync(1.6)),
]  # fmt: skip
