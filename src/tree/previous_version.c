/* The names of previous versions: PATH~RUN-TIME-SIZE. */
#include "ccsync/tree/previous_version.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"

/* A longer name leaves no room for the numbers, so it becomes a folder that holds them. */
enum { NAME_BYTES_MAX = 190 };
enum { DIGITS_MAX = 18, COPY_BYTES_MAX = 16 << 20 };

char *previous_version_new_run(const char *checkout)
{
	return xasprintf(TREE_PREVIOUS "/%s/%" PRId64, checkout, clock_wall_ns() / 1000);
}

char *previous_version_path(const char *previous, const struct change *change, int64_t time)
{
	return xasprintf("%.*s/%s%s~%s-%" PRId64 "-%" PRIu64, (int)path_parent_len(previous),
		previous, change->path, strlen(path_name(change->path)) > NAME_BYTES_MAX ? "/" : "",
		path_name(previous), time, change->size);
}

static bool read_number(const char **text, char end, int64_t *value)
{
	const size_t digits = strspn(*text, "0123456789");

	if (digits == 0 || digits > DIGITS_MAX || (*text)[digits] != end)
		return false;
	*value = strtoll(*text, NULL, 10);
	*text += digits + 1;
	return true;
}

bool previous_version_parse(const char *text, struct previous_version_name *name)
{
	const char *mark = strrchr(text, '~');
	int64_t size = 0;

	if (mark == NULL || mark == text)
		return false;

	const char *rest = mark + 1;
	if (!read_number(&rest, '-', &name->run_us) || !read_number(&rest, '-', &name->time) ||
		!read_number(&rest, '\0', &size))
		return false;
	name->path_len = (size_t)(mark - text) - (mark[-1] == '/');
	name->next_size = (uint64_t)size;
	return true;
}

bool previous_version_is_worth_copying(const struct change *change, uint64_t size)
{
	return size <= COPY_BYTES_MAX || previous_version_is_much_smaller(change->size, size);
}
