"""Large files on a disk that shares blocks, and over a long link by each transport."""

from functools import partial

from ..contenders import BINARY, pushed
from ..inputs import GIB, MIB, edit_and_insert, scatter
from ..race import Match, Race, Row
from ..site import Place, Site
from .main import WARM_BYTES, big, big_down, first


def _edited(insert: bool, site: Site) -> Race:
    project = pushed(site, partial(big, GIB))
    change = edit_and_insert if insert else partial(scatter, edits=20)
    contenders = [project.ours(), *project.rsyncs(BINARY)]
    return Race(contenders, partial(change, project.local / "big.bin"), WARM_BYTES)


_UP, _DOWN = partial(first, partial(big, 512 * MIB), BINARY), partial(big_down, new=True)
_XFS, _EDITS = Place("campus", xfs=True), "1 GiB file, 20 edits"
_FAR, _FAR_SSH = Place("far"), Place("far", transport="ssh")
_TUNED, _TUNED_SSH = Place("far-tuned"), Place("far-tuned", transport="ssh")

ROWS = [
    Row("large", name, work, place, set_up, [Match("rsync", target)])
    for name, work, place, set_up, target in [
        ("big-overwrite-up", f"{_EDITS}, up", Place("campus"), partial(_edited, False), 2.5),
        ("big-overwrite-up-xfs", f"{_EDITS}, up", _XFS, partial(_edited, False), 6),
        ("big-overwrite-down-xfs", f"{_EDITS}, down", _XFS,
         partial(big_down, new=False, edit=partial(scatter, edits=20)), 6),
        ("big-edit-up-xfs", f"{_EDITS} and an insertion, up", _XFS, partial(_edited, True), 6),
        ("big-new-far-down", "1 GiB new, incompressible, down", _FAR, _DOWN, 1.6),
        ("big-new-far-down-ssh", "1 GiB new, incompressible, down", _FAR_SSH, _DOWN, 1.6),
        ("big-new-far-ssh", "512 MiB new, incompressible, up", _FAR_SSH, _UP, 1.6),
        ("big-new-tuned", "512 MiB new, incompressible, up", _TUNED, _UP, None),
        ("big-new-tuned-down", "1 GiB new, incompressible, down", _TUNED, _DOWN, None),
        ("big-new-tuned-down-ssh", "1 GiB new, incompressible, down", _TUNED_SSH, _DOWN, None),
        ("big-new-tuned-ssh", "512 MiB new, incompressible, up", _TUNED_SSH, _UP, None),
    ]
]  # fmt: skip
