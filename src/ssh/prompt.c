/* Questions on the terminal, or through the user's askpass program. */
#include "ssh/prompt.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <termios.h>
#include <unistd.h>

#include "ccsync/base/text.h"
#include "ccsync/os/file.h"
#include "ccsync/os/process.h"

enum { ANSWER_BYTES_MAX = 4096 };

void prompt_forget(struct buf *secret)
{
	volatile uint8_t *bytes = secret->data;

	for (size_t i = 0; i < secret->len; i++)
		bytes[i] = 0;
	buf_free(secret);
}

/* Keeps the line breaks, and no other control. */
static char *printable(const char *text)
{
	struct buf out = {0};

	while (*text != '\0') {
		const size_t len = strcspn(text, "\r\n\t");

		text_escape_into(&out, text, len);
		text += len;
		if (*text != '\0' && *text++ != '\r')
			buf_add(&out, text - 1, 1);
	}
	return buf_detach(&out);
}

/* Ends at a line break, at the end of the input, or at the byte `interrupt`; returns which. */
static int read_line(int terminal, int interrupt, struct buf *answer)
{
	(void)buf_reserve(answer, ANSWER_BYTES_MAX + 1);
	for (;;) {
		uint8_t byte = 0;
		const ssize_t step = read(terminal, &byte, 1);

		if (step < 0 && errno == EINTR)
			continue;
		if (step <= 0)
			return -1;
		if (byte == '\n' || byte == interrupt)
			return byte;
		if (answer->len < ANSWER_BYTES_MAX)
			buf_u8(answer, byte);
	}
}

static enum prompt_result ask_terminal(
	int terminal, const char *text, bool echo, struct buf *answer)
{
	struct termios before;

	if (tcgetattr(terminal, &before) != 0)
		return PROMPT_NOBODY;

	/* Ctrl-C ends the line instead of the program, so that the echo can be restored first. */
	struct termios asking = before;
	asking.c_lflag &= ~(tcflag_t)(ISIG | ECHO | ECHONL);
	asking.c_lflag |= ICANON | (echo ? ECHO : 0);
	asking.c_iflag |= ICRNL;
	asking.c_cc[VEOL] = before.c_cc[VINTR];
	(void)tcsetattr(terminal, TCSAFLUSH, &asking);
	(void)fd_write(terminal, text, strlen(text));

	const int end = read_line(terminal, before.c_cc[VINTR], answer);
	if (!echo || end != '\n')
		(void)fd_write(terminal, "\n", 1);
	(void)tcsetattr(terminal, TCSANOW, &before);
	if (end == before.c_cc[VINTR])
		(void)raise(SIGINT);
	return end == '\n' ? PROMPT_ANSWERED : PROMPT_CANCELLED;
}

static enum prompt_result ask_program(const char *text, struct buf *answer)
{
	const char *program = getenv("SSH_ASKPASS");
	const char *const argv[] = {program != NULL ? program : "ssh-askpass", text, NULL};
	struct process_result result = {0};
	struct error ignored;
	enum prompt_result outcome = PROMPT_NOBODY;

	if (process_capture(&(struct process_spec){.argv = argv}, NULL, &result, &ignored))
		outcome = result.status == 0 ? PROMPT_ANSWERED : PROMPT_CANCELLED;

	const char *line = buf_string(&result.out);
	buf_add(answer, line, strcspn(line, "\r\n"));
	prompt_forget(&result.out);
	process_result_free(&result);
	return outcome;
}

static bool is_set(const char *name, const char *value)
{
	const char *found = getenv(name);

	return found != NULL && (value != NULL ? strcasecmp(found, value) == 0 : found[0] != '\0');
}

enum prompt_result prompt_ask(const char *question, bool echo, struct buf *answer)
{
	const bool forced = is_set("SSH_ASKPASS_REQUIRE", "force");
	const bool allowed = forced ||
		(!is_set("SSH_ASKPASS_REQUIRE", "never") &&
			(is_set("DISPLAY", NULL) || is_set("WAYLAND_DISPLAY", NULL)));
	const bool preferred = forced || (allowed && is_set("SSH_ASKPASS_REQUIRE", "prefer"));
	int terminal = preferred ? -1 : open("/dev/tty", O_RDWR | O_CLOEXEC);
	char *text = printable(question);
	enum prompt_result result = PROMPT_NOBODY;

	/* A background job would only be stopped by reading its terminal. */
	if (terminal >= 0 && tcgetpgrp(terminal) == getpgrp())
		result = ask_terminal(terminal, text, echo, answer);
	else if (allowed)
		result = ask_program(text, answer);
	fd_close(&terminal);
	free(text);
	return result;
}
