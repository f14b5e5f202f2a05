"""Whom ccsync trusts to be the cluster."""

import pytest
from logins import Askpass, has_modern_libssh2, log_in, make_key, public

pytestmark = pytest.mark.login


def name_of(cluster):
    return f"[127.0.0.1]:{cluster.port}"


def assert_refused(laptop, cluster, word):
    """Also that no key was offered to the host."""
    assert word in laptop.run("connect", "cluster", status=4).stderr.lower()
    assert "publickey" not in cluster.log()


@pytest.mark.parametrize("hashed", ["no", "yes"])
def test_an_unknown_key_is_shown_confirmed_and_appended(laptop, cluster, transport, hashed):
    laptop.configure_ssh(f"HashKnownHosts {hashed}\nUpdateHostKeys no")
    laptop.known_hosts.write_text("# mine" if transport == "libssh2" else "# mine\n")
    fingerprint = laptop.command("ssh-keygen", "-lf", cluster.host_key).stdout.split()[1]
    assert_refused(laptop, cluster, "ccsync connect")
    askpass = Askpass(laptop, "no", fingerprint)
    assert_refused(laptop, cluster, "host key")
    log_in(laptop)
    assert fingerprint in askpass.questions[0]
    comment, line = laptop.known_hosts.read_text().splitlines()
    assert comment == "# mine"
    assert line.startswith("|1|" if hashed == "yes" else name_of(cluster))
    laptop.run("disconnect")
    log_in(laptop)
    laptop.command("ssh", "-F", laptop.ssh_config, "cluster", "true")
    assert len(askpass.questions) == 2


def test_strict_checking_refuses_and_accept_new_does_not_ask(laptop, cluster):
    laptop.known_hosts.unlink()
    askpass = Askpass(laptop, "yes")
    laptop.configure_ssh("StrictHostKeyChecking yes")
    assert_refused(laptop, cluster, "not known")
    laptop.configure_ssh("StrictHostKeyChecking accept-new")
    assert (log_in(laptop), askpass.questions) == ("libssh2", [])
    assert name_of(cluster) in laptop.known_hosts.read_text()


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa"])
def test_a_changed_key_is_refused_whatever_the_settings(laptop, cluster, transport, kind):
    before = f"{name_of(cluster)} {public(make_key(laptop, 'former', '-t', kind))}"
    laptop.known_hosts.write_text(before)
    laptop.configure_ssh("StrictHostKeyChecking no")
    Askpass(laptop, "yes")
    assert_refused(laptop, cluster, "changed")
    assert laptop.known_hosts.read_text() == before


def test_hashed_names_vouch_for_a_key_and_reveal_a_changed_one(laptop, cluster, transport):
    def record(key):
        laptop.known_hosts.write_text(f"{name_of(cluster)} {key}")
        laptop.command("ssh-keygen", "-H", "-f", laptop.known_hosts)
        assert laptop.known_hosts.read_text().startswith("|1|")

    right = laptop.known_hosts.read_text().split(maxsplit=1)[1]
    record(public(make_key(laptop, "former")))
    assert_refused(laptop, cluster, "changed")
    record(right)
    assert log_in(laptop) == transport


def test_a_revoked_key_is_refused_although_it_is_also_known(laptop, cluster, transport):
    known = laptop.known_hosts.read_text()
    laptop.known_hosts.write_text(f"{known}@revoked * {known.split(maxsplit=1)[1]}")
    laptop.configure_ssh("StrictHostKeyChecking no")
    assert_refused(laptop, cluster, "revoked")


def test_a_file_of_revoked_keys_is_obeyed(laptop, cluster):
    revoked = laptop.home / "revoked"
    revoked.write_text(laptop.known_hosts.read_text().split(maxsplit=1)[1])
    laptop.configure_ssh(f"RevokedHostKeys {revoked}")
    assert_refused(laptop, cluster, "revoked")


def test_known_hosts_is_read_as_ssh_reads_it(laptop, cluster):
    key = laptop.known_hosts.read_text().split(maxsplit=1)[1].strip()
    second = laptop.home / "more hosts"
    for config, content in [
        ("", f"not a line\r\n\r\nother,[127.0.0.*]:{cluster.port} {key}\r\n"),
        ("", f"127.0.0.1 {key}\n"),
        ("HostKeyAlias login-nodes", f"login-nodes {key}\n"),
    ]:
        second.write_text(content)
        laptop.configure_ssh(f'{config}\nUserKnownHostsFile /dev/null "{second}"')
        assert log_in(laptop) == "libssh2"
        laptop.run("disconnect")


@pytest.mark.parametrize("kind", ["ecdsa", "rsa"])
def test_the_key_on_record_is_chosen_among_the_hosts(laptop, cluster, kind):
    other = make_key(laptop, "host", "-t", kind, "-b", "2048" if kind == "rsa" else "256")
    cluster.stop()
    cluster.start(f"HostKey {cluster.host_key}\nHostKey {other}")
    laptop.known_hosts.write_text(f"{name_of(cluster)} {public(other)}")
    usable = kind == "ecdsa" or has_modern_libssh2(laptop)
    assert log_in(laptop) == ("libssh2" if usable else "ssh")


def test_a_host_certificate_goes_to_ssh(laptop, cluster):
    authority, key = make_key(laptop, "authority"), make_key(laptop, "host")
    laptop.command("ssh-keygen", "-s", authority, "-h", "-I", "node", "-n", cluster.address, f"{key}.pub")
    cluster.stop()
    cluster.start(f"HostKey {key}\nHostCertificate {key}-cert.pub")
    laptop.known_hosts.write_text(f"@cert-authority * {public(authority)}")
    assert log_in(laptop) == "ssh"
