/* ccsync ls. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/files/list.h"
#include "ccsync/ops/files/endpoints.h"
#include "ccsync/os/clock.h"
#include "ccsync/remote/accounts.h"
#include "cli/command.h"
#include "cli/commands/files/columns.h"
#include "cli/output.h"

struct lister {
	bool long_form, human, by_time, reverse, json;
	json_t *entries;
	/* For the operand at hand. */
	const struct location *place;
	const char *folder; /* what the listing's paths are relative to */
	struct accounts_list users, groups;
	int user_width, group_width, size_width;
};

static int newest_first(const void *left, const void *right)
{
	const struct listing_entry *a = left, *b = right;

	if (a->stamp.mtime_ns != b->stamp.mtime_ns)
		return a->stamp.mtime_ns > b->stamp.mtime_ns ? -1 : 1;
	return path_compare(a->path, b->path);
}

static struct short_text size_of(const struct lister *lister, const struct listing_entry *entry)
{
	struct short_text exact;

	(void)snprintf(exact.text, sizeof(exact.text), "%" PRIu64, entry->stamp.size);
	return lister->human ? text_size(entry->stamp.size) : exact;
}

static void widen(int *width, const char *text)
{
	*width = MAX_OF(*width, (int)strlen(text));
}

static void measure(struct lister *lister, const struct listing *listing)
{
	lister->user_width = lister->group_width = lister->size_width = 0;
	for (size_t i = 0; i < listing->count; i++) {
		(void)accounts_name(&lister->users, listing->items[i].uid);
		(void)accounts_name(&lister->groups, listing->items[i].gid);
		widen(&lister->size_width, size_of(lister, &listing->items[i]).text);
	}
	accounts_look_up(lister->place->remote, &lister->users, &lister->groups);
	for (size_t i = 0; i < lister->users.count; i++)
		widen(&lister->user_width, lister->users.items[i].name);
	for (size_t i = 0; i < lister->groups.count; i++)
		widen(&lister->group_width, lister->groups.items[i].name);
}

static json_t *entry_json(const struct lister *lister, const struct listing_entry *entry)
{
	static const char *const types[STAMP_TYPE_COUNT] = {
		"unknown", "file", "folder", "link", "special", "unknown"};
	char *path = path_from(lister->folder, entry->path);
	json_t *object = json_pack("{s:o,s:o,s:s,s:I,s:i,s:I,s:I,s:I,s:o}", "name",
		json_text(path_name(entry->path)), "path", json_text(path), "type",
		types[entry->stamp.type], "size", (json_int_t)entry->stamp.size, "mode",
		entry->stamp.mode, "mtime", (json_int_t)(entry->stamp.mtime_ns / NS_PER_SECOND),
		"uid", (json_int_t)entry->uid, "gid", (json_int_t)entry->gid, "link",
		json_text(entry->link));

	free(path);
	return object;
}

static void print_entry(struct lister *lister, const struct listing_entry *entry)
{
	const enum output_colour colour =
		entry->stamp.type == STAMP_FOLDER ? COLOUR_BLUE : COLOUR_NONE;

	if (lister->json)
		json_array_append_new(lister->entries, entry_json(lister, entry));
	else if (!lister->long_form)
		output_coloured(colour, "%s", entry->path);
	else
		output_coloured(colour, "%s %-*s %-*s %*s %s %s%s%s",
			columns_mode(&entry->stamp).text, lister->user_width,
			accounts_name(&lister->users, entry->uid), lister->group_width,
			accounts_name(&lister->groups, entry->gid), lister->size_width,
			size_of(lister, entry).text, columns_time(&entry->stamp).text, entry->path,
			entry->link != NULL ? " -> " : "", entry->link != NULL ? entry->link : "");
}

static void print_listing(struct lister *lister, struct listing *listing)
{
	if (lister->by_time)
		array_sort(
			listing->items, listing->count, sizeof(struct listing_entry), newest_first);
	if (lister->long_form && !lister->json)
		measure(lister, listing);
	for (size_t i = 0; i < listing->count; i++)
		print_entry(lister, &listing->items[lister->reverse ? listing->count - 1 - i : i]);
	accounts_free(&lister->users);
	accounts_free(&lister->groups);
}

static int run(const struct invocation *call)
{
	const struct list_options options = {
		.all = invocation_has(call, "all"), .itself = invocation_has(call, "directory")};
	struct lister lister = {
		.long_form = invocation_has(call, "long"),
		.human = invocation_has(call, "human"),
		.by_time = invocation_has(call, "time"),
		.reverse = invocation_has(call, "reverse"),
		.json = call->json,
		.entries = json_array(),
	};
	struct endpoints endpoints = {0};
	struct error err;
	const bool opened = endpoints_connect(
		&endpoints, &call->operands, call->remote, ENDPOINTS_REMOTE, &err);
	int status = opened ? STATUS_OK : output_error(&err);

	for (size_t i = 0; opened && i < endpoints.count; i++) {
		struct listing listing = {0};
		bool inside = false;

		lister.place = &endpoints.operands[i].location;
		if (!list_operand(lister.place, options, &listing, &inside, &err)) {
			status = output_error(&err);
		} else {
			lister.folder = inside ? lister.place->path : "";
			if (endpoints.count > 1 && inside)
				output_coloured(COLOUR_BOLD, "%s:", call->operands.items[i]);
			print_listing(&lister, &listing);
		}
		listing_free(&listing);
	}
	if (status == STATUS_OK)
		output_json(json_pack("{s:O}", "entries", lister.entries));
	json_decref(lister.entries);
	endpoints_close(&endpoints);
	return status;
}

const struct command command_ls = {
	.name = "ls",
	.operands = "[[HOST]:PATH...]",
	.summary = "list files on a host",
	.description = "Lists a folder, a file, or what matches a pattern on the host, one name a "
		       "line. With no operand it lists the project's destination.",
	.options =
		(const struct command_option[]){
			{"long", 'l', NULL, "show mode, owner, group, size and time"},
			{"all", 'a', NULL, "include names that start with a dot"},
			{"directory", 'd', NULL, "show a folder itself, not what it holds"},
			{"human", 'h', NULL, "show sizes such as 4.1 MB"},
			{"time", 't', NULL, "put the newest first"},
			{"reverse", 'r', NULL, "reverse the order"},
			{0},
		},
	.examples =
		(const struct command_example[]){
			{"ccsync ls -lh narval:scratch", "look into a folder"},
			{"ccsync ls -t ':*.out'",
				"the project's logs on the cluster, newest first"},
			{0},
		},
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_REMOTE_PATH,
	.run = run,
};
