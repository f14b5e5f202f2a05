"""What a snapshot adds to `submit`, beside a copy for each job by `rsync --link-dest`."""

import time
from functools import partial

from harness import write_tree

from .. import inputs
from ..contenders import Fill, pushed, rsync
from ..meter import Meter
from ..race import HELPER, Contender, Match, Race, Row
from ..site import Place, Site

_JOB = "#!/bin/sh\n#SBATCH --output=/dev/null\n#SBATCH --job-name=bench\ntrue\n"
_PLAIN = "plain submit"
_PEER = "rsync --link-dest"


def snapshot(fill: Fill, site: Site) -> Race:
    """Each run follows three edits of its own. Only ours also pushes and runs sbatch."""
    project = pushed(site, fill)
    files = inputs.files_in(project.local)
    site.start_slurm()
    write_tree(project.local, {"job.sh": _JOB})
    site.sh("ccsync submit --hold --snapshot job.sh", cwd=project.local)
    copies = [site.new_remote()]
    site.mirror(project.local, copies[0])

    def submit(options: list[str], meter: Meter) -> None:
        site.sh("ccsync cancel --all && ccsync push", cwd=project.local)
        inputs.edit_three(files)
        time.sleep(1.1)  # Sites ask for a second between submissions.
        job = int(meter.command(["ccsync", "submit", "--hold", *options, "job.sh"], project.local))
        folder = (project.remote / f"slurm-runs/{job}").resolve() if options else project.remote
        site.check_same(project.local, folder, "slurm-runs")

    def link_dest(meter: Meter) -> None:
        site.mirror(project.local, copies[-1])
        time.sleep(1.1)  # rsync sees only whole seconds
        inputs.edit_three(files)
        copies.append(site.new_remote())
        flags = "-z", f"--link-dest={copies[-2]}"
        meter.command(rsync(site, project.local, f"peer:{copies[-1]}", *flags), project.local)
        site.check_same(project.local, copies[-1])

    return Race([
        Contender(HELPER, partial(submit, ["--snapshot"])),
        Contender(_PLAIN, partial(submit, [])),
        Contender(_PEER, link_dest),
    ])  # fmt: skip


_WORK = "`submit --snapshot` of the 8,000-file tree, 3 files edited"
_GO = partial(snapshot, inputs.go_tree)
MATCHES = [Match(_PEER), Match(_PLAIN)]

ROWS = [
    Row("main", "snapshot", _WORK, Place("home"), _GO, MATCHES),
    Row("main", "snapshot-slowfs", _WORK, Place("home", slowfs=True), _GO, MATCHES),
]
