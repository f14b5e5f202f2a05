/* Commas mean that all must be met, and question marks that any one will do. They never mix. */
#include "jobs/slurm/dependency.h"

#include <string.h>

#include "ccsync/jobs/slurm/figures.h"

bool dependency_is_blocked(const char *list,
	bool (*never_starts)(const void *context, uint32_t number), const void *context)
{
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
