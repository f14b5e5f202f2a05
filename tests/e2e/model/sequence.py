"""One seeded story: a user and the cluster change files, and ccsync runs in between."""

import os
import random
from collections import Counter
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from harness import Project

from . import disk
from .rules import (
    IGNORED, Model, Node, Side, Verdict, in_order, inside, is_folder, parents, within,
)  # fmt: skip

NAMES = ["a", "a", "a", "b", "b", "b", "c", IGNORED]  # few, so that the sides collide
MODES = {"file": [0o644, 0o755, 0o600, 0o664], "folder": [0o755, 0o700, 0o775]}
CANARY = {"a": Node("file", "outside", 0o644)}


class Sequence:
    def __init__(self, project: Project, via: str, seed: int) -> None:
        self.project = project
        self.via = via
        self.random = random.Random(seed)
        self.roots: dict[Side, Path] = {"here": project.local, "there": project.remote}
        self.outside = project.laptop.home / "outside"
        self.model = Model()
        self.story: list[str] = []
        self.versions = 0
        self.owed: dict[tuple[str, str], Side] = {}  # versions that their maker has not given up

    def play(self) -> None:
        disk.start_afresh(self.project.local, self.project.remote)
        for root in self.roots.values():
            (root / ".ccsyncignore").write_text(IGNORED)
        self.outside.mkdir(exist_ok=True)
        (self.outside / "a").write_text("outside")
        for _ in range(self.random.randint(2, 6)):
            self.write("here")
        if self.random.random() < 0.25:
            self.write_many("here")
        if self.random.random() < 0.7:
            self.sync("push", [], [])
        for _ in range(self.random.randint(3, 7)):
            for _ in range(self.random.choice([0, 1, 2, 2, 3, 5])):
                self.change()
            self.command()
        self.expect(disk.differences(disk.read(self.outside), CANARY), "a link was followed")

    # ---- What people and jobs do ----

    def change(self) -> None:
        side: Side = self.random.choice(["here", "here", "here", "there", "there"])
        weights = {
            self.write: 10, self.edit: 14, self.remove: 10, self.move: 12, self.chmod: 6,
            self.retype: 8, self.copy: 4, self.swap: 2, self.revert: 2, self.write_many: 1,
        }  # fmt: skip
        (change,) = self.random.choices(list(weights), list(weights.values()))
        change(side)

    def write(self, side: Side) -> None:
        (kind,) = self.random.choices(["file", "link", "folder"], [8, 1, 1])
        self.put(side, self.any_path(), self.new_node(side, kind))

    def write_many(self, side: Side) -> None:
        folder = self.random.choice(NAMES)
        for number in range(self.random.randint(9, 13)):
            self.put(side, f"{folder}/{number}", self.new_node(side, "file"))

    def edit(self, side: Side) -> None:
        """In place, and at times with the old mtime put back, which SFTP alone cannot notice."""
        if not (path := self.existing(side, "file")):
            return
        file, tree = self.roots[side] / path, self.model.trees[side]
        before = file.stat()
        self.give_up(side, path)
        tree[path] = replace(self.new_node(side, "file"), mode=tree[path].mode)
        file.write_text(tree[path].content)
        hidden = self.random.random() < 0.3 and not self.is_coarse(side)
        if hidden:
            os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.story.append(f"{side}: edit {path} to {tree[path].content[:6]}{' unseen' * hidden}")

    def remove(self, side: Side) -> None:
        if path := self.existing(side):
            self.clear(side, path)

    def move(self, side: Side) -> None:
        old, new = self.existing(side), self.any_path()
        if old and old != new:
            self.put_down(side, self.pick_up(side, old, "held"), "held", new)
            if old not in self.model.trees[side] and self.random.random() < 0.2:
                self.put(side, old, self.new_node(side, "link"))

    def swap(self, side: Side) -> None:
        one, other = self.existing(side), self.existing(side)
        if one and other and not within(one, other) and not within(other, one):
            first, second = self.pick_up(side, one, "one"), self.pick_up(side, other, "other")
            self.put_down(side, first, "one", other)
            self.put_down(side, second, "other", one)

    def chmod(self, side: Side) -> None:
        tree = self.model.trees[side]
        if path := self.existing(side, "file", "folder"):
            tree[path] = replace(tree[path], mode=self.random.choice(MODES[tree[path].kind]))
            (self.roots[side] / path).chmod(tree[path].mode)
            self.story.append(f"{side}: chmod {tree[path].mode:o} {path}")

    def retype(self, side: Side) -> None:
        if path := self.existing(side):
            kinds = {"file", "link", "folder"} - {self.model.trees[side][path].kind}
            kind = self.random.choice(sorted(kinds))
            self.put(side, path, self.new_node(side, kind))
            if kind == "folder" and self.random.random() < 0.7:
                self.put(side, f"{path}/a", self.new_node(side, "file"))

    def copy(self, side: Side) -> None:
        """To another path, or by hand from the other side to the same one."""
        origin: Side = self.random.choice(["here", "there"])
        if path := self.existing(origin, "file", "link"):
            node = self.model.trees[origin][path]
            self.put(side, self.any_path() if origin == side else path, node)

    def revert(self, side: Side) -> None:
        if self.model.synced:
            path = self.random.choice(in_order(self.model.synced))
            self.put(side, path, self.model.synced[path].node)

    def any_path(self) -> str:
        return "/".join(self.random.choices(NAMES, k=self.random.choice([1, 1, 2, 2, 2, 3])))

    def existing(self, side: Side, *kinds: str) -> str | None:
        tree = self.model.trees[side]
        paths = [path for path in in_order(tree) if not kinds or tree[path].kind in kinds]
        weights = [0.15 if path[-1].isdigit() else 1 for path in paths]
        return self.random.choices(paths, weights)[0] if paths else None

    def new_node(self, side: Side, kind: str) -> Node:
        """Each file and link is a version of its own. Most have the same size."""
        if kind == "folder":
            return Node("folder", mode=0o755)
        self.versions += 1
        name = f"v{self.versions:03}"
        if kind == "link":
            leads_out = self.random.random() < 0.3
            node = Node("link", f"{self.outside}{'/' * self.versions}" if leads_out else name)
        else:
            size = self.random.choice([6, 6, 6, 7, 5000])
            node = Node("file", name.ljust(size), self.random.choice([0o644, *MODES["file"]]))
        self.owed[node.version] = side
        return node

    def is_coarse(self, side: Side) -> bool:
        return side == "there" and self.via == "sftp"

    def give_up(self, side: Side, top: str) -> None:
        for path, node in self.model.trees[side].items():
            if within(path, top) and self.owed.get(node.version) == side:
                del self.owed[node.version]

    def clear(self, side: Side, top: str) -> None:
        tree = self.model.trees[side]
        if top in tree:
            self.give_up(side, top)
            self.model.trees[side] = {p: node for p, node in tree.items() if not within(p, top)}
            disk.remove(self.roots[side] / top)
            self.story.append(f"{side}: remove {top}")

    def make_room(self, side: Side, path: str) -> None:
        for parent in parents(path):
            if not is_folder(self.model.trees[side].get(parent)):
                self.put(side, parent, self.new_node(side, "folder"))
        self.clear(side, path)

    def put(self, side: Side, path: str, node: Node) -> None:
        self.make_room(side, path)
        self.model.trees[side][path] = node
        place = self.roots[side] / path
        if node.kind == "link":
            place.symlink_to(node.content)
        else:
            place.mkdir() if node.kind == "folder" else place.write_text(node.content)
            place.chmod(node.mode)
        self.story.append(f"{side}: make {node.kind} {path} {node.content[:6]} {node.mode:o}")

    def pick_up(self, side: Side, top: str, aside: str) -> dict[str, Node]:
        tree = self.model.trees[side]
        (self.roots[side] / top).rename(self.roots[side] / aside)
        self.story.append(f"{side}: move {top} to {aside}")
        return {path[len(top) :]: tree.pop(path) for path in list(tree) if within(path, top)}

    def put_down(self, side: Side, nodes: dict[str, Node], aside: str, top: str) -> None:
        self.make_room(side, top)
        (self.roots[side] / aside).rename(self.roots[side] / top)
        self.story.append(f"{side}: move {aside} to {top}")
        for rest, node in nodes.items():
            self.model.trees[side][top + rest] = node
            if self.is_coarse(side) and node.kind == "file":
                os.utime(self.roots[side] / (top + rest))

    # ---- What ccsync does ----

    def command(self) -> None:
        model, choose = self.model, self.random.choices
        for path, node in list(model.trees["here"].items()):  # a push would follow these
            if node.content.startswith("/") and path in model.results and path in model.synced:
                if is_folder(model.synced[path].node):
                    self.clear("here", path)
        (name,) = choose(["push", "pull", "restore"], [6, 3, 1])
        if name == "restore" and model.trash:
            path = self.random.choice(sorted(path for _, path, _ in model.trash))
            path = self.random.choice([*parents(path), path])
            model.restore(path)
            self.run("restore", path, status=0)
            self.check()
            return
        flags = ["--force"] * (self.random.random() < 0.2)
        if name == "pull":
            paths = self.name_some(list(model.trees["there"])) or ["."]
        else:
            name = "push"
            flags += choose([[], ["--delete"], ["--keep"]], [8, 1, 1])[0]
            sent = [path for path, past in model.synced.items() if past.sent]
            paths = self.name_some([*model.trees["here"], *sent])
        if self.random.random() < 0.15:
            self.sync(name, paths, [*flags, "--dry-run"])
        self.sync(name, paths, flags)

    def name_some(self, paths: list[str]) -> list[str]:
        """None that would lead out through a link, since a named link is followed."""
        links = [
            path
            for tree in self.model.trees.values()
            for path, node in tree.items()
            if node.content.startswith("/")
        ]
        safe = [p for p in in_order(set(paths)) if not any(p == k or inside(p, k) for k in links)]
        return self.random.sample(safe, min(len(safe), self.random.choice([0, 0, 0, 1, 1, 2])))

    def sync(self, name: str, paths: list[str], flags: list[str]) -> None:
        model = deepcopy(self.model) if "--dry-run" in flags else self.model
        force = "--force" in flags
        if name == "push":
            verdict = model.push(paths, force, "--delete" in flags, "--keep" in flags)
        else:
            verdict = model.pull(paths, force)
        items = self.run(name, *flags, *paths, status=verdict.status)["items"]
        said = Verdict(
            *({i["path"] for i in items if i["outcome"] == word} for word in vars(verdict))
        )
        self.expect([] if said == verdict else [f"{said}, not {verdict}"], "the report is wrong")
        self.check()

    def run(self, *words: str, status: int) -> dict:
        result = self.project.run(*words, "--json", status=None)
        self.story.append(f"ccsync {' '.join(words)}")
        self.expect([] if result.returncode == status else [repr(result)], f"not exit {status}")
        return result.json()

    def check(self) -> None:
        trees = {side: disk.read(root) for side, root in self.roots.items()}
        trash = [(side, *kept) for side, root in self.roots.items() for kept in disk.read_trash(root)]
        alive = {node.version for tree in trees.values() for node in tree.values()}
        alive |= {node.version for _, _, node in trash}
        self.expect([content[:6] for _, content in self.owed.keys() - alive], "a version is lost")
        for side, tree in trees.items():
            self.expect(disk.differences(tree, self.model.trees[side]), f"the tree {side} is wrong")
        found, due = Counter(trash), Counter(self.model.trash)
        for problem, extra in (("lacks", due - found), ("should not hold", found - due)):
            self.expect([f"{side}: {path}" for side, path, _ in extra], f"the trash {problem}")

    def expect(self, problems: list[str], title: str) -> None:
        if problems:
            raise AssertionError("\n".join([*self.story, f"{title}:", *problems]))
