"""A login node: a real sshd on loopback, and the folders of an Alliance account."""

import os
import shutil
import socket
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from . import processes
from .accounts import (
    PROJECT_GIDS, account_environment, account_prefix, as_root, write_accounts,
)  # fmt: skip
from .commands import Result, Running
from .relay import Relay
from .sandbox import SERVER_OPENSSH, SYSTEM_PATH, Sandbox
from .slurm import Slurm

SFTP_SERVER = f"{SERVER_OPENSSH}/libexec/sftp-server" if SERVER_OPENSSH else "/usr/lib/openssh/sftp-server"
_CODE_SECRET = "3132333435363738393031323334353637383930"

# Behaves as the Alliance's automation nodes do: no shell, and a refusal that exits 0.
_WRAPPER = """#!/bin/bash
echo "$SSH_ORIGINAL_COMMAND" >>{log}
set -- $SSH_ORIGINAL_COMMAND
case $1 in
{allowed}) exec "$@" ;;
*) echo "Command rejected by ${{0##*/}}: $SSH_ORIGINAL_COMMAND" ;;
esac
"""
ALLOWED = (
    *"ls cat cd echo uname id groups mv cp rm mkdir squeue scancel sbatch scontrol".split(),
    SFTP_SERVER,
)


class Cluster:
    """The account alice on a login node. Paths are the same for the test and on the cluster.

    Options:
      access       "shell"; "sftp" (nothing else); "restricted" (a wrapper admits only `allowed`,
                   and writes each request to `wrapper_log`)
      groups       the account's project groups; several need the root mark
      layout       "narval" (~/projects/G, ~/scratch, ~/nearline/G), "rorqual" (the same under
                   ~/links) or "bare" (an empty home: make your own links to the folders)
      user_folder  whether alice already has a folder in each group's
      shell        the login shell
      env          more variables for sessions
      sshd_config  lines that replace or add to the defaults; may end with Match blocks
      password     alice's, accepted in place of a key; needs the root mark
      pam          "auth" lines for keyboard-interactive logins, such as "auth required pam_unix.so";
                   "{code}" stands for a line that asks for `code(n)`; needs the root mark.
                   For a key and then a code: pam="{code}" with
                   sshd_config="AuthenticationMethods publickey,keyboard-interactive"
      address      where sshd listens, for a node in a network namespace of its own

    Attributes: host (the ssh alias), user, port, root, home, scratch, group, gid, group_folder (the
    first group's, setgid), group_folders, gids, bin (at the front of $PATH), authorized_keys,
    host_key.
    """

    user = "alice"

    def __init__(
        self,
        sandbox: Sandbox,
        host: str,
        *,
        access: Literal["shell", "sftp", "restricted"] = "shell",
        allowed: Sequence[str] = ALLOWED,
        groups: Sequence[str] = ("def-prof",),
        layout: Literal["narval", "rorqual", "bare"] = "narval",
        user_folder: bool = True,
        shell: str = "/bin/bash",
        env: Mapping[str, str] | None = None,
        sshd_config: str = "",
        password: str | None = None,
        pam: str | None = None,
        address: str = "127.0.0.1",
    ) -> None:
        self._sandbox = sandbox
        self.host = host
        self.address = address
        self.root = sandbox.folder(host)
        self.home = sandbox.folder(f"{host}/home/{self.user}")
        self.scratch = sandbox.folder(f"{host}/scratch/{self.user}")
        self.bin = sandbox.folder(f"{host}/bin")
        self._etc = self.root / "etc"
        write_accounts(self._etc, self.user, self.home, shell, groups)
        self._make_groups(groups, user_folder)
        if layout != "bare":
            self._make_links({"narval": self.home, "rorqual": self.home / "links"}[layout])
        (self.root / "slurm.conf").touch()  # Without a file, Slurm's commands would ask DNS.
        self.env = {
            "PATH": f"{self.bin}:{SYSTEM_PATH}",
            "SLURM_CONF": str(self.root / "slurm.conf"),
            **sandbox.sanitizer_environment(),
            **account_environment(self._etc),
            **(env or {}),
        }
        self._reserve_port()
        self._set_defaults()
        self._set_access(access, allowed)
        self._set_login(password, pam)
        self._sshd_config = sshd_config
        self.start()
        self.add_alias(host)

    def _make_groups(self, groups: Sequence[str], user_folder: bool) -> None:
        if len(groups) > 1:
            self._sandbox.need_root("more than one group")
        self.groups = list(groups)
        self.gids = dict(zip(groups, PROJECT_GIDS))
        self.group_folders = {}
        for group, gid in self.gids.items():
            for space in ("project", "nearline"):
                folder = self._sandbox.folder(f"{self.host}/{space}/{gid}")
                os.chown(folder, -1, gid)
                folder.chmod(0o2770)
                if user_folder:
                    (folder / self.user).mkdir(mode=0o700)
            self.group_folders[group] = self.root / f"project/{gid}"
        if groups:
            self.group = groups[0]
            self.gid, self.group_folder = self.gids[self.group], self.group_folders[self.group]

    def _make_links(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        (folder / "scratch").symlink_to(self.scratch)
        for group, gid in self.gids.items():
            for links, space in (("projects", "project"), ("nearline", "nearline")):
                (folder / links).mkdir(exist_ok=True)
                (folder / links / group).symlink_to(self.root / space / str(gid))

    def _reserve_port(self) -> None:
        """A socket that is bound but not listening keeps the port ours, yet lets sshd take it."""
        holder = self._sandbox.cleanup.enter_context(socket.socket())
        holder.bind((self.address, 0))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.port: int = holder.getsockname()[1]

    def _set_defaults(self) -> None:
        workspace = self._sandbox.workspace
        self.host_key = Path(shutil.copy(workspace.host_key, self.root))
        self._public_key = Path(f"{workspace.host_key}.pub").read_text().strip()
        self.authorized_keys = self.root / "authorized_keys"
        shutil.copy(f"{workspace.user_key}.pub", self.authorized_keys)
        self._log = self.root / "sshd.log"
        self._log.touch()
        self._defaults = {
            "ListenAddress": f"{self.address}:{self.port}",
            "HostKey": self.host_key,
            "AuthorizedKeysFile": self.authorized_keys,
            "AllowUsers": self.user,
            "PidFile": "none",
            "StrictModes": "no",
            "PasswordAuthentication": "no",
            "KbdInteractiveAuthentication": "no",
            "KexAlgorithms": "-sntrup*",  # a tenth of a second for each login
            "PrintMotd": "no",
            "PrintLastLog": "no",
            "LogLevel": "VERBOSE",
            "Subsystem": f"sftp {SFTP_SERVER}",
            "SetEnv": " ".join(f'"{name}={value}"' for name, value in self.env.items()),
        }

    def _set_access(self, access: str, allowed: Sequence[str]) -> None:
        wrapper = self.root / "allowed_commands.sh"
        self.wrapper_log = self.root / "wrapper.log"
        if access == "restricted":
            wrapper.write_text(_WRAPPER.format(log=self.wrapper_log, allowed="|".join(allowed)))
            wrapper.chmod(0o755)
        forced = {"shell": "none", "sftp": "internal-sftp", "restricted": wrapper}
        self._defaults["ForceCommand"] = forced[access]

    def _set_login(self, password: str | None, pam: str | None) -> None:
        hashed = "*"
        if password is not None:
            self._sandbox.need_root("a password")
            hashed = subprocess.check_output(["openssl", "passwd", "-6", password], text=True)
            self._defaults["PasswordAuthentication"] = "yes"
        (self._etc / "shadow").write_text(f"{self.user}:{hashed.strip()}:20000::::::\n")
        if pam is None:
            return
        self._sandbox.need_root("PAM")
        codes = self.root / "codes"
        codes.write_text(f"HOTP {self.user} - {_CODE_SECRET}\n")
        lines = pam.replace("{code}", f"auth required pam_oath.so usersfile={codes} window=5")
        (self._etc / "pam.d").mkdir()
        (self._etc / "pam.d/sshd").write_text(
            f"{lines}\naccount required pam_permit.so\nsession required pam_permit.so\n"
        )
        self._defaults |= {"UsePAM": "yes", "KbdInteractiveAuthentication": "yes"}

    @staticmethod
    def code(number: int) -> str:
        """The one-time code for login `number`, from 0. Each works once."""
        command = ["oathtool", "-c", str(number), _CODE_SECRET]
        return subprocess.check_output(command, text=True).strip()

    def start(self, sshd_config: str | None = None) -> None:
        """Starts sshd again after `stop`, on the same port, perhaps with other extra lines."""
        if sshd_config is not None:
            self._sshd_config = sshd_config
        extra = ["", *map(str.strip, self._sshd_config.splitlines())]
        head, match, blocks = "\n".join(extra).partition("\nMatch ")
        given = {line.split()[0] for line in head.splitlines() if line}
        defaults = [f"{key} {value}" for key, value in self._defaults.items() if key not in given]
        config = self.root / "sshd_config"
        config.write_text("\n".join([head, *defaults, match + blocks, ""]))

        starts = self.log().count("Server listening")
        # conda-forge builds sshd without PAM.
        other = SERVER_OPENSSH and "UsePAM" not in self._defaults
        sshd = f"{SERVER_OPENSSH}/bin/sshd" if other else "/usr/sbin/sshd"
        argv = ["setpriv", "--pdeathsig=KILL", sshd, "-D", "-f", config, "-E", self._log]
        with as_root():
            self._sshd = subprocess.Popen(
                [*account_prefix(self._etc, stay_root=True), *argv],
                env={"PATH": SYSTEM_PATH, **account_environment(self._etc)},
                cwd=self.root,
                stdin=subprocess.DEVNULL,
            )
        processes.wait_until(
            lambda: self.log().count("Server listening") > starts or self._sshd.poll() is not None
        )
        assert self._sshd.returncode is None, f"sshd did not start:\n{self.log()}"

    def stop(self) -> None:
        """Ends sshd and its connections."""
        self.drop_connections()
        with as_root():
            self._sshd.kill()
        self._sshd.wait()

    def drop_connections(self) -> None:
        below = processes.living(self._sshd.pid)
        processes.kill(process for process in below if process.name.startswith("sshd"))

    def add_alias(self, alias: str, port: int | None = None) -> None:
        """Makes `alias`, such as a real site's host name, lead here from every laptop."""
        port = port or self.port
        hosts = self._sandbox.ssh_hosts
        entry = f"Host {alias}\nHostName {self.address}\nPort {port}\nUser {self.user}\n"
        hosts.write_text(entry + hosts.read_text())
        line = f"[{self.address}]:{port} {self._public_key}\n"
        if line not in self._sandbox.host_keys:
            self._sandbox.host_keys.append(line)
            for known_hosts in self._sandbox.known_hosts:
                with known_hosts.open("a") as file:
                    file.write(line)

    def add_relay(self) -> Relay:
        """Sends new connections to this cluster's alias through a relay."""
        relay = self._sandbox.cleanup.enter_context(Relay(self.port, self._sandbox.commands))
        self.add_alias(self.host, relay.port)
        return relay

    def attach(self, slurm: Slurm) -> None:
        """Makes Slurm's commands here, in open sessions too, talk to `slurm`."""
        (self.root / "slurm.conf").unlink()
        (self.root / "slurm.conf").symlink_to(slurm.conf)

    def sh(self, script: str, cwd: Path | str = ".", status: int | None = 0) -> Result:
        """Runs a bash script as alice, by default in her home. It takes no login."""
        __tracebackhide__ = True
        argv = [*account_prefix(self._etc), "/bin/bash", "-euc", script]
        env = {"HOME": self.home, "USER": self.user, "LOGNAME": self.user, **self.env}
        with as_root():
            running = Running(self._sandbox, argv, self.home / cwd, env)
        return running.wait(status)

    def log(self) -> str:
        """sshd's log, at the level VERBOSE."""
        return self._log.read_text(errors="replace")

    def logins(self) -> int:
        """How many logins have succeeded."""
        lines = self.log().splitlines()
        return sum(line.startswith("Accepted ") and f" for {self.user} " in line for line in lines)

    def helpers(self) -> list[int]:
        """The ids of the helpers that are running here."""
        return [
            process.pid
            for process in processes.living()
            if os.fsencode(f"HOME={self.home}") in processes.environment(process.pid)
            and "helper" in process.name
        ]
