/* Asks a login on the host for the variable that a path starts with. */
#include "ccsync/files/variables.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "files/async_stat.h"

/* The NAME of the $NAME or ${NAME} at `text`, or NULL. Sets the length of all of it. */
static char *variable_at(const char *text, size_t *len)
{
	if (text[0] != '$')
		return NULL;

	const bool braces = text[1] == '{';
	const char *name = text + 1 + braces, *end = name;
	while (isalpha((unsigned char)*end) || *end == '_' ||
		(end > name && isdigit((unsigned char)*end)))
		end++;
	*len = (size_t)(end - text) + braces;
	return end > name && (!braces || *end == '}') ? xstrndup(name, (size_t)(end - name)) : NULL;
}

/* `name` is about to be read as a variable, so no file in `folder` may be called that. */
static bool check_no_namesake(
	struct remote *remote, const char *folder, const char *name, struct error *err)
{
	struct async_stat query = {0};
	char *dotted = path_join(folder, "."), *path = path_join(dotted, name);
	const struct location namesake = {remote, path};
	bool ok = async_stat_wait(
		&query, async_stat_send_for(&query, &namesake, LOCATION_LINKS_KEPT, err), err);
	const enum stamp_type type = query.found.items[0].stamp.type;

	if (ok && type != STAMP_ABSENT && type != STAMP_UNKNOWN) {
		char *word = location_word(&namesake), *other = xasprintf("%s-old", word);

		(void)error_set(err, ERROR_USAGE, NULL,
			"%s is a variable, and also the name of a file or folder on %s", name,
			remote_label(remote));
		ok = error_hint(err,
			"write %s for that file; to use the variable, first run `ccsync mv %s %s`",
			word, word, other);
		free(other);
		free(word);
	}
	async_stat_free(&query);
	free(path);
	free(dotted);
	return ok;
}

static bool read_variable(
	struct remote *remote, const char *name, struct buf *value, struct error *err)
{
	const struct process_spec spec = {.argv = (const char *[]){"printenv", name, NULL}};
	struct process_result result = {0};
	enum remote_access access = REMOTE_ACCESS_SFTP;

	if (!remote_access(remote, &access, err) ||
		(access == REMOTE_ACCESS_SHELL && !remote_run(remote, &spec, NULL, &result, err))) {
		process_result_free(&result);
		return false;
	}

	const char *text = buf_string(&result.out), *why = "it is not an absolute path";
	const bool ok = text[0] == '/';
	if (ok)
		buf_add(value, text, strlen(text) - text_ends_with(text, "\n"));
	else if (access != REMOTE_ACCESS_SHELL)
		why = "the account may not run a shell, which would know it";
	else if (text[0] == '\0')
		why = "a login does not export it";
	process_result_free(&result);
	if (ok)
		return true;
	(void)error_set(err, ERROR_USAGE, NULL, "cannot use $%s on %s: %s", name,
		remote_label(remote), why);
	return error_hint(err, "write the path in full, or ./$%s for a file of that name", name);
}

/* Replaces `*path`, which is the base, with what the first name of a path stands for. */
static bool expand_first(struct remote *remote, const char *first, char **path, struct error *err)
{
	struct buf value = {0};
	size_t len = 0;
	char *name = variable_at(first, &len);
	/* Paths start in the home folder, so that one needs no shell. */
	const bool home = strcmp(name, "HOME") == 0 && first[len] == '\0';
	const bool ok = check_no_namesake(remote, *path, first, err) &&
		(home || read_variable(remote, name, &value, err));

	buf_add_text(&value, first + len);
	free(*path);
	*path = buf_detach(&value);
	free(name);
	return ok;
}

static bool expand_user(
	struct remote *remote, const char *name, struct buf *path, struct error *err)
{
	const bool is_user = (strcmp(name, "$USER") == 0 || strcmp(name, "${USER}") == 0) &&
		strcmp(buf_string(path), "./") != 0 && !text_ends_with(buf_string(path), "/./");
	const bool ok = !is_user || check_no_namesake(remote, buf_string(path), name, err);

	buf_add_text(path, is_user ? remote_user(remote) : name);
	return ok;
}

bool variables_expand(
	struct remote *remote, const char *base, const char *typed, char **path, struct error *err)
{
	char *start = xstrdup(base), *names = xstrdup(typed), *rest = names;
	size_t len = 0;
	char *leading = variable_at(typed, &len);
	bool ok = leading == NULL || expand_first(remote, strsep(&rest, "/"), &start, err);
	struct buf whole = {0};

	buf_add_text(&whole, start);
	if (leading != NULL && rest != NULL)
		rest += strspn(rest, "/");
	if (start[0] != '\0' && rest != NULL && !text_ends_with(start, "/"))
		buf_u8(&whole, '/');
	while (ok && rest != NULL) {
		ok = expand_user(remote, strsep(&rest, "/"), &whole, err);
		if (rest != NULL)
			buf_u8(&whole, '/');
	}
	if (ok)
		*path = buf_detach(&whole);
	buf_free(&whole);
	free(leading);
	free(names);
	free(start);
	return ok;
}
