"""`scratch`: sizes, ages, what is at risk, and rescuing it."""

import os
import time

from harness import write_tree

DAY = 86400


def make_old(folder, tree, days):
    write_tree(folder, tree)
    for path in tree:
        os.utime(folder / path, (time.time() - days * DAY,) * 2)


def by_name(report):
    return {os.path.basename(entry["path"]): entry for entry in report["entries"]}


def rescue(laptop):
    for entry in laptop.run("scratch", "--json").json()["entries"]:
        if entry["rescue"]:
            laptop.sh(entry["rescue"])
    return laptop.run("scratch", "--json").json()


def test_it_tells_what_is_at_risk_without_touching_it_and_how_to_rescue_it(laptop, cluster, via):
    laptop.run("init", "cluster", "--site", "sherlock")
    write_tree(laptop.project, {"code": "1"})
    laptop.run("push")
    make_old(cluster.scratch, {"run [1]/deep/model": "x" * 1000, "run [1]/log": "12", "loose": "1"}, 80)
    make_old(cluster.scratch, {"run [1]/fresh": "123", "young/a": "1234"}, 10)
    (cluster.scratch / "young/away").symlink_to(cluster.group_folder)
    laptop.run("cp", "-p", "cluster:scratch/loose", ".")
    model = cluster.scratch / "run [1]/deep/model"
    os.utime(model, (0, model.stat().st_mtime))
    before = model.stat()

    report = laptop.run("scratch", "--json").json()
    entries = by_name(report)
    assert list(entries) == ["run [1]", "loose", "young"]
    assert report["all"] == {"files": 5, "bytes": 1010} and report["complete"]
    assert report["at_risk"] == {"files": 3, "bytes": 1003}
    assert report["no_copy"] == entries["run [1]"]["at_risk"] == {"files": 2, "bytes": 1002}
    assert entries["run [1]"]["purge_from"] == int(before.st_mtime) + 90 * DAY
    text = laptop.run("scratch").stdout
    assert "10-80" in text and "~/scratch/run [1]/" in text and entries["run [1]"]["rescue"] in text
    assert (model.stat().st_atime, model.stat().st_ctime) == (0, before.st_ctime)

    make_old(cluster.scratch, {"best.pt": "12345"}, 80)
    assert rescue(laptop)["no_copy"]["files"] == 0


def test_in_a_project_on_scratch_only_results_need_rescuing(laptop, cluster, via):
    write_tree(laptop.home, {".config/ccsync/sites/brief.ini": "purge = mtime\npurge_days = 10\n"})
    laptop.run("init", "cluster", "--site", "brief", "--dest", "scratch/t")
    make_old(laptop.project, {"code": "1"}, 3)
    laptop.run("push")
    write_tree(cluster.scratch, {"t/out/result": "42"})

    assert laptop.run("scratch", "--json").json()["no_copy"] == {"files": 1, "bytes": 2}
    assert rescue(laptop)["no_copy"]["files"] == 0
    assert (laptop.project / "out/result").read_text() == "42"


def test_a_recent_ctime_saves_a_file_and_the_purge_list_condemns_one(laptop, cluster, via):
    profile = f"purge_lists = {cluster.root}/to_delete/{{user}}\n"
    write_tree(laptop.home, {".config/ccsync/sites/narval.ini": profile})
    write_tree(cluster.root, {"to_delete/alice": "/lustre04/scratch/alice/listed/a 1 2026\n"})
    write_tree(cluster.scratch, {"listed/a": "1", "listed/b": "2"})
    make_old(cluster.scratch, {"unpacked/a": "1"}, 400)
    cluster.add_alias("narval")

    report = laptop.run("scratch", "-R", "narval", "--json").json()
    entries = by_name(report)
    assert report["purge_list"] and report["estimated"] == (via == "sftp")
    assert entries["unpacked"]["at_risk"]["files"] == (1 if via == "sftp" else 0)
    assert entries["listed"]["at_risk"]["files"] == 1
    assert time.gmtime(entries["listed"]["purge_from"]).tm_mday == 15

    inside = laptop.run("scratch", "-R", "narval", "listed", "--json").json()
    assert [(name, entry["at_risk"]["files"]) for name, entry in by_name(inside).items()] == [("a", 1), ("b", 0)]


def test_it_stops_at_its_limit_and_says_so(laptop, cluster, via):
    make_old(cluster.scratch, {f"f{number}": "1" for number in range(30)}, 400)
    cluster.add_alias("nibi")

    result = laptop.run("scratch", "-R", "nibi", "--limit", 10, "--json")
    assert result.json()["all"]["files"] == 10 and not result.json()["complete"]
    assert "first 10 paths" in result.stderr
    assert laptop.run("scratch", "-R", "nibi", "--limit", 30, "--json").json()["complete"]

    text = laptop.run("scratch", "-R", "nibi").stdout
    assert "does not purge" in text and "10 more" in text and "at risk" not in text
    laptop.run("scratch", "-R", "nibi", "--limit", "0", status=2)
    assert "not a folder on scratch" in laptop.run("scratch", "-R", "nibi", "~", status=1).stderr


def test_an_account_without_scratch_is_told_so(laptop, cluster):
    (cluster.home / "scratch").unlink()
    assert "no scratch folder" in laptop.run("scratch", "-R", "cluster", status=1).stderr


def test_a_huge_folder_gives_a_bounded_report_and_right_totals(laptop, cluster):
    make_old(cluster.scratch, {"first": "12"}, 400)
    for number in range(20_499):
        os.link(cluster.scratch / "first", cluster.scratch / str(number))
    cluster.add_alias("sherlock")

    report = laptop.run("scratch", "-R", "sherlock", "--json").json()
    assert report["all"] == report["no_copy"] == {"files": 20_500, "bytes": 41_000}
    assert len(report["entries"]) == 20_001 and report["complete"]
