/* Starting the relay in a login shell, and reading its lines among all else that is printed. */
#include "remote/streams/relay.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/text.h"
#include "ccsync/remote/address.h"
#include "remote/exec.h"
#include "remote/launch.h"
#include "remote/script.h"

enum { LINE_BYTES_MAX = 4096 };

/* On the login node. The helper looks up no names, so it is given the address as a number. */
static const char outer_script[] =
	"a=$(getent ahosts \"$1\" | sed 's/ .*//;q'); a=${a:-$1}; shift; exec \"$@\" \"$a\"";
/* Where it is to run. A server may also listen on the address of that machine's own name. */
static const char inner_script[] =
	"set -- " PORT_RELAY_OPTION
	" \"$1\" $([ -z \"$SLURM_STEP_ID\" ] || hostname -i 2>/dev/null)\n";

/* Cuts the whole lines from the output, up to one that has the mark. Returns its rest, or NULL. */
static char *take_line(struct buf *output, const char *mark)
{
	char *text = buf_string(output), *found = NULL;
	size_t used = 0;

	for (char *end;
		found == NULL && (end = memchr(text + used, '\n', output->len - used)) != NULL;) {
		*end = '\0';
		if (text_starts_with(text + used, mark))
			found = xstrdup(text + used + strlen(mark));
		used = (size_t)(end + 1 - text);
	}
	buf_consume(output, used);
	return found;
}

static bool is_starting(struct exec *exec)
{
	struct relay *relay = exec->context;
	char *line = take_line(&exec->result.out, PORT_RELAY_READY);
	char *space = line != NULL ? strchr(line, ' ') : NULL;

	if (space != NULL && strlen(space + 1) == PORT_RELAY_SECRET_LEN) {
		*space = '\0';
		memcpy(relay->secret, space + 1, sizeof(relay->secret));
		(void)address_parse_port(line, &relay->port);
	}
	free(line);
	return relay->port == 0;
}

/* Sees to it that the helper is on the cluster, and returns its script; or NULL. */
static char *find_helper(struct remote *remote, struct error *err)
{
	struct tree *tree = NULL;
	const bool ok = remote_tree(remote, "", &tree, err);
	const char *why_not = remote_why_sftp(remote);
	char *script = ok && why_not == NULL ? launch_script_for_copy() : NULL;

	tree_free(tree);
	remote_release_channels(remote);
	if (ok && script == NULL)
		(void)error_set(err, ERROR_FAILED, NULL, "%s",
			why_not != NULL ? why_not : "the helper cannot be read");
	return script;
}

static char *make_command(const char *address, const struct strlist *launcher, const char *helper)
{
	struct strlist argv = {0};

	strlist_add(&argv, "/bin/sh");
	strlist_add(&argv, "-c");
	strlist_add(&argv, outer_script);
	strlist_add(&argv, "sh");
	strlist_add(&argv, address);
	strlist_add_all(&argv, launcher);
	strlist_add(&argv, "/bin/sh");
	strlist_add(&argv, "-c");
	strlist_take(&argv, xasprintf("%s%s", inner_script, helper));
	strlist_add(&argv, "sh");

	char *command = script_command_for_program(
		&(struct process_spec){.argv = (const char *const *)argv.items});
	strlist_free(&argv);
	return command;
}

bool relay_start(struct relay *relay, struct remote *remote, const char *address,
	const struct strlist *launcher, struct error *err)
{
	struct exec exec = {.label = remote_label(remote),
		.source = -1,
		.keep_input = true,
		.signal_fd = -1,
		.on_event = is_starting,
		.context = relay};
	char *helper = find_helper(remote, err);

	if (helper == NULL)
		return false;

	char *command = make_command(address, launcher, helper);
	bool ok = host_open_channel(remote_host(remote), &(struct ssh_request){.command = command},
			  &exec.channel, err) == SSH_OPENED &&
		exec_wait(&exec, err);
	if (ok && relay->port == 0) {
		while (script_has_header(&exec.result.errors))
			free(script_take_header(&exec.result.errors));

		char *said = text_trim(buf_string(&exec.result.errors));
		ok = error_set(err, ERROR_FAILED, NULL, "the helper did not start there%s%.*s",
			said[0] != '\0' ? ": " : "", (int)strcspn(said, "\n"), said);
	}
	relay->channel = exec.channel;
	relay->output = exec.result;
	if (!ok)
		relay_stop(relay);
	free(command);
	free(helper);
	return ok;
}

bool relay_read(struct relay *relay, int fd)
{
	struct buf *out = &relay->output.out;

	if (out->len > LINE_BYTES_MAX)
		out->len = 0;

	const ssize_t step = read(fd, buf_reserve(out, LINE_BYTES_MAX), LINE_BYTES_MAX);
	if (step > 0 && fd == relay->channel->out)
		out->len += (size_t)step;
	return step > 0;
}

uint16_t relay_next_closed(struct relay *relay)
{
	char *line = take_line(&relay->output.out, PORT_RELAY_CLOSED);
	uint16_t port = 0;

	if (line != NULL)
		(void)address_parse_port(line, &port);
	free(line);
	return port;
}

void relay_stop(struct relay *relay)
{
	ssh_channel_close(relay->channel, false);
	process_result_free(&relay->output);
	*relay = (struct relay){0};
}
