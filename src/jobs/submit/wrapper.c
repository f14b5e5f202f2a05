/* Values reach the command in quoted variables, so no shell reads them as code. */
#include "jobs/submit/wrapper.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "jobs/shell/lexer.h"

static const char blanks[] = " \t";

static void add_word(struct buf *out, const struct sweep *sweep, const char *word)
{
	struct buf text = {0};
	size_t axis = 0;

	buf_u8(out, ' ');
	for (bool more = true; more; text.len = 0) {
		more = sweep_next_name(sweep, &word, &text, &axis);
		text_quote_into(out, buf_string(&text));
		if (more)
			buf_printf(out, "\"$ccsync_%zu\"", axis);
	}
	buf_free(&text);
}

/* Makes "$@" the task's own words. It adds no line, and its size is the sum of the axes. */
static void add_arguments(struct buf *out, const struct submission *s)
{
	for (size_t i = 0; i < s->sweep.count; i++) {
		const struct strlist *values = &s->sweep.items[i].values;

		buf_add_text(out, "set --");
		for (size_t k = 0; k < values->count; k++) {
			buf_u8(out, ' ');
			text_quote_into(out, values->items[k]);
		}
		buf_printf(out,
			"; shift $((SLURM_ARRAY_TASK_ID / %" PRIu32 " %% %zu)); ccsync_%zu=$1; ",
			sweep_stride(&s->sweep, i), values->count, i);
	}
	buf_add_text(out, "set --");
	for (size_t i = 0; i < s->arguments.count; i++)
		add_word(out, &s->sweep, s->arguments.items[i]);
	buf_add_text(out, "; ");
}

/* The command may be a function, such as `conda`. A program replaces the shell, to get signals. */
static void write_for_command(struct buf *out, const struct submission *s, const char *prelude)
{
	const char *first = s->arguments.items[0];
	const bool assigns = lexer_name_len(first) > 0 && first[lexer_name_len(first)] == '=';

	buf_add_text(out, "#!/bin/bash\n");
	if (prelude != NULL && prelude[0] != '\0') {
		buf_add_text(out, "eval ");
		text_quote_into(out, prelude);
		buf_add_text(out,
			" || { set -- $?; echo 'ccsync: the prelude failed, so the command did not "
			"run' >&2; exit $1; }\n");
	}
	add_arguments(out, s);
	buf_add_text(out,
		assigns ? "exec env \"$@\"\n"
			: "case $(command -v -- \"$1\") in */*) exec -- \"$@\";; esac; \"$@\"\n");
}

/* The length of the comments and blank lines that a script starts with, its directives included. */
static size_t header_len(const char *text)
{
	const char *line = text;

	while (*line != '\0' && strchr("#\n", line[strspn(line, blanks)]) != NULL) {
		line += strcspn(line, "\n");
		line += *line == '\n';
	}
	return (size_t)(line - text);
}

/* The program of the #! line, and the one argument that it may have. */
static void list_interpreter(const char *text, struct strlist *words)
{
	char *line = xstrndup(text + 2, strcspn(text + 2, "\n")), *rest = text_trim(line);

	strlist_add(words, strsep(&rest, blanks));
	if (rest != NULL)
		strlist_add(words, text_trim(rest));
	free(line);
}

static bool is_for_a_posix_shell(const char *text)
{
	static const char *const shells[] = {"sh", "bash", "dash", "ksh", "zsh"};
	struct strlist words = {0};
	bool found = false;

	list_interpreter(text, &words);

	const char *program = path_name(words.items[0]);
	if (strcmp(program, "env") == 0 && words.count > 1)
		program = words.items[1];
	for (size_t i = 0; i < COUNT_OF(shells); i++)
		found = found || strcmp(program, shells[i]) == 0;
	strlist_free(&words);
	return found;
}

bool wrapper_reads_script(const struct submission *s)
{
	return s->script != NULL && s->sweep.count > 0 && !is_for_a_posix_shell(s->text.text);
}

/* The arguments are set on the line of the first command, so every line keeps its number. */
static void write_into_script(struct buf *out, const struct submission *s)
{
	const size_t len = header_len(s->text.text);

	buf_add(out, s->text.text, len);
	if (s->text.text[len] != '\0')
		add_arguments(out, s);
	buf_add_text(out, s->text.text + len);
}

/* A script in another language lends its directives, and is run from its place. */
static void write_around_script(struct buf *out, const struct submission *s)
{
	struct strlist words = {0};

	list_interpreter(s->text.text, &words);
	strlist_take(&words, path_from(s->folder[0] == '/' ? s->folder : "", s->script));
	buf_printf(out, "#!/bin/bash\n%.*s\n", (int)header_len(s->text.text), s->text.text);
	add_arguments(out, s);
	buf_add_text(out, "exec");
	for (size_t i = 0; i < words.count; i++) {
		buf_u8(out, ' ');
		text_quote_into(out, words.items[i]);
	}
	buf_add_text(out, " \"$@\"\n");
	strlist_free(&words);
}

char *wrapper_text(const struct submission *s, const char *prelude)
{
	struct buf out = {0};

	if (submission_is_command(s))
		write_for_command(&out, s, prelude);
	else if (s->sweep.count == 0)
		return NULL;
	else if (wrapper_reads_script(s))
		write_around_script(&out, s);
	else
		write_into_script(&out, s);
	return buf_detach(&out);
}
