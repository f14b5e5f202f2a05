/* A thread scans the project, and closes a pipe when it is done. */
#include "cli/commands/cluster/unsent_note.h"

#include <poll.h>
#include <stdlib.h>

#include "ccsync/base/log.h"
#include "ccsync/base/text.h"
#include "ccsync/os/fd.h"
#include "ccsync/os/platform.h"
#include "ccsync/os/pool.h"
#include "ccsync/sync/unsent.h"

enum { WAIT_MS = 100, NAMED_MAX = 3 };

struct unsent_note {
	const struct session *session;
	struct pool *pool;
	int done[2];
	struct listing unsent;
};

static void search(void *context)
{
	struct unsent_note *note = context;
	const struct session *session = note->session;
	char *address = destination_address(session->destination);
	const struct sync_pair pair = {.root = session->project.root,
		.name = session->destination->name,
		.address = address};
	struct error err;

	if (!unsent_find(&pair, &note->unsent, &err))
		log_verbose("%s", err.message);
	free(address);
	fd_close(&note->done[1]);
}

struct unsent_note *unsent_note_begin(const struct session *session)
{
	struct unsent_note *note = xcalloc(1, sizeof(*note));

	*note = (struct unsent_note){.session = session, .done = {-1, -1}};
	if (!platform_pipe(note->done)) {
		free(note);
		return NULL;
	}
	note->pool = pool_new();
	pool_submit(note->pool, search, note, 1, 0);
	if (poll(&(struct pollfd){.fd = note->done[0], .events = POLLIN}, 1, WAIT_MS) <= 0)
		return note;
	unsent_note_end(note);
	return NULL;
}

static void say(const struct session *session, const struct listing *unsent)
{
	char *command = session_command(session, "run --push", NULL);
	struct buf names = {0};

	for (size_t i = 0; i < MIN_OF(unsent->count, (size_t)NAMED_MAX); i++)
		buf_printf(&names, "%s%s", i > 0 ? ", " : "", unsent->items[i].path);
	if (unsent->count > NAMED_MAX)
		buf_printf(&names, " and %zu more", unsent->count - NAMED_MAX);
	log_note("%zu edit%s unsent (%s); `%s` pushes first", unsent->count,
		unsent->count == 1 ? " is" : "s are", buf_string(&names), command);
	buf_free(&names);
	free(command);
}

void unsent_note_end(struct unsent_note *note)
{
	if (note == NULL)
		return;
	pool_free(note->pool);
	if (note->unsent.count > 0)
		say(note->session, &note->unsent);
	listing_free(&note->unsent);
	fd_close(&note->done[0]);
	free(note);
}
