"""The five checks that end every scenario. They know the product's rules, and none of its code."""

import ctypes
import hashlib
import os
import re
import stat
import struct
from collections.abc import Collection, Iterator
from pathlib import Path

from harness import Result

# For each path: "folder", "special", "link to TEXT", or "file SIZE DIGEST".
Versions = dict[str, str]

TEMPORARY = re.compile(r"(.*/)?\.ccsync-[0-9a-f]{8}-[0-9a-f]+\.part", re.DOTALL)
CHANGES = ("new", "updated", "restored", "moved", "mode", "removed")

_MODIFY, _MOVED_FROM, _MOVED_TO, _CREATE, _DELETE = 0x2, 0x40, 0x80, 0x100, 0x200
_libc = ctypes.CDLL(None, use_errno=True)


def _walk(folder: Path, skip: Collection[Path], prefix: str = "") -> Iterator[tuple[str, Path]]:
    for path in folder.iterdir():
        if path.name not in (".ccsync", ".git") and path not in skip:
            yield prefix + path.name, path
            if stat.S_ISDIR(path.lstat().st_mode):
                yield from _walk(path, skip, f"{prefix}{path.name}/")


def _version(path: Path) -> str:
    mode = path.lstat().st_mode
    if stat.S_ISLNK(mode):
        return f"link to {os.readlink(path)}"
    if not stat.S_ISREG(mode):
        return "folder" if stat.S_ISDIR(mode) else "special"
    return _file_version(path.read_bytes())


def _file_version(content: bytes) -> str:
    return f"file {len(content)} {hashlib.sha1(content).hexdigest()[:12]}"


def versions(root: Path) -> Versions:
    while True:
        try:
            return {name: _version(path) for name, path in _walk(root, ())} if root.is_dir() else {}
        except FileNotFoundError as error:
            # A paused run may still be renaming a file that it had finished before.
            if not TEMPORARY.fullmatch(error.filename):
                raise


def identities(root: Path, skip: Collection[Path] = ()) -> dict[str, tuple[int, ...]]:
    """What any write, chmod or replacement below `root` would change."""
    found = {name: path.lstat() for name, path in _walk(root, skip)} if root.is_dir() else {}
    return {
        name: (st.st_ino, st.st_mode, 0 if stat.S_ISDIR(st.st_mode) else st.st_ctime_ns)
        for name, st in found.items()
    }


def trashed(root: Path) -> set[tuple[str, str]]:
    """The paths and versions in a tree's trash."""
    inside = versions(root / ".ccsync/trash").items()
    return {(name.partition("/")[2], version) for name, version in inside}


class Witness:
    """Has the kernel note all that happens to the names in a tree's present folders."""

    def __init__(self, root: Path) -> None:
        self._fd = _libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        assert self._fd >= 0, os.strerror(ctypes.get_errno())
        folders = [""] + [f"{name}/" for name, kind in versions(root).items() if kind == "folder"]
        mask = _MODIFY | _MOVED_FROM | _MOVED_TO | _CREATE | _DELETE
        self._folders = {
            _libc.inotify_add_watch(self._fd, os.fsencode(root / name), mask): name
            for name in folders
        }

    def testify(self) -> dict[str, list[int]]:
        events: dict[str, list[int]] = {}
        with open(self._fd, "rb", buffering=0) as file:
            while data := file.read(1 << 16):
                while data:
                    watch, mask, _, size = struct.unpack_from("iIII", data)
                    name = os.fsdecode(data[16 : 16 + size].rstrip(b"\0"))
                    events.setdefault(self._folders[watch] + name, []).append(mask)
                    data = data[16 + size :]
        return events


def only_grew(root: Path, old: Versions, now: Versions) -> set[str]:
    """The files that changed, and still start with all of their old content."""
    files = (name for name in old if all(it.get(name, "").startswith("file") for it in (old, now)))
    return {
        name
        for name in files
        if old[name] != now[name]
        and _file_version((root / name).read_bytes()[: int(old[name].split()[1])]) == old[name]
    }


def old_or_new(
    old: Versions, new: Versions, now: Versions, events: dict[str, list[int]], grown: Collection[str]
) -> None:
    """1. Each path held its old or its new content throughout, unless it is one that has `grown`."""
    for name in (old | now).keys():
        if TEMPORARY.fullmatch(name):
            continue
        assert now.get(name) in (old.get(name), new.get(name)), f"{name!r} is neither old nor new"
        seen = events.get(name, [])
        assert _MODIFY not in seen or name in grown, f"{name!r} was written in place"
        if all(side.get(name, "").startswith(("file", "link")) for side in (old, now)):
            assert not {_MOVED_FROM, _DELETE} & set(seen), f"{name!r} was missing for a moment"


def in_step(source: Versions, target: Versions, due: Collection[str], apart: Collection[str]) -> None:
    """2. The trees differ in just the paths `apart`. Those `due` may not outlive the source's."""
    differ = {name for name in {*source, *due} if source.get(name) != target.get(name)}
    assert differ == set(apart), "these paths differ between the sides"


def nothing_lost(
    old: Versions,
    now: Versions,
    may_change: Versions,
    may_drop: Versions,
    trash: Collection[tuple[str, str]],
) -> None:
    """3. Only versions that `may_change` did; those not to be dropped were moved, or are trashed."""
    for name, version in old.items():
        if now.get(name) == version or TEMPORARY.fullmatch(name):
            continue
        assert may_change.get(name) == version, f"{name!r} was not ccsync's to change"
        if version != "folder" and not (name in now and may_drop.get(name) == version):
            assert (name, version) in trash or version in now.values(), f"{name!r} was destroyed"


def idle(second: Result) -> None:
    """4. A second run sends nothing."""
    report = second.json()
    assert [item for item in report["items"] if item["outcome"] in CHANGES] == [], second
    assert report["content_bytes"] == 0, second


def explained(result: Result, says: Collection[str]) -> None:
    """5. An error names the path and the cause, and then the next step. The harness bounds time."""
    for words in says:
        assert re.search(words, result.stderr, re.IGNORECASE), result
    if result.returncode == 1:
        assert says, "a test of a failure must say what the message names"
        assert re.search(r"^ccsync: .+\n  \S", result.stderr, re.MULTILINE), result
    if result.returncode == 3:
        assert re.search("`ccsync |another copy of the project", result.stderr), result
    assert not re.search(r"[\0-\t\v-\x1f\x7f-\x9f\udc80-\udcff]", result.stderr), result
