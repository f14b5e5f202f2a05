/* A growing array for poll. */
#include "ssh/pollset.h"

#include "ccsync/base/alloc.h"

void pollset_add(struct pollset *set, int fd, short events)
{
	if (fd >= 0)
		*ARRAY_PUSH(set) = (struct pollfd){.fd = fd, .events = events};
}

bool pollset_ready(const struct pollset *set, int fd)
{
	for (size_t i = 0; i < set->count; i++)
		if (set->items[i].fd == fd && set->items[i].revents != 0)
			return true;
	return false;
}
