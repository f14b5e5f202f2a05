"""One seeded story of a student's day: git, ignored data, links, a second machine and queued jobs.

It predicts nothing. After each command it asks promises.py whether a promise was broken.
"""

import os
import random
import shlex
import shutil
from collections.abc import Callable
from pathlib import Path

from harness import Laptop, Project

from . import disk
from .promises import CHECKS, MISTYPED, Promises, offers
from .fake_slurm import Queue
from .rules import below, within
from .witness import FILES, FOLDERS, SCRIPT, Checkout, Command, Place

IGNORABLE = ["data", "out", "my cfg.yaml", "src/util.py"]


class Broken(AssertionError):
    def __init__(self, check: str, step: int, lines: list[str]) -> None:
        super().__init__("\n".join(lines))
        self.check, self.step = check, step


class Stage:
    """What stories share: two machines with a login each, the cluster and its queue."""

    def __init__(self, project: Project, desktop: Laptop) -> None:
        self.queue = Queue(project.cluster)
        self.cluster = Place("cluster", project.remote)
        self.machines = {
            laptop: Place(name, laptop.project)
            for name, laptop in (("laptop", project.laptop), ("desktop", desktop))
        }
        self.empty_git = project.laptop.home / "empty/.git"
        project.laptop.sh("git init -q -b main --template= ~/empty")
        self._from_init = {path for laptop in self.machines for path in self._state(laptop.project)}
        self._from_init -= {laptop.project / ".ccsync/remotes" for laptop in self.machines}
        self.checks = os.environ.get("CCSYNC_CHECKS", ",".join(CHECKS)).split(",")
        assert set(self.checks) <= set(CHECKS), f"CCSYNC_CHECKS takes some of {CHECKS}"

    @staticmethod
    def _state(root: Path) -> list[Path]:
        return [*root.iterdir(), *(root / ".ccsync").iterdir()]

    def clear(self) -> None:
        for place in self.machines.values():
            for path in {place.disk, *self._state(place.root)} - self._from_init:
                disk.remove(path)
        disk.remove(self.cluster.disk)
        disk.remove(self.cluster.root)
        self.cluster.root.mkdir()
        self.queue.reset()

    def play(self, seed: int) -> None:
        """A story that breaks a promise is told again without each step that it does not need."""
        steps = list(range(random.Random(seed).randint(6, 16)))
        if not (broken := self._try(seed, steps)):
            return
        steps = [step for step in steps if step <= broken.step]
        for step in reversed(steps):
            fewer = [other for other in steps if other != step]
            if (still := self._try(seed, fewer)) and still.check == broken.check:
                steps, broken = fewer, still
        raise broken

    def _try(self, seed: int, steps: list[int]) -> Broken | None:
        self.clear()
        try:
            Story(self, seed).play(steps)
        except Broken as broken:
            return broken
        return None


class Story:
    def __init__(self, stage: Stage, seed: int) -> None:
        self.stage, self.seed = stage, seed
        self.cluster, self.queue = stage.cluster, stage.queue
        self.random = random.Random(f"{seed}")
        self.promises = Promises(stage.queue, stage.cluster.root)
        self.user, self.other = (Checkout(*machine) for machine in stage.machines.items())
        self.lines: list[str] = []
        self.versions = self.step = 0
        # Each story has few themes and few files, so that its steps bear on each other.
        self.has_git, self.has_links, self.has_jobs = (self.chance(p) for p in (0.4, 0.4, 0.4))
        self.has_desktop = self.has_git and self.chance(0.6)
        self.files = self.random.sample(FILES, self.random.randint(3, 6))

    def play(self, steps: list[int]) -> None:
        self.begin()
        for step in steps:
            self.step, self.random = step, random.Random(f"{self.seed} {step}")
            self.choose_step()()
        self.random = random.Random(f"{self.seed} end")
        self.get_through(["push"])

    def begin(self) -> None:
        here = self.user.place
        for user in (self.user, self.other):
            (user.place.root / SCRIPT).write_text("#!/bin/sh\n")
            if self.has_git:
                shutil.copytree(self.stage.empty_git, user.place.root / ".git")
        self.set_ignored([top for top in IGNORABLE[:2] if self.chance(0.6)])
        if self.has_links:
            self.link(self.random.choice([here, self.cluster]))
        inherited = self.chance(0.2)  # the code is on the cluster first
        for path in self.files:
            if self.chance(0.8):
                self.write(self.cluster if inherited or within(path, "out") else here, path)
        if self.has_git and self.chance(0.7):
            self.commit()
        if self.chance(0.8):
            self.run("pull", ".") if inherited else self.run("push")

    def choose_step(self) -> Callable[[], None]:
        here, there = self.user.place, self.cluster
        weights = {
            lambda: self.write(here): 20, lambda: self.write(there): 7,
            lambda: self.remove(here): 7, lambda: self.remove(there): 2,
            lambda: self.chmod(here): 3, lambda: self.chmod(there): 3,
            lambda: self.link(here): 2 * self.has_links, lambda: self.link(there): 2 * self.has_links,
            self.copy_or_move: 6, self.toggle_ignored: 4,
            self.commit: 3 * self.has_git, self.change_machine: 9 * self.has_desktop,
            self.submit: 10 * self.has_jobs, self.advance_job: 4 * self.has_jobs,
            self.change_login: 3 * self.has_jobs, self.keep_private: 2, self.keep_removed: 3,
            self.push: 9, self.push_paths: 6, self.settle: 5, self.pull: 8, self.restore: 1,
            lambda: self.run("status"): 1, self.mistype: 1,
        }  # fmt: skip
        return self.random.choices(list(weights), list(weights.values()))[0]

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def some_path(self, files: list[str], folder_share: float) -> str:
        path = self.random.choice(files)
        return path.partition("/")[0] if self.chance(folder_share) else path

    def existing(self, place: Place) -> list[str]:
        return [path for path in place.look().files if path in FILES]

    # ---- What people and jobs do ----

    def tell(self, place: Place, what: str) -> None:
        self.lines.append(f"{place.name}: {what}")

    def make_room(self, place: Place, path: str) -> Path:
        top = place.root / path.partition("/")[0]
        if top.is_symlink() and not top.exists():
            top.unlink()
            self.tell(place, f"remove the link {top.name}")
        (place.root / path).parent.mkdir(parents=True, exist_ok=True)
        return place.root / path

    def write(self, place: Place, path: str | None = None) -> None:
        path = path or self.random.choice(self.files)
        self.versions += 1
        version = f"v{self.versions:03}"
        self.make_room(place, path).write_text(version.ljust(self.random.choice([6, 6, 7, 5000])))
        self.tell(place, f"write {version} to {path}")

    def remove(self, place: Place) -> None:
        if files := self.existing(place):
            disk.remove(place.root / (path := self.some_path(files, 0.3)))
            self.tell(place, f"remove {path}")

    def set_mode(self, place: Place, path: str, modes: list[int]) -> None:
        (place.root / path).chmod(mode := self.random.choice(modes))
        self.tell(place, f"chmod {mode:o} {path}")

    def chmod(self, place: Place) -> None:
        if files := self.existing(place):
            self.set_mode(place, self.random.choice(files), [0o600, 0o640, 0o644, 0o755])

    def on_both_sides(self) -> list[str]:
        there = self.existing(self.cluster)
        return [path for path in self.existing(self.user.place) if path in there]

    def keep_private(self) -> None:
        """A file is closed to others on the cluster, and then changed here."""
        if files := self.on_both_sides():
            here, path = self.user.place, self.random.choice(files)
            self.set_mode(self.cluster, path, [0o600, 0o640])
            self.write(here, path) if self.chance(0.4) else self.set_mode(here, path, [0o755])

    def copy_or_move(self, old: str | None = None) -> None:
        here = self.user.place
        if files := self.existing(here):
            old = old or self.random.choice(files)
            new = self.random.choice([path for path in FILES if path != old])
            action = self.random.choice([shutil.copy, shutil.move])
            action(here.root / old, self.make_room(here, new))
            self.tell(here, f"{action.__name__} {old} to {new}")

    def link(self, place: Place) -> None:
        """Moves a folder to the machine's other disk, and links it back."""
        folder = place.root / self.random.choice(FOLDERS[1:])
        if not folder.is_symlink():
            target = place.disk / f"{folder.name}{len(self.lines)}"
            place.disk.mkdir(exist_ok=True)
            folder.rename(target) if folder.exists() else target.mkdir()
            folder.symlink_to(os.path.relpath(target, place.root))
            self.tell(place, f"move {folder.name} to another disk, and link it back")

    def set_ignored(self, paths: list[str]) -> None:
        (self.user.place.root / ".gitignore").write_text("".join(f"/{path}\n" for path in paths))
        self.tell(self.user.place, f"git ignores {paths}")

    def toggle_ignored(self) -> None:
        here, toggled = self.user.place.look(), self.random.choice(IGNORABLE)
        rules = here.content(".gitignore") or ""
        self.set_ignored([path for path in IGNORABLE if (f"/{path}\n" in rules) != (path == toggled)])

    def git(self, script: str) -> None:
        listed = self.user.laptop.sh(f"{script}; exec git ls-files -z").stdout
        self.user.tracked = set(listed.split("\0"))

    def commit(self) -> None:
        """All but the links, which would lead nowhere on the other machine."""
        links = self.user.place.look().links
        paths = shlex.join([*links, ".ccsync"])
        untrack = f"git rm -rqf --cached --ignore-unmatch {paths}; " * bool(links)
        self.git(f"git add -A; {untrack}git -c maintenance.auto=0 commit -qm work --allow-empty")
        self.tell(self.user.place, "git commit")

    def change_machine(self) -> None:
        """Mostly, the work is committed on one machine and checked out on the other."""
        with_git = self.chance(0.8) or not self.other.tracked
        if with_git:
            self.commit()
        self.user, self.other = self.other, self.user
        if with_git:
            fetch = f"git -c maintenance.auto=0 fetch -q {self.other.place.root} main"
            self.git(f"{fetch}; git reset -q --hard FETCH_HEAD")
            self.tell(self.user.place, f"git takes the {self.other.place.name}'s commit")

    def advance_job(self) -> None:
        steps = [(job, "RUNNING") for job in self.queue.jobs("PENDING")]
        steps += [(job, "COMPLETED") for job in self.queue.jobs("RUNNING")]
        if steps:
            job, state = self.random.choice(steps)
            self.queue.set_state(job, state)
            self.tell(self.cluster, f"job {job} is {state}")

    def change_login(self) -> None:
        self.queue.set_login(self.random.choice(["0022", "0027"]), f"value{len(self.lines)}")
        self.tell(self.cluster, f"a login now sets {self.queue.login}")

    # ---- What they ask of ccsync ----

    def flags(self, **shares: float) -> list[str]:
        spelled = {"q": "-q", "force": "--force", "update": "--update-jobs"}
        return [spelled[name] for name, share in shares.items() if self.chance(share)]

    def push(self) -> None:
        self.ask(["push", *self.flags(q=0.3, force=0.15, update=0.1 * self.has_jobs)])

    def push_paths(self) -> None:
        """Not what lies behind a link that was sent as a link, which a push refuses."""
        links = self.user.place.look().links.items() & self.user.sent_links
        if files := [path for path in self.existing(self.user.place) if not below(path, dict(links))]:
            self.ask(["push", *self.flags(force=0.1), self.some_path(files, 0.6)])

    def settle(self) -> None:
        pushed = sorted(self.user.pushed.intersection(self.existing(self.cluster)) - self.user.given_up)
        paths = [self.some_path(pushed, 0.4)] if pushed and self.chance(0.5) else []
        self.ask(["push", self.random.choice(["--keep", "--keep", "--delete"]), *paths])

    def keep_removed(self) -> None:
        """A file is left to the cluster, though its content may stay here under another name."""
        if files := self.on_both_sides():
            self.copy_or_move(path := self.random.choice(files))
            disk.remove(self.user.place.root / path)
            self.tell(self.user.place, f"remove {path}")
            self.ask(["push", "--keep"])

    def submit(self) -> None:
        self.ask(["submit", *self.flags(update=0.1), SCRIPT])

    def pull(self) -> None:
        files = self.existing(self.cluster)
        path = self.some_path(files, 0.6) if files and self.chance(0.8) else "."
        self.ask(["pull", *self.flags(force=0.15), path])

    def restore(self) -> None:
        if paths := [lost.path for lost in self.promises.lost if lost.checkout is self.user]:
            self.run("restore", self.random.choice(paths))

    def mistype(self) -> None:
        name, place = self.random.choice([("push", self.user.place), ("pull", self.cluster)])
        if files := self.existing(place):
            self.run(name, self.some_path(files, 0.5), self.random.choice(MISTYPED))

    def ask(self, words: list[str]) -> None:
        self.get_through(words) if self.chance(0.5) else self.run(*words)

    def get_through(self, words: list[str], waiting: tuple[list[str], ...] = ()) -> None:
        """Pastes one of the commands that each stop offers, and tries again.

        A pasted command may meet a stop of its own, as when it settles a conflict while a job is
        queued. `waiting` holds the commands that led here. None may be offered a second time.
        """
        pasted = [*waiting, words] if waiting else []
        while (command := self.run(*words)).result.returncode == 3 and (ways := offers(command)):
            if any(way in pasted for way in ways):
                self.expect("stops_have_a_way_out", command, ["what was pasted did not end the stop"])
                return
            pasted.append(self.random.choice(ways))
            self.get_through(pasted[-1], (*waiting, words))
            if waiting and set(words) <= set(pasted[-1]):
                return  # that was this command again, with one more option

    def run(self, *words: str) -> Command:
        user = self.user
        before = user.place.look(), self.cluster.look()
        result = user.laptop.run(*words, status=None)
        command = Command(list(words), result, *before, user.place.look(), self.cluster.look())
        self.tell(user.place, f"ccsync {shlex.join(words)} [exit {result.returncode}]")
        user.note_request(command)
        for check in self.stage.checks:
            self.expect(check, command, list(getattr(self.promises, f"check_{check}")(user, command)))
        user.note_outcome(command)
        return command

    def expect(self, check: str, command: Command, problems: list[str]) -> None:
        if problems and check in self.stage.checks:
            raise Broken(check, self.step, [*self.lines, command.said, f"{check}:", *problems])
