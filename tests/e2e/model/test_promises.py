"""Random stories with git, links, two checkouts and jobs, checked against promises and no rules.

    CCSYNC_SEEDS=10000 scripts/test -- -k test_promises
    CCSYNC_CHECKS=edits_arrive scripts/test -- -k test_promises    # only some of the checks
"""

import pytest

from harness import Project
from jobs_support import use_helper
from model.seeds import for_each_seed
from model.story import Stage


@pytest.mark.parametrize("files_by", ["helper", "sftp"])
def test_random_stories_keep_the_promises(project, make_laptop, files_by):
    desktop = Project(make_laptop("desktop"), project.cluster)
    if files_by == "sftp":  # Jobs need a shell, so the account keeps its own.
        for checkout in (project, desktop):
            use_helper(checkout, "no")
    for_each_seed(100, Stage(project, desktop.laptop).play, files_by)
