/* Reads the Host and Include lines of an ssh configuration. */
#include "ccsync/remote/aliases.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/os/file.h"
#include "ccsync/os/userdirs.h"

enum { CONFIG_BYTES_MAX = 1 << 20, FILES_MAX = 64 };

/* As ssh reads it, a relative path starts from ~/.ssh. */
static void add_included(struct strlist *files, const char *typed)
{
	char *folder = path_join(userdirs_home(), ".ssh");
	char *pattern = text_starts_with(typed, "~/") ? path_join(userdirs_home(), typed + 2)
						      : path_from(folder, typed);
	glob_t found = {0};

	if (glob(pattern, 0, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			if (!strlist_has(files, found.gl_pathv[i]))
				strlist_add(files, found.gl_pathv[i]);
	globfree(&found);
	free(pattern);
	free(folder);
}

static void read_line(char *line, struct strlist *hosts, struct strlist *files)
{
	static const char separators[] = " \t=\"";
	char *rest = NULL;
	const char *key = strtok_r(line, separators, &rest), *word = NULL;

	while (key != NULL && (word = strtok_r(NULL, separators, &rest)) != NULL &&
		word[0] != '#') {
		if (strcasecmp(key, "Include") == 0)
			add_included(files, word);
		else if (strcasecmp(key, "Host") == 0 && strpbrk(word, "*?!") == NULL)
			strlist_add(hosts, word);
	}
}

void aliases_list(struct strlist *hosts)
{
	const char *chosen = getenv("CCSYNC_SSH_CONFIG");
	struct strlist files = {0};

	if (chosen != NULL && chosen[0] != '\0')
		strlist_add(&files, chosen);
	else
		add_included(&files, "config");
	for (size_t i = 0; i < MIN_OF(files.count, FILES_MAX); i++) {
		struct buf text = {0};
		struct error ignored;

		if (file_read(&text, files.items[i], CONFIG_BYTES_MAX, NULL, &ignored)) {
			char *rest = text_skip_bom(buf_string(&text)), *line = NULL;

			while ((line = text_next_line(&rest)) != NULL)
				read_line(line, hosts, &files);
		}
		buf_free(&text);
	}
	strlist_free(&files);
}
