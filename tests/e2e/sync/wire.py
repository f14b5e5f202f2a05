"""Measuring what a push costs on the wire."""

from harness import assert_same_tree


def measure_push(project, relay):
    with relay.measure() as traffic:
        project.run("push")
    assert_same_tree(project.local, project.remote)
    return traffic
