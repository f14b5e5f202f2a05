/* A batch script's first line and directives, read as sbatch reads them. */
#include "ccsync/jobs/slurm/batch_script.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ccsync/base/text.h"
#include "jobs/shell/lexer.h"

static const char blanks[] = " \t\r\v\f";

static enum batch_script_flaw find_flaw(char *text, size_t len)
{
	if (strlen(text) != len)
		return BATCH_SCRIPT_NOT_TEXT;
	if (text_skip_bom(text) != text)
		return BATCH_SCRIPT_BYTE_ORDER_MARK;
	if (strstr(text, "\r\n") != NULL || text[strcspn(text, "\r\n")] == '\r')
		return BATCH_SCRIPT_CARRIAGE_RETURNS;
	return text_starts_with(text, "#!") ? BATCH_SCRIPT_OK : BATCH_SCRIPT_NO_INTERPRETER;
}

void batch_script_split(struct strlist *words, const char *line)
{
	for (line += strspn(line, blanks); *line != '\0' && *line != '#';
		line += strspn(line, blanks)) {
		struct buf word = {0};
		char quote = '\0';

		for (; *line != '\0'; line++) {
			if (quote == '\0' && (*line == '#' || strchr(blanks, *line) != NULL))
				break;
			if (*line == '\\' && line[1] != '\0')
				buf_u8(&word, (uint8_t)(*++line));
			else if (*line == quote)
				quote = '\0';
			else if (quote == '\0' && (*line == '"' || *line == '\''))
				quote = *line;
			else
				buf_u8(&word, (uint8_t)*line);
		}
		strlist_take(words, buf_detach(&word));
	}
}

/* sbatch also obeys PBS's directives. Those that name the logs are put into its own terms. */
static void add_pbs(struct strlist *directives, const char *line)
{
	static const char *const same[][2] = {{"-o", "-o"}, {"-e", "-e"}, {"-N", "-J"}};
	struct strlist words = {0};

	batch_script_split(&words, line);
	for (size_t at = 0; at + 1 < words.count; at++) {
		for (size_t i = 0; i < COUNT_OF(same); i++) {
			if (strcmp(words.items[at], same[i][0]) == 0) {
				strlist_add(directives, same[i][1]);
				strlist_add(directives, words.items[at + 1]);
			}
		}
	}
	strlist_free(&words);
}

/* "#SBATCH -t 5" in any case and indentation, though Slurm takes it only as written here. */
static bool looks_like_directive(const char *text)
{
	const size_t len = strlen("#SBATCH");

	return strncasecmp(text, "#SBATCH", len) == 0 &&
		text[len + strspn(text + len, blanks)] == '-';
}

/* sh, bash, zsh and the like, directly or through env. */
static bool is_for_a_shell(const char *text)
{
	const size_t len = strcspn(text, "\n");

	for (size_t i = 2; i <= len; i++)
		if (strncmp(text + i - 2, "sh", 2) == 0 &&
			(i == len || isspace((unsigned char)text[i])))
			return true;
	return false;
}

/*
 * True if the line starts inside a here-document or a quotation, as in a script that writes
 * another. `lexer` only moves forward. Of other languages, only Python's triple quotes are known.
 */
static bool is_quoted(struct lexer *lexer, const char *line, bool shell)
{
	while (shell && lexer->next < line && lexer_next(lexer) != LEXER_END)
		continue;
	for (; !shell && lexer->next < line; lexer->next++) {
		if (text_starts_with(lexer->next, "\"\"\"") ||
			text_starts_with(lexer->next, "'''")) {
			const char quotes[] = {*lexer->next, *lexer->next, *lexer->next, '\0'};
			const char *end = strstr(lexer->next + 3, quotes);

			lexer->next = end != NULL ? end + 2 : lexer->next + 2;
		}
	}
	return lexer->next != line;
}

static void read_directives(struct batch_script *script, const char *whole)
{
	struct lexer lexer = {.next = whole};
	char *copy = xstrdup(whole), *rest = copy;
	const bool shell = is_for_a_shell(whole);
	bool in_header = true;
	size_t number = 0;

	for (const char *line; (line = text_next_line(&rest)) != NULL;) {
		const char *text = line + strspn(line, blanks);

		number++;
		if (in_header && text_starts_with(line, "#SBATCH"))
			batch_script_split(&script->directives, line + strlen("#SBATCH"));
		else if (in_header && text_starts_with(line, "#PBS"))
			add_pbs(&script->directives, line + strlen("#PBS"));
		else if (*text != '\0' && *text != '#')
			in_header = false;
		else if (script->ignored_line == 0 && looks_like_directive(text) &&
			!is_quoted(&lexer, whole + (line - copy), shell))
			script->ignored_line = number;
	}
	lexer_free(&lexer);
	free(copy);
}

void batch_script_scan(struct batch_script *script, const char *commands)
{
	script_paths_scan(&script->paths, commands, "$SLURM_SUBMIT_DIR");
}

void batch_script_parse(struct batch_script *script, const char *text, size_t len)
{
	char *copy = xstrndup(len > 0 ? text : "", len);

	*script = (struct batch_script){.flaw = find_flaw(copy, len), .text = copy};
	if (is_for_a_shell(copy))
		batch_script_scan(script, copy);
	read_directives(script, text_skip_bom(copy));
}

void batch_script_free(struct batch_script *script)
{
	free(script->text);
	strlist_free(&script->directives);
	script_paths_free(&script->paths);
	*script = (struct batch_script){0};
}
