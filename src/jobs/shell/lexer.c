/* Shell quoting, variables, comments and here-documents. What it cannot know becomes a $. */
#include "jobs/shell/lexer.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"

enum { VARIABLES_MAX = 256 };

size_t lexer_name_len(const char *text)
{
	size_t len = 0;

	while (isalnum((unsigned char)text[len]) || text[len] == '_')
		len++;
	return len;
}

static char **find_value(const struct lexer *lexer, const char *name, size_t len)
{
	for (size_t i = 0; i < lexer->names.count; i++)
		if (strncmp(lexer->names.items[i], name, len) == 0 &&
			lexer->names.items[i][len] == '\0')
			return &lexer->values.items[i];
	return NULL;
}

void lexer_assign(struct lexer *lexer, const char *name, size_t len, const char *value)
{
	char **known = find_value(lexer, name, len);

	if (known != NULL) {
		free(*known);
		*known = xstrdup("$_");
	} else if (lexer->names.count < VARIABLES_MAX) {
		strlist_take(&lexer->names, xstrndup(name, len));
		strlist_add(&lexer->values, value);
	}
}

/* `next` is at `open`, and moves past the `close` that matches it. */
static void skip_nested(struct lexer *lexer, char open, char close)
{
	size_t depth = 1;

	for (lexer->next++; *lexer->next != '\0' && depth > 0; lexer->next++) {
		if (*lexer->next == close)
			depth--;
		else if (*lexer->next == open)
			depth++;
	}
}

/* `next` is just past a $. */
static void read_variable(struct lexer *lexer)
{
	const bool braces = *lexer->next == '{';
	const char *name = lexer->next + braces;
	const size_t len = lexer_name_len(name);
	char **value = find_value(lexer, name, len);

	if (*lexer->next == '(' || (braces && name[len] != '}')) {
		skip_nested(lexer, *lexer->next, braces ? '}' : ')');
		buf_add_text(&lexer->word, "$_");
		return;
	}
	lexer->next = name + len + braces;
	if (value != NULL && lexer->word.len < PATH_BYTES_MAX)
		buf_add_text(&lexer->word, *value);
	else
		buf_printf(&lexer->word, "$%.*s", (int)len, name);
}

static void read_word(struct lexer *lexer)
{
	char quote = '\0';

	lexer->word.len = 0;
	lexer->next += strspn(lexer->next, " \t");
	while (*lexer->next != '\0' &&
		(quote != '\0' || strchr(" \t\r\n;&|<>()", *lexer->next) == NULL)) {
		const char c = *lexer->next++;

		if (c == quote) {
			quote = '\0';
		} else if (quote == '\0' && (c == '"' || c == '\'')) {
			quote = c;
		} else if (quote != '\'' && c == '$') {
			read_variable(lexer);
		} else if (quote != '\'' && c == '`') {
			lexer->next--;
			skip_nested(lexer, '`', '`');
			buf_add_text(&lexer->word, "$_");
		} else if (quote != '\'' && c == '\\' && *lexer->next != '\0') {
			if (*lexer->next++ != '\n')
				buf_u8(&lexer->word, (uint8_t)lexer->next[-1]);
		} else {
			buf_u8(&lexer->word, (uint8_t)c);
		}
	}
}

static void skip_here_document(struct lexer *lexer)
{
	while (lexer->here_end != NULL && *lexer->next != '\0') {
		const char *line = lexer->next + strspn(lexer->next, "\t");
		const size_t len = strcspn(line, "\n");

		lexer->next = line + len + (line[len] == '\n');
		if (strncmp(line, lexer->here_end, len) == 0 && lexer->here_end[len] == '\0')
			break;
	}
	free(lexer->here_end);
	lexer->here_end = NULL;
}

/* Gives an empty word for what names no file. */
static enum lexer_token read_redirection(struct lexer *lexer)
{
	const char *sign = lexer->next;
	const size_t len = strspn(sign, "<>&|");
	const bool here = len == 2 && sign[0] == '<' && sign[1] == '<';

	lexer->next += len + (here && sign[len] == '-');
	read_word(lexer);
	if (here) {
		free(lexer->here_end);
		lexer->here_end = xstrdup(buf_string(&lexer->word));
	}

	const char *word = buf_string(&lexer->word);
	if (text_starts_with(sign, "<<") ||
		(sign[len - 1] == '&' && word[strspn(word, "0123456789-")] == '\0'))
		lexer->word.len = 0;
	return sign[0] == '<' ? LEXER_WORD : LEXER_WRITE;
}

/* Comments, and the tests and sums in which > compares. */
static bool skip_ignored(struct lexer *lexer)
{
	const char *text = lexer->next;

	if (*text == '#')
		lexer->next += strcspn(text, "\n");
	else if (text_starts_with(text, "(("))
		skip_nested(lexer, '(', ')');
	else if (text_starts_with(text, "[["))
		skip_nested(lexer, '[', ']');
	else if (text_starts_with(text, "\\\n"))
		lexer->next += 2;
	else
		lexer->next += strspn(text, " \t\r");
	return lexer->next != text;
}

enum lexer_token lexer_next(struct lexer *lexer)
{
	while (skip_ignored(lexer))
		continue;

	const char c = *lexer->next;
	if (c == '\0')
		return LEXER_END;
	if (c == '<' || c == '>' || text_starts_with(lexer->next, "&>"))
		return read_redirection(lexer);
	if (strchr("\n;&|()", c) == NULL) {
		read_word(lexer);
		return LEXER_WORD;
	}
	lexer->next++;
	if (c == '\n')
		skip_here_document(lexer);
	return c == '(' ? LEXER_OPEN : LEXER_BREAK;
}

void lexer_free(struct lexer *lexer)
{
	buf_free(&lexer->word);
	strlist_free(&lexer->names);
	strlist_free(&lexer->values);
	free(lexer->here_end);
}
