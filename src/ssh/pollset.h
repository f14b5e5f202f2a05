/* The descriptors that the keeper's loop waits for. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>

struct pollset {
	struct pollfd *items;
	size_t count, capacity;
};

/* Ignores a descriptor of -1. */
void pollset_add(struct pollset *set, int fd, short events);
/* True if the last poll reported anything for the descriptor. */
bool pollset_ready(const struct pollset *set, int fd);
