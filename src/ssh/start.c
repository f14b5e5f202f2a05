/*
 * The keeper is this program started afresh, which is safe from any thread. It never has the
 * terminal: its questions, and those of any ssh below it, come here through sockets.
 */
#include "ssh/start.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/fault.h"
#include "ccsync/base/log.h"
#include "ccsync/base/text.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"
#include "ccsync/os/process.h"
#include "ssh/dialog.h"
#include "ssh/prompt.h"
#include "ssh/socket_dir.h"

enum { LOG_EVERY_MS = 250, LOG_BYTES_MAX = 64 * 1024, ASKPASS_TIMEOUT_MS = 10000 };

/* A server may wait for a tap on a phone without a word. No other login takes this long. */
static const double APPROVAL_SECONDS = 4;

struct starting {
	const struct ssh_options *options;
	bool may_ask;
	struct ipc keeper;
	int listener; /* for ssh's questions */
	int log;      /* a nameless file: the standard error of the keeper and its children */
	size_t shown; /* of `remarks` */
	char *last_line;
	bool complained;
	bool notified;
	bool unreachable; /* a line of the log says that no login was tried */
	char *unanswered; /* the last question that got no answer */
	enum prompt_result prompt_result;
};

bool start_refuse(const struct ssh_options *options, struct error *err)
{
	(void)error_set(err, ERROR_CONNECT, NULL, "not connected to %s", options->label);
	return error_hint(err, "run `ccsync connect %s`", options->label);
}

/*
 * True for ssh's words on a host that was not reached, or that hung up before it refused anything.
 * From OpenSSH 9.5 on, an early close is reported with no word of the key exchange.
 */
static bool says_unreachable(const char *line)
{
	static const char *const starts[] = {"ssh: connect to", "ssh: Could not resolve",
		"Connection timed out",
		"kex_exchange_identification:", "banner exchange:", "Connection closed by ",
		"Connection reset by ", "channel 0: open failed: connect failed",
		"\"System is booting up", "System is booting up", "System is going down"};

	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (text_starts_with(line, starts[i]))
			return true;
	return false;
}

/* With `hold_last`, the last line is left for the error message. */
static void show_log(struct starting *s, bool hold_last)
{
	char *text = xcalloc(LOG_BYTES_MAX + 1, 1), *rest = text, *held = NULL;
	const ssize_t len = fd_read_at(s->log, text, LOG_BYTES_MAX - s->shown, s->shown);

	s->shown += (size_t)MAX_OF(len, 0);
	for (char *line; (line = text_next_line(&rest)) != NULL;) {
		if (line[0] == '\0')
			continue;
		if (held != NULL)
			log_note("%s", held);
		held = line;
		/* Only the first complaint counts: a jump host's refusal leads to the others. */
		if (!s->complained && says_unreachable(line))
			s->unreachable = true;
		s->complained = s->complained || !text_starts_with(line, "Warning:");
	}
	if (held != NULL) {
		if (!hold_last)
			log_note("%s", held);
		free(s->last_line);
		s->last_line = xstrdup(held);
	}
	free(text);
}

static void show_notice(const char *text)
{
	char *copy = xstrdup(text), *rest = copy;

	for (const char *line; (line = text_next_line(&rest)) != NULL;)
		log_note("%s", line);
	free(copy);
}

static void answer_question(struct starting *s, struct ipc *asker, struct reader body)
{
	struct buf answer = {0};
	const char *text = NULL;
	uint8_t kind = 0;

	if (!reader_below(&body, DIALOG_QUESTION_COUNT, &kind) || !reader_text(&body, &text))
		return;
	show_log(s, false);
	if (kind == DIALOG_NOTICE) {
		s->notified = true;
		show_notice(text);
		return;
	}

	const enum prompt_result result =
		s->may_ask ? prompt_ask(text, kind == DIALOG_VISIBLE, &answer) : PROMPT_NOBODY;
	s->complained = true;
	free(s->unanswered);
	s->unanswered = result == PROMPT_ANSWERED ? NULL : xstrdup(text);
	s->prompt_result = result;
	if (result == PROMPT_ANSWERED)
		(void)ipc_send(asker, PROTOCOL_ANSWER, &answer);
	else
		(void)ipc_send(asker, PROTOCOL_REFUSE, NULL);
	prompt_forget(&answer);
}

static void answer_ssh(struct starting *s)
{
	struct ipc asker = ipc_of(socket_dir_accept(s->listener));
	struct ipc_message message;

	if (ipc_receive(&asker, ASKPASS_TIMEOUT_MS, &message) && message.type == PROTOCOL_ASK)
		answer_question(s, &asker, message.body);
	ipc_close(&asker);
}

static bool fail_unanswered(struct starting *s, struct error *err)
{
	const char *label = s->options->label;

	if (s->prompt_result == PROMPT_CANCELLED)
		return error_set(err, ERROR_CONNECT, "run the command again to log in",
			"the login to %s was cancelled", label);
	for (char *c = s->unanswered; (c = strpbrk(c, "\r\n")) != NULL;)
		*c = ' ';
	(void)error_set(err, ERROR_CONNECT, NULL,
		"cannot log in to %s: there is nobody to answer \"%.400s\"", label,
		text_trim(s->unanswered));
	return error_hint(err, "run `ccsync connect %s` in a terminal first", label);
}

/* `body` is that of PROTOCOL_FAILED, or empty if the keeper just ended. */
static bool fail(struct starting *s, struct reader body, struct error *err)
{
	const char *message = NULL, *hint = NULL;
	uint8_t kind = 0;
	const bool explained = reader_below(&body, ERROR_JOB, &kind) &&
		reader_text(&body, &message) && reader_text(&body, &hint) && message[0] != '\0';

	show_log(s, !explained);
	if (s->unanswered != NULL)
		return fail_unanswered(s, err);
	if (explained)
		return error_set(err, s->unreachable ? ERROR_DISCONNECTED : (enum error_kind)kind,
			hint, "%s", message);

	const char *line = s->last_line != NULL ? s->last_line : "the login ended early";
	(void)error_set(err, s->unreachable ? ERROR_DISCONNECTED : ERROR_CONNECT, NULL,
		"cannot log in to %s: %s", s->options->label, line);
	return error_hint(err, "see whether `ssh %s` works", s->options->host);
}

static bool await_login(struct starting *s, struct error *err)
{
	for (;;) {
		struct pollfd fds[] = {{.fd = s->keeper.fd, .events = POLLIN},
			{.fd = s->listener, .events = POLLIN}};
		struct ipc_message message;

		if (poll(fds, COUNT_OF(fds), LOG_EVERY_MS) == 0)
			show_log(s, false);
		if (fds[1].revents != 0)
			answer_ssh(s);
		while (ipc_receive(&s->keeper, 0, &message)) {
			if (message.type == PROTOCOL_READY) {
				show_log(s, false);
				return true;
			}
			if (message.type != PROTOCOL_ASK)
				return fail(s, message.body, err);
			answer_question(s, &s->keeper, message.body);
		}
		if (s->keeper.ended)
			return fail(s, (struct reader){0}, err);
	}
}

static bool open_log(struct starting *s, const char *socket, struct error *err)
{
	char *path = xasprintf("%s.log", socket);

	s->log = open(path, O_RDWR | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);

	const bool ok =
		(s->log >= 0 && unlink(path) == 0) || fault_errno_error(err, "create", path);
	free(path);
	return ok;
}

static bool spawn(struct starting *s, const char *program, struct error *err)
{
	const char *const argv[] = {program, PROTOCOL_KEEPER_ARGUMENT, NULL};
	int ends[2] = {-1, -1};
	pid_t pid = -1;
	const bool ok = (platform_socketpair(ends) || fault_errno_error(err, "run", program)) &&
		process_start(&(struct process_spec){.argv = argv},
			(const int[]){ends[1], PROCESS_NULL, s->log}, &pid, err);

	fd_close(&ends[1]);
	s->keeper = ipc_of(ends[0]);
	if (ok)
		(void)process_wait(pid); /* it leaves the work to a child that is nobody's */
	return ok;
}

static void send_start(struct starting *s, const struct ssh_config *config, const char *socket)
{
	char *lines = strlist_join(&config->lines, "\n");
	struct buf body = {0};

	buf_text(&body, PROTOCOL_VERSION);
	buf_text(&body, socket);
	buf_text(&body, lines);
	protocol_write_options(&body, s->options);
	(void)ipc_send_and_free(&s->keeper, PROTOCOL_START, &body);
	free(lines);
}

bool start_keeper(const struct ssh_options *options, const struct ssh_config *config,
	const char *socket, bool *needed_user, struct error *err)
{
	struct starting s = {.options = options,
		.may_ask =
			options->login == SSH_LOGIN_ASK && !ssh_config_is_on(config, "batchmode"),
		.keeper = ipc_of(-1),
		.listener = -1,
		.log = -1};
	char *program = platform_program_path();
	char *askpass = xasprintf("%s" PROTOCOL_ASKPASS_ENDING, socket);
	char *ask_socket = xasprintf("%s" PROTOCOL_ASK_ENDING, socket);

	(void)unlink(askpass);

	bool ok = (program != NULL || fault_errno_error(err, "find", "the ccsync program")) &&
		program != NULL &&
		(symlink(program, askpass) == 0 || fault_errno_error(err, "create", askpass)) &&
		socket_dir_listen(ask_socket, &s.listener, err) && open_log(&s, socket, err) &&
		spawn(&s, program, err);
	if (ok) {
		const double began = clock_elapsed();

		send_start(&s, config, socket);
		ok = await_login(&s, err);
		*needed_user =
			s.complained || s.notified || clock_elapsed() - began >= APPROVAL_SECONDS;
	}
	(void)unlink(askpass);
	(void)unlink(ask_socket);
	ipc_close(&s.keeper);
	fd_close(&s.listener);
	fd_close(&s.log);
	free(s.last_line);
	free(s.unanswered);
	free(ask_socket);
	free(askpass);
	free(program);
	return ok;
}
