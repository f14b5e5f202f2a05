/* The SFTP tree's paths and entries, and its table of operations. */
#include "ccsync/tree/sftp/tree.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/tree/sftp.h"
#include "ccsync/tree/sftp/probe.h"

char *sftp_tree_path(const struct sftp_tree *tree, const char *path)
{
	if (tree->tree.root[0] == '\0' && path[0] == '\0')
		return xstrdup(".");
	return path_from(tree->tree.root, path);
}

void sftp_tree_ask(const struct sftp_tree *tree, struct sftp_job *job, struct sftp_answer *answer,
	enum sftp_verb verb, const char *path)
{
	char *whole = sftp_tree_path(tree, path);

	sftp_ask_path((struct sftp_to){tree->sftp, job, answer}, verb, whole);
	free(whole);
}

void sftp_look_ask(const struct sftp_tree *tree, struct sftp_job *job, struct sftp_look *look,
	const char *path)
{
	look->behind.status = SFTP_MISSING;
	sftp_tree_ask(tree, job, &look->own, SFTP_LSTAT, path);
	if (tree_follows(&tree->tree, path))
		sftp_tree_ask(tree, job, &look->behind, SFTP_STAT, path);
}

const struct sftp_answer *sftp_look_result(const struct sftp_look *look)
{
	const bool is_link = sftp_answer_stamp(&look->own).type == ENTRY_LINK;

	return is_link && look->behind.status == SFTP_OK ? &look->behind : &look->own;
}

void sftp_entry_fill(const struct sftp_tree *tree, struct entry *entry,
	const struct sftp_answer *answer, int64_t asked_ns)
{
	*entry = (struct entry){
		.path = entry->path,
		.stamp = sftp_answer_stamp(answer),
		.atime = answer->attrs.atime,
		.uid = answer->attrs.uid,
		.gid = answer->attrs.gid,
		.fault = sftp_answer_fault(answer),
	};
	entry->stamp.racy = sftp_clock_is_racy(tree->sftp, &entry->stamp, asked_ns);
}

void sftp_entry_link(struct entry *entry, struct sftp_answer *answer)
{
	if (answer->status == SFTP_OK) {
		entry->link = buf_string(&answer->bytes);
		entry->hash = hash_of(entry->link, answer->bytes.len);
		entry->hashed = true;
	} else if (answer->status == SFTP_MISSING) {
		entry->stamp = (struct stamp){.type = ENTRY_ABSENT};
	} else {
		entry->stamp = (struct stamp){.type = ENTRY_UNKNOWN};
		entry->fault = answer->status == SFTP_BAD_MESSAGE ? FAULT_UNSTABLE
								  : sftp_fault(answer->status);
	}
}

/* OpenSSH resolves a path whose last name is missing, so a stat goes along. */
struct locating {
	struct sftp_answer found, resolved, space;
};

static void fill_place(struct sftp *sftp, struct place *place, struct locating *answers)
{
	const enum sftp_status status =
		answers->found.status != SFTP_OK ? answers->found.status : answers->resolved.status;
	struct sftp_space space;

	*place = (struct place){.path = place->path, .fault = sftp_fault(status)};
	if (status != SFTP_OK)
		return;
	if (buf_string(&answers->resolved.bytes)[0] != '/') {
		sftp_refuse(sftp, "resolved a path to one that is not absolute");
		return;
	}
	place->resolved = buf_detach(&answers->resolved.bytes);
	place->has_space = sftp_read_space(reader_of(&answers->space.bytes), &space);
	if (place->has_space) {
		place->bytes_free = space.bytes_free;
		place->bytes_total = space.bytes_total;
		place->files_free = space.files_free;
		place->files_total = space.files_total;
	}
}

static bool locate(struct tree *base, struct place *places, size_t count, struct error *err)
{
	struct sftp_tree *tree = sftp_tree_of(base);
	struct locating *answers = xcalloc(count, sizeof(*answers));
	struct sftp_job job = {0};

	for (size_t i = 0; i < count; i++) {
		sftp_tree_ask(tree, &job, &answers[i].found, SFTP_STAT, places[i].path);
		sftp_tree_ask(tree, &job, &answers[i].resolved, SFTP_REALPATH, places[i].path);
		sftp_tree_ask(tree, &job, &answers[i].space, SFTP_STATVFS, places[i].path);
	}
	sftp_wait(tree->sftp, &job);
	for (size_t i = 0; i < count; i++) {
		fill_place(tree->sftp, &places[i], &answers[i]);
		buf_free(&answers[i].resolved.bytes);
		buf_free(&answers[i].space.bytes);
	}
	free(answers);
	for (size_t i = 0; tree->sftp->broken && i < count; i++) {
		free(places[i].resolved);
		places[i].resolved = NULL;
	}
	return sftp_check(tree->sftp, err);
}

static void free_tree(struct tree *base)
{
	struct sftp_tree *tree = sftp_tree_of(base);

	sftp_stats_free(tree);
	sftp_folders_free(tree);
	free(tree);
}

struct tree *sftp_tree_new(struct sftp *sftp, const char *root)
{
	static const struct tree_ops ops = {
		.stat_send = sftp_stat_send,
		.stat_wait = sftp_stat_wait,
		.scan = sftp_scan,
		.describe = sftp_describe,
		.produce = sftp_produce,
		.apply = sftp_apply,
		.locate = locate,
		.free = free_tree,
	};
	struct sftp_tree *tree = xcalloc(1, sizeof(*tree));

	tree_init(&tree->tree, &ops, sftp->stream->peer, root);
	tree->tree.stream = sftp->stream;
	tree->sftp = sftp;
	return &tree->tree;
}
