"""Replacing a file lets nobody in who was kept out."""

import os
import subprocess

import pytest

from harness import as_root
from harness.accounts import GID, PROJECT_GIDS, UID

BOB, STRANGERS = UID + 100, GID + 100


def mode(path):
    return path.stat().st_mode & 0o777


def acl(path):
    return subprocess.check_output(["getfacl", "-cnp", path], text=True).split()


def setfacl(path, *args):
    subprocess.run(["setfacl", *args, path], check=True)


@pytest.fixture(params=["push", "pull", "cp"])
def way(request):
    return request.param


@pytest.fixture
def sync(make_sync, way):
    sync = make_sync("pull" if way == "pull" else "push")
    sync.begin({"f": "1"})
    return sync


@pytest.fixture
def replace(sync, way):
    def run():
        sync.write({"f": "22"})
        args = {"push": [], "pull": ["f"], "cp": ["f", ":f"]}[way]
        result = sync.laptop.run(way, *args)
        assert (sync.target / "f").read_text() == "22"
        return result.stderr

    return run


def test_an_acl_is_kept_or_access_narrows(sync, replace, way, via):
    file = sync.target / "f"
    file.chmod(0o600)
    setfacl(file, "-m", f"u:{BOB}:r")
    before, said = acl(file), replace()
    if via == "sftp" and way != "pull":
        assert mode(file) == 0o600 and "narrower mode 600" in said
    else:
        assert acl(file) == before and "narrower" not in said


@pytest.mark.root
def test_a_private_group_is_kept(sync, replace):
    file = sync.target / "f"
    group = PROJECT_GIDS[0] if file.stat().st_gid == GID else GID
    os.chown(file, -1, group)
    file.chmod(0o664)
    assert "narrower" not in replace()
    assert (file.stat().st_gid, mode(file)) == (group, 0o664)


@pytest.mark.root
def test_a_group_that_cannot_be_kept_loses_its_rights(sync, replace):
    file = sync.target / "f"
    file.chmod(0o664)
    with as_root():
        os.chown(file, -1, STRANGERS)
    assert "narrower mode 644" in replace()
    assert mode(file) == 0o644


@pytest.mark.parametrize("via", ["helper"])
def test_a_file_that_had_no_acl_inherits_none(sync, replace):
    file = sync.target / "f"
    file.chmod(0o640)
    setfacl(sync.target, "-dm", f"u:{BOB}:r")
    replace()
    assert acl(file) == ["user::rw-", "group::r--", "other::---"]


@pytest.mark.parametrize("way", ["push", "pull"])
def test_only_the_bits_that_changed_change_on_the_other_side(sync):
    names = ["same", "edited", "moved", "folder"]
    sync.begin({"same": "1", "edited": "2", "moved": "3", "folder/f": "4"})
    for name in names:
        (sync.target / name).chmod(0o700 if name == "folder" else 0o600)
        (sync.source / name).chmod(0o555 if name == "folder" else 0o755)
    sync.write({"edited": "22"})
    if sync.way == "push":
        names[2] = (sync.source / "moved").rename(sync.source / "there").name
    sync.run()
    assert [mode(sync.target / name) for name in names] == [0o711, 0o711, 0o711, 0o700]


@pytest.mark.parametrize("way", ["push", "pull"])
def test_a_forced_replacement_is_as_private_as_either_version(sync):
    sync.write({"theirs": "1", "ours": "1"})
    sync.write_target({"theirs": "22", "ours": "22"})
    (sync.target / "theirs").chmod(0o600)
    (sync.source / "ours").chmod(0o600)
    sync.run("--force")
    assert mode(sync.target / "theirs") == mode(sync.target / "ours") == 0o600


@pytest.mark.parametrize("way", ["push"])
def test_the_folders_in_the_trash_are_private(sync):
    sync.begin({"a/b/f": "1", "a/b/g": "2"})
    sync.remove("a/b/f")
    sync.run()
    (saved,) = (sync.target / ".ccsync/trash").glob("*/a/b/f")
    assert [mode(folder) for folder in list(saved.parents)[:3]] == [0o700] * 3
