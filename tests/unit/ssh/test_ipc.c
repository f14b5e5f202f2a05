#include <criterion/criterion.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"
#include "ssh/protocol.h"

static struct ipc near, far;

static void connect_ends(void)
{
	int ends[2];

	cr_assert(platform_socketpair(ends));
	near = ipc_of(ends[0]);
	far = ipc_of(ends[1]);
}

static void close_ends(void)
{
	ipc_close(&near);
	ipc_close(&far);
}

TestSuite(ipc, .init = connect_ends, .fini = close_ends);

Test(ipc, carries_a_descriptor_with_its_message)
{
	struct ipc_message message;
	int ends[2];
	char byte = 0;

	cr_assert(platform_pipe(ends));
	cr_assert(ipc_send(&near, PROTOCOL_NOTE, NULL) &&
		ipc_send_fds(&near, PROTOCOL_OPEN, NULL, ends, 1));
	fd_close(&ends[0]);
	cr_assert(ipc_receive(&far, 0, &message) && message.type == PROTOCOL_NOTE);
	cr_assert(ipc_receive(&far, 0, &message) && message.type == PROTOCOL_OPEN);
	ends[0] = ipc_take_fd(&far);
	cr_assert(fd_write(ends[1], "x", 1) && read(ends[0], &byte, 1) == 1 && byte == 'x');
	cr_assert_eq(ipc_take_fd(&far), -1);
}

Test(ipc, waits_for_the_rest_of_a_message)
{
	static const uint8_t frame[] = {0, 0, 0, 5, 0, 0, 0, PROTOCOL_EXIT, 7};
	struct ipc_message message;

	for (size_t i = 0; i < sizeof(frame); i++) {
		cr_assert(!ipc_receive(&far, 0, &message) && !far.ended);
		cr_assert(fd_write(near.fd, &frame[i], 1));
	}
	cr_assert(ipc_receive(&far, 0, &message));
	cr_assert(message.type == PROTOCOL_EXIT && message.body.left == 1 &&
		message.body.next[0] == 7);
}

Test(ipc, ends_at_a_length_past_the_limit)
{
	struct ipc_message message;

	cr_assert(fd_write(near.fd, "SSH-2.0", 7));
	cr_assert(!ipc_receive(&far, IPC_FOR_EVER, &message) && far.ended);
}

Test(ipc, reads_a_request_whole_or_not_at_all)
{
	const struct ssh_request sent = {.command = "vim", .terminal = "xterm", .rows = 24};
	struct ssh_request got;
	struct buf body = {0};

	protocol_write_request(&body, &sent);
	for (size_t len = 0; len <= body.len; len++)
		cr_assert_eq(protocol_read_request(&(struct reader){body.data, len}, &got),
			len == body.len);
	cr_assert(strcmp(got.terminal, "xterm") == 0 && got.tag == NULL && got.rows == 24);
	buf_free(&body);
}
