/* What the typed options and operands stand for. */
#include "cli/invocation.h"

#include <string.h>

#include "ccsync/ops/session.h"
#include "cli/command.h"

static const struct invocation_option *last_given(const struct invocation *call, const char *name)
{
	for (size_t i = call->options.count; i > 0; i--)
		if (strcmp(call->options.items[i - 1].spec->name, name) == 0)
			return &call->options.items[i - 1];
	return NULL;
}

bool invocation_has(const struct invocation *call, const char *name)
{
	return last_given(call, name) != NULL;
}

const char *invocation_value(const struct invocation *call, const char *name)
{
	const struct invocation_option *given = last_given(call, name);

	return given != NULL ? given->value : NULL;
}

bool invocation_connect(const struct invocation *call, struct session *session,
	struct strlist *paths, struct error *err)
{
	return session_select(session, call->remote, SESSION_PROJECT, err) &&
		session_paths(session, &call->operands, paths, err) &&
		session_connect(session, err);
}
