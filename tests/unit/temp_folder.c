#include "temp_folder.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/os/file.h"

enum { NOBODY = 65534 };

struct tree temp_folder_tree;
static char base[] = "/tmp/ccsync-yard-XXXXXX";
static struct buf shown;

void temp_folder_enter(void)
{
	if (geteuid() == 0)
		cr_assert(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
	cr_assert(mkdtemp(base) != NULL && chdir(base) == 0);
	temp_folder_make("home/ project/");

	char *home = path_join(base, "home");
	setenv("HOME", home, 1);
	setenv("GIT_CONFIG_NOSYSTEM", "1", 1);
	unsetenv("GIT_CONFIG_GLOBAL");
	unsetenv("GIT_DIR");
	unsetenv("GIT_INDEX_FILE");
	unsetenv("XDG_CONFIG_HOME");
	free(home);
	cr_assert_eq(chdir("project"), 0);
	temp_folder_tree.root = realpath(".", NULL);
}

void temp_folder_leave(void)
{
	temp_folder_shell("cd / && PATH=/usr/bin:/bin && chmod -R u+rwx %s && rm -r %s </dev/null",
		base, base);
	free(temp_folder_tree.root);
	strlist_free(&temp_folder_tree.follow);
	buf_free(&shown);
}

void temp_folder_write(const char *path, const char *text)
{
	char *folder = path_parent(path);
	struct error err;

	cr_assert(file_make_folders(folder, 0777, &err), "%s", err.message);
	free(folder);
	if (path_name(path)[0] == '\0')
		return;

	FILE *file = fopen(path, "w");
	cr_assert(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0, "%s", path);
}

void temp_folder_make(const char *paths)
{
	char *words = xstrdup(paths), *rest = NULL;

	for (char *path = strtok_r(words, " ", &rest); path; path = strtok_r(NULL, " ", &rest))
		temp_folder_write(path, "");
	free(words);
}

void temp_folder_shell(const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	char *command = xvasprintf(format, ap);
	va_end(ap);
	/* NOLINTNEXTLINE(cert-env33-c): the tests write these commands. */
	cr_assert_eq(system(command), 0, "%s", command);
	free(command);
}

const char *temp_folder_show(const struct listing *listing)
{
	static const char *const marks[STAMP_TYPE_COUNT] = {"-", "", "/", "@", "|", "?"};

	shown.len = 0;
	for (size_t i = 0; i < listing->count; i++) {
		const struct listing_entry *entry = &listing->items[i];

		buf_printf(&shown, "%s%s%s%s", i > 0 ? " " : "", entry->path,
			marks[entry->stamp.type], entry->fault != FAULT_NONE ? "!" : "");
	}
	return buf_string(&shown);
}
