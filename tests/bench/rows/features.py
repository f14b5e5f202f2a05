"""The features for jobs and results, on a small and a large input that they were not tuned to."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .. import inputs
from ..contenders import TEXT, Fill, rsync
from ..meter import Meter
from ..race import HELPER, Contender, Match, Race, Row
from ..site import Place, Site
from . import commands, peers, results, snapshots


def _samples(site: Site, folder: Path) -> None:
    inputs.many_files(folder, site.scaled(80_000, 3), in_each=50)


def _filtered_copy(fill: Fill, site: Site) -> Race:
    (source := site.new_remote()).mkdir()
    fill(site, source)
    patterns = ["*.so", "*.a", "test*", "*[1-8].txt"]
    flags = [f"--exclude={pattern}" for pattern in patterns]
    site.sh("ccsync ls cluster:")

    def fetch(variant: str | None, meter: Meter) -> None:
        folder = site.new_local()
        ours = ["ccsync", "cp", "-r", *flags, f"cluster:{source}/.", str(folder)]
        peer = rsync(site, f"peer:{source}", folder, variant or "", *flags)
        meter.command(ours if variant is None else peer, folder)
        assert not [path for each in patterns for path in folder.rglob(each)], "too much came"
        site.check_same(source, folder, *patterns)

    rsyncs = [Contender("rsync", partial(fetch, variant), variant) for variant in TEXT]
    return Race([Contender(HELPER, partial(fetch, None)), *rsyncs])


_SIZES = [("small", "Python's library", inputs.python_tree, 10), ("large", "80,000 files", _samples, 10_000)]
_FEATURES = [
    ("snapshot", "`submit --snapshot` of {}, 3 edited", snapshots.snapshot, snapshots.MATCHES),
    ("submit", "`submit` of {}, 3 edited, a login profile of 1 s", peers.submit, [Match(peers.BY_HAND)]),
    ("exclude", "`cp -r --exclude` from {}", _filtered_copy, [Match("rsync")]),
    ("du", "`du` of {}", commands.du, [Match("ssh du")]),
]


def _rows() -> Iterator[Row]:
    row = partial(Row, "features")
    for size, title, fill, runs in _SIZES:
        for name, work, set_up, matches in _FEATURES:
            yield row(f"feature-{name}-{size}", work.format(title), Place("home"), partial(set_up, fill), matches)
        work = f"`pull --watch` of {runs:,} runs, from a write to its arrival"
        yield row(f"feature-watch-{size}", work, Place("home"), partial(results.watched, HELPER, runs=runs))


ROWS = list(_rows())
