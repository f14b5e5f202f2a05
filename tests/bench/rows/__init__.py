"""Every row, in the order of running. Rows with one place are neighbours, to share their set-up."""

from . import (
    commands, copies, features, large, main, peers, results, scale, sftp, snapshots, streams, untuned,
)  # fmt: skip

ROWS = [*main.ROWS, *large.ROWS, *snapshots.ROWS, *results.ROWS, *scale.ROWS, *commands.ROWS, *streams.ROWS, *untuned.ROWS]
ROWS += [*sftp.ROWS, *copies.ROWS, *peers.ROWS, *features.ROWS]
