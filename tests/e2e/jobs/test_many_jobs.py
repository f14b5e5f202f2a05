"""Thousands of jobs and tasks, in a Slurm that is only modelled, since none would run them quickly."""

import json

from jobs_support import script, set_hook, use_helper, wrap

FIRST = 48110230

# Stands for squeue or sacct, by its first argument. Its second is a file with a list of rows.
MODEL = """
import json, sys
program, table, *words = sys.argv[1:]
asked = {id for word in words if word.startswith("-j") for id in word[2:].split(",")}
if program == "squeue":
    columns = [column.split(":0", 1) for column in words[words.index("-O") + 1].split(",")]
else:
    end = words[words.index("--delimiter") + 1]
    columns = [(name, end) for name in words[words.index("-o") + 1].split(",")]
    print("".join(name + end for name, end in columns))
for row in json.load(open(table)):
    if not asked or row["JobArrayID"].split("_")[0] in asked:
        print("".join(row.get(name, "") + end for name, end in columns))
"""


def model(project, program, ids, state, pattern="/dev/null"):
    """Has the program list these jobs, in that state, from now on."""
    root = project.cluster.root
    common = {"State": state, "Name": "j", "JobName": "j", "WorkDir": str(project.remote), "BatchFlag": "1"}
    if state != "PENDING":
        common |= {"BatchHost": "node1", "NodeList": "node1"}
    rows = [
        common | {"JobArrayID": id, "JobID": id, "StdOut": pattern}
        for id in ids
    ]
    (root / f"{program}.json").write_text(json.dumps(rows))
    (root / "model.py").write_text(MODEL)
    return wrap(project.cluster, program, f'exec /usr/bin/python3 {root}/model.py {program} {root}/{program}.json "$@"')


def follow_queued(project, count):
    """Has pull-logs take up that many queued jobs and ask about them again, in one query."""
    ids = [str(FIRST + n) for n in range(count)]
    project.remote.mkdir(exist_ok=True)
    queries = model(project, "squeue", ids, "PENDING")
    model(project, "sacct", ids, "CANCELLED")
    project.run("pull-logs", "-q")

    queries.write_text("")
    assert [job["state"] for job in project.run("pull-logs", "--json").json()["jobs"]] == ["PENDING"] * count
    assert len(queries.read_text().splitlines()) == 1
    return ids


def test_more_open_jobs_than_fit_on_a_command_line_are_followed(project):
    follow_queued(project, 7500)


def test_without_the_helper_thousands_of_jobs_are_cancelled_and_closed_in_batches(project):
    use_helper(project, "no")
    cancels = wrap(project.cluster, "scancel", "true")
    ids = follow_queued(project, 2001)

    project.run("cancel", *ids)
    assert cancels.read_text().split() == ids and len(cancels.read_text().splitlines()) == 3

    model(project, "squeue", [], "PENDING")
    jobs = project.run("pull-logs", "--json").json()["jobs"]
    assert [(job["id"], job["state"]) for job in jobs] == [(id, "CANCELLED") for id in ids]
    assert not list((project.local / ".ccsync/jobs/cluster/open").iterdir())


def test_each_of_ten_thousand_named_tasks_gets_its_own_log(project):
    """Every other log has a host's name that is not its node's, so that it takes a wildcard."""
    ids = [f"{FIRST}_{n}" for n in range(1, 10_001)]
    project.write_remote({f"{('node1', 'host')[n % 2]}-{id}.out": id for n, id in enumerate(ids)})
    for program in ("squeue", "sacct"):
        model(project, program, ids, "COMPLETED", "%N-%A_%a.out")
    set_hook(project, script("echo $CCSYNC_JOB_ID >>ran"))

    # Work that grows with the square of the tasks takes minutes, and meets the limit.
    paths = project.laptop.sh(f"ulimit -t 30; ccsync pull-logs '{FIRST}_[1-10000]'").stdout.split()

    assert [(project.local / path).read_text() for path in paths] == ids
    assert (project.local / "ran").read_text() == f"{FIRST}\n"
