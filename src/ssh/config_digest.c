/* Reads ssh's configuration files and all that they include. */
#include "ssh/config_digest.h"

#include <ctype.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/os/file.h"

#define SYSTEM_FOLDER "/etc/ssh"
#define SEPARATORS " \t="

enum { CONFIG_BYTES_MAX = 1 << 20, CONFIG_FILES_MAX = 256 };

struct config_reading {
	struct buf all;
	struct strlist *files;
	const char *home;
	const char *folder; /* of relative includes */
};

static bool read_config(struct config_reading *reading, const char *path);

static bool read_included(struct config_reading *reading, const char *word)
{
	const bool in_home = text_starts_with(word, "~/");
	char *pattern =
		in_home ? path_join(reading->home, word + 2) : path_from(reading->folder, word);
	glob_t found = {0};
	bool stable = strpbrk(in_home ? word + 2 : word, "~%$\"'\\") == NULL;

	if (glob(pattern, 0, NULL, &found) == 0)
		for (size_t i = 0; stable && i < found.gl_pathc; i++)
			stable = read_config(reading, found.gl_pathv[i]);
	globfree(&found);
	free(pattern);
	return stable;
}

static bool read_line(struct config_reading *reading, char *line)
{
	char *rest = NULL;
	const char *key = strtok_r(line, SEPARATORS, &rest);

	if (key == NULL || key[0] == '#' || rest == NULL)
		return true;
	if (strcasecmp(key, "include") == 0) {
		for (const char *word; (word = strtok_r(NULL, SEPARATORS, &rest)) != NULL;)
			if (!read_included(reading, word))
				return false;
		return true;
	}
	for (char *c = rest; *c != '\0'; c++)
		*c = (char)tolower((unsigned char)*c);
	if (strcasecmp(key, "match") == 0)
		return strstr(rest, "exec") == NULL && strstr(rest, "localnetwork") == NULL;
	if (strcasecmp(key, "canonicalizehostname") == 0)
		return strstr(rest, "no") != NULL;
	return strstr(rest, "${") == NULL;
}

static bool read_config(struct config_reading *reading, const char *path)
{
	struct buf content = {0};
	struct error ignored;
	bool found = false;
	bool stable = reading->files->count < CONFIG_FILES_MAX &&
		file_read(&content, path, CONFIG_BYTES_MAX, &found, &ignored);

	strlist_add(reading->files, path);
	buf_text(&reading->all, path);
	buf_u8(&reading->all, found);
	buf_bytes(&reading->all, content.data, content.len);

	char *rest = buf_string(&content);
	for (char *line; stable && (line = text_next_line(&rest)) != NULL;)
		stable = read_line(reading, line);
	buf_free(&content);
	return stable;
}

bool ssh_config_digest(
	const struct ssh_options *options, struct hash *digest, struct strlist *files)
{
	char *home = ssh_home(), *folder = path_join(home, ".ssh");
	char *usual = path_join(folder, "config");
	struct config_reading reading = {.files = files, .home = home, .folder = folder};
	bool stable = read_config(&reading, options->config != NULL ? options->config : usual);

	reading.folder = SYSTEM_FOLDER;
	if (stable && options->config == NULL)
		stable = read_config(&reading, SYSTEM_FOLDER "/ssh_config");
	buf_text(&reading.all, getenv("PATH"));
	buf_text(&reading.all, options->host);
	buf_u8(&reading.all, (uint8_t)options->transport);
	for (size_t i = 0; i < options->args.count; i++)
		buf_text(&reading.all, options->args.items[i]);
	*digest = hash_of(reading.all.data, reading.all.len);
	buf_free(&reading.all);
	free(usual);
	free(folder);
	free(home);
	return stable;
}
