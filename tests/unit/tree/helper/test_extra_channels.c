/* The moments at which an extra channel can join that a real transfer seldom meets. */
#include <criterion/criterion.h>
#include <pthread.h>
#include <string.h>

#include "ccsync/os/fd.h"
#include "ccsync/os/platform.h"
#include "ccsync/tree/helper.h"
#include "ccsync/tree/helper/server.h"
#include "tree/helper/codec.h"

struct served {
	int ends[2];
	pthread_t thread;
	bool ended_well;
	struct stream stream;
	struct wire *wire;
};

static struct error err;

static void *serve(void *context)
{
	struct served *helper = context;
	struct error why;

	helper->ended_well = helper_server_run(helper->ends[1], helper->ends[1], &why);
	return NULL;
}

static void start(struct served *helper)
{
	const uint8_t *greeting = NULL;

	cr_assert(platform_socketpair(helper->ends));
	cr_assert(pthread_create(&helper->thread, NULL, serve, helper) == 0);
	stream_init(&helper->stream, helper->ends[0], helper->ends[0], "cluster");
	cr_assert(stream_take(&helper->stream, strlen(HELPER_GREETING), &greeting, &err));
	helper->wire = wire_new(&helper->stream);
}

static void check_that_it_serves_and_stop(struct served *helper)
{
	struct helper *client = helper_open(&helper->stream);
	struct tree *tree = helper_tree_new(client, "/");
	struct listing root = {0};

	(void)listing_add_path(&root, "");
	cr_assert(tree_stat(tree, &root, &err), "%s", err.message);
	cr_assert(root.items[0].stamp.type == STAMP_FOLDER);
	fd_close(&helper->ends[0]);
	cr_assert(pthread_join(helper->thread, NULL) == 0 && helper->ended_well);
	fd_close(&helper->ends[1]);
	listing_free(&root);
	tree_free(tree);
	helper_free(client);
	wire_free(helper->wire);
	stream_free(&helper->stream);
}

Test(extra_channels, one_that_joins_after_its_download_is_ended_and_both_serve_again)
{
	struct served working = {0}, extra = {0};
	enum wire_message type = WIRE_ERROR;
	struct reader content = {0};
	struct hash name;

	start(&working);
	start(&extra);
	platform_random(&name, sizeof(name));

	struct buf *request = wire_begin(extra.wire, WIRE_FORWARD);
	buf_u8(request, true);
	hash_write(request, name);
	cr_assert(wire_finish(extra.wire, &err) && wire_receive(extra.wire, &type, &content, &err));
	cr_assert(type == WIRE_DONE);

	hash_write(wire_begin(working.wire, WIRE_JOIN), name);
	cr_assert(wire_finish(working.wire, &err));
	cr_assert(wire_add_extra(working.wire, &extra.stream, false));
	wire_drop_extras(working.wire);
	cr_assert_not(extra.stream.broken);
	check_that_it_serves_and_stop(&working);
	check_that_it_serves_and_stop(&extra);
}
