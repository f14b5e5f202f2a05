/* Pointers of git-lfs, links that lead nowhere on the other side, and files that arrive private. */
#include "sync/arrival_notes.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/os/file.h"
#include "ccsync/select/secrets.h"
#include "ccsync/select/selection.h"

/* A pointer is a version line, a SHA-256 and a size. */
enum { POINTER_BYTES_MIN = 120, POINTER_BYTES_MAX = 150, NOTES_MAX = 10 };

struct notes {
	const struct report_steps_input *in;
	const char *root;
	size_t links, private_files, pointers;
	const char *first_pointer;
};

static bool is_lfs_pointer(const char *root, const struct record_row *row)
{
	const uint64_t size = row->seen[SIDE_LOCAL].stamp.size;

	if (size < POINTER_BYTES_MIN || size > POINTER_BYTES_MAX)
		return false;

	char *file = path_join(root, row->path);
	struct buf content = {0};
	struct error unreadable;
	const bool found = file_read(&content, file, POINTER_BYTES_MAX, NULL, &unreadable) &&
		text_starts_with(buf_string(&content), "version https://git-lfs.github.com/spec/");

	buf_free(&content);
	free(file);
	return found;
}

static bool exists(const char *root, const char *path)
{
	char *whole = path_join(root, path);
	struct stat st;
	const bool found = stat(whole, &st) == 0;

	free(whole);
	return found;
}

/* As far as the record knows. A link on the way gets a note of its own. */
static bool is_on_cluster(const struct report_steps_input *in, const char *path)
{
	char *part = xstrdup(path);
	const struct record_row *row = NULL;

	while ((row = record_find(in->record, part)) == NULL && path_to_parent(part))
		continue;
	free(part);
	return row != NULL &&
		(strcmp(row->path, path) == 0 || row->seen[SIDE_LOCAL].stamp.type == STAMP_LINK) &&
		(row->seen[SIDE_REMOTE].stamp.type != STAMP_ABSENT ||
			in->plan->steps[row - in->record->items].action == PLAN_SEND);
}

static void note_unsent_target(const struct notes *notes, const char *link, const char *target)
{
	char *whole = path_join(notes->root, target), *here = realpath(".", NULL);
	const char *below = here != NULL ? path_below(whole, here) : NULL;
	char *word =
		text_quote(below != NULL && below[0] != '\0' && below[0] != '-' ? below : whole);

	if (exists(notes->root, target) && selection_may_be_named(notes->root, target))
		log_note("the symlink %s leads to %s, which is not sent; `ccsync push %s` sends it",
			link, target, word);
	else
		log_note("the symlink %s leads to %s, which is not sent, so make that on the "
			 "cluster",
			link, target);
	free(word);
	free(here);
	free(whole);
}

static void check_pushed_link(struct notes *notes, const struct record_row *row)
{
	const char *text = row->seen[SIDE_LOCAL].link;
	char *folder = path_parent(row->path), *target = path_from_tidy(folder, text);

	if (!path_is_safe(target)) {
		if (notes->links++ < NOTES_MAX)
			log_note("the symlink %s -> %s leads out of the project, and may lead "
				 "nowhere on the cluster",
				row->path, text);
	} else if (!is_on_cluster(notes->in, target) && notes->links++ < NOTES_MAX) {
		note_unsent_target(notes, row->path, target);
	}
	free(target);
	free(folder);
}

static void check_pushed_file(struct notes *notes, const struct record_row *row)
{
	if (is_lfs_pointer(notes->root, row) && notes->pointers++ == 0)
		notes->first_pointer = row->path;
	if (row->seen[SIDE_REMOTE].stamp.type == STAMP_ABSENT &&
		secrets_is_private(notes->root, row->path) && notes->private_files++ < NOTES_MAX)
		log_note("%s may hold secrets, so it is private on the cluster: only you can read "
			 "it",
			row->path);
}

static void check_pulled_link(struct notes *notes, const struct record_row *row)
{
	if (!exists(notes->root, row->path) && notes->links++ < NOTES_MAX)
		log_note("the symlink %s -> %s leads nowhere on this laptop; `ccsync cp` copies "
			 "what a symlink leads to",
			row->path, row->seen[SIDE_REMOTE].link);
}

void arrival_notes_log(const struct report_steps_input *in, const struct strlist *named)
{
	struct notes notes = {.in = in, .root = in->trees[SIDE_LOCAL]->root};
	const bool push = in->plan->source == SIDE_LOCAL;

	for (size_t i = 0; i < in->record->count; i++) {
		const struct record_row *row = &in->record->items[i];
		const enum plan_action action = in->plan->steps[i].action;
		const enum stamp_type type = row->seen[in->plan->source].stamp.type;
		const bool sent = action == PLAN_SEND &&
			(in->done == NULL || in->done[i]->fault == FAULT_NONE);

		if (push && type == STAMP_LINK &&
			(sent ||
				(action == PLAN_AGREE && named != NULL &&
					strlist_has(named, row->path))))
			check_pushed_link(&notes, row);
		else if (push && type == STAMP_FILE && sent)
			check_pushed_file(&notes, row);
		else if (type == STAMP_LINK && sent && in->done != NULL)
			check_pulled_link(&notes, row);
	}
	if (notes.links > NOTES_MAX)
		log_note("the same goes for %zu more symlink%s", notes.links - NOTES_MAX,
			text_plural(notes.links - NOTES_MAX));
	if (notes.pointers > 0)
		log_warning("%s is a git-lfs pointer, not the data%s; run `git lfs pull`, and push "
			    "again",
			notes.first_pointer, notes.pointers > 1 ? ", and so are other files" : "");
}
