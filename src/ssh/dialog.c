/* Passing a login's questions to the command that waits for it. */
#include "ssh/dialog.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/text.h"
#include "ccsync/os/file.h"
#include "ssh/prompt.h"
#include "ssh/socket_dir.h"

static bool send_question(struct dialog *dialog, enum dialog_question kind, const char *text)
{
	struct buf body = {0};

	buf_u8(&body, (uint8_t)kind);
	buf_text(&body, text);
	return ipc_send_and_free(&dialog->ipc, PROTOCOL_ASK, &body);
}

bool dialog_ask(
	struct dialog *dialog, enum dialog_question kind, const char *text, struct buf *answer)
{
	struct ipc_message reply;

	if (!send_question(dialog, kind, text) ||
		!ipc_receive(&dialog->ipc, IPC_FOR_EVER, &reply) || reply.type != PROTOCOL_ANSWER)
		return false;
	(void)buf_reserve(answer, reply.body.left + 1);
	buf_add(answer, reply.body.next, reply.body.left);
	prompt_forget(&dialog->ipc.input);
	dialog->ipc.used = 0;
	return true;
}

void dialog_tell(struct dialog *dialog, const char *text)
{
	if (text[0] != '\0')
		(void)send_question(dialog, DIALOG_NOTICE, text);
}

/* The keeper leads a process group, which holds every ssh that it started. */
static void end_login(void)
{
	(void)kill(0, SIGTERM);
}

bool dialog_wait(struct dialog *dialog, int fd, short events, double seconds)
{
	struct pollfd fds[] = {
		{.fd = fd, .events = events}, {.fd = dialog->ipc.fd, .events = POLLIN}};

	(void)poll(fds, COUNT_OF(fds), (int)(seconds * 1000));
	if (fds[1].revents != 0)
		end_login();
	return fds[0].revents != 0;
}

void dialog_capture_ssh(const char *socket)
{
	char *program = xasprintf("%s" PROTOCOL_ASKPASS_ENDING, socket);

	(void)setenv("SSH_ASKPASS", program, 1);
	(void)setenv("SSH_ASKPASS_REQUIRE", "force", 1);
	/* What OpenSSH before 8.4 goes by instead. */
	(void)setenv("DISPLAY", "none", 0);
	free(program);
}

/* ssh says nothing about a question but its text. These are its own words, never a server's. */
static enum dialog_question kind_of(const char *text)
{
	const char *hint = getenv("SSH_ASKPASS_PROMPT");

	if (hint != NULL && strcmp(hint, "none") == 0)
		return DIALOG_NOTICE;
	if (text_starts_with(text, "Enter passphrase for key"))
		return DIALOG_PASSPHRASE;
	return hint != NULL || text_starts_with(text, "The authenticity of host") ||
			text_starts_with(text, "Please type 'yes'")
		? DIALOG_VISIBLE
		: DIALOG_SECRET;
}

int dialog_askpass(const char *program, const char *text)
{
	char *socket = xasprintf("%.*s" PROTOCOL_ASK_ENDING,
		(int)(strlen(program) - strlen(PROTOCOL_ASKPASS_ENDING)), program);
	struct dialog dialog = {ipc_of(socket_dir_connect(socket))};
	const enum dialog_question kind = kind_of(text);
	struct buf answer = {0};
	bool ok = dialog.ipc.fd >= 0;

	if (ok && kind == DIALOG_NOTICE) {
		dialog_tell(&dialog, text);
	} else if (ok) {
		ok = dialog_ask(&dialog, kind, text, &answer) &&
			fd_write(STDOUT_FILENO, answer.data, answer.len);
		/* ssh would send an empty answer, which the server counts as a failed login. */
		if (!ok && (kind != DIALOG_PASSPHRASE || dialog.ipc.ended))
			end_login();
	}
	prompt_forget(&answer);
	ipc_close(&dialog.ipc);
	free(socket);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
