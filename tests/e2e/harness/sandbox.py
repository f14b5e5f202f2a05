"""The folders, mounts and processes of one pytest process (Workspace) and of one test (Sandbox)."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from . import linux, processes
from .accounts import GID, PRIVILEGED, UID, as_root, write_accounts

# A test's own code can always read the checkout. Copy from it what another process must read.
REPO = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("CCSYNC_BUILD", REPO / "build")).resolve()
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
# Prefixes with another OpenSSH in bin/, as conda-forge installs it, for the servers and the laptops.
SERVER_OPENSSH, CLIENT_OPENSSH = map(os.environ.get, ("CCSYNC_SSH_SERVER", "CCSYNC_SSH_CLIENT"))

_FINDING = re.compile(r"(ERROR|WARNING): \w+Sanitizer|runtime error:")


def mount(*arguments: object) -> None:
    with as_root():
        subprocess.run(["mount", "-n", *map(str, arguments)], check=True)


def unmount(folder: Path) -> None:
    with as_root():
        subprocess.run(["umount", "-n", "--lazy", folder], check=True)


def _remove(folder: Path) -> None:
    if not os.environ.get("CCSYNC_KEEP"):
        with as_root():
            script = 'rm -rf "$0" 2>/dev/null || { chmod -R u+rwx "$0" && rm -rf "$0"; }'
            subprocess.run(["sh", "-c", script, folder], check=True)


def make_key(path: Path) -> None:
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path], check=True)


class Workspace:
    """Holds what tests share: keys, and copies of the programs where any user can run them."""

    def __init__(self) -> None:
        # Not $TMPDIR: the paths of sockets below this must stay short.
        self.root = Path(tempfile.mkdtemp(prefix="cc-", dir="/tmp"))
        self.bin = self.root / "bin"
        self.etc = self.root / "etc"
        self.user_key = self.root / "user_key"
        self.host_key = self.root / "host_key"
        self._count = 0

    def __enter__(self) -> "Workspace":
        os.umask(0o022)
        self.root.chmod(0o755)
        self.bin.mkdir()
        programs = [BUILD / "src/ccsync", BUILD / "src/ccsync-helper", REPO / "tests/lab/slurm-lab"]
        for program in filter(Path.exists, programs):
            Path(shutil.copy(program, self.bin)).chmod(0o755)
        if CLIENT_OPENSSH:
            for name in ("ssh", "ssh-keygen", "ssh-agent", "ssh-add"):
                (self.bin / name).symlink_to(f"{CLIENT_OPENSSH}/bin/{name}")
        make_key(self.user_key)
        make_key(self.host_key)
        linux.adopt_orphans()
        write_accounts(self.etc, "ada", self.root)
        for path in (self.root, *self.root.rglob("*")):
            os.lchown(path, UID, GID)
        if PRIVILEGED:
            self._leave_the_machine()
        return self

    def __exit__(self, *_: object) -> None:
        if PRIVILEGED:
            for mounted in (Path("/etc/passwd"), Path("/etc/group"), self.root):
                unmount(mounted)
        _remove(self.root)

    def _leave_the_machine(self) -> None:
        linux.unshare(linux.CLONE_NEWNS | linux.CLONE_NEWUTS)
        mount("--make-rprivate", "/")
        socket.sethostname("localhost")  # Slurm listens on the address of this name.
        mount("--bind", self.etc / "passwd", "/etc/passwd")
        mount("--bind", self.etc / "group", "/etc/group")
        mount("-t", "tmpfs", "-o", "mode=755", "tmpfs", "/run")
        os.mkdir("/run/sshd")
        # So that a test's mounts reach the namespaces of servers that are already running.
        mount("--bind", "--make-shared", self.root, self.root)

    def new_path(self, prefix: str) -> Path:
        self._count += 1
        return self.root / f"{prefix}{self._count}"


class Sandbox:
    def __init__(self, workspace: Workspace, may_use_root: bool) -> None:
        self.workspace = workspace
        self.root = workspace.new_path("t")
        self.cleanup = ExitStack()  # unwound before the remaining processes are ended
        self.commands: list[subprocess.Popen[bytes]] = []  # what the test itself started
        self.ssh_hosts = self.folder("ssh") / "hosts"  # the clusters' aliases, for every laptop
        # From 10.1 on, ssh warns of a server with no post-quantum key exchange, as ours are.
        self.ssh_hosts.write_text("Host *\nIgnoreUnknown WarnWeakCrypto\nWarnWeakCrypto no\n")
        self.known_hosts: list[Path] = []  # each laptop's
        self.host_keys: list[str] = []  # the lines that a new laptop starts with
        self._reports = self.folder("reports")
        self._mounts: list[Path] = []
        self._may_use_root = may_use_root
        self._older = {process.pid for process in processes.descendants()}

    def folder(self, name: str) -> Path:
        path = self.root / name
        path.mkdir(parents=True, exist_ok=True)
        return path

    def need_root(self, what: str) -> None:
        assert self._may_use_root, f"{what} needs root: mark the test with @pytest.mark.root"

    def tmpfs(
        self, folder: Path, size: str = "1m", inodes: int | None = None, options: str = ""
    ) -> Path:
        """Mounts an empty disk on `folder`, with its mode and group. `options`: "noexec", say."""
        self.need_root("a mount")
        folder.mkdir(parents=True, exist_ok=True)
        folder = folder.resolve()
        old = folder.stat()
        settings = f"size={size},uid={old.st_uid},gid={old.st_gid},mode={old.st_mode & 0o7777:o}"
        extra = [f"nr_inodes={inodes}"] if inodes else []
        mount("-t", "tmpfs", "-o", ",".join([settings, *extra, options]), "tmpfs", folder)
        self._mounts.append(folder)
        return folder

    def xfs(self, folder: Path, size: int = 320 << 20) -> Path:
        """Likewise for XFS, whose files can share blocks. It lies in a sparse file."""
        self.need_root("a mount")
        folder.mkdir(parents=True, exist_ok=True)
        folder = folder.resolve()
        old, image = folder.stat(), self.root / f"xfs{len(self._mounts)}.img"
        image.touch()
        os.truncate(image, size)
        with as_root():
            subprocess.run(["/sbin/mkfs.xfs", "-q", "-m", "reflink=1", image], check=True)
        mount("-t", "xfs", "-o", "loop", image, folder)
        self._mounts.append(folder)
        with as_root():
            os.chown(folder, old.st_uid, old.st_gid)
            folder.chmod(old.st_mode & 0o7777)
        return folder

    def sanitizer_environment(self) -> dict[str, str]:
        """Sends reports to files, since nobody reads the keeper's or the helper's errors."""
        log = f"log_path={self._reports}/report:log_exe_name=1"
        # Beside ASan, gcc's UBSan ignores log_path. So it aborts, and ASan reports that.
        return {
            "ASAN_OPTIONS": f"{log}:handle_abort=1:verify_asan_link_order=0",
            "UBSAN_OPTIONS": f"{log}:halt_on_error=1:abort_on_error=1:print_stacktrace=1",
            "TSAN_OPTIONS": f"{log}:halt_on_error=1",
        }

    def check_reports(self, context: str = "") -> None:
        """Fails the test if a sanitizer has found anything, in any process, since the last call."""
        findings = []
        for report in self._reports.iterdir():
            if _FINDING.search(text := report.read_text(errors="replace")):
                findings.append(f"{report.name}:\n{text}")
                report.unlink()
        if findings:
            pytest.fail("\n".join([context, *findings]), pytrace=False)

    def close(self) -> None:
        try:
            for command in self.commands:
                command.kill()
            # As after a disconnect, a follower then exits with its keeper.
            for path in self.root.glob("*/run/ccsync/*.again"):
                path.unlink(missing_ok=True)
            self.cleanup.close()
            self._let_programs_finish()
        finally:
            processes.end_all(spare=self._older)
        try:
            self.check_reports()
        finally:
            for folder in reversed(self._mounts):
                unmount(folder)
            _remove(self.root)

    def _let_programs_finish(self) -> None:
        """Keepers and helpers exit when their connection ends, and are checked for leaks then."""

        def finished() -> bool:
            left = processes.living(spare=self._older)
            processes.kill(process for process in left if not process.name.startswith("ccsync"))
            return not left

        with suppress(AssertionError):
            processes.wait_until(finished, timeout=1)
