"""What must not be sent unasked, and what gets a note because it is not what it seems."""

import re

import pytest

from harness import read_tree

KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\nnot a real one\n-----END OPENSSH PRIVATE KEY-----\n"


def mode(path):
    return path.stat().st_mode & 0o777


def test_credentials_are_left_out_unless_named_and_secrets_arrive_private(project, via):
    secret = {".netrc": "1", ".aws/credentials": "2", "id_ed25519": KEY, "tls/server.pem": KEY}
    plain = {"tls/ca.pem": "-----BEGIN CERTIFICATE-----\n", "talk.key": "3", ".env.example": "4"}
    project.write({**secret, **plain, ".env": "TOKEN=5"})
    said = project.run("push").stderr
    for name in secret:
        assert not (project.remote / name).exists() and f"{name} (credentials)" in said
    assert all(mode(project.remote / name) & 0o040 for name in plain)
    assert mode(project.remote / ".env") == 0o600 and ".env may hold secrets" in said

    project.write({".env": "TOKEN=66", "later/.pgpass": "7"})
    assert "later/.pgpass (credentials)" in project.run("push").stderr
    project.run("push", ".netrc", "tls")
    assert mode(project.remote / ".netrc") == mode(project.remote / ".env") == 0o600
    assert not (project.remote / "tls/server.pem").exists()

    project.write({".gitignore": "\n".join([".aws", "id_*", "server.pem", ".pgpass"])})
    assert "credentials" not in project.run("push").stderr


def test_the_litter_of_jupyter_r_and_office_is_not_sent(project):
    litter = [".ipynb_checkpoints/a.png", ".Rhistory", ".Rproj.user/x", "~$a.docx", "__MACOSX/a"]
    project.write({f"images/{name}": "1" for name in [*litter, "cat/a.png", "fit.RData"]})
    project.run("push")
    assert read_tree(project.remote) == {"images/cat/a.png": "1", "images/fit.RData": "1"}


def test_a_git_lfs_pointer_is_not_passed_off_as_the_data(project, via):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 123456\n"
    project.write({"model.bin": pointer, "a.txt": "x" * len(pointer)})
    assert "model.bin is a git-lfs pointer, not the data;" in project.run("push", "-q").stderr


def test_a_link_whose_target_is_not_sent_gets_a_hint_that_works(project, via):
    project.write({".gitignore": "my data/\n", "my data/a": "1", "src/b": "2", ".venv/pyvenv.cfg": ""})
    project.laptop.sh("ln -s '../my data' src/in; ln -s src/b fine; ln -s .venv/pyvenv.cfg env")
    said = project.run("push").stderr
    assert "link fine" not in said and "link env leads to .venv/pyvenv.cfg, which is not sent, so" in said

    said = project.run("push", "in", cwd="src").stderr
    project.laptop.sh(re.search(r"link src/in .*`(.*)`", said)[1], cwd="src")
    assert (project.remote / "src/in/a").read_text() == "1"
    assert "not sent" not in project.run("push", "src/in").stderr


def test_a_pulled_link_that_leads_nowhere_here_gets_a_note(project, via):
    project.write_remote({"out/a": "1", "elsewhere": "2"})
    (project.remote / "out/best").symlink_to("../elsewhere")
    (project.remote / "out/last").symlink_to("a")
    said = project.run("pull", "out").stderr
    assert "out/best -> ../elsewhere leads nowhere" in said and "out/last" not in said


def test_a_pull_leaves_the_clusters_environments_there_unless_they_are_named(project, via):
    project.write({".venv/pyvenv.cfg": "here"})
    theirs = [".venv/pyvenv.cfg", ".venv/lib/x.so", "env/conda-meta/h", "renv/library/p", "venv/a"]
    project.write_remote(dict.fromkeys(theirs, "there"))
    assert ".venv/ (Python environment)" in project.run("pull", ".").stderr
    assert read_tree(project.local) == {".venv/pyvenv.cfg": "here", "renv/": None, "venv/a": "there"}
    project.run("pull", "env")
    assert (project.local / "env/conda-meta/h").exists()


@pytest.mark.parametrize("name", [".gitignore", ".ccsyncignore"])
def test_an_ignore_line_that_git_would_not_read_as_meant_is_pointed_out(project, name):
    lines = {"./a": "/a", "b/  # note": "b/", "  c #note": "c", "d\\e": "d/e", '"f g"': "f g"}
    project.write({name: "\n".join([*lines, "h #1", "i\\ ", "\\#j", "  # k", f"/{name}"])})
    project.write(dict.fromkeys(["a", "b/x", "c", "d/e", "f g"], "1"))
    said = project.run("push").stderr
    assert said.count("warning") == len(lines)
    for number, (line, meant) in enumerate(lines.items(), 1):
        assert re.search(f"{name}, line {number}: `{re.escape(line)}`.*`{meant}`", said)
    sent = [path for path in read_tree(project.remote) if not path.endswith("/")]
    assert len(sent) == (len(lines) if name == ".gitignore" else 0)
