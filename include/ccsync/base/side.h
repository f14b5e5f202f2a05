/* The two ends of a connection. */
#pragma once

enum side {
	SIDE_LOCAL,  /* this machine */
	SIDE_REMOTE, /* the cluster */
	SIDE_COUNT,
};

static inline enum side side_other(enum side side)
{
	return side == SIDE_LOCAL ? SIDE_REMOTE : SIDE_LOCAL;
}
