/*
 * A version's list of files is stored in pieces, which end at paths that their hashes choose. So a
 * job adds only the pieces in which something changed, and the list of its pieces.
 */
#include "ccsync/jobs/history/code.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/select/commit.h"
#include "ccsync/select/history.h"
#include "jobs/history/code_store.h"

enum {
	FILES_PER_PIECE = 64, /* on average */
	COMMITTED_BYTES_MAX = 2 << 20,
	NOTED_BYTES = 500 * 1000 * 1000,
};

enum kind { KIND_FILE, KIND_PROGRAM, KIND_LINK, KIND_COUNT };

static enum kind kind_of(const struct listing_entry *file)
{
	if (file->stamp.type == STAMP_LINK)
		return KIND_LINK;
	return file->stamp.mode & S_IXUSR ? KIND_PROGRAM : KIND_FILE;
}

/* False unless the laptop has this very version. */
static bool read_here(const char *root, const struct listing_entry *file, struct buf *content)
{
	char *path = path_join(root, file->path);
	struct error ignored;
	bool ok = false;

	content->len = 0;
	if (file->stamp.type == STAMP_LINK) {
		const ssize_t len = readlink(
			path, (char *)buf_reserve(content, PATH_BYTES_MAX), PATH_BYTES_MAX);

		ok = len > 0;
		content->len = ok ? (size_t)len : 0;
	} else {
		ok = file_read(content, path, file->stamp.size, NULL, &ignored);
	}
	free(path);
	return ok && hash_equal(hash_of(content->data, content->len), file->hash);
}

/* ---- Listing ---- */

bool code_list_pushed(const struct project *project, const struct destination *destination,
	struct listing *files, struct error *err)
{
	char *address = destination_address(destination);
	const struct sync_pair pair = {
		.root = project->root, .name = destination->name, .address = address};
	const bool ok = code_files_pushed(&pair, files, err);

	free(address);
	return ok;
}

bool code_list_here(const struct project *project, const struct destination *destination,
	const struct listing *also, enum code_files_view view, struct listing *files,
	struct error *err)
{
	char *address = destination_address(destination);
	const struct sync_pair pair = {
		.root = project->root, .name = destination->name, .address = address};
	const bool ok = code_files_scan(&pair, also, view, files, err);

	free(address);
	return ok;
}

/* ---- Recording ---- */

struct recording {
	const char *root;
	struct code_store *store;
	struct buf content;
	uint64_t bytes; /* of the files that were added */
};

static bool add_file(struct recording *r, const struct listing_entry *file, struct error *err)
{
	if (code_store_has(r->store, file->hash) || !read_here(r->root, file, &r->content))
		return true;
	r->bytes += r->content.len;
	return code_store_add(r->store, &r->content, err);
}

static int compare_newest_first(const void *left, const void *right)
{
	const struct listing_entry *a = left, *b = right;

	return (a->stamp.ctime_ns < b->stamp.ctime_ns) - (a->stamp.ctime_ns > b->stamp.ctime_ns);
}

/* What was committed since the last job is what an amend or a rebase is likely to drop from git. */
static bool add_contents(struct recording *r, const struct listing *files,
	const struct commit *commit, struct error *err)
{
	struct listing recent = {0};
	bool ok = true;

	for (size_t i = 0; ok && i < files->count; i++) {
		const struct listing_entry *file = &files->items[i];

		if (file->stamp.size > CODE_FILE_BYTES_MAX)
			continue;
		if (!commit_holds(commit, file->path))
			ok = add_file(r, file, err);
		else if (file->stamp.ctime_ns >= code_store_saved_ns(r->store))
			*ARRAY_PUSH(&recent) = *file;
	}

	const uint64_t limit = r->bytes + COMMITTED_BYTES_MAX;
	array_sort(recent.items, recent.count, sizeof(*recent.items), compare_newest_first);
	for (size_t i = 0; ok && i < recent.count && r->bytes < limit; i++)
		ok = add_file(r, &recent.items[i], err);
	listing_free(&recent);
	return ok;
}

/* Later jobs share a piece, so one that a crash has damaged is stored again. */
static bool add_piece(struct recording *r, const struct buf *piece, struct error *err)
{
	return code_store_get(r->store, hash_of(piece->data, piece->len), &r->content) ||
		code_store_add(r->store, piece, err);
}

static bool add_list(
	struct recording *r, const struct listing *files, struct hash *name, struct error *err)
{
	struct buf piece = {0}, pieces = {0};
	bool ok = true;

	for (size_t i = 0; ok && i < files->count; i++) {
		const struct listing_entry *file = &files->items[i];

		buf_text(&piece, file->path);
		buf_u8(&piece, (uint8_t)kind_of(file));
		buf_u64(&piece, file->stamp.size);
		hash_write(&piece, file->hash);
		if (i + 1 == files->count ||
			hash_of(file->path, strlen(file->path)).low % FILES_PER_PIECE == 0) {
			hash_write(&pieces, hash_of(piece.data, piece.len));
			ok = add_piece(r, &piece, err);
			piece.len = 0;
		}
	}
	*name = hash_of(pieces.data, pieces.len);
	ok = ok && add_piece(r, &pieces, err);
	buf_free(&pieces);
	buf_free(&piece);
	return ok;
}

void code_record(
	const char *root, const struct listing *files, bool as_here, struct code_version *version)
{
	struct recording r = {.root = root};
	struct commit commit;
	struct hash name = {0};
	struct error err;

	commit_read(&commit, root);
	*version = (struct code_version){.commit = commit.id != NULL ? xstrdup(commit.id) : NULL,
		.dirty = commit.id != NULL && (!as_here || commit_is_dirty(&commit, files))};
	if (code_store_open(&r.store, root, CODE_STORE_WRITE, &err) &&
		add_contents(&r, files, &commit, &err) && add_list(&r, files, &name, &err) &&
		code_store_save(r.store, &err))
		version->name = xstrdup(hash_hex(name).text);
	else
		log_warning("the job's code is not recorded: %s", err.message);
	if (version->name != NULL && r.bytes > NOTED_BYTES)
		log_note("%s of uncommitted files were saved with the job's code; to leave data "
			 "out, have git ignore its folder and send it with `ccsync push FOLDER`",
			text_size(r.bytes).text);
	code_store_close(r.store);
	buf_free(&r.content);
	commit_free(&commit);
}

struct code_version code_version_of(const struct job *job)
{
	const struct job_parts *parts = &job->parts;

	return (struct code_version){.name = parts->code != NULL ? xstrdup(parts->code) : NULL,
		.commit = parts->commit != NULL ? xstrdup(parts->commit) : NULL,
		.dirty = parts->dirty};
}

void code_version_free(struct code_version *version)
{
	free(version->name);
	free(version->commit);
	*version = (struct code_version){0};
}

/* ---- Reading ---- */

static bool read_entry(struct reader *in, struct listing *files)
{
	struct listing_entry file = {.hashed = true};
	uint8_t kind = 0;

	if (!reader_text(in, &file.path) || file.path[0] == '\0' || !path_is_safe(file.path) ||
		!reader_below(in, KIND_COUNT, &kind) || !reader_u64(in, &file.stamp.size) ||
		!hash_read(in, &file.hash) || files->count == LISTING_ENTRIES_MAX ||
		(files->count > 0 &&
			path_compare(files->items[files->count - 1].path, file.path) >= 0))
		return false;
	file.stamp.type = kind == KIND_LINK ? STAMP_LINK : STAMP_FILE;
	file.stamp.mode = kind == KIND_PROGRAM ? S_IXUSR : 0;
	(void)listing_add(files, &file);
	return true;
}

static bool read_list(struct code *code, const char *name)
{
	struct buf pieces = {0}, piece = {0};
	struct hash hash = {0};
	bool ok = hash_from_hex(name, &hash) && code_store_get(code->store, hash, &pieces);

	for (struct reader all = reader_of(&pieces); ok && all.left > 0;) {
		ok = hash_read(&all, &hash) && code_store_get(code->store, hash, &piece);
		for (struct reader in = reader_of(&piece); ok && in.left > 0;)
			ok = read_entry(&in, &code->files);
	}
	buf_free(&piece);
	buf_free(&pieces);
	return ok;
}

bool code_open(struct code *code, const char *root, const struct job *job, struct error *err)
{
	const struct job_parts *parts = &job->parts;
	const struct short_text id = job_id_text(job_id_whole(job->number));

	*code = (struct code){.root = xstrdup(root),
		.commit = parts->commit != NULL ? xstrdup(parts->commit) : NULL};
	if (parts->code == NULL)
		(void)error_set(err, ERROR_FAILED,
			"only a job that `ccsync submit` sent from this folder has that record",
			"the code of job %s was not recorded", id.text);
	else if (!code_store_open(&code->store, root, CODE_STORE_READ, err))
		return false;
	else if (read_list(code, parts->code))
		return true;
	else
		(void)error_set(err, ERROR_FAILED, "restore that folder from a backup",
			"the code of job %s is lost: %s/.ccsync/history was removed or is damaged",
			id.text, root);
	if (parts->commit != NULL)
		(void)error_hint(err, "`git diff %s` compares with its commit%s", parts->commit,
			parts->dirty ? ", from which its code differed" : "");
	return false;
}

void code_close(struct code *code)
{
	code_store_close(code->store);
	listing_free(&code->files);
	free(code->root);
	free(code->commit);
	*code = (struct code){0};
}

/* git may have dropped the commit and kept the file, which another commit has too. */
bool code_read(const struct code *code, const struct listing_entry *file, struct buf *content)
{
	return code_store_get(code->store, file->hash, content) ||
		read_here(code->root, file, content) ||
		(code->commit != NULL &&
			(commit_read_file(code->root, code->commit, file, content) ||
				history_read_version(code->root, file, content)));
}

/* ---- Comparing ---- */

bool code_change_is_of_mode(const struct code_change *change)
{
	return change->old != NULL && change->new != NULL &&
		change->old->stamp.type ==
		change->new->stamp.type &&hash_equal(change->old->hash, change->new->hash);
}

void code_compare(
	const struct listing *old, const struct listing *new, struct code_changes *changes)
{
	for (size_t a = 0, b = 0; a < old->count || b < new->count;) {
		const int order = a == old->count ? 1
			: b == new->count         ? -1
					  : path_compare(old->items[a].path, new->items[b].path);
		const struct code_change change = {
			.path = order <= 0 ? old->items[a].path : new->items[b].path,
			.old = order <= 0 ? &old->items[a] : NULL,
			.new = order >= 0 ? &new->items[b] : NULL};

		if (order != 0 || !code_change_is_of_mode(&change) ||
			kind_of(change.old) != kind_of(change.new))
			*ARRAY_PUSH(changes) = change;
		a += order <= 0;
		b += order >= 0;
	}
}

bool code_is_as_here(const struct project *project, const struct destination *destination,
	const struct listing *files)
{
	struct listing here = {0};
	struct code_changes changes = {0};
	struct error ignored;
	const bool listed =
		code_list_here(project, destination, files, CODE_FILES_HERE, &here, &ignored);

	code_compare(files, &here, &changes);
	free(changes.items);
	listing_free(&here);
	return listed && changes.count == 0;
}
