/* Follows a shell script from top to bottom, to see where it goes and what it writes. */
#include "ccsync/jobs/shell/script_paths.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/jobs/shell/lexer.h"

enum { PATHS_MAX = 500 };

#define SOMEWHERE "$PWD"

enum role {
	ROLE_NONE,  /* the command's name is yet to come */
	ROLE_READS, /* any program */
	ROLE_MAKES,
	ROLE_GOES,
	ROLE_TALKS,
};

struct walk {
	struct script_paths *paths;
	const char *start;
	struct lexer lexer;
	struct strlist made; /* what the script has created so far */
	char *folder;
	enum role role;
	bool in_subshell;
};

bool script_path_is_plain(const char *path)
{
	return path[0] != '~' && path[strcspn(path, "$*?[{")] == '\0';
}

static void note(struct strlist *list, const char *path)
{
	if (list->count < PATHS_MAX && path[0] != '\0' && !strlist_has(list, path))
		strlist_add(list, path);
}

static char *resolve(const struct walk *walk, const char *word)
{
	const char *below = path_below(word, walk->start);
	const bool anchored = word[0] == '~' || word[0] == '$' || below != NULL;
	char *joined = path_from(anchored ? "" : walk->folder, below != NULL ? below : word);

	if (strlen(joined) >= PATH_BYTES_MAX) {
		free(joined);
		return xstrdup(SOMEWHERE);
	}
	/* A .. after a variable cannot be worked out. */
	if (!script_path_is_plain(joined) && strstr(joined, "..") != NULL)
		return joined;

	char *tidy = path_tidy(joined);
	free(joined);
	return tidy;
}

static bool is_one_of(const char *word, const char *const *words)
{
	for (; *words != NULL; words++)
		if (strcmp(word, *words) == 0)
			return true;
	return false;
}

static enum role role_of(const char *command)
{
	static const char *const prefixes[] = {"if", "then", "elif", "else", "while", "until", "do",
		"{", "!", "time", "export", "local", "readonly", "declare", NULL};
	static const char *const makers[] = {
		"mkdir", "ln", "cp", "mv", "git", "rsync", "virtualenv", "touch", "rm", NULL};
	static const char *const goers[] = {"cd", "pushd", NULL};
	static const char *const talkers[] = {"echo", "printf", "module", "for", NULL};

	if (is_one_of(command, prefixes))
		return ROLE_NONE;
	if (is_one_of(command, makers))
		return ROLE_MAKES;
	if (is_one_of(command, goers))
		return ROLE_GOES;
	return is_one_of(command, talkers) ? ROLE_TALKS : ROLE_READS;
}

static void go(struct walk *walk, const char *folder)
{
	char *copy = xstrdup(folder);

	free(walk->folder);
	walk->folder = copy;
}

static void see_write(struct walk *walk, const char *word)
{
	char *path = resolve(walk, word);
	char *folder = path_parent(path);

	note(&walk->paths->writes, path);
	/* Making the folder first would break a later mkdir, ln -s or git clone. */
	if (!path_below_any(folder, &walk->made))
		note(&walk->paths->folders, folder);
	free(folder);
	free(path);
}

static void see_argument(struct walk *walk, const char *word)
{
	const char *equals = strchr(word, '=');

	if (word[0] == '-' && equals == NULL)
		return;

	char *path = resolve(walk, equals != NULL ? equals + 1 : word);
	if (walk->role == ROLE_GOES) {
		note(&walk->paths->visits, path);
		go(walk, walk->in_subshell ? SOMEWHERE : path);
	} else if (walk->role != ROLE_TALKS && !strlist_has(&walk->paths->writes, path)) {
		note(&walk->paths->mentions, path);
	}
	if (walk->role == ROLE_MAKES)
		note(&walk->made, path);
	free(path);
}

static void see_word(struct walk *walk, const char *word)
{
	const size_t name_len = lexer_name_len(word);

	if (walk->role != ROLE_NONE) {
		see_argument(walk, word);
	} else if (name_len > 0 && word[name_len] == '=') {
		lexer_assign(&walk->lexer, word, name_len, word + name_len + 1);
		see_argument(walk, word);
	} else {
		walk->role = role_of(word);
		if (strchr(word, '/') != NULL)
			see_argument(walk, word);
		if (strcmp(word, "popd") == 0)
			go(walk, SOMEWHERE);
	}
}

void script_paths_scan(struct script_paths *paths, const char *text, const char *start)
{
	struct walk walk = {
		.paths = paths, .start = start, .lexer = {.next = text}, .folder = xstrdup("")};
	bool going = false; /* the last word was cd, which alone or with "-" leads elsewhere */

	for (enum token token; (token = lexer_next(&walk.lexer)) != TOKEN_END;) {
		const char *word = buf_string(&walk.lexer.word);
		const enum role before = walk.role;

		if (going && (token != TOKEN_WORD || word[0] == '-'))
			go(&walk, SOMEWHERE);
		if (token == TOKEN_WORD && word[0] != '\0') {
			see_word(&walk, word);
		} else if (token == TOKEN_WRITE && word[0] != '\0') {
			see_write(&walk, word);
		} else if (token == TOKEN_OPEN || token == TOKEN_BREAK) {
			walk.role = ROLE_NONE;
			if (token == TOKEN_OPEN || walk.lexer.next[-1] == ')')
				walk.in_subshell = token == TOKEN_OPEN;
		}
		going = walk.role == ROLE_GOES && before != ROLE_GOES;
	}
	lexer_free(&walk.lexer);
	strlist_free(&walk.made);
	free(walk.folder);
}

void script_paths_free(struct script_paths *paths)
{
	strlist_free(&paths->writes);
	strlist_free(&paths->folders);
	strlist_free(&paths->visits);
	strlist_free(&paths->mentions);
}
