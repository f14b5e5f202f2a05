/* Asks getent, since the static helper cannot load the host's name services. */
#include "ccsync/remote/accounts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/text.h"

enum { FIELD_NAME = 0, FIELD_ID = 2, FIELD_HOME = 5 };

/* Leaves `result` empty if the account may not run commands. */
static void ask(struct remote *remote, const char *const *argv, struct process_result *result)
{
	const struct process_spec spec = {.argv = argv};
	enum remote_access access = REMOTE_ACCESS_SFTP;
	struct error ignored;

	if (remote_access(remote, &access, &ignored) && access == REMOTE_ACCESS_SHELL)
		(void)remote_run(remote, &spec, NULL, result, &ignored);
}

/* The caller frees it. It is empty if the line is too short. */
static char *field(const char *line, unsigned number)
{
	for (; number > 0 && *line != '\0'; line++)
		number -= *line == ':';
	return xstrndup(line, strcspn(line, ":\n"));
}

bool accounts_home(struct remote *remote, const char *user, char **home, struct error *err)
{
	struct process_result result = {0};

	if (strcmp(user, remote_user(remote)) == 0) {
		*home = xstrdup("");
		return true;
	}
	ask(remote, (const char *[]){"getent", "--", "passwd", user, NULL}, &result);

	char *found = field(buf_string(&result.out), FIELD_HOME);
	process_result_free(&result);
	if (found[0] == '/') {
		*home = found;
		return true;
	}
	free(found);
	return error_set(err, ERROR_FAILED, "check the name, or write the whole path",
		"cannot find the home folder of %s on %s", user, remote_label(remote));
}

static struct accounts_entry *find(const struct accounts_list *names, uint64_t id)
{
	for (size_t i = 0; i < names->count; i++)
		if (names->items[i].id == id)
			return &names->items[i];
	return NULL;
}

const char *accounts_name(struct accounts_list *names, uint32_t id)
{
	struct accounts_entry *known = find(names, id);

	if (known == NULL) {
		known = ARRAY_PUSH(names);
		*known = (struct accounts_entry){id, xasprintf("%" PRIu32, id)};
	}
	return known->name;
}

static void add_query(struct buf *script, const char *database, const struct accounts_list *names)
{
	if (names->count == 0)
		return; /* getent would list everybody */
	buf_printf(script, "getent %s", database);
	for (size_t i = 0; i < names->count; i++)
		buf_printf(script, " %" PRIu32, names->items[i].id);
	buf_add_text(script, "; ");
}

static void take_name(struct accounts_list *names, const char *line)
{
	char *digits = field(line, FIELD_ID);
	uint64_t id = 0;
	struct accounts_entry *known = text_parse_u64(digits, &id) ? find(names, id) : NULL;

	if (known != NULL) {
		free(known->name);
		known->name = field(line, FIELD_NAME);
	}
	free(digits);
}

void accounts_look_up(
	struct remote *remote, struct accounts_list *users, struct accounts_list *groups)
{
	struct process_result result = {0};
	struct buf script = {0};
	struct accounts_list *names = users;

	add_query(&script, "passwd", users);
	buf_add_text(&script, "echo groups; ");
	add_query(&script, "group", groups);
	if (users->count + groups->count > 0)
		ask(remote, (const char *[]){"sh", "-c", buf_string(&script), NULL}, &result);

	char *rest = buf_string(&result.out);
	for (const char *line = text_next_line(&rest); line != NULL; line = text_next_line(&rest)) {
		if (strcmp(line, "groups") == 0)
			names = groups;
		else
			take_name(names, line);
	}
	process_result_free(&result);
	buf_free(&script);
}

void accounts_free(struct accounts_list *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->items[i].name);
	free(names->items);
	*names = (struct accounts_list){0};
}
