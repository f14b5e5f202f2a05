"""What a user can see and remember: the files on each side, what was typed, and what it printed.

Nothing here predicts what a command will do, and nothing reads ccsync's own state.
"""

import os
from dataclasses import dataclass, field
from pathlib import Path

from harness import Laptop, Result

from .rules import below, within

SCRIPT = "job.sh"
FOLDERS = ["src", "data", "out"]
# No name is part of another, so a message that holds one means that one.
FILES = [
    "run.py", "my cfg.yaml", "src/net.py", "src/util.py", "data/a.csv", "data/b.csv",
    "data/sub/c.csv", "out/best.pt", "out/plot.R",
]  # fmt: skip


@dataclass(frozen=True)
class File:
    content: str
    mode: int
    place: str  # where it really lies


@dataclass
class Place:
    """A project's folder on one machine."""

    name: str
    root: Path

    @property
    def disk(self) -> Path:
        """Where its links lead. They are relative, so on another machine they lead nowhere."""
        return self.root.with_name(f"{self.name}-disk")

    def look(self) -> "View":
        view = View()
        for folder in FOLDERS:
            if os.path.islink(link := f"{self.root}/{folder}"):
                view.links[folder] = os.readlink(link)
        for path in (*FILES, ".gitignore"):
            top, slash, rest = path.partition("/")
            if file := read_file(f"{self.root}/{view.links.get(top, top)}{slash}{rest}"):
                view.files[path] = file
        return view


@dataclass
class View:
    """What a program would find if it opened each path."""

    files: dict[str, File] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)

    def content(self, path: str) -> str | None:
        return self.files[path].content if path in self.files else None


def read_file(place: str) -> File | None:
    try:
        with open(place, "rb", buffering=0) as file:
            return File(file.read().decode(), os.fstat(file.fileno()).st_mode & 0o777, place)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


@dataclass
class Command:
    """One run of ccsync, with both sides as they were before and after it."""

    words: list[str]
    result: Result
    here_before: View
    there_before: View
    here: View
    there: View

    def __post_init__(self) -> None:
        self.name, *rest = self.words
        self.flags = {word for word in rest if word.startswith("-")}
        self.paths = [word for word in rest if word not in self.flags and word != SCRIPT]
        self.said = self.result.stdout + self.result.stderr
        self.succeeded = self.result.returncode == 0
        self.pushes = self.name in ("push", "submit")
        self.settles = bool(self.flags & {"--keep", "--delete"})

    def covers(self, path: str) -> bool:
        return not self.paths or below(path, self.paths)

    def changed_there(self, path: str) -> bool:
        return self.there.content(path) != self.there_before.content(path)


class Checkout:
    """A user's copy of the project, and what that user knows of its past."""

    def __init__(self, laptop: Laptop, place: Place) -> None:
        self.laptop, self.place = laptop, place
        self.tracked: set[str] = set()
        self.agreed: dict[str, str] = {}  # what both sides held when they were last seen equal
        self.pushed: set[str] = set()  # a push wrote it on the cluster
        self.put: dict[str, str] = {}  # where
        self.pulled: set[str] = set()  # a pull made it here, and no push has sent it since
        self.named: set[str] = set()  # paths that git does not see, and that were named to push
        self.given_up: set[str] = set()  # left to the cluster by --keep or --delete
        self.kept: set[str] = set()  # those of them that must now stay as they are
        self.kept_as_removed: set[str] = set()
        self.sent_links: set[tuple[str, str]] = set()  # each with its target
        self.lacked: dict[str, int] = {}  # the mode bits that a path has been seen without

    def is_ignored(self, path: str, here: View) -> bool:
        rules = [line.lstrip("/") for line in (here.content(".gitignore") or "").splitlines()]
        return below(path, rules) and (path not in self.tracked or below(path, here.links))

    def git_sees(self, path: str, here: View) -> bool:
        return not self.is_ignored(path, here) and not below(path, here.links)

    def is_wanted(self, path: str, here: View) -> bool:
        """Whether the user has asked for this path on the cluster, by git's rules or by name."""
        return self.git_sees(path, here) or below(path, self.named)

    def note_request(self, command: Command) -> None:
        """Takes in what the user chose, before the command is judged."""
        here = command.here_before
        self._note_modes(here)
        self.named = {
            top
            for top in self.named
            if not self.git_sees(top, here) and any(within(path, top) for path in here.files)
        }
        if not command.pushes:
            return
        if command.settles:
            self._note_settling(command)
        elif command.paths:
            self.kept = {path for path in self.kept if not command.covers(path)}
            if command.succeeded:
                self.named |= {top for top in command.paths if not self.git_sees(top, here)}
                wanted = {path for path in here.files if self.is_wanted(path, here)}
                self.given_up -= {path for path in wanted if command.covers(path)}
        back = {path for path in here.files if self.is_wanted(path, here)}
        self.kept -= here.files.keys() & self.kept_as_removed  # it has been made again
        self.kept -= back | {path for path in self.kept if below(path, here.links)}
        self.given_up -= {path for path in back if self.git_sees(path, here)}

    def _note_settling(self, command: Command) -> None:
        here = command.here_before
        hidden = [top for top in command.paths if not self.git_sees(top, here)]
        chosen = {
            path
            for path in FILES
            if below(path, hidden) or (command.covers(path) and path not in here.files)
        }
        pending = {path for path in chosen if below(path, hidden) or self.is_wanted(path, here)}
        # A pushed file that was moved behind a link counts as removed, and the push says so.
        chosen |= {path for path in self.pushed if below(path, here.links) and path in command.said}
        self.kept_as_removed = self.kept_as_removed - chosen | chosen - here.files.keys()
        self.named = {top for top in self.named if not below(top, hidden)}
        if "--keep" in command.flags:
            self.given_up |= chosen
            self.kept |= pending & self.pushed if command.succeeded else set()
        else:
            self.given_up |= {path for path in chosen if below(path, hidden)}
            self.kept -= chosen

    def _note_modes(self, here: View) -> None:
        for path, file in here.files.items():
            self.lacked[path] = self.lacked.get(path, 0) | ~file.mode

    def note_outcome(self, command: Command) -> None:
        here, there = command.here, command.there
        self._note_modes(here)
        both = here.links.items() & there.links.items()
        self.sent_links |= both
        # A link that took a folder's place ends its files, also those that the cluster had removed.
        self.pushed -= {path for path in self.pushed if below(path, [top for top, _ in both])}
        for path in (*FILES, ".gitignore"):
            in_step = path in here.files and here.content(path) == there.content(path)
            if command.pushes and in_step and command.changed_there(path):
                self.pushed.add(path)
                self.put[path] = there.files[path].place
                self.pulled.discard(path)
            elif command.name == "pull" and in_step and path not in command.here_before.files:
                self.pulled |= {path} - self.pushed
            elif command.pushes and command.changed_there(path) and path not in there.files:
                self.pushed.discard(path)
            elif command.pushes and command.covers(path) and path not in here.files:
                if command.succeeded or there.content(path) != self.agreed.get(path):
                    self.pushed.discard(path)
            if in_step:
                self.agreed[path] = here.files[path].content
