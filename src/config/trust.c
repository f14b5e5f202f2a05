/*
 * .ccsync/checkout holds a random token, which names an entry in the user's state. The entry gives
 * the folder's path, and that file's inode and time of birth, which no archive or copy reproduces.
 */
#include "ccsync/config/trust.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/fault.h"
#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"
#include "ccsync/os/state_file.h"
#include "ccsync/tree/tree.h"

enum { TOKEN_BYTES = 16, ID_DIGITS = 16 };

static const struct state_file_format token_format = {"checkout", 1};
static const struct state_file_format entry_format = {"trust", 1};

struct registration {
	char *token_path, *entry_path;
	struct buf entry;
	const char *id; /* in `entry`; NULL if there is none */
	bool same_path, same_file;
	bool by_ctime_alone; /* the entry ends after the id, so any chmod would void it */
};

static bool look_up(struct registration *found, const char *root, struct error *err)
{
	struct buf token = {0};
	struct stat st;
	const char *path = NULL, *id = NULL;
	int64_t ctime_ns = 0, birth_ns = 0;
	uint64_t inode = 0;

	found->token_path = path_join(root, TREE_STATE "/checkout");

	bool ok = state_file_load(&token_format, found->token_path, &token, err);
	if (ok && token.len == TOKEN_BYTES) {
		found->entry_path = state_file_user_path("checkouts", token.data, token.len);
		ok = state_file_load(&entry_format, found->entry_path, &found->entry, err);
	}

	struct reader r = reader_of(&found->entry);
	if (reader_text(&r, &path) && reader_i64(&r, &ctime_ns) && reader_text(&r, &id) &&
		lstat(found->token_path, &st) == 0) {
		found->id = id;
		found->same_path = strcmp(path, root) == 0;
		found->by_ctime_alone = !reader_u64(&r, &inode) || !reader_i64(&r, &birth_ns);
		found->same_file = ctime_ns == platform_ctime_ns(&st) ||
			(inode == st.st_ino &&
				birth_ns == platform_birth_ns(found->token_path, &st));
	}
	buf_free(&token);
	return ok;
}

static void registration_free(struct registration *found)
{
	free(found->token_path);
	free(found->entry_path);
	buf_free(&found->entry);
}

static bool save_entry(const char *entry_path, const char *root, const char *token_path,
	const char *id, struct error *err)
{
	struct buf entry = {0};
	struct stat st;

	if (lstat(token_path, &st) != 0)
		return fault_errno_error(err, "examine", token_path);
	buf_text(&entry, root);
	buf_u64(&entry, (uint64_t)platform_ctime_ns(&st));
	buf_text(&entry, id);
	buf_u64(&entry, st.st_ino);
	buf_u64(&entry, (uint64_t)platform_birth_ns(token_path, &st));

	const bool ok = state_file_save(&entry_format, entry_path, &entry, err);
	buf_free(&entry);
	return ok;
}

/* After a `chmod -R`, others could read the trash or add a hook. */
static void keep_private(const char *root)
{
	char *folder = path_join(root, TREE_STATE);
	struct stat st;

	if (lstat(folder, &st) == 0 && S_ISDIR(st.st_mode) && (st.st_mode & 077) != 0)
		(void)chmod(folder, 0700);
	free(folder);
}

bool trust_find(const char *root, char **checkout, struct error *err)
{
	struct registration found = {0};
	struct error ignored;
	const bool ok = look_up(&found, root, err);

	*checkout = found.same_path && found.same_file ? xstrdup(found.id) : NULL;
	if (*checkout != NULL)
		keep_private(root);
	if (*checkout != NULL && found.by_ctime_alone)
		(void)save_entry(found.entry_path, root, found.token_path, found.id, &ignored);
	registration_free(&found);
	return ok;
}

static bool make_private(const char *folder, struct error *err)
{
	struct stat st;

	if ((mkdir(folder, 0700) != 0 && errno != EEXIST) || lstat(folder, &st) != 0)
		return fault_errno_error(err, "create", folder);
	if (!S_ISDIR(st.st_mode))
		return error_set(err, ERROR_USAGE, "remove it, and run `ccsync init HOST`",
			"%s is a symlink or a file, where a folder should be", folder);
	/* Disks without modes, such as Windows drives, refuse this or ignore it. */
	(void)chmod(folder, 0700);
	return true;
}

static bool prepare_folder(const char *root, struct error *err)
{
	char *folder = path_join(root, TREE_STATE), *ignore = path_join(folder, ".gitignore");
	struct buf everything = {0};

	buf_add_text(&everything, "*\n");

	const bool ok = make_private(folder, err) &&
		file_replace(ignore, &everything, FILE_WRITE_QUICK, err);
	buf_free(&everything);
	free(ignore);
	free(folder);
	return ok;
}

static bool add_entry(const char *root, const char *token_path, const char *id, struct error *err)
{
	struct buf token = {0};

	platform_random(buf_reserve(&token, TOKEN_BYTES), TOKEN_BYTES);
	token.len = TOKEN_BYTES;

	char *entry_path = state_file_user_path("checkouts", token.data, token.len);
	const bool ok = state_file_save(&token_format, token_path, &token, err) &&
		save_entry(entry_path, root, token_path, id, err);

	free(entry_path);
	buf_free(&token);
	return ok;
}

static struct hash_text new_id(void)
{
	struct hash random;

	platform_random(&random, sizeof(random));

	struct hash_text id = hash_hex(random);
	id.text[ID_DIGITS] = '\0';
	return id;
}

bool trust_grant(const char *root, struct error *err)
{
	struct registration found = {0};
	const struct hash_text fresh = new_id();
	bool ok = prepare_folder(root, err) && look_up(&found, root, err);

	if (ok && !(found.same_path && found.same_file)) {
		const bool same_checkout = found.same_path || found.same_file;

		ok = add_entry(root, found.token_path, same_checkout ? found.id : fresh.text, err);
		if (ok && same_checkout && found.entry_path != NULL)
			(void)unlink(found.entry_path);
	}
	registration_free(&found);
	return ok;
}

bool trust_refuse(const char *root, struct error *err)
{
	return error_set(err, ERROR_USAGE,
		"run `ccsync init` with no host to see its settings and accept them, or remove "
		"that folder",
		"%s/" TREE_STATE
		" was not used, since you have not run `ccsync init` in this copy of the project",
		root);
}
