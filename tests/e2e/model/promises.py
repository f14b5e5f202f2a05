"""What ccsync promises its user, as checks on each command of a story. They know none of its rules.

Each `check_` method yields the ways in which a command broke one promise.
"""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .fake_slurm import Queue
from .rules import below
from .witness import Checkout, Command, View, read_file


@dataclass(frozen=True)
class Lost:
    """A version that a command replaced or removed."""

    checkout: Checkout
    side: str
    path: str
    content: str
    lasting: bool  # or else only the newest of its path is owed


def offers(command: Command) -> list[list[str]]:
    """The commands that a message suggests as a way out, split as a shell would."""
    stops = re.sub(r"(?m)^(left out:.*|for an edit that was kept:(\n  .*)*)", "", command.said)
    found = [shlex.split(text) for text in re.findall(r"`ccsync ([^`]+)`", stops)]
    found = [words for words in found if "--snapshot" not in words]  # it runs in another folder
    found = [words for words in found if "from-cluster" not in words]  # it only fetches a copy
    return [words for words in found if words[0] in ("push", "pull", "submit", "cancel")]


class Promises:
    def __init__(self, queue: Queue, destination: Path) -> None:
        self.queue, self.destination = queue, destination
        self.submitted: dict[str, set[str]] = {}  # each job's files, until it may have new ones
        self.lost: list[Lost] = []
        self.delivered: set[tuple[str, str, str]] = set()  # the place, the path and the content

    # ---- What you see is what runs ----

    def check_edits_arrive(self, user: Checkout, command: Command) -> Iterator[str]:
        """After a push that exits 0, the cluster has each of the user's edits and new files."""
        if command.pushes and command.succeeded and not (command.settles and command.paths):
            yield from (f"{path} is unsent" for path in unsent(user, command) if command.covers(path))

    def check_removals_arrive(self, user: Checkout, command: Command) -> Iterator[str]:
        """After a push that exits 0, a job does not find a pushed file that the user removed."""
        if command.pushes and command.succeeded and not command.paths:
            for path in user.pushed - user.given_up - command.here.files.keys():
                file = command.there.files.get(path)
                unchanged = file and (file.content, file.place) == (user.agreed[path], user.put[path])
                if unchanged and user.is_wanted(path, command.here):
                    yield f"{path} is still on the cluster"

    def check_cluster_edits_are_named(self, user: Checkout, command: Command) -> Iterator[str]:
        """A push that exits 0 names each project file that the cluster has edited, also with -q."""
        if command.pushes and command.succeeded and not command.paths:
            for path in differing(user, command):
                if path in command.there.files and is_project_file(user, path, command.here):
                    if path not in command.said:
                        yield f"{path} differs on the cluster, and is not named"

    def check_up_to_date_is_true(self, user: Checkout, command: Command) -> Iterator[str]:
        """Neither push nor status says "up to date" while an edit waits unsent."""
        if command.name != "pull" and "up to date" in command.said.lower():
            yield from (f"{path} is unsent" for path in unsent(user, command))

    def check_queued_jobs_keep_their_code(self, user: Checkout, command: Command) -> Iterator[str]:
        """No command changes a file under a job that has yet to start, unless the user allows it."""
        for job in self.queue.jobs("PENDING"):
            if "--update-jobs" in command.flags:
                self.submitted.pop(job, None)
            for path in self.submitted.get(job, ()):
                if path in command.there_before.files and command.changed_there(path):
                    yield f"{path} changed while job {job} was queued"
        if command.name == "submit" and command.succeeded:
            files = command.here.files.keys() & command.there.files.keys()
            self.submitted[command.result.stdout.strip()] = files

    # ---- A job is the same as one submitted by hand ----

    def check_jobs_get_a_fresh_login(self, user: Checkout, command: Command) -> Iterator[str]:
        """sbatch inherits the umask and the variables that a login would have now."""
        if command.name == "submit" and command.succeeded:
            if (found := self.queue.inherited(command.result.stdout.strip())) != self.queue.login:
                yield f"the job has {found}, and a login has {self.queue.login}"

    # ---- Nothing is destroyed ----

    def check_all_can_be_restored(self, user: Checkout, command: Command) -> Iterator[str]:
        """`restore` offers what was replaced or removed, for as long as the story lasts."""
        count = len(self.lost)
        self._note_losses(user, command, "local", command.here_before, command.here)
        self._note_losses(user, command, "remote", command.there_before, command.there)
        if len(self.lost) == count:
            return
        listed = user.laptop.run("restore", "--json").json()["trash"]
        roots = {"local": user.place.root, "remote": self.destination}
        offered = {
            (version["side"], version["path"], file.content)
            for version in listed
            if (file := read_file(str(roots[version["side"]] / version["stored_as"])))
        }
        newest = {(lost.side, lost.path): lost for lost in self.lost}
        for lost in self.lost:
            if lost.checkout is user and (lost.lasting or newest[lost.side, lost.path] is lost):
                if (lost.side, lost.path, lost.content) not in offered:
                    yield f"{lost.content[:4]} of the {lost.side} {lost.path} cannot be restored"

    def _note_losses(self, user: Checkout, command: Command, side: str, old: View, new: View) -> None:
        place = user.place.name if side == "local" else side
        arrived = {
            (place, path, file.content)
            for path, file in new.files.items()
            if file.content != old.content(path)
        }
        for path, file in old.files.items():
            if file.content == new.content(path) or file == read_file(file.place):
                continue
            if path not in new.files and any(file.content == content for _, _, content in arrived):
                continue  # it was moved
            # Only what the same kind of command delivered, and now replaces, is short-lived.
            superseded = path in new.files and (place, path, file.content) in self.delivered
            lasting = command.name == "restore" or not superseded
            self.lost.append(Lost(user, side, path, file.content, lasting))
        self.delivered |= arrived if command.name != "restore" else set()

    def check_what_is_kept_stays(self, user: Checkout, command: Command) -> Iterator[str]:
        """What `--keep` left to the cluster is not changed, moved or removed."""
        yield from (f"{path} was touched" for path in user.kept if command.changed_there(path))

    # ---- Access never widens ----

    def check_access_never_widens(self, user: Checkout, command: Command) -> Iterator[str]:
        """Others may newly read a file on the cluster only if the user opened it to them here."""
        for path, old in command.there_before.files.items():
            if (new := command.there.files.get(path)) and new.place == old.place:
                ours = command.here.files.get(path)
                opened = ours.mode & user.lacked.get(path, 0) if ours else 0
                for moved in command.there_before.files.values():  # as open as it was there
                    opened |= moved.mode if moved.content == new.content else 0
                if new.mode & ~old.mode & ~opened & 0o044:
                    yield f"{path} went from {old.mode:o} to {new.mode:o}"

    # ---- Every stop has a way out ----

    def check_stops_have_a_way_out(self, user: Checkout, command: Command) -> Iterator[str]:
        """A push or pull succeeds or exits 3, and then offers a command. The story pastes those."""
        if command.name in ("push", "pull", "submit") and not is_mistyped(command):
            if not command.succeeded and not (command.result.returncode == 3 and offers(command)):
                yield "it offers no way out"

    def check_a_wrong_command_does_nothing(self, user: Checkout, command: Command) -> Iterator[str]:
        """A command with one bad path among good ones fails, and changes neither side."""
        if is_mistyped(command):
            same = (command.here, command.there) == (command.here_before, command.there_before)
            if command.succeeded or not same:
                yield "it went ahead"


CHECKS = [name.removeprefix("check_") for name in vars(Promises) if name.startswith("check_")]
MISTYPED = ["no-such-file", "cluster:scratch/"]


def is_mistyped(command: Command) -> bool:
    return any(path in MISTYPED for path in command.paths)


def is_project_file(user: Checkout, path: str, here: View) -> bool:
    """Git sees it, or it was named, or it was synced through a link that git does not ignore."""
    synced = path in user.pushed | user.pulled and not user.is_ignored(path, here)
    return user.is_wanted(path, here) or synced


def differing(user: Checkout, command: Command) -> list[str]:
    """The user's files that a job would not find as they are here, but for what the user chose."""
    here, there = command.here, command.there
    sent_as_links = [top for top, target in here.links.items() if there.links.get(top) == target]
    return [
        path
        for path, file in here.files.items()
        if file.content != there.content(path)
        and path not in user.given_up
        and not below(path, sent_as_links)
    ]


def unsent(user: Checkout, command: Command) -> Iterator[str]:
    for path in differing(user, command):
        edited = command.here.content(path) != user.agreed.get(path)
        on_the_cluster = path in command.there.files
        if is_project_file(user, path, command.here):
            is_result = path in user.pulled and path not in user.tracked
            if edited or not (on_the_cluster or is_result):
                yield path
        elif edited and on_the_cluster and path in user.pushed:
            yield path  # it has become ignored, and a job would read the old version
