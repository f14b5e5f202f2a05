"""Random stories with git, links, two checkouts and jobs, checked against promises and no rules.

    CCSYNC_SEEDS=10000 scripts/test -- -k test_promises
    CCSYNC_CHECKS=edits_arrive scripts/test -- -k test_promises    # only some of the checks
"""

import pytest

from harness import Project
from jobs_support import use_helper
from logins import set_up
from model.seeds import for_each_seed
from model.story import Stage


def fetch_no_logs(laptop):
    """A follower would outlive its story. 0.1.0, on which each check fails, lacks the setting."""
    set_up(laptop, auto_fetch="no")
    if laptop.run("status", status=None).returncode == 2:
        (laptop.home / ".config/ccsync/config").unlink()


@pytest.mark.parametrize("files_by", ["helper", "sftp"])
def test_random_stories_keep_the_promises(project, make_laptop, files_by):
    desktop = Project(make_laptop("desktop"), project.cluster)
    for checkout in (project, desktop):
        fetch_no_logs(checkout.laptop)
        if files_by == "sftp":  # Jobs need a shell, so the account keeps its own.
            use_helper(checkout, "no")
    for_each_seed(70, Stage(project, desktop.laptop).play, files_by)
