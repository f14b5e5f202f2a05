/* The terminal's abilities, and the status line on standard error. */
#include "cli/terminal.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "ccsync/base/text.h"
#include "ccsync/os/fd.h"

enum { DEFAULT_COLUMNS = 80 };

static atomic_bool status_shown;
static bool status_begun;

bool terminal_is_capable(int fd)
{
	const char *name = getenv("TERM");

	return isatty(fd) && (name == NULL || strcmp(name, "dumb") != 0);
}

bool terminal_takes_colour(int fd)
{
	const char *refused = getenv("NO_COLOR");

	return (refused == NULL || refused[0] == '\0') && terminal_is_capable(fd);
}

size_t terminal_columns(int fd)
{
	struct winsize size = {0};

	return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : DEFAULT_COLUMNS;
}

void terminal_erase_status(void)
{
	static const char erase[] = "\r\033[K";

	if (atomic_exchange(&status_shown, false))
		(void)fd_write(STDERR_FILENO, erase, sizeof(erase) - 1);
}

static void erase_and_die(int number)
{
	terminal_erase_status();
	(void)raise(number);
}

/* Leaves alone a signal that is ignored, or that a command handles. */
static void erase_on(int number)
{
	struct sigaction action = {0};

	if (sigaction(number, NULL, &action) != 0 || action.sa_handler != SIG_DFL)
		return;
	action.sa_handler = erase_and_die;
	action.sa_flags = (int)SA_RESETHAND;
	(void)sigaction(number, &action, NULL);
}

void terminal_print_event(void *context, const struct log_event *event)
{
	(void)context;
	terminal_erase_status();
	(void)fprintf(stderr, "%s%s\n", event->label, event->line);
}

bool terminal_can_ask(void)
{
	return isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

bool terminal_confirm(const char *question)
{
	char *shown = text_escape(question), *line = NULL;
	size_t size = 0;

	terminal_erase_status();
	(void)fprintf(stderr, "%s [y/N] ", shown);

	const char *answer = getline(&line, &size, stdin) > 0 ? text_trim(line) : "";
	const bool agreed = strcasecmp(answer, "y") == 0 || strcasecmp(answer, "yes") == 0;
	free(line);
	free(shown);
	return agreed;
}

void terminal_show_status(const char *line)
{
	const pid_t foreground = tcgetpgrp(STDERR_FILENO);

	/* A background job would draw over the shell's prompt. */
	if (foreground > 0 && foreground != getpgrp())
		return;
	if (!status_begun) {
		erase_on(SIGINT);
		erase_on(SIGTERM);
		status_begun = true;
	}
	status_shown = true;
	(void)fprintf(stderr, "\r%s\033[K", line);
}

void terminal_end_status(void)
{
	terminal_erase_status();
	status_begun = false;
}
