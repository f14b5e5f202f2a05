"""What docs/reference/sync.md promises, over dictionaries. It knows no stamps, hashes, rounds or journals."""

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
    joined: bool = False  # a named folder, which is part of the project
    ignored: bool = False  # it was in the project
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


def below(path: str, tops: Iterable[str]) -> bool:
    return any(within(path, top) for top in tops)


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
        named = [] if delete or keep else paths
        verdict = Verdict()
        present, gone, unwanted = self._project(paths, delete, keep, verdict)
        edited = [p for p in present if self._is_edited_result(p)]
        skipped = {p for p in present if self._must_be_named(p, named)}
        present = [p for p in present if not skipped.intersection([p, *parents(p)])]
        verdict.conflict = {p for p in skipped if here[p].content.startswith("/")}
        sends = self._judge("here", present, force, verdict)
        left_alone = verdict.conflict | verdict.kept | skipped
        gone = [p for p in gone if not left_alone.intersection(parents(p))]
        removable = [p for p in gone if self.synced[p].sent or p in unwanted]
        removals = [] if keep else [p for p in removable if self._is_synced(p, "there")]
        files = [p for p in removals if not is_folder(there[p])]
        if not delete:
            verdict.held = {p for p in files if self.synced[p].held or self.synced[p].named}
        moves = self._pair(sends, [p for p in removals if p not in verdict.held])
        going = [p for p in files if p not in moves.values() and not self.synced[p].named]
        if not delete and set(going) - verdict.held and self._too_many(len(going)):
            verdict.held, moves = set(files), {}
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
                self.synced[path].pushed, self.synced[path].ignored = True, False
            if path in verdict.kept and is_ignored(path):
                self.synced[path].named |= path in named or not self._is_result(path)
            if same(here[path], there.get(path)):
                past = self.synced[path]
                past.sent |= path in sends or (path in edited and path not in named)
                by_itself = not is_folder(here[path]) and (path in named or past.named)
                past.named = is_ignored(path) and (by_itself or not self._is_result(path))
                past.joined = is_ignored(path) and is_folder(here[path]) and (past.joined or path in named)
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
                    self.results.discard(path)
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

    def _project(
        self, paths: list[str], delete: bool, keep: bool, verdict: Verdict
    ) -> tuple[list[str], list[str], set[str]]:
        """What a push covers: those that are here, those that are to go, and the ignored of those."""
        here = self.trees["here"]
        named = [] if delete or keep else paths
        known = [top for top in paths if top in self.synced]
        ending = [top for top in known if keep and (self.synced[top].named or self.synced[top].joined)]
        joined = [p for p, past in self.synced.items() if past.joined and not below(p, ending)]
        tops = named + [p for p in joined if not named or below(p, named)]
        released = [p for p in known if not named and is_ignored(p)]
        released = [p for p in released if not (p in here and below(p, joined))]
        present, gone, unwanted = set(), set(), set()
        for path in in_order(here.keys() | self.synced.keys()):
            node, past = here.get(path), self.synced.get(path)
            if paths and not below(path, paths):
                on_the_way = [top for top in paths if inside(top, path)]
                lifting = [t for t in tops if below(t, on_the_way) or any(within(p, t) for p in on_the_way)]
                if is_folder(node) and on_the_way and not is_ignored(path, lifting):
                    present |= set() if self._is_result(path) else {path}
            elif node and not is_ignored(path, tops):
                named_result = below(path, self.results.intersection(named))
                was_folder = node.kind == "file" and past and is_folder(past.node)
                if not self._is_result(path) or named_result or was_folder or self._is_edited_result(path):
                    present.add(path)
                elif past:
                    past.pushed = past.ignored = False
                    if same(node, past.node) and not is_folder(node) and path in self.trees["there"]:
                        verdict.kept |= set() if self._is_synced(path, "there") else {path}
            elif not past:
                continue
            elif not (past.sent or past.pushed or past.named or past.joined or past.ignored):
                if delete and path in released and not is_folder(past.node) and not self._is_result(path):
                    unwanted.add(path)
            elif not node and (past.named or past.joined) and below(path, joined):
                gone.add(path)
            elif below(path, released) and delete:
                unwanted.add(path)
            elif below(path, released):
                past.sent = past.named = past.pushed = past.held = past.joined = past.ignored = False
                if not node:
                    del self.synced[path]
            elif past.named or past.joined:
                if node and not is_folder(node) and not is_folder(past.node):
                    present.add(path)
            elif is_ignored(path):
                past.pushed, past.ignored = False, True
            else:
                gone.add(path)
        present |= {p for path in present | gone for p in parents(path) if is_folder(here.get(p))}
        if not paths:
            self.results = {p for p in self.results if p in here or is_ignored(p)}
        return in_order(present - unwanted), in_order(gone | unwanted), unwanted

    def _is_result(self, path: str) -> bool:
        return path in self.results and not (path in self.synced and self.synced[path].sent)

    def _is_edited_result(self, path: str) -> bool:
        node, past = self.trees["here"][path], self.synced.get(path)
        if not (self._is_result(path) and past and node.kind == past.node.kind != "folder"):
            return False
        return not same(node, past.node) or bool((node.mode ^ past.modes["here"]) & 0o100)

    def _must_be_named(self, path: str, named: list[str]) -> bool:
        """A link never replaces what was sent by name, unless it is named itself."""
        node, past = self.trees["here"][path], self.synced.get(path)
        replaces = past and past.named and node.kind == "link" != past.node.kind
        return bool(replaces) and not below(path, named) and not same(node, self.trees["there"].get(path))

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
        past.joined &= is_folder(node)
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
