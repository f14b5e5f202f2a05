"""Real trees in the model's terms."""

import os
import shutil
import stat
from pathlib import Path

from .rules import Node, Tree


def read(root: Path | str, prefix: str = "") -> Tree:
    """All but the names that ccsync and git keep at the top of a project."""
    tree: Tree = {}
    with os.scandir(root) as entries:
        for entry in entries:
            path, info = prefix + entry.name, entry.stat(follow_symlinks=False)
            if path in (".ccsync", ".ccsyncignore", ".git"):
                continue
            if stat.S_ISDIR(info.st_mode):
                tree[path] = Node("folder", mode=info.st_mode & 0o777)
                tree |= read(entry.path, f"{path}/")
            elif stat.S_ISLNK(info.st_mode):
                tree[path] = Node("link", os.readlink(entry.path))
            else:
                with open(entry.path, "rb", buffering=0) as file:
                    tree[path] = Node("file", file.read().decode("latin-1"), info.st_mode & 0o777)
    return tree


def read_trash(root: Path) -> list[tuple[str, Node]]:
    folder = root / ".ccsync/trash"
    found = read(folder) if folder.exists() else {}
    return [(path.partition("/")[2], node) for path, node in found.items() if node.kind != "folder"]


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def start_afresh(local: Path, remote: Path) -> None:
    """Leaves what `init` made, and no trace of any sync."""
    state = (local / ".ccsync" / name for name in ("remotes", "results", "trash", "previous"))
    for path in (*state, *(path for path in local.iterdir() if path.name != ".ccsync"), remote):
        remove(path)
    remote.mkdir()


def differences(found: Tree, expected: Tree) -> list[str]:
    def show(node: Node | None) -> str:
        return f"{node.kind} {node.content[:16]!r} {node.mode:o}" if node else "nothing"

    return [
        f"{path} is {show(found.get(path))}, not {show(expected.get(path))}"
        for path in sorted(found | expected)
        if found.get(path) != expected.get(path)
    ]
