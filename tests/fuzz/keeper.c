/* Messages between commands and keepers, through a socket pair of this process. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"
#include "ccsync/ssh/ipc.h"
#include "fuzz.h"
#include "ssh/protocol.h"

/* So that writing the input cannot block. */
enum { INPUT_BYTES_MAX = 32 * 1024 };

/* Writes what it could read, or nothing. */
static struct buf reread(uint32_t type, struct reader body)
{
	struct ssh_options options = {0};
	struct ssh_request request = {0};
	struct buf out = {0};

	if (type == PROTOCOL_START && protocol_read_options(&body, &options))
		protocol_write_options(&out, &options);
	if (type == PROTOCOL_OPEN && protocol_read_request(&body, &request))
		protocol_write_request(&out, &request);
	ssh_options_free(&options);
	return out;
}

static void run(struct reader input)
{
	int ends[2];

	REQUIRE(platform_socketpair(ends) &&
		fd_write(ends[1], input.next, MIN_OF(input.left, INPUT_BYTES_MAX)));
	fd_close(&ends[1]);

	struct ipc ipc = ipc_of(ends[0]);
	for (struct ipc_message message; ipc_receive(&ipc, 0, &message);) {
		struct buf once = reread(message.type, message.body);
		struct buf twice = reread(message.type, reader_of(&once));

		REQUIRE(hash_equal(hash_of(once.data, once.len), hash_of(twice.data, twice.len)));
		buf_free(&once);
		buf_free(&twice);
	}
	REQUIRE(ipc.ended && ipc_take_fd(&ipc) == -1);
	ipc_close(&ipc);
}

static void add_seed(void)
{
	struct ssh_options options = {.host = xstrdup("alice@cluster"), .label = xstrdup("lab")};
	struct buf seed = {0}, body = {0};

	strlist_add(&options.args, "-p2222");
	buf_u32(&body, PROTOCOL_START);
	protocol_write_options(&body, &options);
	buf_bytes(&seed, body.data, body.len);
	body.len = 0;
	buf_u32(&body, PROTOCOL_OPEN);
	protocol_write_request(&body, &(struct ssh_request){.command = "true", .tag = "helper"});
	buf_bytes(&seed, body.data, body.len);
	seed_add(&seed);
	buf_free(&body);
	ssh_options_free(&options);
}

const struct target keeper_target = {"keeper", run, add_seed, 20000};
