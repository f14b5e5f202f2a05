"""The user's machine, and a project on it."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import processes
from .accounts import account_environment, write_accounts
from .cluster import Cluster
from .commands import Argument, Result, Running, Terminal
from .sandbox import BUILD, SYSTEM_PATH, Sandbox
from .trees import Tree, write_tree

Environment = Mapping[str, str | Path | None]


class Laptop:
    """A home folder and an environment of its own, in which every cluster's alias just works.

    home         $HOME
    project      ~/thesis, an empty folder in which commands run unless given `cwd`
    bin          an empty folder at the front of $PATH; ccsync is on $PATH too
    env          the whole environment of commands; change it freely
    ssh_config   $CCSYNC_SSH_CONFIG; see configure_ssh
    key          the private key that every cluster accepts
    known_hosts  holds every cluster's key
    """

    def __init__(self, sandbox: Sandbox, name: str) -> None:
        self._sandbox = sandbox
        self.home = sandbox.folder(f"{name}/home")
        self.project = sandbox.folder(f"{name}/home/thesis")
        self.bin = sandbox.folder(f"{name}/bin")
        self.runtime = sandbox.folder(f"{name}/run")
        self.runtime.chmod(0o700)
        self.program = sandbox.workspace.bin / "ccsync"
        if not sandbox.known_hosts:  # ssh takes ~ from passwd, not from $HOME
            write_accounts(sandbox.workspace.etc, "ada", self.home)
        self._set_up_ssh()
        self.env: dict[str, str | Path | None] = {
            "HOME": str(self.home),
            "USER": "ada",
            "LOGNAME": "ada",
            "PATH": f"{self.bin}:{sandbox.workspace.bin}:{SYSTEM_PATH}",
            "LANG": "C.UTF-8",
            "TERM": "xterm",
            "TZ": "UTC",
            "TMPDIR": str(sandbox.folder(f"{name}/tmp")),
            "XDG_CONFIG_HOME": str(self.home / ".config"),
            "XDG_STATE_HOME": str(self.home / ".local/state"),
            "XDG_CACHE_HOME": str(self.home / ".cache"),
            "XDG_RUNTIME_DIR": str(self.runtime),
            "CCSYNC_SSH_CONFIG": str(self.ssh_config),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_AUTHOR_NAME": "ada",
            "GIT_COMMITTER_NAME": "ada",
            "EMAIL": "ada@example.org",
            **sandbox.sanitizer_environment(),
            **account_environment(sandbox.workspace.etc),
        }

    def _set_up_ssh(self) -> None:
        folder = self.home / ".ssh"
        folder.mkdir(mode=0o700)
        self.key = Path(shutil.copy(self._sandbox.workspace.user_key, folder / "key"))
        shutil.copy(f"{self._sandbox.workspace.user_key}.pub", folder / "key.pub")
        self.known_hosts = folder / "known_hosts"
        self.known_hosts.write_text("".join(self._sandbox.host_keys))
        self._sandbox.known_hosts.append(self.known_hosts)
        self.ssh_config = folder / "config"
        self.configure_ssh("")

    def configure_ssh(self, text: str, key: bool = True) -> None:
        """Writes the ssh config anew with `text` first, so that it wins. `key`: offer self.key.

        A name that is no cluster's alias leads to a closed port on loopback.
        """
        self.ssh_config.write_text(
            f"{text}\n"
            "Host *\n"
            f"Include {self._sandbox.ssh_hosts}\n"
            "Host *\n"
            "HostName 127.0.0.1\n"
            "Port 1\n"
            f"IdentityFile {self.key if key else self.key.with_name('no_key')}\n"
            f"UserKnownHostsFile {self.known_hosts}\n"
            "GlobalKnownHostsFile /dev/null\n"
        )

    def run(self, *args: Argument, **options: Any) -> Result:
        """Runs ccsync to its end. Takes the options of `command`."""
        __tracebackhide__ = True
        return self.command(self._program(), *args, **options)

    def start(self, *args: Argument, **options: Any) -> Running:
        """Starts ccsync in the background. Takes the options of `spawn`."""
        return self.spawn(self._program(), *args, **options)

    def terminal(
        self, *args: Argument, cwd: Path | str = ".", env: Environment | None = None
    ) -> Terminal:
        """Starts ccsync on a terminal."""
        argv = [self._program(), *args]
        return Terminal(self._sandbox, argv, self.project / cwd, {**self.env, **(env or {})})

    def sh(self, script: str, **options: Any) -> Result:
        """Runs a bash script that stops at its first error. Takes the options of `command`."""
        __tracebackhide__ = True
        return self.command("/bin/bash", "-euc", script, **options)

    def command(
        self,
        *argv: Argument,
        status: int | None = 0,
        input: str | bytes | None = None,
        timeout: float = processes.PATIENCE,
        **options: Any,
    ) -> Result:
        """Runs any program, and fails the test unless it exits with `status` (None: any)."""
        __tracebackhide__ = True
        return self.spawn(*argv, **options).wait(status, input, timeout)

    def spawn(
        self, *argv: Argument, cwd: Path | str = ".", env: Environment | None = None, **streams: Any
    ) -> Running:
        """`cwd` may be relative to the project; None in `env` unsets; the rest goes to Popen."""
        environment = {**self.env, **(env or {})}
        return Running(self._sandbox, argv, self.project / cwd, environment, **streams)

    def keepers(self) -> list[int]:
        """The ids of the ccsync processes in the background here, but for the followers."""
        return [pid for pid in self._background() if b"--follower" not in processes.words(pid)]

    def followers(self) -> list[int]:
        """The ids of the followers, and of the children that run their hooks."""
        return [pid for pid in self._background() if b"--follower" in processes.words(pid)]

    def _background(self) -> list[int]:
        started = {command.pid for command in self._sandbox.commands}
        return [
            process.pid
            for process in processes.living(spare=started)
            if process.name.startswith("ccsync")
            and os.fsencode(f"HOME={self.home}") in processes.environment(process.pid)
        ]

    def _program(self) -> Path:
        assert self.program.exists(), f"there is no {BUILD}/src/ccsync; build it first"
        return self.program


class Project:
    """A project that `init` has tied to a cluster: `local` here, and `remote` there."""

    def __init__(self, laptop: Laptop, cluster: Cluster) -> None:
        self.laptop = laptop
        self.cluster = cluster
        self.local = laptop.project
        self.run = laptop.run
        if cluster.groups:
            self.remote = cluster.group_folder / cluster.user / self.local.name
            self.run("init", cluster.host, "--group", cluster.group)
        else:
            self.remote = cluster.home / self.local.name
            self.run("init", cluster.host)

    def write(self, tree: Tree) -> None:
        write_tree(self.local, tree)

    def write_remote(self, tree: Tree) -> None:
        write_tree(self.remote, tree)
