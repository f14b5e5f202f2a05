"""How time and memory grow with the number of files and the size of one. No peer takes part."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..contenders import Fill, pushed
from ..inputs import GIB, edit_three, files_in, many_files
from ..race import Race, Row
from ..site import Place, Site
from .main import big, big_edited, first

FILE_COUNTS = (20_000, 200_000)
GIGABYTES = (1, 10)


def _tree(count: int, site: Site, folder: Path) -> None:
    many_files(folder, site.scaled(count, 3), in_each=50)


def _again(fill: Fill, edit: bool, site: Site) -> Race:
    tree = pushed(site, fill, shared=True)
    return Race([tree.ours()], partial(edit_three, files_in(tree.local)) if edit else None)


def _rows() -> Iterator[Row]:
    """A name ends with its size, by which the report pairs rows up."""
    for count in FILE_COUNTS:
        fill, place = partial(_tree, count), Place("local", tag=f"{count} files")
        for name, work, set_up in (
            ("first", "first push", partial(first, fill, ())),
            ("unchanged", "nothing changed", partial(_again, fill, False)),
            ("edit", "3 edited", partial(_again, fill, True)),
        ):
            yield Row("scale", f"files-{name}-{count}", f"{count:,} files, {work}", place, set_up)
    for size in GIGABYTES:
        place = Place("local", tag=f"{size} GiB")
        for name, work, set_up in (
            ("new", "new", partial(first, partial(big, size * GIB), ())),
            ("edit", "20 edits and an insertion", partial(big_edited, size * GIB, peers=())),
        ):
            yield Row("scale", f"gib-{name}-{size}", f"{size} GiB file, {work}", place, set_up)


ROWS = list(_rows())
