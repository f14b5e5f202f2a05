"""The races that many rows share: a first transfer, and a transfer after a change."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import REPO

from .meter import Meter
from .race import HELPER, HOSTS, SFTP, Contender
from .site import Site

TEXT = ("-z", "")  # rsync's variants, the likely best first
BINARY = ("", "-z")
RCLONE = REPO / "build-rclone/bin/rclone"  # scripts/bench installs it

Fill = Callable[[Site, Path], object]
Command = Callable[[Path], list[str]]  # given the destination


def rsync(site: Site, source: object, target: object, *flags: str) -> list[str]:
    chosen = ["-rlt", "--exclude=.ccsync", *filter(None, flags)]
    return ["rsync", *chosen, "-e", site.ssh, f"{source}/", str(target)]


def tar_zstd(site: Site, source: Path, target: Path) -> list[str]:
    unpack = shlex.quote(f"mkdir {target} && zstd -dc | tar -C {target} -x")
    pack = f"tar -C {source} --exclude=.ccsync -c . | zstd -T0"
    return ["bash", "-o", "pipefail", "-c", f"{pack} | {site.ssh} peer {unpack}"]


def rclone(site: Site, source: Path, target: Path) -> list[str]:
    """It cannot use a ControlMaster, so it logs in for itself."""
    node, program = site.sftp_cluster, site.sandbox.workspace.bin / RCLONE.name
    assert program.exists(), "rclone is missing; scripts/bench needs micromamba to install it"
    return [
        str(program), "sync", "--config=", "--transfers=16", "--checkers=16", "--exclude=.ccsync/**",
        f"--sftp-host={node.address}", f"--sftp-port={node.port}", f"--sftp-user={node.user}",
        f"--sftp-key-file={site.laptop.key}", "--sftp-shell-type=none", "--sftp-disable-hashcheck",
        str(source), f":sftp:{target}",
    ]  # fmt: skip


def into_new_folder(
    site: Site,
    source: Path,
    command: Command,
    prepare: Callable[[Path], object] = lambda target: None,
    ignore: Sequence[str] = (),
) -> Callable[[Meter], None]:
    """A run that must copy `source` to a new place on the cluster."""

    def run(meter: Meter) -> None:
        target = site.new_remote()
        prepare(target)
        meter.command(command(target), source)
        site.check_same(source, target, *ignore)
        site.remove(target)

    return run


def first_push(
    site: Site,
    source: Path,
    variants: Sequence[str] = TEXT,
    flags: Sequence[str] = (),
    ignore: Sequence[str] = (),
) -> list[Contender]:
    """Every tool, each sending all of `source`. `flags` are rsync's; `ignore` is not to arrive."""
    fresh = partial(into_new_folder, site, source, ignore=ignore)

    def ours(tool: str) -> Contender:
        init = partial(site.init, source, host=HOSTS[tool])
        return Contender(tool, fresh(lambda target: ["ccsync", "push"], init))

    def with_rsync(variant: str) -> Contender:
        run = fresh(lambda target: rsync(site, source, f"peer:{target}", variant, *flags))
        return Contender("rsync", run, variant)

    return [
        ours(HELPER),
        ours(SFTP),
        *map(with_rsync, variants),
        Contender("tar+zstd", fresh(partial(tar_zstd, site, source))),
        Contender("rclone", fresh(partial(rclone, site, source))),
    ]


@dataclass
class Pushed:
    """A project that is on the cluster already, by `tool`."""

    site: Site
    local: Path
    remote: Path
    tool: str
    ignore: Sequence[str]

    def check(self) -> None:
        self.site.check_same(self.local, self.remote, *self.ignore)

    def ours(self, *args: str, before: str | None = None) -> Contender:
        """`ccsync ARGS`, by default push, after which both sides must be the same."""

        def run(meter: Meter) -> None:
            if before:
                self.site.sh(before, cwd=self.local)
            meter.command(["ccsync", *(args or ["push"])], self.local)
            self.check()

        return Contender(self.tool, run)

    def peer(self, tool: str, command: Command, variant: str = "", warm: bool = False) -> Contender:
        """A peer that keeps a copy of its own up to date. The copy is made without the link."""
        target = self.site.new_remote()
        self.site.mirror(self.local, target)
        if warm:
            self.site.sh(shlex.join(command(target)))

        def run(meter: Meter) -> None:
            meter.command(command(target), self.local)
            self.site.check_same(self.local, target, *self.ignore)

        return Contender(tool, run, variant)

    def rsyncs(self, variants: Sequence[str], *flags: str, host: str = "peer") -> list[Contender]:
        def command(variant: str, target: Path) -> list[str]:
            return rsync(self.site, self.local, f"{host}:{target}", variant, *flags)

        return [self.peer("rsync", partial(command, variant), variant) for variant in variants]


def pushed(
    site: Site, fill: Fill, tool: str = HELPER, ignore: Sequence[str] = (), shared: bool = False
) -> Pushed:
    """Fills a project and pushes it. A `shared` one also serves this site's later rows."""
    key = f"{fill} {tool}"
    project = site.kept.get(key) if shared else None
    if project is None:
        project = Pushed(site, site.new_local(shared), site.new_remote(shared), tool, ignore)
        fill(site, project.local)
        site.init(project.local, project.remote, HOSTS[tool])
    site.sh("ccsync push", cwd=project.local)
    if shared:
        site.kept[key] = project
    return project
