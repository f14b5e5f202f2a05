/* Filling in errors. */
#include "ccsync/base/error.h"

#include <stdio.h>
#include <string.h>

bool error_set(struct error *err, enum error_kind kind, const char *hint, const char *format, ...)
{
	/* Built aside, so that the arguments may quote the error that they replace. */
	struct error fresh = {.kind = kind};
	va_list ap;

	va_start(ap, format);
	(void)vsnprintf(fresh.message, sizeof(fresh.message), format, ap);
	va_end(ap);
	(void)snprintf(fresh.hint, sizeof(fresh.hint), "%s", hint != NULL ? hint : "");
	*err = fresh;
	return false;
}

bool error_hint(struct error *err, const char *format, ...)
{
	char hint[ERROR_HINT_MAX] = "";
	va_list ap;

	va_start(ap, format);
	(void)vsnprintf(hint, sizeof(hint), format, ap);
	va_end(ap);
	memcpy(err->hint, hint, sizeof(hint));
	return false;
}

bool error_repeats(const struct error *a, const struct error *b)
{
	return strcmp(a->message, b->message) == 0;
}
