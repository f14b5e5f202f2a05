/* git's log names the versions, and only those of a fitting size are read. */
#include "ccsync/select/history.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/strlist.h"
#include "ccsync/base/text.h"
#include "select/git.h"

enum { PATHS_PER_CALL = 200, VERSION_BYTES_MAX = 16 << 20 };

#define COMMITS_MAX "--max-count=1000"

struct version {
	const char *path, *id;
	uint64_t size;
};

struct versions {
	struct version *items;
	size_t count, capacity;
};

static bool read_log(const char *root, const struct listing_entry *files, size_t count,
	struct buf *log, struct error *err)
{
	static const char *const words[] = {"git", "--literal-pathspecs", "-c", "log.follow=false",
		"-c", "log.showSignature=false", "log", COMMITS_MAX, "--full-history", "--root",
		"-m", "--raw", "--no-abbrev", "--no-renames", "--relative", "-z",
		"--format=", "HEAD", "--"};
	struct strlist argv = {0};

	for (size_t i = 0; i < COUNT_OF(words); i++)
		strlist_add(&argv, words[i]);
	for (size_t i = 0; i < count; i++)
		strlist_add(&argv, files[i].path);

	const bool ok = git_run(root, (const char *const *)argv.items, NULL, log, err);
	strlist_free(&argv);
	return ok;
}

/* Each change is ":MODE MODE OLD-ID NEW-ID STATUS" and a path. The versions borrow from `log`. */
static void parse_log(struct buf *log, struct versions *versions)
{
	char *at = buf_string(log), *const end = at + log->len;

	while (at < end) {
		char *change = at, *rest = NULL;

		at += strlen(at) + 1;
		if (strchr(change, ':') == NULL || at >= end)
			continue;

		const char *id = strtok_r(change, " ", &rest);
		for (int field = 0; field < 3 && id != NULL; field++)
			id = strtok_r(NULL, " ", &rest);
		if (id != NULL)
			*ARRAY_PUSH(versions) = (struct version){.path = at, .id = id};
		at += strlen(at) + 1;
	}
}

static bool ask_about(const char *root, const struct versions *versions, const char *question,
	struct buf *answers, struct error *err)
{
	const char *const argv[] = {"git", "cat-file", question, NULL};
	struct buf ids = {0};

	for (size_t i = 0; i < versions->count; i++)
		buf_printf(&ids, "%s\n", versions->items[i].id);

	const bool ok = versions->count == 0 || git_run(root, argv, &ids, answers, err);
	buf_free(&ids);
	return ok;
}

static bool keep_fitting(
	const char *root, const struct listing *files, struct versions *versions, struct error *err)
{
	struct buf answers = {0};
	const bool ok = ask_about(root, versions, "--batch-check=%(objectsize)", &answers, err);
	char *rest = buf_string(&answers);
	const char *line = NULL;
	size_t kept = 0;

	for (size_t i = 0; i < versions->count && (line = text_next_line(&rest)) != NULL; i++) {
		struct version version = versions->items[i];
		const struct listing_entry *file = listing_find(files, version.path);

		if (file != NULL && text_parse_u64(line, &version.size) &&
			version.size == file->stamp.size && version.size <= VERSION_BYTES_MAX)
			versions->items[kept++] = version;
	}
	versions->count = kept;
	buf_free(&answers);
	return ok;
}

/* Each answer is an empty line, the content and a newline. */
static bool hash_versions(
	const char *root, const struct versions *versions, struct listing *found, struct error *err)
{
	struct buf answers = {0};
	const bool ok = ask_about(root, versions, "--batch=", &answers, err);
	struct reader all = reader_of(&answers);
	const uint8_t *answer = NULL;

	for (size_t i = 0;
		i < versions->count && reader_take(&all, versions->items[i].size + 2, &answer); i++)
		listing_add_path(found, versions->items[i].path)->hash =
			hash_of(answer + 1, versions->items[i].size);
	buf_free(&answers);
	return ok;
}

bool history_read_version(const char *root, const struct listing_entry *file, struct buf *content)
{
	struct listing_entry only = *file;
	struct buf log = {0};
	struct versions versions = {0};
	struct error ignored;
	bool ok = read_log(root, file, 1, &log, &ignored), found = false;

	parse_log(&log, &versions);
	ok = ok &&
		keep_fitting(
			root, &(struct listing){.items = &only, .count = 1}, &versions, &ignored);
	for (size_t i = 0; ok && !found && i < versions.count; i++) {
		buf_free(content);
		ok = git_run(root,
			(const char *[]){"git", "cat-file", "blob", versions.items[i].id, NULL},
			NULL, content, &ignored);
		found = ok && hash_equal(hash_of(content->data, content->len), file->hash);
	}
	free(versions.items);
	buf_free(&log);
	return found;
}

void history_find_versions(const char *root, const struct listing *files, struct listing *found)
{
	struct error err;
	bool ok = true;

	for (size_t first = 0; ok && first < files->count; first += PATHS_PER_CALL) {
		struct buf log = {0};
		struct versions versions = {0};

		ok = read_log(root, &files->items[first],
			MIN_OF(files->count - first, (size_t)PATHS_PER_CALL), &log, &err);
		parse_log(&log, &versions);
		ok = ok && keep_fitting(root, files, &versions, &err) &&
			hash_versions(root, &versions, found, &err);
		free(versions.items);
		buf_free(&log);
	}
	if (!ok)
		log_verbose("%s", err.message);
}
