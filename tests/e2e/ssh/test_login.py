"""The login matrix: keys, passwords, codes, proxies and servers that libssh2 cannot serve."""

import base64
import os
import signal
import struct
import termios

import pytest
from logins import (
    KEY_THEN_CODE, Askpass, has_modern_libssh2, log_in, make_key, public, set_up, start_agent, use_key,
)  # fmt: skip

from harness import processes, wait_until, write_tree

pytestmark = [pytest.mark.login, pytest.mark.usefixtures("libssh2_leaks")]

RSA = ("-t", "rsa", "-b", "2048")


@pytest.mark.parametrize("in_agent", [False, True], ids=["file", "agent"])
@pytest.mark.parametrize("kind", [("-t", "ed25519"), ("-t", "ecdsa"), RSA], ids=lambda k: k[1])
def test_each_kind_of_key_logs_in(laptop, cluster, kind, in_agent):
    key = make_key(laptop, "chosen", *kind)
    use_key(laptop, cluster, key)
    if in_agent:
        start_agent(laptop, key)
        key.unlink()
        laptop.configure_ssh("", key=False)
    needs_ssh = kind == RSA and not has_modern_libssh2(laptop)
    assert log_in(laptop) == ("ssh" if needs_ssh else "libssh2")
    assert cluster.logins() == 1


def test_the_usual_files_in_dot_ssh_need_no_setting(laptop, cluster):
    laptop.env["CCSYNC_SSH_CONFIG"] = None
    laptop.key.rename(laptop.key.with_name("id_ed25519"))
    lines = ["Host cluster", "HostName 127.0.0.1", f"Port {cluster.port}", "User alice", ""]
    laptop.ssh_config.write_text("\r\n".join(lines))
    assert log_in(laptop) == "libssh2"


def test_a_key_in_pem_format_without_its_public_half_logs_in(laptop, cluster):
    key = make_key(laptop, "old", "-t", "ecdsa", "-m", "PEM")
    use_key(laptop, cluster, key)
    assert log_in(laptop) == "libssh2"
    laptop.run("disconnect")
    os.unlink(f"{key}.pub")
    assert log_in(laptop) == "ssh"


def test_the_right_key_is_found_after_others(laptop, cluster):
    keys = [make_key(laptop, f"other{n}") for n in range(5)]
    laptop.configure_ssh("".join(f"IdentityFile {key}\n" for key in keys))
    assert log_in(laptop) == "libssh2"  # with the last of the six tries that sshd allows


def test_identities_only_keeps_the_agents_other_keys_back(laptop, cluster):
    start_agent(laptop, laptop.key)
    laptop.configure_ssh("IdentitiesOnly yes", key=False)
    assert "publickey" in laptop.run("connect", "cluster", status=4).stderr


def test_two_keys_in_a_row(laptop, make_cluster):
    cluster = make_cluster(sshd_config="AuthenticationMethods publickey,publickey")
    second = make_key(laptop, "second")
    cluster.authorized_keys.write_text(public(second) + public(laptop.key))
    laptop.configure_ssh(f"IdentityFile {second}")
    assert log_in(laptop) == "libssh2"


def test_a_passphrase_is_asked_for_only_the_key_that_is_wanted(laptop, cluster, transport):
    unwanted = make_key(laptop, "unwanted", "-t", "ed25519", "-a1", passphrase="never asked")
    key = make_key(laptop, "locked", "-t", "ed25519", "-a1", passphrase="open sesame")
    cluster.authorized_keys.write_text(public(key))
    laptop.configure_ssh(f"IdentityFile {unwanted}\nIdentityFile {key}", key=False)
    askpass = Askpass(laptop, *(["wrong"] if transport == "libssh2" else []), "open sesame")
    log_in(laptop)
    assert {question.strip() for question in askpass.questions} == {
        f"Enter passphrase for key '{key}':"
    }


def test_a_locked_key_is_passed_over_when_nobody_can_open_it(laptop, cluster, transport):
    key = make_key(laptop, "locked", "-t", "ed25519", "-a1", passphrase="open sesame")
    use_key(laptop, cluster, key)
    assert "ccsync connect" in laptop.run("run", "-R", "cluster", "true", status=4).stderr
    cluster.authorized_keys.write_text(public(key) + public(laptop.key))
    laptop.configure_ssh(f"IdentityFile {key}")
    log_in(laptop)


def test_a_key_cipher_that_libssh2_lacks_goes_to_ssh(laptop, cluster):
    options = ("-t", "ed25519", "-a1", "-Z", "chacha20-poly1305@openssh.com")
    use_key(laptop, cluster, make_key(laptop, "locked", *options, passphrase="open sesame"))
    askpass = Askpass(laptop, "open sesame")
    assert (log_in(laptop), len(askpass.questions)) == ("ssh", 1)


@pytest.mark.parametrize("in_agent", [False, True], ids=["file", "agent"])
def test_a_certificate_goes_to_ssh_and_verbose_says_why(laptop, make_cluster, in_agent):
    authority = make_key(laptop, "authority")
    cluster = make_cluster(sshd_config=f"TrustedUserCAKeys {authority}.pub")
    cluster.authorized_keys.write_text("")
    laptop.command("ssh-keygen", "-s", authority, "-I", "ada", "-n", "alice", f"{laptop.key}.pub")
    if in_agent:
        start_agent(laptop, laptop.key)
        laptop.configure_ssh("", key=False)
    for _ in "cold", "warm":
        said = laptop.run("connect", "cluster", "-v").stderr
        assert "through ssh" in said and "certificate" in said
    laptop.run("disconnect")
    set_up(laptop, transport="libssh2")
    assert "certificate" in laptop.run("connect", "cluster", status=4).stderr
    assert cluster.logins() == 1


@pytest.mark.parametrize(
    "line, modern_suffices",
    [
        ("MACs hmac-sha2-256-etm@openssh.com\nCiphers aes128-ctr", True),
        ("Ciphers aes256-gcm@openssh.com", True),
        ("Ciphers chacha20-poly1305@openssh.com", False),
        ("KexAlgorithms sntrup761x25519-sha512@openssh.com", False),
    ],
    ids=["etm", "gcm", "chacha20", "post-quantum"],
)
def test_a_server_with_few_algorithms_takes_one_login(laptop, make_cluster, line, modern_suffices):
    cluster = make_cluster(sshd_config=line)
    if line.startswith("Kex"):  # ssh before 8.9 offers it only when told to.
        laptop.configure_ssh(line.replace(" ", " +"))
    expected = "libssh2" if modern_suffices and has_modern_libssh2(laptop) else "ssh"
    assert (log_in(laptop), cluster.logins()) == (expected, 1)


def test_a_kerberos_ticket_goes_to_ssh(laptop, cluster):
    laptop.configure_ssh("GSSAPIAuthentication yes")
    for status, expected in (1, "libssh2"), (0, "ssh"):
        write_tree(laptop.bin, {"klist": f"#!/bin/sh\nexit {status}\n"})
        assert log_in(laptop) == expected
        laptop.run("disconnect")


def test_a_fido_key_goes_to_ssh(laptop, cluster):
    """No token is at hand, so this is a key's public half and the login is by the other key."""
    fields = [b"sk-ssh-ed25519@openssh.com", bytes(32), b"ssh:"]
    blob = base64.b64encode(b"".join(struct.pack(">I", len(f)) + f for f in fields)).decode()
    key = laptop.home / ".ssh/token"
    write_tree(key.parent, {"token": "PRIVATE KEY", "token.pub": f"{fields[0].decode()} {blob}\n"})
    key.chmod(0o600)
    laptop.configure_ssh(f"IdentityFile {key}")
    assert "FIDO" in laptop.run("connect", "cluster", "--json").json()["reason"]


def test_a_refused_key_is_tried_once(laptop, cluster, transport):
    cluster.authorized_keys.write_text("")
    assert "denied" in laptop.run("ls", "cluster:", status=4).stderr
    assert cluster.log().count("Connection from") == 1
    wait_until(lambda: not laptop.keepers())


def test_a_host_out_of_reach_is_named(laptop, cluster, transport):
    cluster.stop()
    said = laptop.run("connect", "cluster", status=4).stderr
    assert "refused" in said and str(cluster.port) in said


def test_verbose_names_a_transport_that_the_setting_forced(laptop, cluster, transport):
    said = laptop.run("connect", "cluster", "-v").stderr
    assert f"through {transport} (the transport setting says so)" in said


@pytest.mark.parametrize("host", ["alice@-oProxyCommand=x", "a b", "$(touch x)", "alice@"])
def test_a_host_that_a_shell_or_ssh_could_misread_is_refused(laptop, host):
    laptop.run("connect", "--", host, status=2)


def test_a_mistake_in_the_ssh_config_is_quoted(laptop):
    laptop.configure_ssh("Prot 22")
    assert "line 1" in laptop.run("connect", "cluster", status=2).stderr


# ---- Passwords and codes ----


@pytest.mark.root
@pytest.mark.cluster(password="sé cret")
def test_a_password_is_asked_for_once_right_or_wrong(laptop, cluster, transport):
    laptop.configure_ssh("", key=False)
    askpass = Askpass(laptop, "wrong", "sé cret")
    laptop.run("connect", "cluster", status=4)
    assert (len(askpass.questions), cluster.log().count("Failed password")) == (1, 1)
    log_in(laptop)
    assert "password" in askpass.questions[1]


@pytest.mark.root
@pytest.mark.cluster(
    password="secret",
    pam="auth required pam_unix.so\nauth optional pam_echo.so Duo login for %u\n{code}\n"
    "auth optional pam_echo.so Success. Logging you in",
    sshd_config="AuthenticationMethods keyboard-interactive",
)
def test_rounds_are_shown_as_sent_and_only_on_the_terminal(laptop, cluster, transport):
    terminal = laptop.terminal("run", "-R", "cluster", "id", "-un")
    terminal.expect("Password: ")
    terminal.send("secret\n")
    terminal.expect(r"Duo login for alice\r\n.*One-time password \(OATH\) for `alice': ")
    terminal.send(cluster.code(0) + "\n")
    shown = terminal.wait().stdout
    assert shown.endswith("alice\r\n") and "secret" not in shown


@pytest.mark.root
@pytest.mark.cluster(password="secret", sshd_config="AuthenticationMethods password,publickey")
def test_a_password_and_then_a_key(laptop, cluster):
    askpass = Askpass(laptop, "secret")
    assert (log_in(laptop), len(askpass.questions)) == ("libssh2", 1)


@pytest.mark.root
@pytest.mark.cluster(
    password="secret",
    pam="auth required pam_unix.so",
    sshd_config="AuthenticationMethods password,keyboard-interactive",
)
def test_a_password_and_then_a_round(laptop, cluster, transport):
    askpass = Askpass(laptop, "secret", "secret")
    log_in(laptop)
    first, second = askpass.questions
    assert first.endswith("'s password: ") and second.endswith("Password: ")


@pytest.mark.root
@pytest.mark.cluster(**KEY_THEN_CODE)
@pytest.mark.parametrize("kind", [("-t", "ecdsa"), RSA], ids=lambda kind: kind[1])
def test_a_key_and_then_a_code_cost_one_prompt_whichever_transport_it_takes(laptop, cluster, kind):
    key = make_key(laptop, "chosen", *kind)
    use_key(laptop, cluster, key)
    start_agent(laptop, key)
    askpass = Askpass(laptop, cluster.code(0))
    log_in(laptop)
    assert (len(askpass.questions), cluster.log().count("Connection from")) == (1, 1)


@pytest.mark.root
@pytest.mark.cluster(**KEY_THEN_CODE | {"pam": "auth required pam_permit.so"})
def test_a_round_without_prompts_needs_nobody(laptop, cluster, transport):
    log_in(laptop)
    assert "Accepted keyboard-interactive" in cluster.log()


@pytest.mark.root
@pytest.mark.cluster(**KEY_THEN_CODE | {"pam": "auth required pam_permit.so"})
def test_an_automation_key_and_an_ordinary_one_keep_their_own_rights(laptop, cluster, transport):
    robot, wrapper = make_key(laptop, "robot"), cluster.bin / "wrapper"
    script = '[ "${1%% *}" = echo ] && exec $1; echo "Command rejected by wrapper: $1"'
    write_tree(cluster.bin, {"wrapper": f'#!/bin/sh\nset -- "$SSH_ORIGINAL_COMMAND"\n{script}\n'})
    cluster.authorized_keys.write_text(
        f'{public(laptop.key)}restrict,command="{wrapper}" {public(robot)}'
    )
    cluster.add_alias("robot")
    laptop.configure_ssh(f"Host robot\nIdentityFile {robot}\nIdentitiesOnly yes")
    log_in(laptop)
    assert laptop.run("run", "-R", "robot", "echo", "on").stdout == "on\n"
    assert "not allow this key to run id" in laptop.run("run", "-R", "robot", "id", status=1).stderr
    assert cluster.logins() == 2


@pytest.mark.root
@pytest.mark.cluster(**KEY_THEN_CODE)
def test_with_nobody_to_ask_it_exits_4_and_sends_no_answer(laptop, cluster, transport):
    assert "`ccsync connect cluster`" in laptop.run("ls", "cluster:", status=4).stderr
    wait_until(lambda: "[preauth]" in cluster.log().splitlines()[-1] and not laptop.keepers())
    assert "Failed keyboard-interactive" not in cluster.log()


@pytest.mark.root
@pytest.mark.cluster(**KEY_THEN_CODE)
def test_a_wrong_code_is_not_asked_for_again(laptop, cluster, transport):
    askpass = Askpass(laptop, "000000", cluster.code(0))
    laptop.run("connect", "cluster", status=4)
    assert (len(askpass.questions), cluster.log().count("Connection from")) == (1, 1)


@pytest.mark.root
@pytest.mark.cluster(**KEY_THEN_CODE)
def test_ctrl_c_at_a_prompt_restores_the_echo_and_leaves_nothing(laptop, cluster, transport):
    terminal = laptop.terminal("connect", "cluster")
    terminal.expect("One-time password.*: ")
    terminal.send("12\x03")
    terminal.wait(-signal.SIGINT)
    assert termios.tcgetattr(terminal.fd)[3] & termios.ECHO
    wait_until(lambda: "[preauth]" in cluster.log().splitlines()[-1] and not laptop.keepers())
    assert "Failed keyboard-interactive" not in cluster.log()


@pytest.mark.parametrize(
    "require, display, on_terminal, asked",
    [
        (None, None, False, "nobody"),
        (None, ":0", False, "askpass"),
        (None, ":0", True, "terminal"),
        ("prefer", ":0", True, "askpass"),
        ("prefer", None, True, "terminal"),
        ("force", None, True, "askpass"),
        ("never", ":0", False, "nobody"),
    ],
)
def test_askpass_is_chosen_as_openssh_does(laptop, cluster, require, display, on_terminal, asked):
    laptop.known_hosts.write_text("")
    askpass = Askpass(laptop, "yes")
    laptop.env |= {"SSH_ASKPASS_REQUIRE": require, "DISPLAY": display}
    command = (laptop.terminal if on_terminal else laptop.start)("connect", "cluster")
    if asked == "terminal":
        command.expect(r"yes/no.*\? ")
        command.send("yes\n")
    command.wait(4 if asked == "nobody" else 0)
    assert len(askpass.questions) == (asked == "askpass")


# ---- Proxies and masters ----


def test_jump_hosts_and_proxy_commands_are_used(laptop, cluster, make_cluster, transport):
    first, second = make_cluster("first"), make_cluster("second")
    laptop.configure_ssh(f"Host cluster\nProxyJump first,alice@second:{second.port}")
    log_in(laptop)
    assert [node.logins() for node in (first, second, cluster)] == [1, 1, 1]
    laptop.configure_ssh(f"Host cluster\nProxyCommand ssh -F {laptop.ssh_config} -W %h:%p first")
    log_in(laptop)
    assert [node.logins() for node in (first, second, cluster)] == [2, 1, 2]
    laptop.run("disconnect")
    wait_until(lambda: "ssh" not in [process.name for process in processes.living()])


@pytest.mark.root
def test_a_jump_hosts_code_is_asked_for_once(laptop, make_cluster):
    jump = make_cluster("jump", **KEY_THEN_CODE)
    make_cluster(sshd_config="MACs hmac-sha2-256-etm@openssh.com\nCiphers aes128-ctr")
    laptop.configure_ssh("Host cluster\nProxyJump jump")
    assert "ccsync connect" in laptop.run("connect", "cluster", status=4).stderr
    askpass = Askpass(laptop, jump.code(0))
    log_in(laptop)
    assert (len(askpass.questions), jump.logins()) == (1, 1)


def test_a_live_control_master_is_shared_and_left_open(laptop, cluster):
    laptop.configure_ssh(f"ControlMaster auto\nControlPersist 600\nControlPath {laptop.runtime}/m")
    ssh = ("ssh", "-F", laptop.ssh_config, "cluster")
    laptop.command(*ssh, "true")
    assert "ControlMaster" in laptop.run("ls", "cluster:", "-v").stderr
    laptop.run("disconnect")
    assert (log_in(laptop), cluster.logins()) == ("ssh", 1)
    laptop.command(*ssh, "-Oexit")
    wait_until(lambda: not (laptop.runtime / "m").exists())
    assert (log_in(laptop), cluster.logins()) == ("libssh2", 2)
