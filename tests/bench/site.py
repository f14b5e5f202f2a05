"""A laptop and a cluster at the ends of one link, and the projects between them."""

import os
import shlex
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import Cluster, Laptop, Relay, Slurm
from harness.sandbox import Sandbox, Workspace
from logins import set_up

from .network import CLUSTER_ADDRESS, LINKS, Network, mount_slowfs

PATIENCE = 3600.0
_XFS_BYTES = 8 << 30

_PEER_CONFIG = """
Host peer peer-sftp
    ControlMaster auto
    ControlPath {runtime}/%n
    ControlPersist yes
Host peer peer-sftp peer-cold
    Ciphers aes128-gcm@openssh.com
"""


@dataclass(frozen=True)
class Place:
    link: str | None  # None: loopback, through relays that count round trips
    slowfs: bool = False
    tag: str = ""  # tells apart places that must not share a keeper and a helper
    xfs: bool = False  # at both ends
    transport: str = ""  # by default, ccsync's choice

    def __str__(self) -> str:
        notes = {"slowfs": self.slowfs, "XFS": self.xfs, f"by {self.transport}": self.transport}
        return ", ".join([str(self.link), *(note for note, holds in notes.items() if holds)])


class Site:
    """ccsync's hosts are "cluster" and "sftponly"; the peers' "peer", "peer-sftp" and "peer-cold".

    All share one folder, `disk`. `kept` is for what several rows use.
    """

    def __init__(self, workspace: Workspace, place: Place, scale: float) -> None:
        self.sandbox = Sandbox(workspace, may_use_root=True)
        self.scale = scale
        self.slowfs = place.slowfs
        self.kept: dict[str, Any] = {}
        self.row_cleanup = self.sandbox.cleanup.enter_context(ExitStack())
        self._place = place
        self._count = 0
        self._litter: list[Path] = []

    def __enter__(self) -> "Site":
        try:
            self._start()
        except BaseException:
            self.sandbox.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.sandbox.close()

    def _start(self) -> None:
        link = self._place.link
        self.network = Network(self.sandbox, LINKS[link or "local"])
        self.laptop = Laptop(self.sandbox, "laptop")
        self.laptop.configure_ssh(_PEER_CONFIG.format(runtime=self.laptop.runtime))
        self.ssh = f"ssh -F {self.laptop.ssh_config}"
        address = CLUSTER_ADDRESS if link else "127.0.0.1"
        with self.at_cluster():
            self.cluster = Cluster(self.sandbox, "cluster", address=address)
            self.sftp_cluster = Cluster(self.sandbox, "sftponly", address=address, access="sftp")
        self.cluster.add_alias("peer")
        self.cluster.add_alias("peer-cold")
        self.sftp_cluster.add_alias("peer-sftp")
        self.relays: dict[str, Relay] = {}
        if not link:
            self.relays = {each.host: each.add_relay() for each in (self.cluster, self.sftp_cluster)}

        self.disk = self._backing = self.cluster.group_folder / self.cluster.user
        if self.slowfs:
            self._backing = self.cluster.group_folder / "backing"
            self._backing.mkdir()
            mount_slowfs(self.sandbox, self._backing, self.disk)
        self._local_disk = self.laptop.home
        if self._place.xfs:
            self.sandbox.xfs(self.disk, _XFS_BYTES)
            self._local_disk = self.sandbox.xfs(self.laptop.home / "xfs", _XFS_BYTES)
        if self._place.transport:
            set_up(self.laptop, transport=self._place.transport)
        self.sh(f"{self.ssh} -fN peer & {self.ssh} -fN peer-sftp & wait", stdout=None, stderr=None)

    def at_cluster(self) -> AbstractContextManager[None]:
        return self.network.at_cluster() if self._place.link else nullcontext()

    def start_slurm(self) -> None:
        """It lasts until the end of this row, so that it takes no time from the others."""
        with self.at_cluster():
            slurm = self.row_cleanup.enter_context(Slurm(self.sandbox.workspace, cpus=64))
        self.cluster.attach(slurm)

    def on_cluster(self, script: str, cwd: Path) -> str:
        with self.at_cluster():
            return self.cluster.sh(script, cwd).stdout

    def run_job(self, arguments: str, cwd: Path) -> str:
        """Submits to Slurm, waits for the end, and returns the job's id."""
        job = self.on_cluster(f"sbatch --parsable {arguments}", cwd).strip()
        while self.on_cluster(f"sleep 1; squeue -h -j {job}", cwd):
            pass
        return job

    def sh(self, script: str, **options: Any) -> str:
        """Runs an untimed script on the laptop."""
        return self.laptop.sh(script, timeout=PATIENCE, **options).stdout

    def scaled(self, amount: int, least: int = 1) -> int:
        return max(least, int(amount * self.scale))

    def _new(self, parent: Path, keep: bool) -> Path:
        self._count += 1
        path = parent / f"d{self._count}"
        if not keep:
            self._litter.append(path)
        return path

    def new_local(self, keep: bool = False) -> Path:
        """An empty folder on the laptop, removed after this row unless `keep`."""
        path = self._new(self._local_disk, keep)
        path.mkdir()
        return path

    def new_remote(self, keep: bool = False) -> Path:
        """An unused path on the cluster, likewise."""
        return self._new(self.disk, keep)

    def direct(self, path: Path) -> Path:
        """`path`, reached without the slow disk's delays."""
        return self._backing / path.relative_to(self.disk) if self.disk in path.parents else path

    def remove(self, *paths: Path) -> None:
        self.sh(shlex.join(["rm", "-rf", "--", *(str(self.direct(path)) for path in paths)]))

    def end_row(self) -> None:
        self.row_cleanup.close()
        self.remove(*self._litter)
        self._litter.clear()

    def init(self, local: Path, remote: Path, host: str = "cluster") -> None:
        """Ties `local` to `remote` afresh, and leaves the keeper and its channel warm."""
        self.remove(local / ".ccsync")
        self.sh(f"ccsync init {host} --dest {remote} && ccsync ls {host}:", cwd=local)

    def mirror(self, source: Path, target: Path) -> None:
        """Makes `target` what rsync would have left, without crossing the link."""
        source, target = self.direct(source), self.direct(target)
        self.sh(f"rsync -rltS --delete --exclude=.ccsync --exclude=.git {source}/ {target}")

    def check_same(self, left: Path, right: Path, *ignore: str) -> None:
        """Compares names, types, link targets and every byte."""
        skipped = [f"--exclude={name}" for name in (".ccsync", ".git", *ignore)]
        folders = (os.fspath(self.direct(path)) for path in (left, right))
        self.sh(shlex.join(["diff", "-rq", "--no-dereference", *skipped, *folders]))
