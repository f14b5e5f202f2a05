"""Everyday work beside the other tools that people use for it: Unison, rclone, and ssh with sbatch."""

import shlex
import time
from functools import partial
from pathlib import Path

from harness import write_tree

from ..contenders import Fill, Pushed, first_push, into_new_folder, pushed, rclone, rsync
from ..inputs import GIB, edit_and_insert, edit_three, files_in, go_tree, small_tree
from ..meter import Meter
from ..race import HELPER, Contender, Match, Race, Row
from ..site import Place, Site
from .main import WARM_BYTES, big

_UNISON = "Unison"
BY_HAND = "rsync, ssh sbatch"
_JOB = "#!/bin/sh\n#SBATCH --output=/dev/null\n#SBATCH --job-name=bench\ntrue\n"


def _unison(site: Site, source: Path, target: Path) -> list[str]:
    return [
        "unison", str(source), f"ssh://peer/{target}", "-batch", "-silent", "-log=false",
        "-force", str(source), "-ignore", "Name .ccsync", "-sshargs", f"-F {site.laptop.ssh_config}",
    ]  # fmt: skip


def _kept_by_unison(project: Pushed) -> Contender:
    """Unison remembers both sides, so it has an untimed run first."""
    command = partial(_unison, project.site, project.local)
    return project.peer(_UNISON, command, warm=True)


def _tree(edit: bool, site: Site) -> Race:
    tree = pushed(site, go_tree, shared=True)
    sources = [path for path in files_in(tree.local) if path.suffix == ".go"]
    others = [_kept_by_unison(tree), tree.peer("rclone", partial(rclone, site, tree.local))]
    return Race([tree.ours(), *others], partial(edit_three, sources) if edit else None)


def _first(site: Site) -> Race:
    small_tree(site, source := site.new_local())
    unison = into_new_folder(site, source, partial(_unison, site, source))
    return Race([*first_push(site, source), Contender(_UNISON, unison)])


def _big_edited(site: Site) -> Race:
    project = pushed(site, partial(big, GIB))
    others = [_kept_by_unison(project), project.peer("rclone", partial(rclone, site, project.local))]
    return Race([project.ours(), *others], partial(edit_and_insert, project.local / "big.bin"), WARM_BYTES)


def submit(fill: Fill, site: Site) -> Race:
    """The profile takes a second, as one that loads modules does."""
    project = pushed(site, fill)
    files, copy = files_in(project.local), site.new_remote()
    site.start_slurm()
    profile = site.cluster.home / ".bash_profile"
    profile.write_text(f"sleep 1\nPATH={site.cluster.bin}:$PATH\n")
    site.row_cleanup.callback(profile.unlink)
    write_tree(project.local, {"job.sh": _JOB})
    site.sh("ccsync submit --hold job.sh", cwd=project.local)
    site.mirror(project.local, copy)

    def contender(tool: str, command: list[str], folder: Path) -> Contender:
        def run(meter: Meter) -> None:
            site.sh("ccsync cancel --all", cwd=project.local)
            time.sleep(1.1)  # Sites ask for a second between submissions.
            job = int(meter.command(command, project.local))
            assert site.on_cluster(f"squeue -h -j {job} -o %j", folder).strip() == "bench"
            site.check_same(project.local, folder, "slurm-runs")

        return Contender(tool, run)

    sbatch = shlex.join(["bash", "-lc", f"cd {copy} && sbatch --parsable --hold job.sh"])
    send = shlex.join(rsync(site, project.local, f"peer:{copy}", "-z"))
    by_hand = ["sh", "-c", f"{send} && {site.ssh} peer {shlex.quote(sbatch)}"]
    return Race(
        [
            contender(HELPER, ["ccsync", "submit", "--hold", "job.sh"], project.remote),
            contender(BY_HAND, by_hand, copy),
        ],
        partial(edit_three, files),
    )


_HOME = Place("home")
_BOTH = [Match(_UNISON), Match("rclone")]
_row = partial(Row, "peers")

ROWS = [
    _row("peers-unchanged", "8,000-file tree, nothing changed", _HOME, partial(_tree, False), _BOTH),
    _row("peers-edit", "8,000-file tree, 3 files edited", _HOME, partial(_tree, True), _BOTH),
    _row("peers-first", "358 files, first push", _HOME, _first, _BOTH),
    _row("submit-slow-login", "`submit`, 3 of 8,000 files edited, a login profile of 1 s", _HOME,
         partial(submit, go_tree), [Match(BY_HAND)]),
    _row("peers-big-edit", "1 GiB file, 20 edits and an insertion, up", Place("campus"), _big_edited, _BOTH),
]  # fmt: skip
