"""What `ccsync cp` does that scp does not, and its options."""

import os
import stat
import time

import pytest
from harness import Link, assert_same_tree, noise, read_tree, wait_until, write_tree

MB = 1_000_000


def test_equal_content_is_skipped_and_an_edit_that_keeps_size_and_time_is_not(laptop, cluster, via):
    write_tree(laptop.project, {"d/a": "1", "d/b": "2", "d/big": noise(MB)})
    assert laptop.run("cp", "--json", "-rp", "d", "cluster:").json()["copied"] == 3
    before = (laptop.project / "d/a").stat()
    write_tree(laptop.project, {"d/a": "9"})
    os.utime(laptop.project / "d/a", ns=(before.st_atime_ns, before.st_mtime_ns))
    inode = (cluster.home / "d/big").stat().st_ino

    report = laptop.run("cp", "--json", "-rp", "d", "cluster:").json()

    assert (report["copied"], report["unchanged"], report["errors"]) == (1, 2, [])
    assert (cluster.home / "d/big").stat().st_ino == inode
    assert_same_tree(laptop.project / "d", cluster.home / "d")


@pytest.mark.parametrize("direction", ["up", "down"])
def test_an_interrupted_copy_is_continued_in_the_same_place(laptop, cluster, relay, via, direction):
    source, target = (laptop.project, cluster.home)[:: 1 if direction == "up" else -1]
    words = ["d", "cluster:new"] if direction == "up" else ["cluster:d", "new"]
    write_tree(source, {"d/.git/HEAD": "main", "d/.git/pack": noise(12 * MB), "d/z": "last"})
    os.utime(source / "d/.git/pack", (0, 1_500_000_000))  # SFTP cannot vouch for a brand new file.
    laptop.run("ls", "cluster:")
    relay.freeze(after=11 * MB, direction=direction)
    first = laptop.start("cp", "-r", *words)
    assert relay.tripped.wait(60)
    first.signal(9)
    first.wait(-9)
    relay.cut()
    assert not (target / "new/.git/pack").exists()

    before = getattr(relay, direction)
    assert "continuing" in laptop.run("cp", "-r", *words).stderr

    assert getattr(relay, direction) - before < 8 * MB
    assert read_tree(target / "new", ignore=()) == read_tree(source / "d", ignore=())
    laptop.run("cp", "-r", *words)
    assert (target / "new/d/z").exists()


def test_a_dropped_link_is_mended_within_the_command(laptop, cluster, relay, via):
    write_tree(laptop.project, {"d/big": noise(3 * MB), "d/z": "last"})
    laptop.run("ls", "cluster:")
    relay.cut(after=MB)
    laptop.run("cp", "-r", "d", "cluster:new")
    assert relay.tripped.is_set()
    assert_same_tree(laptop.project / "d", cluster.home / "new")


@pytest.mark.root
@pytest.mark.cluster(groups=["def-prof", "rrg-prof"])
def test_folders_keep_the_group_and_setgid(laptop, cluster, via):
    write_tree(laptop.project, {"d/sub/a": "1"})
    for option, name in [("-r", "plain"), ("-rp", "preserved")]:
        laptop.run("cp", option, "d", f"cluster:projects/rrg-prof/{name}")
        top = cluster.group_folders["rrg-prof"] / name
        assert {path.stat().st_gid for path in (top, top / "sub/a")} == {cluster.gids["rrg-prof"]}
        assert top.stat().st_mode & (top / "sub").stat().st_mode & stat.S_ISGID


def test_a_download_leaves_git_and_ccsync_alone(laptop, cluster, via):
    theirs = {".git/config": "theirs", ".ccsync/hooks/post-job": "#!x", "a": "1", "docs/config": "theirs"}
    write_tree(cluster.home / "repo", theirs)
    write_tree(laptop.project / "mine", {".git/config": "mine", "docs": Link(".git")})

    result = laptop.run("cp", "-r", "cluster:repo/.", "mine", status=3)
    assert "mine/.git alone" in result.stderr
    assert read_tree(laptop.project / "mine", ignore=()) == {".git/config": "mine", "a": "1", "docs": Link(".git")}
    laptop.run("cp", "-r", "cluster:repo/.*", ".", status=3)
    assert os.listdir(laptop.project) == ["mine"]

    for _ in range(2):
        laptop.run("cp", "-r", "cluster:repo", ".")
    del theirs[".ccsync/hooks/post-job"]
    assert read_tree(laptop.project / "repo", ignore=()) == theirs


def test_no_download_goes_into_git_or_ccsync_even_by_name(project, cluster, via):
    write_tree(cluster.home, {"hook": "#!x", "repo/.git/config": "theirs"})
    project.write({"old/.git/hooks/": None, "alias": Link("old/.git")})
    before = read_tree(project.local, ignore=())

    for words in [
        "cluster:hook .ccsync/config",
        "cluster:hook old/.git/hooks/",
        "cluster:hook alias/hooks/pre-commit",
        "-r cluster:repo .git",
        "-r cluster:repo/.git .",
        "-r cluster:repo/.git/ .",
        "cluster:hook .GIT",
    ]:
        assert "nothing was copied" in project.run("cp", *words.split(), status=3).stderr
    project.run("cp", "cluster:hook", ".", cwd="old/.git/hooks", status=3)
    assert read_tree(project.local, ignore=()) == before

    project.run("cp", "-r", "cluster:repo/.git", "saved.git")
    project.run("cp", "cluster:repo/.git/config", "old/.git/..")
    assert (project.local / "saved.git/config").exists() and (project.local / "old/config").exists()


def test_odd_things_in_a_tree_do_not_stop_the_rest(laptop, cluster, via):
    write_tree(laptop.project, {"d/a": "1", "d/to-e": Link("../e"), "e/b": "2", "d/loop": Link("."), "d/shut/c": "3"})
    os.mkfifo(laptop.project / "d/fifo")
    os.mkfifo(cluster.home / "pipe")
    (laptop.project / "d/shut").chmod(0)

    result = laptop.run("cp", "--json", "-r", "d", "cluster:", status=1)
    laptop.run("cp", "d/a", "cluster:pipe", status=1)

    assert read_tree(cluster.home / "d") == {"a": "1", "to-e/b": "2"}
    assert [error.split(":")[0] for error in result.json()["errors"]] == ["cannot copy d/loop", "cannot copy d/shut"]
    assert "skipped d/fifo" in result.stderr
    assert (cluster.home / "pipe").is_fifo()


def test_a_large_tree_is_copied_and_then_compared(laptop, cluster, via):
    write_tree(laptop.project, {f"d/{n % 7}/{n}": f"{n}" for n in range(2100)})
    assert laptop.run("cp", "--json", "-r", "d", "cluster:").json()["copied"] == 2100
    write_tree(laptop.project, {"d/0/0": "x"})
    report = laptop.run("cp", "--json", "-r", "d", "d/1/1", "cluster:").json()
    assert (report["copied"], report["unchanged"]) == (2, 2099)
    assert_same_tree(laptop.project / "d", cluster.home / "d")


def test_a_download_can_go_into_a_pipe(laptop, cluster, relay, via):
    big = noise(3 * MB)
    write_tree(cluster.home, {"a": "text\n", "big": big})
    laptop.run("cp", "cluster:a", "/dev/null")
    laptop.sh("{ echo first; ccsync cp cluster:a /dev/stdout; } >out")
    assert read_tree(laptop.project) == {"out": "first\ntext\n"}
    assert os.fsencode(laptop.run("cp", "cluster:big", "/dev/stdout").stdout) == big

    relay.freeze(after=2 * MB, direction="down")
    part = laptop.project / "part"
    with part.open("wb") as output:
        copying = laptop.start("cp", "cluster:big", "/dev/stdout", stdout=output)
    wait_until(lambda: part.stat().st_size > 0)
    relay.cut()
    assert "only a part" in copying.wait(1).stderr and big.startswith(part.read_bytes())


def test_p_keeps_the_times_of_folders(laptop, cluster, via):
    write_tree(laptop.project, {"d/sub/a": "1"})
    for path in ("d", "d/sub"):
        os.utime(laptop.project / path, (0, 1_500_000_000))
    laptop.run("cp", "-rp", "d", "cluster:")
    laptop.run("cp", "-rp", "cluster:d", "back")
    assert {(laptop.project / path).stat().st_mtime for path in ("back", "back/sub")} == {1_500_000_000}


def test_scratch_gets_a_warning_and_a_tree_is_kept_off_nearline(laptop, cluster, via):
    cluster.add_alias("narval.alliancecan.ca")
    write_tree(laptop.project, {"d/a": "1"})
    assert "60 days" in laptop.run("cp", "d/a", "narval.alliancecan.ca:scratch/").stderr
    laptop.run("cp", "d/a", "narval.alliancecan.ca:nearline/def-prof/alice")
    result = laptop.run("cp", "-r", "d", "narval.alliancecan.ca:nearline/def-prof/alice", status=2)
    assert "nearline" in result.stderr
    assert read_tree(cluster.home / "nearline/def-prof/alice") == {"a": "1"}


@pytest.mark.root
def test_a_full_disk_is_named_and_the_old_file_stays(laptop, cluster, via, tmpfs):
    small = tmpfs(cluster.home / "small", size="1m")
    write_tree(small, {"big": "old"})
    write_tree(laptop.project, {"big": noise(3 * MB)})
    said = laptop.run("cp", "big", "cluster:small", status=1).stderr
    assert said.count("cannot write") == 1 and "limit on bytes" in said
    assert read_tree(small) == {"big": "old"}


def test_ssh_options_reach_ssh(laptop, cluster, make_cluster, tmp_path):
    jump = make_cluster("jump")
    write_tree(laptop.project, {"a": "1"})
    bare = tmp_path / "config"
    bare.write_text(f"HostName 127.0.0.1\nPort 1\nUserKnownHostsFile {laptop.known_hosts}\nIdentitiesOnly yes\n")
    login = ["-F", bare, "-i", laptop.key, "-B4"]

    laptop.run("cp", *login, "-oUser=alice", "-P", cluster.port, "a", "elsewhere:by-port")
    laptop.run("cp", *login, "a", f"scp://alice@elsewhere:{cluster.port}/by-uri")
    laptop.run("cp", *login, "a", "alice@elsewhere:never", status=4)
    laptop.run("cp", "-J", "jump", "a", "cluster:by-jump")
    assert jump.logins() == 1
    laptop.run("cp", "cluster:by-port", "cluster:~alice/by-uri", "jump:")

    assert {path.name for path in cluster.home.glob("by-*")} == {"by-port", "by-uri", "by-jump"}
    assert {path.name for path in jump.home.glob("by-*")} == {"by-port", "by-uri"}


def test_options_that_shape_a_login_take_effect(laptop, cluster):
    write_tree(laptop.project, {"a": "1"})
    cluster.stop()
    cluster.start("Ciphers aes256-ctr")
    laptop.run("cp", "-6", "a", "cluster:", status=4)
    laptop.run("cp", "-c", "aes128-ctr", "a", "cluster:", status=4)
    assert cluster.logins() == 0
    assert laptop.run("cp", "-4qs", "-c", "aes256-ctr", "a", "[cluster]:").stderr == ""
    assert "copied cluster:b" in laptop.run("cp", "-vvv", "a", "cluster:b").stderr


@pytest.mark.root
@pytest.mark.cluster(password="secret")
def test_b_asks_for_nothing(laptop, cluster):
    laptop.configure_ssh("", key=False)
    assert "ccsync connect" in laptop.terminal("cp", "-B", "cluster:a", ".").wait(4).stdout


def test_wrong_usage_is_refused_by_name_before_any_login(laptop, cluster):
    for words in ["-O", "-T", "-R", "-A", "-S x", "-D x", "-X x", "-1", "-P 0", "-l fast"]:
        result = laptop.run("cp", *words.split(), "cluster:a", "b", status=2)
        assert words.split()[0] in result.stderr
    laptop.run("cp", "cluster:a", "scp://cluster:x/b", status=2)
    assert cluster.logins() == 0


def test_the_rate_is_limited(laptop, cluster, via):
    write_tree(laptop.project, {"a": noise(MB)})
    laptop.run("ls", "cluster:")
    start = time.monotonic()
    laptop.run("cp", "-l", 8000, "a", "cluster:")
    assert time.monotonic() - start > 0.7


def test_a_leading_colon_means_the_destination_only_in_a_project(project, laptop, tmp_path):
    project.write({"sub/a": "1"})
    project.run("mkdir", "-p", ":in")
    project.run("cp", "a", ":in", cwd="sub")
    assert read_tree(project.remote) == {"in/a": "1"}
    laptop.run("cp", project.local / "sub/a", ":b", cwd=tmp_path)
    assert (tmp_path / ":b").exists()

    laptop.sh(f"cp -r . {tmp_path}/clone")
    laptop.run("cp", "sub/a", "cluster:from-clone", cwd=tmp_path / "clone")
    assert (project.cluster.home / "from-clone").exists()
