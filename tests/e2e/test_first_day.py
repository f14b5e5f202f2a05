"""The commands of docs/guide/first-day.md and docs/guide/coming-from.md, typed as they stand."""

import re
import shutil

import pytest
from harness import REPO, write_tree

pytestmark = pytest.mark.quick

JOB = "4811023"


def steps():
    page = (REPO / "docs/guide/first-day.md").read_text()
    for block in re.findall(r"```console\n(.*?)```", page, re.DOTALL):
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            yield step.splitlines()


@pytest.fixture
def cluster(make_cluster):
    return make_cluster("narval")


def test_the_page_leads_to_a_result_and_loses_nothing(laptop, cluster, slurm):
    laptop.env["CCSYNC_POLL_SECONDS"] = "1"
    shutil.copytree(REPO / "examples/thesis", laptop.project, dirs_exist_ok=True)

    for command, *shown in steps():
        result = laptop.sh(command)
        for line in shown:
            pattern = re.escape(line).replace(JOB, r"\d+")
            assert re.search(f"^{pattern}$", result.stdout + result.stderr, re.MULTILINE), result

    assert (laptop.project / "model.txt").read_text().startswith("y = ")
    assert "RATE = 0.01" in (laptop.project / "train.py").read_text()
    assert (laptop.project / "data/points.csv").exists()
    assert cluster.logins() == 1


def test_each_replacement_for_an_rsync_copy_gives_its_tree(laptop, cluster):
    page = (REPO / "docs/guide/coming-from.md").read_text()
    rows = re.findall(r"^\| `(rsync .*)` \| `(ccsync .*)` \|$", page, re.MULTILINE)
    remote = cluster.group_folder / cluster.user / "thesis"
    shutil.copytree(REPO / "examples/thesis", laptop.project, dirs_exist_ok=True)
    laptop.run("init", "narval", "--group", "def-prof")
    write_tree(remote, {"outputs/loss.csv": "0.07\n"})

    assert len(rows) == 4
    for rsync, ccsync in rows:
        laptop.sh(ccsync)
        left = laptop.sh(f'{rsync} -e "ssh -F $CCSYNC_SSH_CONFIG" --exclude .ccsync -nci')
        assert not re.search(r"^[<>c][fdL]", left.stdout, re.MULTILINE), left
