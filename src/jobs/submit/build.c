/* Runs the line in a fresh login, and turns what it prints into events, a line at a time. */
#include "ccsync/jobs/submit/build.h"

#include <stdlib.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/remote/interactive.h"

enum { LINE_BYTES_MAX = 16384, TAB_COLUMNS = 8 };

static void end_line(struct buf *line)
{
	log_plain("%s", buf_string(line));
	line->len = 0;
}

/* `context` holds an unfinished line for each of the two outputs. */
static bool show(void *context, int fd, const void *bytes, size_t n)
{
	struct buf *line = &((struct buf *)context)[fd == STDERR_FILENO];

	for (const uint8_t *c = bytes; n > 0; c++, n--) {
		if (*c == '\t')
			buf_printf(line, "%*s", (int)(TAB_COLUMNS - line->len % TAB_COLUMNS), "");
		else if (*c != '\n' && *c != '\r' && *c != '\0')
			buf_u8(line, *c);
		if (line->len >= LINE_BYTES_MAX || (line->len > 0 && (*c == '\n' || *c == '\r')))
			end_line(line);
	}
	return true;
}

bool build_check_access(const struct cluster *cluster, struct error *err)
{
	enum remote_access access = REMOTE_ACCESS_SHELL;

	return remote_access(cluster->remote, &access, err) &&
		(access == REMOTE_ACCESS_SHELL ||
			error_set(err, ERROR_FAILED,
				"build in the job's script, and add --no-build",
				"the setting `build` needs a shell, which this account lacks on %s",
				remote_label(cluster->remote)));
}

bool build_run(const struct cluster *cluster, const char *folder, struct error *err)
{
	const char *command = cluster->destination->build;
	struct buf lines[2] = {{0}, {0}};
	const struct interactive_spec spec = {.argv = (const char *const[]){"eval", command, NULL},
		.folder = folder,
		.input = -1,
		.output = STDOUT_FILENO,
		.errors = STDERR_FILENO,
		.show = show,
		.context = lines};
	int status = 0;

	if (!build_check_access(cluster, err))
		return false;
	log_note("building: %s", command);
	/* The server may allow only one session. */
	remote_release_channels(cluster->remote);

	const bool ok = interactive_run(cluster->remote, &spec, &status, err);
	for (size_t i = 0; i < COUNT_OF(lines); i++) {
		if (lines[i].len > 0)
			end_line(&lines[i]);
		buf_free(&lines[i]);
	}
	return ok &&
		(status == 0 ||
			error_set(err, ERROR_FAILED,
				"fix what the build reports; `ccsync submit --no-build` skips it",
				"the job was not submitted, since the build (%s) exited %d",
				command, status));
}
