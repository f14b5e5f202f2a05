"""Deltas and SSH's compression, for an account that has SFTP alone."""

from functools import partial
from pathlib import Path

from .. import inputs
from ..contenders import BINARY, first_push, pushed
from ..inputs import MIB
from ..race import HOSTS, SFTP, Match, Race, Row
from ..site import Place, Site
from .main import WARM_BYTES


def _weights(frozen: float, site: Site, folder: Path) -> None:
    size = site.scaled(512 * MIB, 8 * MIB)
    inputs.write_weights(folder / "model.pt", size, start=int(size * frozen) // 4 * 4)


def _checkpoint(site: Site) -> Race:
    project = pushed(site, partial(_weights, 0), SFTP)
    retrain = partial(_weights, 0.9, site, project.local)
    return Race([project.ours(), *project.rsyncs(BINARY)], retrain, WARM_BYTES)


def _source(seen_before: bool, site: Site) -> Race:
    """A login is compressed only if an earlier one found the link slow."""
    if seen_before:
        inputs.write_noise((earlier := site.new_local()) / "data.bin", 4 * MIB)
        site.init(earlier, site.new_remote(), HOSTS[SFTP])
        site.sh("ccsync push && ccsync disconnect", cwd=earlier)
    inputs.small_tree(site, source := site.new_local())
    return Race(first_push(site, source, ["-z"]))


_row = partial(Row, "inputs")
_SOURCE = "358 source files, first push"

ROWS = [
    _row("sftp-checkpoint", "a 512 MiB checkpoint, its last tenth retrained", Place("campus"),
         _checkpoint, [Match("rsync", 1, SFTP)]),
    _row("sftp-source-new", f"{_SOURCE}, on the first login ever", Place("home", tag="new"),
         partial(_source, False), [Match("rsync", 0.7, SFTP)]),
    _row("sftp-source", f"{_SOURCE}, on a later login", Place("home", tag="compressed"),
         partial(_source, True), [Match("rsync", 0.7, SFTP)]),
]  # fmt: skip
