/* ccsync du. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/files/usage.h"
#include "ccsync/ops/files/endpoints.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/progress.h"

struct table {
	bool exact;
	unsigned depth;
	size_t tops; /* the rows of what was typed or matched */
	struct usage_total total;
	json_t *entries;
};

static bool read_depth(const struct invocation *call, unsigned *depth, struct error *err)
{
	const char *typed = invocation_value(call, "depth");
	uint64_t value = invocation_has(call, "summarize") ? 0 : 1;

	if (typed != NULL && (!text_parse_u64(typed, &value) || value > PATH_DEPTH_MAX))
		return error_set(err, ERROR_USAGE, "give a number of levels, such as 2",
			"--depth cannot be `%s`", typed);
	*depth = (unsigned)value;
	return true;
}

/* In a project, a path with no host means what it does to pull. */
static void list_operands(const struct strlist *typed, struct strlist *operands)
{
	struct project project = {0};
	struct error ignored;
	const bool inside = project_open(&project, &ignored) && project.root != NULL;

	for (size_t i = 0; i < typed->count; i++) {
		struct address address;
		char *path = NULL;

		if (address_parse(&address, typed->items[i], &ignored) && inside &&
			address.kind == ADDRESS_LOCAL &&
			project_relative(&project, typed->items[i], &path, &ignored))
			strlist_take(operands, xasprintf(":%s", path));
		else
			strlist_add(operands, typed->items[i]);
		address_free(&address);
		free(path);
	}
	project_free(&project);
}

static void print_line(const struct table *table, struct usage_total total, const char *name)
{
	struct short_text size = text_size(total.bytes);

	if (table->exact)
		(void)snprintf(size.text, sizeof(size.text), "%" PRIu64, total.bytes);
	output_line("%*s %9" PRIu64 " file%-1s  %s", table->exact ? 14 : 8, size.text, total.files,
		text_plural(total.files), name);
}

/* As an operand of the other file commands. The caller frees it. */
static char *name_of(const struct endpoint_operand *operand, const char *path)
{
	const char *inside = operand->address.kind == ADDRESS_PROJECT
		? path_below(path, operand->endpoint->destination.path)
		: NULL;

	return inside != NULL
		? xasprintf(":%s", inside)
		: location_display(&(struct location){operand->location.remote, path});
}

static json_t *total_json(struct usage_total total)
{
	return json_pack("{s:I, s:I, s:I}", "bytes", (json_int_t)total.bytes, "files",
		(json_int_t)total.files, "folders", (json_int_t)total.folders);
}

static void add_row(
	struct table *table, const struct endpoint_operand *operand, const struct usage_row *row)
{
	/* Only the host can resolve a "..". */
	struct location_parts parts = location_split_at_top(row->path);
	char *path = path_join(parts.root, parts.path), *name = name_of(operand, path);

	print_line(table, row->total, name);
	if (output_wants_json()) {
		json_t *entry = total_json(row->total);

		(void)json_object_set_new(entry, "path", json_text(path));
		(void)json_object_set_new(entry, "depth", json_integer(row->depth));
		(void)json_array_append_new(table->entries, entry);
	}
	if (row->depth == 0) {
		table->tops++;
		table->total.bytes += row->total.bytes;
		table->total.files += row->total.files;
		table->total.folders += row->total.folders;
	}
	free(name);
	free(path);
	location_parts_free(&parts);
}

static void show_count(void *context, uint64_t entries)
{
	progress_count(context, entries, "files");
}

/* Prints its own errors. `*complete` is cleared if something could not be read. */
static int measure(struct table *table, const struct endpoint_operand *operand, bool *complete)
{
	struct usage usage = {
		.depth = table->depth, .progress = show_count, .context = progress_new()};
	struct error err;
	const bool ok = usage_measure(&usage, &operand->location, &err);

	progress_free(usage.context);
	for (size_t i = 0; ok && i < usage.rows.count; i++)
		add_row(table, operand, &usage.rows.items[i]);
	if (ok && usage.unreadable > 0) {
		*complete = false;
		(void)output_error(&usage.first_unreadable);
		log_plain("the figures leave out %" PRIu64 " path%s that could not be read",
			usage.unreadable, text_plural(usage.unreadable));
	}
	usage_free(&usage);
	return ok ? STATUS_OK : output_error(&err);
}

static int run(const struct invocation *call)
{
	struct table table = {.exact = invocation_has(call, "bytes"), .entries = json_array()};
	struct strlist operands = {0};
	struct endpoints endpoints = {0};
	struct error err;
	bool complete = true;

	list_operands(&call->operands, &operands);

	const bool opened = read_depth(call, &table.depth, &err) &&
		endpoints_connect(&endpoints, &operands, call->remote, ENDPOINTS_REMOTE, &err);
	int status = opened ? STATUS_OK : output_error(&err);

	for (size_t i = 0; opened && i < endpoints.count; i++) {
		const int own = measure(&table, &endpoints.operands[i], &complete);

		status = MAX_OF(status, own);
	}
	if (table.tops > 1)
		print_line(&table, table.total, "in all");
	if (status == STATUS_OK)
		output_json(json_pack("{s:O, s:o, s:b}", "entries", table.entries, "total",
			total_json(table.total), "complete", complete));
	json_decref(table.entries);
	endpoints_close(&endpoints);
	strlist_free(&operands);
	return status == STATUS_OK && !complete ? STATUS_FAILED : status;
}

const struct command command_du = {
	.name = "du",
	.operands = "[PATH...]",
	.summary = "add up sizes and files on a host",
	.description = "Shows the bytes and the number of files in each PATH and in each folder "
		       "directly inside it, the largest last. PATH is `HOST:PATH`, `:PATH`, or a "
		       "path in the project as for `pull`, and may be a pattern. With no PATH it "
		       "measures the project's destination.\n\n"
		       "A symlink is followed only if you name it.",
	.options =
		(const struct command_option[]){
			{"summarize", 's', NULL, "show one line for each PATH"},
			{"depth", 'd', "N", "show N levels of folders, instead of one"},
			{"bytes", 'b', NULL, "show exact numbers of bytes"},
			{"human", 'h', NULL, "show sizes such as 4.1 MB, as is the default"},
			{0},
		},
	.examples =
		(const struct command_example[]){
			{"ccsync du", "see what takes the room in the destination"},
			{"ccsync du -s 'narval:scratch/runs/*'", "one line for each run"},
			{0},
		},
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_REMOTE_PATH,
	.run = run,
};
