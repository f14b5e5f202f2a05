/* Writing scripts, and reading their headers. */
#include "remote/script.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/text.h"

/*
 * The outer shell stays, to turn a signal into a status. csh takes -l only with no command.
 * Start-up files do not get the program's input, which waits in descriptor 9. Theirs is a line that
 * carries on, for a profile that ends in `exec zsh`.
 */
static const char login_script[] =
	"export CCSYNC_SCRIPT CCSYNC_GROUP=$$\n"
	"trap : INT QUIT\n"
	"e='eval \"$CCSYNC_SCRIPT\"'\n"
	"case ${SHELL##*/} in\n"
	"bash|zsh|ksh|dash|sh) exec 9<&0; e=\"exec <&9 9<&-; $e\"\n"
	"echo \"exec /bin/sh -c '$e' foreign\" 2>/dev/null | \"$SHELL\" -l -c \"$e\";;\n"
	"*csh) \"$SHELL\" -c \"if (-r /etc/csh.login) source /etc/csh.login\n"
	"if (-r ~/.login) source ~/.login\n"
	"exec /bin/sh -c '$e' foreign\";;\n"
	"*) \"$SHELL\" -l -c \"exec /bin/sh -c '$e' foreign\";;\n"
	"esac\n"
	"exit $?\n";

/* `module` is a function, which a /bin/sh below csh or fish gets from /etc/profile. */
static const char program_script[] =
	"case $(command -v -- \"$1\") in\n"
	"*/*) exec \"$@\";;\n"
	"eval) case $0:$2 in foreign:*module*) . /etc/profile >/dev/null 2>&1 </dev/null;; esac;;\n"
	"'') [ \"$0\" != foreign ] || . /etc/profile >/dev/null 2>&1 </dev/null;;\n"
	"esac\n"
	"\"$@\"\n";

char *script_command(const char *script)
{
	struct buf line = {0};

	buf_add_text(&line, "exec /bin/sh -c 'eval \"$(printf \"");
	for (const unsigned char *c = (const unsigned char *)script; *c != '\0'; c++) {
		if (*c < ' ' || *c > '~' || strchr("'\"`\\$!%", *c) != NULL)
			buf_printf(&line, "\\%03o", *c);
		else
			buf_u8(&line, *c);
	}
	buf_add_text(&line, "\")\"'");
	return buf_detach(&line);
}

/* Frees the script. */
static char *to_command(char *(*wrap)(const char *), struct buf *script)
{
	char *command = wrap(buf_string(script));

	buf_free(script);
	return command;
}

char *script_command_in_login(const char *inner)
{
	struct buf script = {0};

	buf_add_text(&script, "CCSYNC_SCRIPT=");
	text_quote_into(&script, inner);
	buf_printf(&script, "\n%s", login_script);
	return to_command(script_command, &script);
}

void script_prepare(struct buf *script, const struct process_spec *spec)
{
	const char *path = spec->folder != NULL ? spec->folder : "";

	buf_printf(script, "cd %s", path[0] == '/' ? "" : "\"$HOME\"/");
	text_quote_into(script, path);
	buf_add_text(script, " || { " SCRIPT_HEADER(SCRIPT_NO_FOLDER) "; exit 1; }\n");
	for (const char *const *change = spec->env; change != NULL && *change != NULL; change++) {
		buf_add_text(script, strchr(*change, '=') != NULL ? "export " : "unset ");
		text_quote_into(script, *change);
		buf_u8(script, '\n');
	}
}

/* A terminal has one output, and carries signals itself. A server may refuse to give one. */
static const char start_header[] =
	"if [ -t 1 ]; then " SCRIPT_SAY("''") "; else " SCRIPT_HEADER("\"$CCSYNC_GROUP\"") "; fi\n";

void script_add_program(struct buf *script, const struct process_spec *spec, const char *instead)
{
	script_prepare(script, spec);
	buf_add_text(script, "set --");
	for (const char *const *word = spec->argv; *word != NULL; word++) {
		buf_u8(script, ' ');
		text_quote_into(script, *word);
	}
	buf_u8(script, '\n');
	buf_add_text(script, start_header);
	buf_printf(script, "unset CCSYNC_SCRIPT CCSYNC_GROUP\n%s",
		instead != NULL ? instead : program_script);
}

char *script_command_for_program(const struct process_spec *spec)
{
	struct buf script = {0};

	script_add_program(&script, spec, NULL);
	return to_command(script_command_in_login, &script);
}

char *script_command_for_shell(const char *folder)
{
	struct buf script = {0};

	script_prepare(&script, &(struct process_spec){.folder = folder});
	buf_add_text(&script, "CCSYNC_GROUP=$$\n");
	buf_add_text(&script, start_header);
	buf_add_text(&script, "exec \"$SHELL\" -l\n");
	return to_command(script_command, &script);
}

/* The first header's word, which a line break ends; or NULL. */
static const char *find_header(const struct buf *output, const char **end)
{
	const size_t mark_len = strlen(SCRIPT_MARK);

	for (size_t at = 0; at + mark_len < output->len; at++) {
		if (memcmp(output->data + at, SCRIPT_MARK, mark_len) != 0)
			continue;

		const char *word = (const char *)output->data + at + mark_len;
		*end = memchr(word, '\n', output->len - at - mark_len);
		return *end != NULL ? word : NULL;
	}
	return NULL;
}

bool script_has_header(const struct buf *output)
{
	const char *end = NULL;

	return find_header(output, &end) != NULL;
}

char *script_take_header(struct buf *output)
{
	const char *end = NULL, *word = find_header(output, &end);

	if (word == NULL)
		return NULL;

	char *header = xstrndup(word, strcspn(word, "\r\n"));
	buf_consume(output, (size_t)(end + 1 - (const char *)output->data));
	return header;
}
