/* Telling shells, wrappers and SFTP-only accounts apart, and keeping within a wrapper's rules. */
#include "remote/access.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/text.h"
#include "remote/script.h"

#define PROBE_WORD "ccsync-probe"
/* What a wrapper passes on as it is. It splits at spaces, expands globs, and knows no quotes. */
#define PLAIN_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@,+=%^"

/* Appends what comes before a script's header, or all that was printed if none does. */
static bool try_script(struct host *host, struct buf *before, bool *ran, struct error *err)
{
	char *command = script_command(SCRIPT_SAY("''"));
	struct process_result result = {0};
	const bool ok = exec_capture(host, command, NULL, &result, err);
	const char *text = buf_string(&result.out), *mark = strstr(text, SCRIPT_MARK);

	*ran = mark != NULL;
	buf_add(before, text, mark != NULL ? (size_t)(mark - text) : strlen(text));
	process_result_free(&result);
	free(command);
	return ok;
}

/* A wrapper runs the echo, or quotes it in its refusal. An SFTP server does neither. */
static bool try_plain(
	struct host *host, const char *refusal, enum remote_access *access, struct error *err)
{
	struct process_result result = {0};

	if (!exec_capture(host, "echo " PROBE_WORD, NULL, &result, err))
		return false;

	char *text = buf_string(&result.out), *word = strstr(text, PROBE_WORD);
	const bool echoed = word != NULL && (word == text || word[-1] == '\n');

	*access = word != NULL || strstr(buf_string(&result.errors), PROBE_WORD) != NULL
		? REMOTE_ACCESS_RESTRICTED
		: REMOTE_ACCESS_SFTP;
	*(echoed ? word : text) = '\0';
	ssh_note(host->connection, "refusal", strcmp(refusal, text) != 0 ? refusal : "");
	host_note_access(host, *access, text);
	process_result_free(&result);
	return true;
}

bool access_find(
	struct host *host, const char *refusal, enum remote_access *access, struct error *err)
{
	struct buf before = {0};
	bool ran = false;

	if (host_recall_access(host, access))
		return true;
	if (refusal != NULL)
		return try_plain(host, refusal, access, err);

	bool ok = try_script(host, &before, &ran, err);
	if (ok && ran) {
		*access = REMOTE_ACCESS_SHELL;
		host_note_access(host, REMOTE_ACCESS_SHELL, buf_string(&before));
	} else if (ok) {
		ok = try_plain(host, buf_string(&before), access, err);
	}
	buf_free(&before);
	return ok;
}

void access_stray_output(struct host *host, enum remote_access access, struct buf *text)
{
	struct buf now = {0};
	struct error ignored;
	bool ran = false;

	/* Looked at afresh, for somebody who has just repaired the file, if there is a channel. */
	if (access == REMOTE_ACCESS_SHELL && try_script(host, &now, &ran, &ignored) && ran)
		host_note_access(host, REMOTE_ACCESS_SHELL, buf_string(&now));
	buf_free(&now);

	char *stray = ssh_recall(host->connection, "stray");
	buf_add_text(text, stray != NULL ? stray : "");
	free(stray);
}

static bool plain_command(const struct host *host, const struct process_spec *spec,
	struct buf *command, struct error *err)
{
	static const char hint[] = "use an account with a shell for this";

	if (spec->folder != NULL && spec->folder[0] != '\0')
		return error_set(err, ERROR_FAILED,
			"outside a project, `ccsync run -R HOST` runs it in the home folder",
			"cannot run %s in %s: %s allows this key only plain commands",
			spec->argv[0], spec->folder, host->options.label);
	for (const char *const *word = spec->argv; *word != NULL; word++) {
		if (**word == '\0' || (*word)[strspn(*word, PLAIN_BYTES)] != '\0')
			return error_set(err, ERROR_FAILED, hint,
				"cannot pass '%s' to %s: %s allows this key only plain words",
				*word, spec->argv[0], host->options.label);
		buf_printf(command, "%s%s", command->len > 0 ? " " : "", *word);
	}
	return true;
}

/* A wrapper may refuse and still exit 0. It then quotes the command, or repeats a refusal. */
static bool is_refusal(struct host *host, const char *command, struct buf *output)
{
	char *earlier = ssh_recall(host->connection, "refusal");
	char *quoted = xasprintf(": %s\n", command);
	const char *said = buf_string(output);
	const bool refused = text_ends_with(said, quoted) ||
		(earlier != NULL && strchr(said, ' ') != NULL && text_ends_with(earlier, said));

	free(quoted);
	free(earlier);
	return refused;
}

bool access_run_plain(struct host *host, enum remote_access access, const struct process_spec *spec,
	const struct buf *input, struct process_result *result, struct error *err)
{
	struct buf command = {0};

	if (access == REMOTE_ACCESS_SFTP)
		return error_set(err, ERROR_FAILED, "use one of the cluster's login nodes for this",
			"cannot run %s: %s allows this account only SFTP", spec->argv[0],
			host->options.label);

	bool ok = plain_command(host, spec, &command, err) &&
		exec_capture(host, buf_string(&command), input, result, err);
	char *stray = ok ? ssh_recall(host->connection, "stray") : NULL;

	if (stray != NULL && text_starts_with(buf_string(&result->out), stray))
		buf_consume(&result->out, strlen(stray));
	if (ok &&
		(is_refusal(host, buf_string(&command), &result->out) ||
			is_refusal(host, buf_string(&command), &result->errors))) {
		process_result_free(result);
		ok = error_set(err, ERROR_FAILED,
			"use an account with a shell, or ask the site to allow it",
			"%s does not allow this key to run %s", host->options.label, spec->argv[0]);
	}
	free(stray);
	buf_free(&command);
	return ok;
}
