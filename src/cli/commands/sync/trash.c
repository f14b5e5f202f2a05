/* ccsync trash */
#include "ccsync/ops/trash.h"

#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/text.h"
#include "cli/command.h"
#include "cli/output.h"

static const char *const side_words[SIDE_COUNT] = {
	[SIDE_LOCAL] = "here", [SIDE_REMOTE] = "cluster"};

static void show(const struct session *session, enum side side, bool emptied,
	const struct trash_size *size, json_t *sides)
{
	const char *where = side == SIDE_LOCAL ? "here" : session->destination->name;

	if (emptied || size->short_lived_files == 0)
		output_line("%-8s %9s in %zu file%s%s", where, text_size(size->bytes).text,
			(size_t)size->files, text_plural(size->files), emptied ? " erased" : "");
	else
		output_line("%-8s %9s in %zu file%s, of which %s is kept for only a day", where,
			text_size(size->bytes).text, (size_t)size->files, text_plural(size->files),
			text_size(size->short_lived_bytes).text);
	(void)json_array_append_new(sides,
		json_pack("{s:s, s:I, s:I, s:I, s:I}", "side",
			side == SIDE_LOCAL ? "local" : "remote", "files", (json_int_t)size->files,
			"bytes", (json_int_t)size->bytes, "short_lived_files",
			(json_int_t)size->short_lived_files, "short_lived_bytes",
			(json_int_t)size->short_lived_bytes));
}

/* The cluster is reached first, so that a failed login erases nothing. */
static bool visit_sides(struct session *session, const char *only, bool empty, struct error *err)
{
	const bool offline = only != NULL && strcmp(only, side_words[SIDE_LOCAL]) == 0;
	json_t *sides = json_array();
	uint64_t files = 0;
	bool ok = offline || session_connect(session, err);

	for (enum side side = SIDE_LOCAL; ok && side < SIDE_COUNT; side++) {
		struct trash_size size;

		if (only != NULL && strcmp(only, side_words[side]) != 0)
			continue;
		ok = trash_run(session, side, empty, &size, err);
		if (ok) {
			show(session, side, empty, &size, sides);
			files += size.files;
		}
	}
	if (ok && !empty && files > 0)
		log_note("`ccsync restore` lists these files, and `ccsync trash --empty` erases "
			 "them");
	if (ok)
		output_json(json_pack("{s:o, s:b, s:O}", "remote",
			json_text(session->destination->name), "emptied", empty, "sides", sides));
	json_decref(sides);
	return ok;
}

static int run(const struct invocation *call)
{
	const char *only = invocation_value(call, "only");
	struct session session = {0};
	struct error err;
	bool ok = only == NULL || strcmp(only, side_words[SIDE_LOCAL]) == 0 ||
		strcmp(only, side_words[SIDE_REMOTE]) == 0 ||
		error_set(&err, ERROR_USAGE, "write `--only here` or `--only cluster`",
			"`%s` is not a side", only);

	ok = ok && session_select(&session, call->remote, SESSION_PROJECT, &err) &&
		visit_sides(&session, only, invocation_has(call, "empty"), &err);
	session_close(&session);
	return ok ? STATUS_OK : output_error(&err);
}

static const struct command_option option_specs[] = {
	{"empty", 0, NULL, "erase all that the trash holds, for good"},
	{"only", 0, "SIDE", "take one trash alone: `here` or `cluster`"},
	{0},
};

static const struct command_example examples[] = {
	{"ccsync trash", "show the size of both trashes"},
	{"ccsync trash --empty --only cluster", "free the room that it takes in your quota"},
	{0},
};

const struct command command_trash = {
	.name = "trash",
	.operands = "",
	.summary = "show the size of the trash, or empty it",
	.description = "Shows how much the trash holds here and on the cluster, where it counts "
		       "towards your quota. `restore` lists the files.",
	.options = option_specs,
	.examples = examples,
	.run = run,
};
