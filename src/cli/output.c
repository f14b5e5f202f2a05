/* Results on standard output, and errors on standard error. */
#include "cli/output.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/base/text.h"
#include "cli/command.h"
#include "cli/terminal.h"

enum { UTF8_BYTES_MAX = 4 };

static struct {
	bool json, json_printed;
	bool terminal, colour;
	int write_errno;
	char *if_lost;
	struct buf unfinished; /* the end of the content so far, if it may be half a character */
	bool has_error;
	struct error last_error;
} output;

void output_start(bool json)
{
	output.json = json;
	output.terminal = isatty(STDOUT_FILENO);
	output.colour = terminal_takes_colour(STDOUT_FILENO);
}

void output_if_lost(const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	free(output.if_lost);
	output.if_lost = xvasprintf(format, ap);
	va_end(ap);
}

static void put(const void *bytes, size_t n)
{
	if (output.terminal)
		terminal_erase_status();
	if ((n == 0 || fwrite(bytes, 1, n, stdout) == n) && fflush(stdout) == 0)
		return;
	output.write_errno = errno;
	if (output.if_lost != NULL)
		log_plain("%s", output.if_lost);
	free(output.if_lost);
	output.if_lost = NULL;
	if (output.write_errno == EPIPE) {
		terminal_erase_status();
		(void)signal(SIGPIPE, SIG_DFL);
		(void)raise(SIGPIPE);
	}
}

static void put_and_free(struct buf *text)
{
	put(text->data, text->len);
	buf_free(text);
}

static PRINTF_LIKE(2, 0) void put_line(enum output_colour colour, const char *format, va_list ap)
{
	static const char *const codes[] = {[COLOUR_BOLD] = "1",
		[COLOUR_RED] = "31",
		[COLOUR_GREEN] = "32",
		[COLOUR_YELLOW] = "33",
		[COLOUR_BLUE] = "1;34"};
	const bool coloured = colour != COLOUR_NONE && output.colour;
	struct buf line = {0};

	if (output.json)
		return;

	char *raw = xvasprintf(format, ap);
	if (coloured)
		buf_printf(&line, "\033[%sm", codes[colour]);
	text_escape_into(&line, raw, strlen(raw));
	buf_add_text(&line, coloured ? "\033[m\n" : "\n");
	put_and_free(&line);
	free(raw);
}

void output_line(const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	put_line(COLOUR_NONE, format, ap);
	va_end(ap);
}

void output_coloured(enum output_colour colour, const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	put_line(colour, format, ap);
	va_end(ap);
}

/* Prints the content that is waiting, but for a last character that `more` may complete. */
static void put_escaped_content(bool more)
{
	const char *text = (const char *)output.unfinished.data;
	const size_t len = output.unfinished.len;
	struct buf shown = {0};
	size_t at = 0;

	while (at < len) {
		const size_t step = text_utf8_len(text + at, len - at);

		if (more && step == 0 && len - at < UTF8_BYTES_MAX && (text[len - 1] & 0x80) != 0)
			break;
		/* Progress bars in logs redraw themselves with carriage returns. */
		if (text[at] == '\n' || text[at] == '\t' || text[at] == '\r')
			buf_add(&shown, text + at, 1);
		else
			text_escape_into(&shown, text + at, MAX_OF(step, 1));
		at += MAX_OF(step, 1);
	}
	if (at > 0)
		buf_consume(&output.unfinished, at);
	put_and_free(&shown);
}

void output_content(const void *bytes, size_t n)
{
	if (output.json)
		return;
	if (output.terminal) {
		buf_add(&output.unfinished, bytes, n);
		put_escaped_content(true);
	} else {
		put(bytes, n);
	}
}

bool output_wants_json(void)
{
	return output.json;
}

void output_json(json_t *object)
{
	struct buf line = {0};

	if (output.json) {
		json_write(&line, object);
		buf_u8(&line, '\n');
		put_and_free(&line);
		output.json_printed = true;
	}
	json_decref(object);
}

int output_status(enum error_kind kind)
{
	static const enum exit_status statuses[] = {[ERROR_FAILED] = STATUS_FAILED,
		[ERROR_USAGE] = STATUS_USAGE,
		[ERROR_CONFLICT] = STATUS_CONFLICT,
		[ERROR_CONNECT] = STATUS_CONNECT,
		[ERROR_DISCONNECTED] = STATUS_CONNECT,
		[ERROR_JOB] = STATUS_JOB};

	return (int)statuses[kind];
}

/* The caller frees it. */
static char *escape_message(const struct error *err)
{
	struct buf shown = {0};

	for (const char *rest = err->message; *rest != '\0';) {
		const size_t len = strcspn(rest, err->has_lines ? "\n\t" : "");

		text_escape_into(&shown, rest, len);
		rest += len;
		if (*rest != '\0')
			buf_u8(&shown, (uint8_t)*rest++);
	}
	return buf_detach(&shown);
}

int output_error(const struct error *err)
{
	char *message = escape_message(err), *hint = text_escape(err->hint);

	terminal_erase_status();
	(void)fprintf(stderr, "ccsync: %s\n", message);
	if (hint[0] != '\0')
		(void)fprintf(stderr, "  %s\n", hint);
	free(message);
	free(hint);
	output.last_error = *err;
	output.has_error = true;
	return output_status(err->kind);
}

int output_finish(int status)
{
	const struct error *last = &output.last_error;
	struct error err;

	put_escaped_content(false);
	buf_free(&output.unfinished);
	if (output.has_error && !output.json_printed)
		output_json(json_pack("{s:{s:i,s:o,s:o}}", "error", "status", status, "message",
			json_text(last->message), "hint",
			json_text(last->hint[0] != '\0' ? last->hint : NULL)));
	if (output.write_errno == 0)
		return status;
	error_set(&err, ERROR_FAILED, "what was printed is incomplete; send it somewhere else",
		"cannot write to standard output: %s", strerror(output.write_errno));
	(void)output_error(&err);
	return status != STATUS_OK ? status : STATUS_FAILED;
}
