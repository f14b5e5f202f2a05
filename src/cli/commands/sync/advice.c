/* Each remedy is a few commands, which all take the same paths. */
#include "cli/commands/sync/advice.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/base/text.h"

enum { CHOICES_MAX = 4, PATHS_MAX = 50 };

static const struct choice {
	const char *push, *pull; /* the command, by which of them gave the report */
	const char *effect;
	bool apart; /* it pulls into a folder that is named after the remote */
} choices[SYNC_REMEDY_COUNT][CHOICES_MAX] = {
	[SYNC_REMEDY_REMOVAL] =
		{
			{.push = "push --delete",
				.effect = "moves what you removed to the cluster's trash"},
			{.push = "push --keep", .effect = "leaves it on the cluster for good"},
		},
	[SYNC_REMEDY_IGNORED] =
		{
			{.push = "push", .effect = "sends your edits, now and later"},
			{.push = "push --keep", .effect = "leaves the cluster's version for good"},
			{.push = "push --delete",
				.effect = "moves the cluster's version to the trash"},
		},
	[SYNC_REMEDY_PURGED] = {{.push = "push", .effect = "sends it again"}},
	[SYNC_REMEDY_CHOOSE] =
		{
			{.push = "diff", .pull = "diff", .effect = "compares the two sides"},
			{.push = "pull",
				.pull = "pull",
				.effect = "copies the cluster's version into that folder, so you "
					  "have both",
				.apart = true},
			{.push = "push --force",
				.pull = "push --force",
				.effect =
					"keeps your version, and moves the cluster's to the trash"},
			{.push = "pull --force",
				.pull = "pull --force",
				.effect = "keeps the cluster's version, and moves yours to the "
					  "trash"},
		},
	[SYNC_REMEDY_RESEND] = {{.push = "push --force",
		.effect = "sends what the cluster no longer has"}},
	[SYNC_REMEDY_LINKED] =
		{
			{.push = "push",
				.pull = "pull",
				.effect = "goes through the cluster's symlink"},
			{.push = "push --force",
				.effect = "also replaces edits behind it, or a symlink that leads "
					  "nowhere"},
		},
	[SYNC_REMEDY_RETRY] = {{.push = "push",
		.pull = "pull",
		.effect = "tries again, once nothing is writing to it"}},
	[SYNC_REMEDY_FOLLOW] = {{.push = "push",
		.pull = "pull",
		.effect = "goes through the symlink"}},
	[SYNC_REMEDY_EDIT] =
		{
			{.push = "pull",
				.pull = "push",
				.effect = "copies the edit to the other side"},
			{.push = "push --force",
				.pull = "pull --force",
				.effect = "replaces it, and moves the edited version to the trash"},
		},
};

static const char *const headings[SYNC_REMEDY_COUNT] = {
	[SYNC_REMEDY_IGNORED] = "for what is now ignored",
	[SYNC_REMEDY_CHOOSE] = "to settle a conflict",
	[SYNC_REMEDY_RESEND] = "for what another copy of the project removed",
	[SYNC_REMEDY_LINKED] = "for a folder that is a symlink on the cluster",
	[SYNC_REMEDY_FOLLOW] = "for a symlink that was not followed",
	[SYNC_REMEDY_RETRY] = "for what keeps changing",
	[SYNC_REMEDY_RENAME] =
		"for names that differ only in case or accents, which one disk cannot tell apart",
	[SYNC_REMEDY_EDIT] = "for an edit that was kept",
};

struct subjects {
	struct strlist paths;
	bool cut; /* there were more paths than the limit */
	size_t items;
	uint64_t bytes;
};

static struct subjects find_subjects(
	const struct sync_report *report, enum sync_remedy remedy, size_t limit)
{
	struct subjects subjects = {0};
	struct strlist *paths = &subjects.paths;

	for (size_t i = 0; i < report->count; i++) {
		const struct sync_item *item = &report->items[i];

		if (item->remedy != remedy)
			continue;
		subjects.items++;
		subjects.bytes += item->size;
		if (paths->count > 0 &&
			path_below(item->path, paths->items[paths->count - 1]) != NULL)
			continue;
		if (paths->count == limit)
			subjects.cut = true;
		else
			strlist_take(paths,
				xstrndup(item->path,
					remedy == SYNC_REMEDY_REMOVAL ||
							remedy == SYNC_REMEDY_PURGED
						? item->gone_len
						: strlen(item->path)));
	}
	return subjects;
}

static void add_name(const struct session *session, struct buf *names, const char *path, bool here)
{
	if (here) {
		session_add_path(session, names, path);
	} else {
		buf_add_text(names, " :");
		text_quote_into(names, path);
	}
}

static void advise_renaming(const struct session *session, const struct strlist *paths, bool push)
{
	char *command = session_command(session, push ? "push" : "mv", NULL);

	for (size_t i = 0; i < paths->count; i++) {
		char *other = xasprintf("%s.renamed", paths->items[i]);
		struct buf names = {0};

		add_name(session, &names, paths->items[i], push);
		add_name(session, &names, other, push);
		if (push)
			log_plain("  `mv -n%s` renames yours, for `%s` to send", buf_string(&names),
				command);
		else
			log_plain("  `%s%s` renames the cluster's", command, buf_string(&names));
		buf_free(&names);
		free(other);
	}
	free(command);
}

/* NULL if the choice does not apply. After a pull into another folder, only a pull does. */
static char *words_of(const struct session *session, const struct choice *choice,
	const struct sync_report *report, bool push)
{
	const char *words = push ? choice->push : choice->pull;

	if (choice->apart)
		return report->pull_words == NULL
			? xasprintf("%s --into from-%s", words, session->destination->name)
			: NULL;
	if (words == NULL || report->pull_words == NULL)
		return words != NULL ? xstrdup(words) : NULL;
	return text_starts_with(words, "pull") ? xasprintf("%s %s", words, report->pull_words)
					       : NULL;
}

void advice_give(
	const struct session *session, const struct sync_report *report, bool push, size_t limit)
{
	for (int number = SYNC_REMEDY_NONE + 1; number < SYNC_REMEDY_COUNT; number++) {
		const enum sync_remedy remedy = (enum sync_remedy)number;
		/* Naming a skipped link would not end a pull's stop, so that note waits for later.
		 */
		if (!push && remedy == SYNC_REMEDY_FOLLOW && report->totals[SYNC_CONFLICT] > 0)
			continue;

		/* A stop needs all its paths, but without any a command takes all held removals. */
		const bool stops =
			remedy != SYNC_REMEDY_EDIT && (push || remedy != SYNC_REMEDY_FOLLOW);
		const bool may_be_bare = remedy == SYNC_REMEDY_REMOVAL && !report->in_part;
		void (*const say)(const char *, ...) = stops ? log_plain : log_note;
		struct subjects subjects = find_subjects(report, remedy,
			stops && !may_be_bare ? MAX_OF(limit, (size_t)PATHS_MAX) : limit);

		if (remedy == SYNC_REMEDY_REMOVAL && subjects.items > 0)
			say("%zu removal%s (%s) held:", subjects.items, text_plural(subjects.items),
				text_size(subjects.bytes).text);
		else if (remedy == SYNC_REMEDY_PURGED && subjects.items > 0)
			say("%s in %zu file%s is gone from scratch, which is too much to send "
			    "again unless you ask:",
				text_size(subjects.bytes).text, subjects.items,
				text_plural(subjects.items));
		else if (subjects.items > 0)
			say("%s:", headings[remedy]);
		for (size_t i = 0; subjects.items > 0 && i < CHOICES_MAX; i++) {
			const struct choice *choice = &choices[remedy][i];
			char *words = words_of(session, choice, report, push);

			if (words == NULL)
				continue;

			char *command = session_command(session, words,
				subjects.cut && may_be_bare ? NULL : &subjects.paths);
			say("  `%s` %s%s", command, choice->effect,
				subjects.cut && !may_be_bare ? " (for the first of them)" : "");
			free(command);
			free(words);
		}
		if (remedy == SYNC_REMEDY_RENAME)
			advise_renaming(session, &subjects.paths, push);
		strlist_free(&subjects.paths);
	}
}
