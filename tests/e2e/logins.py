"""What the tests of logins, the keeper and commands share."""

import re
import shlex
from pathlib import Path

from harness import Cluster, Laptop, wait_until, write_tree

KEY_THEN_CODE = {
    "pam": "{code}",
    "sshd_config": "AuthenticationMethods publickey,keyboard-interactive",
}


def set_up(laptop: Laptop, **settings: object) -> None:
    """Adds to the user's own ccsync settings."""
    path = laptop.home / ".config/ccsync/config"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(f"{key} = {value}\n" for key, value in settings.items())


def log_in(laptop: Laptop, host: str = "cluster", **options: object) -> str:
    """Connects, checks that commands run, and returns the transport that was taken."""
    taken = laptop.run("connect", host, "--json", **options).json()["transport"]
    assert laptop.run("run", "-R", host, "id", "-un").stdout == "alice\n"
    return taken


def keeper(laptop: Laptop, host: str = "cluster") -> int:
    """Connects, and returns the id of the process that keeps the connection."""
    return laptop.run("connect", host, "--json").json()["pid"]


def keeper_socket(laptop: Laptop) -> Path:
    [path] = (laptop.runtime / "ccsync").glob("*.sock")
    return path


def has_modern_libssh2(laptop: Laptop) -> bool:
    """True if the program links 1.11 or later, the first to export this function."""
    libraries = laptop.command("ldd", laptop.program).stdout
    path = re.search(r"libssh2\S* => (\S+)", libraries)
    assert path, libraries
    return b"libssh2_userauth_banner" in Path(path[1]).read_bytes()


def make_key(laptop: Laptop, name: str, *options: str, passphrase: str = "") -> Path:
    path = laptop.home / ".ssh" / name
    laptop.command("ssh-keygen", "-q", "-f", path, "-N", passphrase, *(options or ("-t", "ed25519")))
    return path


def public(key: Path) -> str:
    return Path(f"{key}.pub").read_text()


def use_key(laptop: Laptop, cluster: Cluster, key: Path, config: str = "") -> None:
    """Makes it the only key on both sides."""
    cluster.authorized_keys.write_text(public(key))
    laptop.configure_ssh(f"IdentityFile {key}\n{config}", key=False)


def start_agent(laptop: Laptop, *keys: Path) -> None:
    socket = laptop.runtime / "agent"
    laptop.spawn("ssh-agent", "-D", "-a", socket)
    wait_until(socket.exists)
    laptop.env["SSH_AUTH_SOCK"] = socket
    wait_until(lambda: laptop.command("ssh-add", *keys, status=None).returncode == 0)


class Askpass:
    """An SSH_ASKPASS that gives these answers in turn, and then cancels."""

    def __init__(self, laptop: Laptop, *answers: str) -> None:
        self._log = laptop.home / "questions"
        self._log.touch()
        cases = "".join(f"{n}) echo {shlex.quote(a)};;\n" for n, a in enumerate(answers, 1))
        script = (
            f"#!/bin/sh\nprintf '%s\\0' \"$1\" >>{self._log}\n"
            f"case $(tr -cd '\\0' <{self._log} | wc -c) in\n{cases}*) exit 1;;\nesac\n"
        )
        write_tree(laptop.bin, {"askpass": script})
        laptop.env |= {"SSH_ASKPASS": laptop.bin / "askpass", "SSH_ASKPASS_REQUIRE": "force"}

    @property
    def questions(self) -> list[str]:
        return self._log.read_text().split("\0")[:-1]
