/* Reads the typed filters. */
#include "cli/filters.h"

#include <string.h>

#include "cli/command.h"

bool filters_read(const struct invocation *call, struct filter *filter, struct error *err)
{
	for (size_t i = 0; i < call->options.count; i++) {
		const struct invocation_option *given = &call->options.items[i];
		const char *name = given->spec->name;
		const bool include = strcmp(name, "include") == 0;

		if ((include || strcmp(name, "exclude") == 0) &&
			!filter_add(
				filter, include ? FILTER_INCLUDE : FILTER_EXCLUDE, given->value))
			return error_set(err, ERROR_USAGE,
				"give a pattern as in a .gitignore, such as '*.pt' or checkpoints/",
				"--%s cannot be '%s'", name, given->value);
	}
	return true;
}
