/* Commas mean that all must be met, and question marks that any one will do. They never mix. */
#include "jobs/slurm/dependency.h"

#include <inttypes.h>
#include <string.h>

#include "ccsync/base/buf.h"
#include "ccsync/jobs/slurm/figures.h"

bool dependency_is_blocked(const char *list,
	bool (*never_starts)(const void *context, uint32_t number), const void *context)
{
	if (list == NULL)
		return false;

	const bool one_will_do = strchr(list, '?') != NULL;
	bool any = false, all = true;

	for (const char *next = list; *next != '\0'; next += strspn(next, ",?")) {
		uint32_t number = 0;

		next += strcspn(next, ":,?");

		const bool blocked = figures_take_marked(&next, ':', &number) && number != 0 &&
			never_starts(context, number);
		any = any || blocked;
		all = all && blocked;
		next += strcspn(next, ",?");
	}
	return one_will_do ? all : any;
}

/* A condition is a word and its jobs, joined by colons. A job may go on with _TASK or +MINUTES. */
char *dependency_renumber(const char *list,
	uint32_t (*renumber)(const void *context, uint32_t number), const void *context)
{
	struct buf out = {0};

	for (const char *next = list; *next != '\0'; next += strspn(next, ",?")) {
		const size_t start = out.len, word = strcspn(next, ":,?");
		bool kept = next[word] != ':';

		if (start > 0)
			buf_u8(&out, strchr(list, '?') != NULL ? '?' : ',');
		buf_add(&out, next, word);
		next += word;
		for (uint32_t number = 0;
			*next == ':' && figures_take_marked(&next, ':', &number) && number != 0;
			number = 0) {
			const uint32_t new_number = renumber(context, number);
			const size_t rest = strcspn(next, ":,?");

			if (new_number != 0)
				buf_printf(&out, ":%" PRIu32 "%.*s", new_number, (int)rest, next);
			kept = kept || new_number != 0;
			next += rest;
		}
		out.len = kept ? out.len : start;
		next += strcspn(next, ",?");
	}
	return buf_detach(&out);
}
