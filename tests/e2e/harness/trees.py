"""Writes, reads and compares trees of files, given as dictionaries.

    {"src/a.py": "text", "data.bin": b"\\xff", "empty/": None, "latest": Link("src")}
"""

import hashlib
import os
import random
import stat
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Link:
    target: str


Tree = Mapping[str, str | bytes | Link | None]

PRIVATE = (".ccsync", ".git")


def noise(size: int, seed: int = 0) -> bytes:
    """Bytes that do not compress, the same for the same seed."""
    return random.Random(seed).randbytes(size)


def write_tree(root: Path, tree: Tree) -> None:
    """Adds to `root`, making parents. Text that starts with "#!" is made executable."""
    for name, content in tree.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.mkdir(exist_ok=True)
        elif isinstance(content, Link):
            path.symlink_to(content.target)
        else:
            path.write_bytes(os.fsencode(content))
            if isinstance(content, str) and content.startswith("#!"):
                path.chmod(0o755)


def _walk(folder: Path, ignore: Collection[str], prefix: str = "") -> dict[str, Path]:
    found = {}
    for path in sorted(folder.iterdir()):
        name = prefix + path.name
        if path.name in ignore or name in ignore:
            continue
        if path.is_dir() and not path.is_symlink():
            found |= _walk(path, ignore, f"{name}/") or {f"{name}/": path}
        else:
            found[name] = path
    return found


def read_tree(root: Path, ignore: Collection[str] = PRIVATE) -> dict[str, str | Link | None]:
    """Files as text (os.fsencode gives the bytes), links, and only those folders that are empty.

    `ignore` holds names, or paths from `root`. A special file reads as its type, such as "<p>".
    """
    tree: dict[str, str | Link | None] = {}
    for name, path in _walk(root, ignore).items():
        mode = path.lstat().st_mode
        if stat.S_ISREG(mode):
            tree[name] = os.fsdecode(path.read_bytes())
        elif stat.S_ISLNK(mode):
            tree[name] = Link(os.readlink(path))
        else:
            tree[name] = None if stat.S_ISDIR(mode) else f"<{stat.filemode(mode)[0]}>"
    return tree


def _describe(path: Path) -> str:
    mode = path.lstat().st_mode
    if stat.S_ISLNK(mode):
        return f"link to {os.readlink(path)}"
    if not stat.S_ISREG(mode):
        return stat.filemode(mode)[0]
    content = path.read_bytes()
    kind = "executable" if mode & stat.S_IXUSR else "file"
    return f"{kind} of {len(content)} bytes, {content[:24]!r} {hashlib.sha1(content).hexdigest()}"


def assert_same_tree(left: Path, right: Path, ignore: Collection[str] = ()) -> None:
    """Compares names, types, bytes, link targets and the executable bit, but for PRIVATE names."""
    __tracebackhide__ = True
    ours, theirs = (
        {name: _describe(path) for name, path in _walk(root, (*PRIVATE, *ignore)).items()}
        for root in (left, right)
    )
    differences = [
        f"{name!r}: {ours.get(name, 'absent')} | {theirs.get(name, 'absent')}"
        for name in sorted(ours | theirs)
        if ours.get(name) != theirs.get(name)
    ]
    if differences:
        raise AssertionError("\n".join([f"{left} differs from {right}:", *differences[:30]]))
