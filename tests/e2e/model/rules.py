"""What docs/sync.md promises, over dictionaries. It knows no stamps, hashes, rounds or journals."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

Side = Literal["here", "there"]
OTHER: dict[Side, Side] = {"here": "there", "there": "here"}
UMASK = 0o022
IGNORED = "i"  # the one name that the project's ignore file holds


@dataclass(frozen=True)
class Node:
    kind: Literal["file", "link", "folder"]
    content: str = ""
    mode: int = 0

    @property
    def version(self) -> tuple[str, str]:
        return self.kind, self.content


Tree = dict[str, Node]


@dataclass
class Synced:
    """What both sides held at a path when they last agreed."""

    node: Node
    modes: dict[Side, int]
    maker: Side | None = None
    sent: bool = False  # so push may remove it
    named: bool = False  # ignored, but kept up to date
    held: bool = False
    pushed: bool = False  # the last push that came by looked at it


@dataclass
class Verdict:
    """The paths that a command must leave alone, and say so."""

    conflict: set[str] = field(default_factory=set)
    kept: set[str] = field(default_factory=set)
    held: set[str] = field(default_factory=set)

    @property
    def status(self) -> int:
        return 3 if self.conflict or self.held else 0


def within(path: str, top: str) -> bool:
    return top in (".", path) or path.startswith(top + "/")


def inside(path: str, top: str) -> bool:
    return path.startswith(top + "/")


def parents(path: str) -> list[str]:
    return [path[:at] for at, letter in enumerate(path) if letter == "/"]


def in_order(paths: Iterable[str]) -> list[str]:
    return sorted(paths, key=lambda path: path.split("/"))


def same(left: Node | None, right: Node | None) -> bool:
    return left is not None and right is not None and left.version == right.version


def is_folder(node: Node | None) -> bool:
    return node is not None and node.kind == "folder"


def is_ignored(path: str, named: Iterable[str] = ()) -> bool:
    """Naming a path that the rule hides lifts it there, inside, and on the way."""
    lifted = any(is_ignored(top) and (within(path, top) or inside(top, path)) for top in named)
    return IGNORED in path.split("/") and not lifted


def with_bits(old: int, new: int, changed: int) -> int:
    return old & ~changed | new & changed & ~UMASK


class Model:
    def __init__(self) -> None:
        self.trees: dict[Side, Tree] = {"here": {}, "there": {}}
        self.trash: list[tuple[Side, str, Node]] = []  # oldest first
        self.restorable: list[tuple[str, Node]] = []  # the same, with the short-lived versions
        self.synced: dict[str, Synced] = {}
        self.results: set[str] = set()
        self.removed_today = 0

    def push(self, paths: list[str], force: bool, delete: bool, keep: bool) -> Verdict:
        here, there = self.trees["here"], self.trees["there"]
        present, gone = self._project(paths)
        verdict = Verdict()
        sends = self._judge("here", present, force, verdict)
        gone = [p for p in gone if not (verdict.conflict | verdict.kept).intersection(parents(p))]
        removals = [p for p in gone if self.synced[p].sent and self._is_synced(p, "there")]
        moves = self._pair(sends, removals)
        files = [p for p in removals if not is_folder(there[p]) and p not in moves.values()]
        if keep:
            removals = []
        elif not delete:
            too_many = self._too_many(len(files))
            verdict.held = {p for p in files if too_many or self.synced[p].held}
        moved = {path: (there.pop(old), self.synced[old]) for path, old in moves.items()}
        replaced_whole = [p for p in sends if force and is_folder(there.get(p))]
        replaced_whole = [p for p in replaced_whole if not any(inside(h, p) for h in verdict.held)]

        for path in reversed(gone):
            if any(within(held, path) for held in verdict.held):
                self.synced[path].held = path in verdict.held
                continue
            if path in removals and path in there and not self._holds_anything("there", path):
                counts = not delete and not set(replaced_whole).intersection(parents(path))
                self.removed_today += counts and not is_folder(there[path])
                self._discard("there", path)
            del self.synced[path]
        for path in sends:
            if self._holds_anything("there", path) and path not in replaced_whole:
                verdict.conflict.add(path)
            else:
                self._send("here", path, force, moved.get(path))
        for path in present:
            if path in self.synced:
                self.synced[path].pushed = True
            if same(here[path], there.get(path)):
                result = path in self.results
                self.synced[path].sent |= path in sends and not result
                self.synced[path].named = is_ignored(path) and not result
        return verdict

    def pull(self, paths: list[str], force: bool) -> Verdict:
        here, there = self.trees["here"], self.trees["there"]
        asked = {p for p in there if any(within(p, top) or inside(top, p) for top in paths)}
        verdict = Verdict()
        for path in self._judge("there", in_order(asked), force, verdict):
            if is_folder(here.get(path)) and not force:
                verdict.conflict.add(path)  # since pull removes nothing
                continue
            if path not in here and not (path in self.synced and self.synced[path].sent):
                self.results.add(path)
            self._send("there", path, force)
        left_alone = verdict.conflict | verdict.kept
        for path in list(self.synced):
            looked_at = any(within(path, top) for top in paths)
            if looked_at and not left_alone.intersection(parents(path)):
                if path not in here and path not in there:
                    del self.synced[path]
        return verdict

    def restore(self, top: str) -> None:
        here = self.trees["here"]
        chosen: Tree = {}
        for path, node in reversed(self.restorable):
            if within(path, top) and not any(within(path, p) or within(p, path) for p in chosen):
                chosen[path] = node
        for path, node in chosen.items():
            for parent in parents(path):
                if not is_folder(here.get(parent)):
                    self._discard("here", parent)
                    here[parent] = Node("folder", mode=0o777 & ~UMASK)
            self._discard("here", path)
            here[path] = replace(node, mode=node.mode & ~UMASK)

    def _project(self, paths: list[str]) -> tuple[list[str], list[str]]:
        """What a push of these paths covers: those that are here, and those that no longer are."""
        here = self.trees["here"]
        present, gone = set(), set()
        for path in here.keys() | self.synced.keys():
            node, past = here.get(path), self.synced.get(path)
            covered = not paths or any(within(path, top) for top in paths)
            if not covered:
                if is_folder(node) and any(inside(top, path) for top in paths):
                    present |= {path} - self.results
            elif node and not is_ignored(path, paths):
                if path not in self.results or any(
                    within(path, top) for top in self.results.intersection(paths)
                ):
                    present.add(path)
                elif past:
                    past.pushed = False
            elif past and past.named:
                if node and node.kind == past.node.kind != "folder":
                    present.add(path)
            elif past and (past.sent or past.pushed):
                if is_ignored(path, paths):
                    past.pushed = False
                else:
                    gone.add(path)
        present |= {p for path in present | gone for p in parents(path) if is_folder(here.get(p))}
        if not paths:
            self.results = {p for p in self.results if p in here or is_ignored(p)}
        return in_order(present), in_order(gone)

    def _judge(self, source: Side, paths: list[str], force: bool, verdict: Verdict) -> list[str]:
        """The table. Returns the paths to send."""
        sends = []
        for path in paths:
            ours, theirs = self.trees[source][path], self.trees[OTHER[source]].get(path)
            if (verdict.conflict | verdict.kept).intersection(parents(path)):
                continue
            if same(ours, theirs):
                self._agree(source, path, None)
            elif theirs is None or self._is_synced(path, OTHER[source]) or force:
                sends.append(path)
            elif self._is_synced(path, source) and not is_folder(ours):
                verdict.kept.add(path)
            else:
                verdict.conflict.add(path)
        return sends

    def _pair(self, sends: list[str], removals: list[str]) -> dict[str, str]:
        """For each file that was moved, where from."""
        here, there = self.trees["here"], self.trees["there"]
        moves: dict[str, str] = {}
        for path in sends:
            if here[path].kind == "file" and not is_folder(there.get(path)):
                for old in removals:
                    if same(there[old], here[path]) and old not in moves.values():
                        moves.setdefault(path, old)
        return moves

    def _too_many(self, count: int) -> bool:
        pushed = sum(past.sent and not is_folder(past.node) for past in self.synced.values())
        today = self.removed_today + count
        return today > 10 and today * 2 > pushed + self.removed_today

    def _send(
        self, source: Side, path: str, force: bool, moved: tuple[Node, Synced] | None = None
    ) -> None:
        target = OTHER[source]
        ours, theirs = self.trees[source][path], self.trees[target].get(path)
        past = self.synced.get(path)
        by_its_maker = self._is_synced(path, target) and past.maker == source
        if is_folder(theirs) and force:
            self.synced = {p: s for p, s in self.synced.items() if not inside(p, path)}
        if not by_its_maker or is_folder(ours) or is_folder(theirs):
            self._discard(target, path)
        elif theirs:
            self.restorable.append((path, theirs))

        # The target's mode stands, but for the bits that changed on the source.
        old, history = moved or (theirs, past)
        known = old and history and old.kind == history.node.kind == ours.kind
        stands = known and history.modes[source] == ours.mode
        if known:
            mode = with_bits(old.mode, ours.mode, history.modes[source] ^ ours.mode)
        elif old and old.kind == ours.kind == "file":
            mode = with_bits(old.mode, ours.mode, (old.mode ^ ours.mode) & ~(ours.mode & 0o66))
        else:
            mode = ours.mode & ~UMASK
        self.trees[target][path] = replace(ours, mode=mode)
        modes = dict(history.modes) if stands else self._modes(path)
        now = self._record(path, source)
        now.modes = modes
        if moved:
            now.maker = history.maker

    def _agree(self, source: Side, path: str, maker: Side | None) -> None:
        ours, past = self.trees[source][path], self.synced.get(path)
        known = past is not None and past.node.kind == ours.kind
        if not (known and past.modes[source] == ours.mode):
            if known:
                theirs = self.trees[OTHER[source]][path]
                mode = with_bits(theirs.mode, ours.mode, past.modes[source] ^ ours.mode)
                self.trees[OTHER[source]][path] = replace(ours, mode=mode)
            self._record(path, maker).modes = self._modes(path)
        self._record(path, maker)

    def _record(self, path: str, maker: Side | None) -> Synced:
        node = self.trees["here"][path]
        past = self.synced.setdefault(path, Synced(node, {}, maker))
        if not same(past.node, node):
            past.node, past.maker = node, maker
        past.held = False
        return past

    def _modes(self, path: str) -> dict[Side, int]:
        return {side: tree[path].mode for side, tree in self.trees.items()}

    def _is_synced(self, path: str, side: Side) -> bool:
        return path in self.synced and same(self.synced[path].node, self.trees[side].get(path))

    def _holds_anything(self, side: Side, folder: str) -> bool:
        return any(inside(path, folder) for path in self.trees[side])

    def _discard(self, side: Side, top: str) -> None:
        tree = self.trees[side]
        for path in [path for path in tree if within(path, top)]:
            if not is_folder(node := tree.pop(path)):
                self.trash.append((side, path, node))
                self.restorable.append((path, node))
