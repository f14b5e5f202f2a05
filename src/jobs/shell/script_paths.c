/* Follows a shell script from top to bottom, to see where it goes and what it writes. */
#include "ccsync/jobs/shell/script_paths.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "jobs/shell/lexer.h"

enum { PATHS_MAX = 500 };

#define UNKNOWN_FOLDER "$PWD"

enum role {
	ROLE_NONE,  /* the command's name is yet to come */
	ROLE_READS, /* any program */
	ROLE_CREATES,
	ROLE_CHANGES_FOLDER,
	ROLE_TAKES_TEXT,
};

struct walk {
	struct script_paths *paths;
	const char *start;
	struct lexer lexer;
	struct strlist made; /* what the script has created so far */
	char *folder;
	enum role role;
	bool in_subshell;
	bool unpacked;          /* it has run a program that makes folders which it does not name */
	struct strlist command; /* the words of a find or a tar, so far */
};

bool script_paths_is_plain(const char *path)
{
	return path[0] != '~' && path[strcspn(path, "$*?[{")] == '\0';
}

char *script_paths_with_user(const char *path, const char *user)
{
	struct buf out = {0};

	for (const char *c = path; *c != '\0'; c++) {
		if (text_starts_with(c, "$USER") && lexer_name_len(c + 1) == strlen("USER")) {
			buf_add_text(&out, user);
			c += strlen("USER");
		} else {
			buf_u8(&out, (uint8_t)*c);
		}
	}
	return buf_detach(&out);
}

static void add_once(struct strlist *list, const char *path)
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
		return xstrdup(UNKNOWN_FOLDER);
	}
	/* A .. after a variable cannot be worked out. */
	if (!script_paths_is_plain(joined) && strstr(joined, "..") != NULL)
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
	static const char *const creating[] = {
		"mkdir", "ln", "cp", "mv", "git", "rsync", "virtualenv", "touch", "rm", NULL};
	static const char *const changing_folder[] = {"cd", "pushd", NULL};
	static const char *const taking_text[] = {"echo", "printf", "module", "for", NULL};

	if (is_one_of(command, prefixes))
		return ROLE_NONE;
	if (is_one_of(command, creating))
		return ROLE_CREATES;
	if (is_one_of(command, changing_folder))
		return ROLE_CHANGES_FOLDER;
	return is_one_of(command, taking_text) ? ROLE_TAKES_TEXT : ROLE_READS;
}

static void change_folder(struct walk *walk, const char *folder)
{
	char *copy = xstrdup(folder);

	free(walk->folder);
	walk->folder = copy;
}

static void scan_write(struct walk *walk, const char *word)
{
	char *path = resolve(walk, word);
	char *folder = path_parent(path);

	add_once(&walk->paths->writes, path);
	/* Making the folder first would break a later mkdir, ln -s or git clone. */
	if (!path_below_any(folder, &walk->made))
		add_once(&walk->paths->folders, folder);
	free(folder);
	free(path);
}

static bool may_have_made(const struct walk *walk, const char *folder)
{
	for (size_t i = 0; i < walk->made.count; i++)
		if (path_below(walk->made.items[i], folder) != NULL)
			return true;
	return walk->unpacked || path_below_any(folder, &walk->made);
}

static void scan_argument(struct walk *walk, const char *word)
{
	const char *equals = strchr(word, '=');

	if (word[0] == '-' && equals == NULL)
		return;

	char *path = resolve(walk, equals != NULL ? equals + 1 : word);
	if (walk->role == ROLE_CHANGES_FOLDER) {
		add_once(&walk->paths->cd_targets, path);
		if (!may_have_made(walk, path))
			add_once(&walk->paths->expected, path);
		change_folder(walk, walk->in_subshell ? UNKNOWN_FOLDER : path);
	} else if (walk->role != ROLE_TAKES_TEXT && !strlist_has(&walk->paths->writes, path)) {
		add_once(&walk->paths->mentions, path);
	}
	if (walk->role == ROLE_CREATES)
		add_once(&walk->made, path);
	free(path);
}

static void add_walked(const struct walk *walk, struct strlist *list, const char *word)
{
	char *path = resolve(walk, word);

	add_once(list, path[0] != '\0' ? path : ".");
	free(path);
}

/* A last slash makes find enter a link, but not tar. */
static void scan_find(const struct walk *walk, const struct strlist *words)
{
	if (strlist_has(words, "-L") || strlist_has(words, "-H") || strlist_has(words, "-follow"))
		return;
	for (size_t i = 1; i < words->count && strchr("-!(", words->items[i][0]) == NULL; i++)
		if (!text_ends_with(words->items[i], "/") && !text_ends_with(words->items[i], "/."))
			add_walked(walk, &walk->paths->searched, words->items[i]);
}

/* The first word may be a group of letters without a dash. */
static bool is_tar_option(const struct strlist *words, size_t at, char letter, const char *name)
{
	const char *word = words->items[at];

	if (text_starts_with(word, "--"))
		return strcmp(word + 2, name) == 0;
	return (word[0] == '-' || at == 1) && strchr(word, letter) != NULL;
}

static bool has_tar_option(const struct strlist *words, char letter, const char *name)
{
	for (size_t i = 1; i < words->count; i++)
		if (is_tar_option(words, i, letter, name))
			return true;
	return false;
}

/* After -C, the names are no longer those of the current folder. */
static void scan_tar(const struct walk *walk, const struct strlist *words)
{
	if (!has_tar_option(words, 'c', "create") || has_tar_option(words, 'h', "dereference"))
		return;
	for (size_t i = 1; i < words->count; i++) {
		const char *word = words->items[i];

		if (is_tar_option(words, i, 'C', "directory") ||
			text_starts_with(word, "--directory="))
			return;
		if (is_tar_option(words, i, 'f', "file") || is_tar_option(words, i, 'X', "exclude"))
			i++;
		else if (i > 1 && word[0] != '-' && !text_ends_with(word, "/."))
			add_walked(walk, &walk->paths->archived, word);
	}
}

static void end_command(struct walk *walk)
{
	if (walk->command.count > 0)
		(strcmp(walk->command.items[0], "tar") == 0 ? scan_tar : scan_find)(
			walk, &walk->command);
	strlist_free(&walk->command);
	walk->role = ROLE_NONE;
}

static void scan_word(struct walk *walk, const char *word)
{
	static const char *const unpacking[] = {"tar", "unzip", "clone", NULL};
	const size_t name_len = lexer_name_len(word);

	walk->unpacked = walk->unpacked || is_one_of(word, unpacking);
	if (walk->command.count > 0 ? walk->command.count < PATHS_MAX
				    : walk->role == ROLE_NONE &&
				(strcmp(word, "find") == 0 || strcmp(word, "tar") == 0))
		strlist_add(&walk->command, word);
	if (walk->role != ROLE_NONE) {
		scan_argument(walk, word);
	} else if (name_len > 0 && word[name_len] == '=') {
		lexer_assign(&walk->lexer, word, name_len, word + name_len + 1);
		scan_argument(walk, word);
	} else {
		walk->role = role_of(word);
		if (strchr(word, '/') != NULL)
			scan_argument(walk, word);
		if (strcmp(word, "popd") == 0)
			change_folder(walk, UNKNOWN_FOLDER);
	}
}

void script_paths_scan(struct script_paths *paths, const char *text, const char *start)
{
	struct walk walk = {
		.paths = paths, .start = start, .lexer = {.next = text}, .folder = xstrdup("")};
	bool after_cd = false; /* the last word was cd, which alone or with "-" leads elsewhere */

	for (enum lexer_token token; (token = lexer_next(&walk.lexer)) != LEXER_END;) {
		const char *word = buf_string(&walk.lexer.word);
		const enum role before = walk.role;

		if (after_cd && (token != LEXER_WORD || word[0] == '-'))
			change_folder(&walk, UNKNOWN_FOLDER);
		if (token == LEXER_WORD && word[0] != '\0') {
			scan_word(&walk, word);
		} else if (token == LEXER_WRITE && word[0] != '\0') {
			scan_write(&walk, word);
		} else if (token == LEXER_OPEN || token == LEXER_BREAK) {
			end_command(&walk);
			if (token == LEXER_OPEN || walk.lexer.next[-1] == ')')
				walk.in_subshell = token == LEXER_OPEN;
		}
		after_cd = walk.role == ROLE_CHANGES_FOLDER && before != ROLE_CHANGES_FOLDER;
	}
	end_command(&walk);
	lexer_free(&walk.lexer);
	strlist_free(&walk.made);
	free(walk.folder);
}

void script_paths_free(struct script_paths *paths)
{
	strlist_free(&paths->writes);
	strlist_free(&paths->folders);
	strlist_free(&paths->cd_targets);
	strlist_free(&paths->expected);
	strlist_free(&paths->mentions);
	strlist_free(&paths->searched);
	strlist_free(&paths->archived);
}
