"""Makes the files that rows transfer, and edits them."""

import array
import os
import random
import shutil
from pathlib import Path

from .site import Site

MIB = 1 << 20
GIB = 1 << 30


def files_in(folder: Path) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in (".ccsync", ".git")]
        found += [Path(parent, name) for name in names]
    return sorted(path for path in found if not path.is_symlink())


def copy_tree(site: Site, source: Path, folder: Path) -> None:
    """Copies the regular files, or a share of them when scaled down, with their old times."""
    for path in files_in(source)[:: round(1 / site.scale)]:
        # A push leaves out private keys, and the sources of Go have one.
        if "__pycache__" not in path.parts and not path.name.endswith("key.pem"):
            target = folder / path.relative_to(source)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, target)


def _go_source() -> Path:
    return min(Path("/usr/share").glob("go-1.*/src"))


def go_tree(site: Site, folder: Path) -> None:
    """Go's sources. Those of 1.19 are 8,176 files and 98 MB."""
    copy_tree(site, _go_source(), folder)


def small_tree(site: Site, folder: Path) -> None:
    """Their net folder: 358 files and 3.8 MB."""
    copy_tree(site, _go_source() / "net", folder)


def python_tree(site: Site, folder: Path) -> None:
    """Python's standard library."""
    copy_tree(site, Path(os.__file__).parent, folder)


def many_files(folder: Path, count: int, in_each: int) -> None:
    for number in range(count):
        parent = folder / f"set{number // in_each // 40}/part{number // in_each}"
        if number % in_each == 0:
            parent.mkdir(parents=True)
        (parent / f"sample{number}.txt").write_text(f"sample {number}\n" * (1 + number % 40))


def write_noise(path: Path, size: int) -> None:
    with path.open("wb") as file:
        for start in range(0, size, 4 * MIB):
            file.write(os.urandom(min(4 * MIB, size - start)))


def append_rows(path: Path, size: int) -> None:
    """Adds about `size` bytes of measurements to a CSV file."""
    with path.open("a") as file:
        file.writelines(
            f"{number},site{number % 97},{random.gauss(20, 5):.5f},{random.random():.6f},ok\n"
            for number in range(size // 36)
        )


def write_weights(path: Path, size: int, start: int = 0) -> None:
    """Fills a checkpoint from `start` with 32-bit floats, which compress a little."""
    block = array.array("f", (random.gauss(0, 0.02) for _ in range(MIB // 4))).tobytes()
    exponents = block[3::4]
    path.touch()
    with path.open("r+b") as file:
        file.seek(start)
        for offset in range(start, size, MIB):
            data = bytearray(os.urandom(MIB))
            turn = random.randrange(len(exponents))
            data[3::4] = exponents[turn:] + exponents[:turn]
            file.write(data[: size - offset])


def scatter(path: Path, edits: int, size: int = 4096) -> None:
    """Overwrites `size` bytes at each of some random places."""
    with path.open("r+b") as file:
        for _ in range(edits):
            file.seek(random.randrange(path.stat().st_size - size))
            file.write(os.urandom(size))


def edit_and_insert(path: Path) -> None:
    """Twenty edits of 4 KB, and 1,000 new bytes that shift the last two thirds."""
    scatter(path, 20)
    third = path.stat().st_size // 3
    with path.open("r+b") as file:
        file.seek(third)
        carried = os.urandom(1000)
        while block := file.read(4 * MIB):
            file.seek(-len(block), os.SEEK_CUR)
            joined = carried + block
            file.write(joined[: len(block)])
            carried = joined[len(block) :]
        file.write(carried)


def edit_three(files: list[Path]) -> None:
    for path in random.sample(files, 3):
        with path.open("a") as file:
            file.write(f"// edit {random.random()}\n")
