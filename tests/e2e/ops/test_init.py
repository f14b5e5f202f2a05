"""`init`: layouts, sites, settings, and which copies of a project are obeyed."""

import shutil
import stat

import pytest
from harness import REPO, write_tree

FIXTURES = REPO / "tests/fixtures/project"


def site_alias(cluster, site):
    host = f"{site}.alliancecan.ca"
    cluster.add_alias(host)
    return host


def keep_unaliased(laptop, *names):
    """ssh then knows no other name for these hosts, and still cannot reach them."""
    laptop.configure_ssh(f"Host {' '.join(names)}\nHostName %h\nProxyCommand false")


def test_narvals_links_give_a_folder_in_the_only_group(laptop, cluster, via):
    answer = laptop.run("init", site_alias(cluster, "narval"), "--json").json()

    assert answer == {
        "remote": "narval",
        "host": "narval.alliancecan.ca",
        "path": "~/projects/def-prof/alice/thesis",
        "root": str(laptop.project),
        "resolved": str(cluster.group_folder / "alice/thesis"),
        "site": "narval",
        "area": "project",
        "group": "def-prof",
    }
    assert stat.S_IMODE((laptop.project / ".ccsync").stat().st_mode) == 0o700
    assert laptop.sh("git init -q . && git status --porcelain").stdout == ""


@pytest.mark.cluster(layout="rorqual")
def test_what_is_on_the_cluster_beats_the_profile(laptop, cluster, via):
    for site in ("rorqual", "narval"):
        result = laptop.run("init", site_alias(cluster, site), "--name", "paper")
        assert result.stdout == f"{site}: ~/links/projects/def-prof/alice/paper\n"


@pytest.mark.cluster(user_folder=False)
def test_nibi_gets_a_private_user_folder_and_no_purge_warning(laptop, cluster, via):
    laptop.run("init", site_alias(cluster, "nibi"))
    made = (cluster.group_folder / "alice").stat()
    assert (stat.S_IMODE(made.st_mode), made.st_gid) == (0o2700, cluster.gid)

    said = laptop.run("init", "nibi", "--dest", "~/scratch/thesis").stderr
    assert "Nibi does not purge" in said and "warning" not in said


@pytest.mark.cluster(layout="rorqual")
def test_on_trillium_init_gives_a_command_that_makes_jobs_work(laptop, cluster):
    said = laptop.run("init", site_alias(cluster, "trillium")).stderr
    assert "cannot write to project space" in said

    fixed = laptop.sh(said.split("`")[1])
    assert fixed.stdout == "trillium: ~/links/scratch/thesis\n"
    assert "only place where jobs can write" in fixed.stderr and "warning" not in fixed.stderr


def test_on_killarney_init_leads_away_from_the_home_folder(laptop, cluster):
    said = laptop.run("init", site_alias(cluster, "killarney"), "--dest", "code").stderr
    assert "submitted from a home folder" in said
    assert laptop.sh(said.split("`")[1]).stdout == "killarney: ~/projects/def-prof/alice/thesis\n"


@pytest.mark.root
@pytest.mark.cluster(groups=["def-prof", "rrg-prof-ab"])
def test_among_several_groups_it_asks_and_never_guesses(laptop, cluster):
    assert "def-prof, rrg-prof-ab" in laptop.run("init", "cluster", status=2).stderr
    assert "`def-prof`" in laptop.run("init", "cluster", "--group", "def-porf", status=2).stderr
    assert not (laptop.project / ".ccsync").exists()

    terminal = laptop.terminal("init", "cluster")
    terminal.expect("Which group")
    terminal.send("2\n")
    assert "~/projects/rrg-prof-ab/alice/thesis" in terminal.wait().stdout
    assert "rrg-prof-ab" in laptop.run("init", "cluster").stdout, "the answer is remembered"


@pytest.mark.cluster(groups=[], layout="bare")
def test_without_groups_it_uses_the_home_whatever_folders_are_called(laptop, cluster, via):
    write_tree(cluster.home, {"projects/older/": None, "scratch/": None})
    cluster.scratch.chmod(0o2770)
    (cluster.home / "projects/shared").symlink_to(cluster.scratch)

    assert laptop.run("init", "cluster").stdout == "cluster: ~/thesis\n"
    answer = laptop.run("init", "cluster", "--dest", "scratch/x", "--json")
    assert answer.json()["area"] == "home" and "warning" not in answer.stderr


@pytest.mark.cluster(layout="bare")
def test_a_users_profile_finds_groups_outside_the_home(laptop, cluster, via):
    (cluster.root / "project/def-prof").symlink_to(cluster.group_folder)
    profile = (FIXTURES / "site-v1.ini").read_text().replace("/data", str(cluster.root))
    write_tree(laptop.home, {".config/ccsync/sites/uni.ini": profile})
    cluster.add_alias("login.hpc.example.org")

    named = ["--group", "def-prof"] if via == "sftp" else []  # only a shell can list one's groups
    result = laptop.run("init", "login.hpc.example.org", *named)
    assert result.stdout == f"uni: {cluster.root}/project/def-prof/alice/thesis\n"
    assert "for 21 days" in laptop.run("init", "uni", "--dest", cluster.scratch / "x").stderr


@pytest.mark.cluster(access="sftp", groups=[], layout="bare")
def test_a_transfer_node_that_starts_in_scratch_is_not_taken_for_a_home(laptop, cluster):
    write_tree(laptop.home, {".config/ccsync/sites/sherlock.ini": f"scratch = {cluster.home}\n"})
    assert "for 90 days" in laptop.run("init", "cluster", "--site", "sherlock").stderr


def test_a_tilde_that_the_laptops_shell_expanded_means_the_clusters_home(laptop, cluster):
    elsewhere = {"HOME": "/no/such/home"}
    result = laptop.run("init", "cluster", "--dest", "/no/such/home/scratch/x", env=elsewhere)
    assert result.stdout == "cluster: ~/scratch/x\n"


def test_a_sites_port_is_kept_and_never_passed_on_to_another_host(laptop, cluster):
    profile = f"login = 127.0.0.1\nport = {cluster.port}\n"
    write_tree(laptop.home, {".config/ccsync/sites/uni.ini": profile})
    only_to_the_cluster = f"ProxyCommand bash -c 'test %p = {cluster.port} && exec ssh -F {laptop.ssh_config} -W 127.0.0.1:%p cluster'"
    laptop.configure_ssh(f"Host uni 127.0.0.1\nHostName %h\nPort 22\n{only_to_the_cluster}")

    laptop.run("init", "alice@uni")
    assert f"port = {cluster.port}" in laptop.run("init").stdout
    assert "remove [remote uni]" in laptop.run("init", "cluster", "--as", "uni", status=2).stderr


def test_a_short_name_is_the_sites_host_unless_it_is_an_alias(laptop, cluster):
    keep_unaliased(laptop, "narval")
    site_alias(cluster, "narval")
    cluster.add_alias("fir")

    assert laptop.run("init", "alice@narval", "--json").json()["host"] == "alice@narval.alliancecan.ca"
    answer = laptop.run("init", "fir", "--json").json()
    assert (answer["host"], answer["site"]) == ("fir", "fir")


def test_a_retired_cluster_is_answered_with_its_successor(laptop):
    successors = {"graham": "nibi", "beluga": "rorqual", "niagara": "trillium", "vector": "killarney"}
    keep_unaliased(laptop, *successors)

    for retired, site in {"cedar.computecanada.ca": "fir", **successors}.items():
        said = laptop.run("init", f"alice@{retired}", status=2).stderr
        assert f"`ccsync init alice@{site}`" in said


def test_unfit_destinations_are_refused(laptop, cluster, via):
    write_tree(cluster.home, {"file": "x"})
    (cluster.home / "loop-home").symlink_to(".")
    cases = {
        "~": "home",
        "loop-home": "home",
        str(cluster.home.parent): "home",
        "projects/def-prof": "group",
        "projects": "holds the symlink",
        "scratch": "whole scratch",
        "nearline/def-prof/alice/x": "tape",
        "file/x": "is a file",
    }
    for path, cause in cases.items():
        assert cause in laptop.run("init", "cluster", "--dest", path, status=2).stderr
    assert not (laptop.project / ".ccsync").exists()


def test_bad_requests_are_refused_before_any_login(laptop, cluster):
    for words in (
        ["--", "-oProxyCommand=false"],
        ["cluster:path"],
        ["cluster", "--as", "../x"],
        ["cluster", "--name", "a/b"],
        ["cluster", "--group", ".."],
        ["cluster", "--site", "narvel"],
        ["cluster", "--dest", "x", "--group", "def-prof"],
        ["--dest", "x"],
        [],
    ):
        laptop.run("init", *words, status=2)
    assert "home folder" in laptop.run("init", "cluster", cwd=laptop.home, status=2).stderr
    assert cluster.logins() == 0


def test_remotes_are_added_from_any_subfolder_and_comments_stay(project, laptop, cluster):
    config = project.local / ".ccsync/config"
    config.write_text(config.read_text() + "# my note\n")
    project.write({"src/": None})
    odd = "~/a ; b/" + "/".join(["long name #1"] * 40)

    project.run("init", "cluster", "--as", "second", "--dest", odd, cwd="src")
    assert "--as" in project.run("init", "alice@cluster", status=2).stderr

    remotes = project.run("init", "--json").json()["remotes"]
    assert [(remote["remote"], remote["path"]) for remote in remotes] == [
        ("cluster", "~/projects/def-prof/alice/thesis"),
        ("second", odd),
    ]
    assert "# my note" in config.read_text() and not (project.local / "src/.ccsync").exists()
    assert "`second`" in project.run("push", "-R", "secnod", status=2).stderr


def test_a_copy_is_not_obeyed_until_it_is_shown_and_adopted(project, laptop):
    project.write({"a": "1", ".ccsync/hooks/post-job": "#!/bin/sh\n"})
    project.run("push")
    copy = laptop.home / "copy"
    shutil.copytree(project.local, copy, symlinks=True)
    (copy / "a").write_text("older")
    project.write({"a": "newer"})
    project.run("push")

    for words in (["push"], ["pull-logs"], ["init", "cluster"]):
        assert "was not used" in laptop.run(*words, cwd=copy, status=2).stderr
    shown = laptop.run("init", cwd=copy).stdout
    assert "~/projects/def-prof/alice/thesis" in shown and ".ccsync/hooks/post-job" in shown

    laptop.run("push", cwd=copy, status=3)
    assert (project.remote / "a").read_text() == "newer"


def test_trust_is_not_inherited_at_the_same_path_and_a_move_keeps_the_checkout(project, laptop):
    project.write({"a": "1"})
    project.run("push")
    laptop.sh("tar cf t.tar thesis && rm -r thesis && tar xf t.tar", cwd=laptop.home)
    project.run("status", status=2)
    assert project.run("init", "--json").json()["adopted"]

    moved = project.local.rename(laptop.home / "moved")
    (moved / "a").write_text("2")
    laptop.run("push", cwd=moved, status=2)
    laptop.run("init", cwd=moved)
    laptop.run("push", cwd=moved)
    assert (project.remote / "a").read_text() == "2"


def test_a_remote_of_the_users_settings_serves_outside_a_project(laptop, cluster):
    write_tree(laptop.home, {".config/ccsync/config": "[remote lab]\nhost = cluster\nhelper = no\n"})

    assert "projects" in laptop.run("ls", "lab:").stdout
    assert cluster.helpers() == []
    assert laptop.run("init", "lab").stdout.startswith("lab: ~/projects/")


def test_the_example_settings_and_those_of_version_1_are_read(laptop):
    write_tree(laptop.home, {".config/ccsync/config": (REPO / "configs/config.example").read_text()})
    write_tree(laptop.project, {".ccsync/config": (FIXTURES / "config-v1.ini").read_text()})

    remotes = laptop.run("init", "--json").json()["remotes"]
    assert [(remote["remote"], remote["path"]) for remote in remotes] == [
        ("second", "/data/my thesis"),
        ("first", "~/thesis"),
    ]


def test_settings_as_people_save_them_are_obeyed_or_refused_by_line(project):
    config = project.local / ".ccsync/config"
    path = "~/" + "/".join(["long" * 20] * 5)
    lines = ["\ufeffDefault_Remote\t=  LAB ", "", "[remote cluster]", "host=cluster", "path=~/other",
             "  [Remote lab]", "  HOST = cluster  ; login node", f"\tPath={path}"]  # fmt: skip
    config.write_text("\r\n".join(lines))
    project.write({"a": "1"})
    project.run("push")
    assert (project.cluster.home / path[2:] / "a").read_text() == "1"

    config.write_text("\r\n".join([*lines, "hepler = no"]))
    said = project.run("push", status=2).stderr
    assert ".ccsync/config, line 9" in said and "`helper`" in said


@pytest.mark.parametrize("change", ["chmod -R a+rwX .", "chown -R $(id -u) ."])
def test_changing_modes_or_owners_does_not_make_a_project_a_copy(project, laptop, change):
    laptop.sh(change)
    project.run("push")
    assert (project.local / ".ccsync").stat().st_mode & 0o777 == 0o700


def test_a_registration_by_ctime_alone_is_obeyed_and_then_survives_a_chmod(project, laptop):
    (entry,) = (laptop.home / ".local/state/ccsync/checkouts").iterdir()
    token = project.local / ".ccsync/checkout"
    start = b"ccsync trust 1\n" + bytes(project.local) + b"\0"
    entry.write_bytes(start + token.stat().st_ctime_ns.to_bytes(8, "big") + b"0123456789abcdef\0")
    project.run("status")
    laptop.sh("chmod -R g+r .")
    project.run("status")


def test_init_in_a_repository_inside_a_project_leaves_the_outer_one_alone(project, laptop, cluster):
    project.write({"tool/src/a.py": "1"})
    laptop.sh("git init -q tool")
    before = (project.local / ".ccsync/config").read_text()
    assert "of its own" in laptop.run("init", "cluster", "--dest", "tool", cwd="tool/src").stderr
    assert (project.local / ".ccsync/config").read_text() == before
    laptop.run("push", cwd="tool")
    assert (cluster.home / "tool/src/a.py").read_text() == "1"
