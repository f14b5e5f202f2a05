"""Inputs of other kinds than the main table's, each pushed whole and then after a typical change."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .. import inputs
from ..contenders import BINARY, TEXT, Fill, first_push, pushed
from ..inputs import GIB, MIB
from ..race import HELPER, SFTP, Match, Race, Row
from ..site import Place, Site
from .main import WARM_BYTES


@dataclass(frozen=True)
class Input:
    name: str
    title: str
    fill: Fill
    change_title: str = "3 files edited"
    change: Callable[[Site, Path], object] | None = None  # None: edit three files
    variants: Sequence[str] = TEXT
    flags: Sequence[str] = ()  # for rsync
    ignore: Sequence[str] = ()


def _headers(site: Site, folder: Path) -> None:
    inputs.copy_tree(site, Path("/usr/include"), folder)


def _repository(site: Site, folder: Path) -> None:
    inputs.small_tree(site, folder)
    inputs.many_files(folder / "runs", site.scaled(50_000), in_each=100)
    (folder / ".gitignore").write_text("runs/\n")
    site.sh("git init -q && git add . && git commit -qm start", cwd=folder)


def _flat(site: Site, folder: Path) -> None:
    inputs.many_files(folder, site.scaled(50_000, 3), in_each=50_000)


def _rows_of(size: int, site: Site, folder: Path) -> None:
    inputs.append_rows(folder / "table.csv", site.scaled(size))


def _weights(frozen: float, site: Site, folder: Path) -> None:
    size = site.scaled(512 * MIB, MIB)
    inputs.write_weights(folder / "model.pt", size, start=int(size * frozen) // 4 * 4)


def _sparse(site: Site, folder: Path) -> None:
    with (folder / "disk.img").open("ab") as file:
        file.truncate(site.scaled(2 * GIB, 4 * MIB))
    inputs.scatter(folder / "disk.img", 16, site.scaled(MIB))


_INPUTS = [
    Input("headers", "/usr/include", _headers),
    Input("python", "Python's library", inputs.python_tree),
    Input("git", "a git repository that ignores 50,000 files", _repository,
          flags=["--exclude=.git", "--exclude=runs"], ignore=["runs"]),
    Input("flat", "one folder of 50,000 files", _flat),
    Input("csv", "256 MiB of CSV", partial(_rows_of, 256 * MIB),
          "1 MiB appended", partial(_rows_of, MIB)),
    Input("checkpoint", "a 512 MiB checkpoint", partial(_weights, 0),
          "its last tenth retrained", partial(_weights, 0.9), BINARY),
    Input("sparse", "a sparse 2 GiB file", _sparse, "16 MiB written", _sparse, flags=["--sparse"]),
]  # fmt: skip


def _first(given: Input, site: Site) -> Race:
    given.fill(site, source := site.new_local())
    return Race(first_push(site, source, given.variants, given.flags, given.ignore))


def _changed(given: Input, tool: str, site: Site) -> Race:
    project = pushed(site, given.fill, tool, given.ignore)
    if given.change:
        change = partial(given.change, site, project.local)
    else:
        files = [
            path
            for path in inputs.files_in(project.local)
            if path.suffix and set(given.ignore).isdisjoint(path.parts)
        ]
        change = partial(inputs.edit_three, files)
    return Race([project.ours(), *project.rsyncs(given.variants, *given.flags)], change, WARM_BYTES * bool(given.change))


def _rows() -> Iterator[Row]:
    place = Place("campus")
    for given in _INPUTS:
        both = [Match("rsync"), Match("rsync", ours=SFTP)]
        work = f"{given.title}, first push"
        yield Row("inputs", f"{given.name}-first", work, place, partial(_first, given), both)
        for tool, suffix in ((HELPER, ""), (SFTP, "-sftp")):
            name, work = f"{given.name}-change{suffix}", f"{given.title}, {given.change_title}"
            set_up = partial(_changed, given, tool)
            target = 3 if name in ("flat-change", "sparse-change") else None
            yield Row("inputs", name, work, place, set_up, [Match("rsync", target, tool)])


ROWS = list(_rows())
